"""The Python API: what `chaosline run` does, as one call."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from gate.api.run import run_scenarios
from gate.api.select import selected
from gate.core.errors import UsageError
from gate.core.setting import split_words
from gate.report.earlier import clear_results
from gate.report.model import Report
from gate.settings import SETTINGS, RunSettings, spelled_for

_ATTRIBUTES = {name.replace("-", "_"): each.attribute for name, each in SETTINGS.items()}


def run_agent(
    command: str | Sequence[str | Path],
    scenario: str | Path | Iterable[str | Path] = (),
    *,
    workspace: str | Path | None = None,
    state_dir: str | Path | None = None,
    **settings: Any,
) -> Report:
    """Run an agent on a `task`, through the scenarios named, or else through those tagged `smoke`.

    A command given as text is split as a shell would split it, but runs with no shell.
    `settings` are the flags of `chaosline run`, such as `trials=3` or `task="Refund order 7."`.
    A file to read is looked for in the current folder, then in `workspace`.
    An agent that fails gives a report like any other: see `report.gate.passed`.
    Raises `ChaoslineError` when the run cannot begin.
    """
    if report_dir := settings.get("report_dir"):
        clear_results(Path(report_dir), settings.get("replies") and Path(settings["replies"]))
    folder = Path(workspace or ".").absolute()
    given = _by_attribute({"scenario": scenario, **settings})
    for each in SETTINGS.values():
        if each.exists and isinstance(path := given.get(each.attribute), str | Path):
            given[each.attribute] = Path(path).absolute() if Path(path).exists() else folder / path
    words = split_words(command) if isinstance(command, str) else [*map(str, command)]
    with spelled_for("python"):
        checked = RunSettings.of(
            words, workspace=folder, state_dir=state_dir and Path(state_dir), **given
        )
        return run_scenarios(selected(checked), checked, report_dir=checked.report_dir)


def _by_attribute(settings: dict[str, Any]) -> dict[str, Any]:
    """A setting goes by its flag's name, or by its attribute's, as in `wall_clock_s`."""
    given = {_ATTRIBUTES.get(name, name): value for name, value in settings.items()}
    if unknown := sorted(given.keys() - _ATTRIBUTES.values()):
        known = ", ".join(_ATTRIBUTES)
        raise UsageError(f"There is no setting {unknown[0]!r}. There are: {known}.")
    return given
