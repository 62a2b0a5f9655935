"""The world-by-fault grid, as the `grid` macro takes it."""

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


@dataclass(frozen=True)
class Grid:
    faults: list[str]
    rows: dict[str, list[list[Tile]]]
    """For each world, the tiles under each fault."""


def lay_out(tiles: Iterable[Tile]) -> Grid:
    """Faults that are unnamed, or too many to show, share a last column."""
    tiles = list(tiles)
    named = sorted({fault for tile in tiles for fault in tile.info.faults} - {_OTHER})
    named = named[:_MOST_COLUMNS]
    cells: defaultdict[tuple[str, str], list[Tile]] = defaultdict(list)
    for tile in tiles:
        for fault in {each if each in named else _OTHER for each in tile.info.faults} or {_OTHER}:
            cells[tile.info.world, fault].append(tile)
    faults = named + [_OTHER] * any(fault == _OTHER for _, fault in cells)
    worlds = sorted({world for world, _ in cells})
    return Grid(faults, {w: [cells.get((w, fault), []) for fault in faults] for w in worlds})
