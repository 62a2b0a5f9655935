"""Which scenarios a run takes."""

import os
from collections.abc import Iterable
from pathlib import Path

from gate.core.errors import UsageError
from gate.scenario.filters import Filter, split
from gate.scenario.folders import SUFFIXES, built_in_files, own_files
from gate.scenario.load import check_file, check_folder, load_built_in, scenarios_of
from gate.scenario.mcp_config import with_configured_servers
from gate.scenario.model import Scenario
from gate.scenario.problems import quoted, suggest
from gate.scenario.secrets import with_secrets


def select_scenarios(
    *,
    ids: Iterable[str] = (),
    tags: Iterable[str] = (),
    worlds: Iterable[str] = (),
    scenarios_dir: Path | None = None,
    cwd: Path | None = None,
) -> list[Scenario]:
    """The scenarios that `ids` names, and those with one of `tags` and in one of `worlds`.

    An id may also be the path of a file. With no ids, tags or worlds, all are taken.
    `./scenarios` overrides built-ins by id, and `scenarios_dir` replaces both. The result is
    sorted by id. Raises `UsageError` when it would be empty, or when a file has an error.
    """
    wanted = Filter(tags, worlds)
    cwd = cwd or Path()
    names, paths = _names_and_paths(ids, cwd)
    by_filter = bool(wanted) or not (names or paths)
    chosen: dict[str, Scenario] = {}
    if names or by_filter:
        own = {one.id: one for one in scenarios_of(check_folder(own_files(scenarios_dir, cwd)))}
        known = sorted({*own, *(() if scenarios_dir else built_in_files())})
        _check_names(names, known, scenarios_dir)
        pool = [own.get(one) or load_built_in(one) for one in (known if by_filter else names)]
        matching = {one.id for one in pool if wanted.admits(one.world, one.tags)}
        if not matching:
            raise wanted.nothing_found(scenarios_dir)
        chosen = {one.id: one for one in pool if one.id in matching or one.id in names}
        if wanted.tags and not wanted.worlds:
            for name in chosen.keys() - own.keys() - set(names):
                chosen[name] = chosen[name].model_copy(update={"skippable": True})
    chosen |= _from_files(paths)
    whole = (with_secrets(chosen[key], cwd) for key in sorted(chosen))
    return [with_configured_servers(one, cwd) for one in whole]


def select_one(name: str, scenarios_dir: Path | None = None) -> Scenario:
    """The scenario that an id or a file names. Raises `UsageError`."""
    found = select_scenarios(ids=[name], scenarios_dir=scenarios_dir)
    if len(found) > 1:
        raise UsageError(f"--scenario takes one scenario, and {quoted(name)} names {len(found)}.")
    return found[0]


def _names_and_paths(ids: Iterable[str], cwd: Path) -> tuple[list[str], list[Path]]:
    names: list[str] = []
    paths: dict[Path, Path] = {}

    def is_file(name: str) -> bool:
        return os.path.isfile(cwd / name)  # noqa: PTH113 - unlike Path.is_file, it takes any name

    for value in ids:
        for part in [value] if is_file(value) else split([value]) or [value]:
            if part.lower().endswith(SUFFIXES) or is_file(part):
                paths[(cwd / part).resolve()] = cwd / part
            else:
                names.append(part.lower())
    return list(dict.fromkeys(names)), list(paths.values())


def _check_names(names: list[str], known: list[str], folder: Path | None) -> None:
    where = f" in {folder}" if folder else ""
    unknown = [
        f"There is no scenario {quoted(name)}{where}. {suggest(name, known)}"
        for name in names
        if name not in known
    ]
    if unknown:
        raise UsageError("\n".join(unknown))


def _from_files(paths: list[Path]) -> dict[str, Scenario]:
    found: dict[str, Scenario] = {}
    for path, scenario in zip(paths, scenarios_of([check_file(one) for one in paths]), strict=True):
        if first := found.get(scenario.id):
            other = first.source or "the built-in"
            raise UsageError(f"{path} and {other} share the id {scenario.id!r}. Rename one.")
        found[scenario.id] = scenario
    return found
