"""A run's settings as the flags that repeat it."""

from gate.core.setting import as_text
from gate.report.model import RunReport, ScenarioReport
from gate.settings import SETTINGS

_OF_A_TASK = ("task", "world", "servers", "services")
_MOST_VALUES = 20


def run_flags(run: RunReport, scenario: ScenarioReport) -> list[str]:
    """For `chaosline run`, to run one scenario again, or the task that it was planned from."""
    given = _given(run)
    is_written = scenario.scenario_id in run.scenario_files
    if scenario.task in given.get("task", ()) and not is_written:
        # A task's default is docker, so either isolation is spelled out.
        given |= {"task": (scenario.task,), "isolation": (run.isolation,)}
        words = []
    else:
        given = {name: values for name, values in given.items() if name not in _OF_A_TASK}
        words = ["--scenario", run.scenario_files.get(scenario.scenario_id, scenario.scenario_id)]
        if "scenarios-module" in given:
            words[1] = scenario.scenario_id
    words += ["--trials", str(max(scenario.total_trials, scenario.planned_trials, 1))]
    return words + _flags("run", given)


def replay_flags(run: RunReport) -> list[str]:
    """For `chaosline replay`: what a bundle does not hold."""
    return _flags("replay", _given(run))


def _given(run: RunReport) -> dict[str, tuple[str, ...]]:
    """A report from before `settings` has a field for each of the few that it kept."""
    kept = {
        name: (as_text(value),)
        for name, each in SETTINGS.items()
        if each.rerun and (value := getattr(run, each.attribute, each.default)) != each.default
    }
    given = kept | {"env": run.env_names} | run.settings
    return given | {"isolation": ()} if run.image or run.dockerfile else given


def _flags(command: str, given: dict[str, tuple[str, ...]]) -> list[str]:
    """Only what is declared for a rerun, since a report may be a stranger's."""
    words: list[str] = []
    for name, each in SETTINGS.items():
        if each.rerun and command in each.commands:
            for value in given.get(name, ())[:_MOST_VALUES]:
                words += [each.flag] if each.type is bool else [each.flag, value]
    return words
