"""Loads scenario files in either dialect, and reports every error of every file at once.

The models are imported only once a file has parsed, so that one past a limit is refused at once.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gate.core.errors import UsageError
from gate.scenario.folders import (
    IGNORE_FILE,
    PROJECT_FOLDER,
    built_in_file,
    built_in_files,
    files_in,
    is_built_in,
)
from gate.scenario.names import is_id
from gate.scenario.problems import Problems, ScenarioError, Unreadable, folded, quoted, suggest
from gate.scenario.tree import Node, parse_tree, read_tree
from gate.settings import spell

if TYPE_CHECKING:
    from gate.scenario.fields import Fields
    from gate.scenario.model import Scenario

_TELLTALE_KEYS = {"world", "faults", "derivedfrom", "customservercommand"}
_MAX_ANCESTORS = 20
_IGNORING = (
    f"If a file is not meant for Chaosline, name it in {PROJECT_FOLDER}/{IGNORE_FILE} (one pattern "
    "a line; `*` skips the whole folder), or give another folder with"
)


@dataclass(eq=False)
class Checked:
    """One file. `scenario` is None when it has errors."""

    problems: Problems
    source: str = ""
    fields: Fields | None = None
    scenario: Scenario | None = None

    @property
    def id(self) -> str | None:
        return self.fields.get("id") if self.fields else None


def load_file(path: Path | str) -> Scenario:
    """Raises `ScenarioError`. A parent is looked for near the file, then among the built-ins."""
    return scenarios_of([check_file(Path(path))])[0]


def load_text(text: str, name: str = "scenario") -> Scenario:
    """As `load_file`, for YAML that is in no file. `name` stands for it in errors."""
    checked = Checked(Problems(name))
    with suppress(Unreadable):
        checked.fields = _fields(parse_tree(text, checked.problems), checked.problems)
    _Family([]).resolve(checked)
    return scenarios_of([checked])[0]


def load_built_in(scenario_id: str) -> Scenario:
    path = built_in_file(scenario_id)
    if path is None:
        advice = suggest(scenario_id, built_in_files())
        raise UsageError(f"There is no built-in scenario {quoted(scenario_id)}. {advice}")
    return load_file(path)


def check_file(path: Path) -> Checked:
    return check_files([path])[0]


def check_files(paths: Sequence[Path]) -> list[Checked]:
    """Check the files of one folder: they may inherit from each other, and share no id."""
    files = [_read(path) for path in paths]
    inherits = any(one.fields and isinstance(one.fields.get("derived_from"), str) for one in files)
    family = _Family([*files, *map(_read, _neighbours(paths) if inherits else ())])
    for checked in files:
        family.resolve(checked)
    for checked in files:
        first = family.by_id.get(checked.id, checked)
        if first is not checked and checked.fields:
            message = f"duplicate id {checked.id!r}, also in {first.problems.file}. Rename one."
            checked.problems.fatal(checked.fields.line("id"), message)
            checked.scenario = None
    return files


def check_folder(paths: Sequence[Path]) -> list[Checked]:
    """As `check_files`, for files that nobody named: some may have nothing to do with us."""
    files = check_files(paths)
    if foreign := [checked for checked in files if checked.fields is None]:
        last = foreign[-1].problems
        message = f"{last.errors[-1].message}\n{_IGNORING} {spell('scenarios-dir')}."
        last.errors[-1] = replace(last.errors[-1], message=message)
    return files


def scenarios_of(files: Sequence[Checked]) -> list[Scenario]:
    """Raises `ScenarioError` with the errors of all the files, if there are any."""
    if errors := [error for checked in files for error in checked.problems.in_order()]:
        raise ScenarioError(errors)
    return [checked.scenario for checked in files if checked.scenario]


def _read(path: Path) -> Checked:
    checked = Checked(Problems(str(path)), "" if is_built_in(path) else str(path))
    with suppress(Unreadable):
        checked.fields = _fields(read_tree(path, checked.problems), checked.problems)
    return checked


def _fields(root: Node, problems: Problems) -> Fields:
    members = root.content if isinstance(root.content, dict) else {}
    has_our_id = "id" in members and is_id(str(members["id"].content))
    if not has_our_id and _TELLTALE_KEYS.isdisjoint(map(folded, members)):
        problems.errors.clear()
        what = "this file is empty" if root.content == "" else "this is not a Chaosline scenario"
        raise problems.fatal(root.line, f"{what}. One is a map with `id`, `world` and `faults`.")
    from gate.scenario.fields import Reader
    from gate.scenario.format import ScenarioFile

    return Reader(problems).section(ScenarioFile, root, "the scenario")


def _neighbours(paths: Sequence[Path]) -> list[Path]:
    """The other files of the `scenarios` folder that holds `paths`, or else those beside them."""
    first, known = paths[0], {path.resolve() for path in paths}
    folder = next((one for one in first.absolute().parents if one.name == PROJECT_FOLDER), None)
    found = files_in(folder) if folder else sorted(first.parent.glob("*.y*ml"))
    return [other for other in found if other.resolve() not in known]


class _Family:
    """Builds each file after the one that it inherits from."""

    def __init__(self, files: Sequence[Checked]) -> None:
        self.by_id: dict[str | None, Checked] = {
            checked.id: checked for checked in reversed(files) if checked.id
        }
        self._done: set[Checked] = set()
        self._waiting: list[Checked] = []

    def resolve(self, checked: Checked) -> None:
        if checked.fields is None or checked in self._done:
            return
        from gate.scenario.build import build

        self._waiting.append(checked)
        with suppress(Unreadable):
            parent = self._parent(checked, checked.fields)
            checked.scenario = build(checked.fields, parent, checked.source, checked.problems)
        self._done.add(self._waiting.pop())

    def _parent(self, child: Checked, fields: Fields) -> Scenario | None:
        wanted = fields.get("derived_from")
        if not isinstance(wanted, str):
            return None
        # A file that overrides a built-in may inherit from it, under their shared id.
        relative = self.by_id.get(wanted) if wanted != child.id else None
        if relative is None and built_in_file(wanted):
            return load_built_in(wanted)
        if relative is None:
            known = [str(one) for one in (*built_in_files(), *self.by_id) if one != child.id]
            reason = f"there is no such scenario. {suggest(wanted, known)}"
        elif relative in self._waiting:
            reason = "it inherits from this one. Break the circle."
        elif len(self._waiting) > _MAX_ANCESTORS:
            reason = f"the chain is over the limit of {_MAX_ANCESTORS} scenarios."
        else:
            self.resolve(relative)
            if relative.scenario:
                return relative.scenario
            reason = f"{relative.problems.file} has errors."
        child.problems.error(
            fields.line("derived_from"), f"cannot inherit from {quoted(wanted)}: {reason}"
        )
        return None
