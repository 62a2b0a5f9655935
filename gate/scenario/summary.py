"""A line's worth of each scenario. Built-ins are skimmed, which spares loading the models."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from gate.scenario.filters import Filter
from gate.scenario.folders import built_in_files, own_files

if TYPE_CHECKING:
    from gate.scenario.model import Scenario


@dataclass(frozen=True)
class Summary:
    id: str
    world: str
    tool: str | None
    tags: tuple[str, ...]
    faults: tuple[str, ...]
    """The kind of each entry."""
    description: str
    task: str
    source: str = ""
    """The file that it came from; empty for a built-in."""


def summarize(scenario: "Scenario") -> Summary:
    return Summary(
        id=scenario.id,
        world=scenario.world,
        tool=scenario.tool,
        tags=scenario.tags,
        faults=tuple(entry.kind for entry in scenario.faults),
        description=scenario.description,
        task=scenario.task,
        source=scenario.source,
    )


def built_in_summaries() -> list[Summary]:
    return [_skim(path) for path in built_in_files().values()]


def list_scenarios(
    *, tags: Iterable[str] = (), worlds: Iterable[str] = (), scenarios_dir: Path | None = None
) -> list[Summary]:
    """What `select_scenarios` would choose, and with the same errors."""
    wanted = Filter(tags, worlds)
    found = {} if scenarios_dir else {one.id: one for one in built_in_summaries()}
    if paths := own_files(scenarios_dir):
        from gate.scenario.load import check_folder, scenarios_of

        found |= {one.id: summarize(one) for one in scenarios_of(check_folder(paths))}
    chosen = [one for _, one in sorted(found.items()) if wanted.admits(one.world, one.tags)]
    if not chosen:
        raise wanted.nothing_found(scenarios_dir)
    return chosen


def _skim(path: Path) -> Summary:
    """A built-in inherits nothing, and leaves none of these keys to a default."""
    data = yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return Summary(
        **{key: data[key] for key in ("id", "world", "description", "task")},
        tool=data.get("tool"),
        tags=tuple(data["tags"]),
        faults=tuple(entry["kind"] for entry in data.get("faults", ())),
    )
