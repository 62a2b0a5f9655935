"""The grid of scenarios by fault, as the `grid` macro takes it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from gate.core.results import ScenarioInfo

_MOST_COLUMNS = 48
_OTHER = "other"


@dataclass(frozen=True)
class Tile:
    """One scenario. It stands under each of its faults."""

    info: ScenarioInfo
    anchor: str
    """The id of the element that it links to."""
    status: str
    """A `Status`, or any other word for a neutral tile."""
    label: str
    regressed: bool = False

    @property
    def row(self) -> str:
        """Its world, or its tool when it was planned from a task."""
        return (self.info.planned_from and self.info.tool) or self.info.world


@dataclass(frozen=True)
class Grid:
    faults: list[str]
    rows: dict[str, list[list[Tile]]]
    """For each row, the tiles under each fault."""


def lay_out(tiles: Iterable[Tile]) -> Grid:
    """Columns follow the order of `tiles`. Unnamed faults, and any too many, share the last.

    The baseline of a task's plan has no fault, and so no tile.
    """
    tiles = list(tiles)
    baselines = {tile.info.planned_from for tile in tiles}
    tiles = [tile for tile in tiles if tile.info.scenario_id not in baselines]
    met = dict.fromkeys(fault for tile in tiles for fault in tile.info.faults if fault != _OTHER)
    named = list(met)[:_MOST_COLUMNS]
    cells: defaultdict[tuple[str, str], list[Tile]] = defaultdict(list)
    for tile in tiles:
        for fault in {each if each in named else _OTHER for each in tile.info.faults} or {_OTHER}:
            cells[tile.row, fault].append(tile)
    faults = named + [_OTHER] * any(fault == _OTHER for _, fault in cells)
    worlds = sorted({world for world, _ in cells})
    return Grid(faults, {w: [cells.get((w, fault), []) for fault in faults] for w in worlds})
