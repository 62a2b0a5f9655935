"""A run's settings as the flags that repeat it."""

from gate.report.model import RunReport, ScenarioReport

_RUN_FLAGS = {
    "seed": "--seed",
    "pass_rate": "--pass-rate",
    "timeouts": "--timeouts",
    "wall_clock_s": "--wall-clock",
    "mcp_config": "--mcp-config",
}
_MOST_VARIABLES = 20


def run_flags(run: RunReport, scenario: ScenarioReport) -> list[str]:
    """What a bundle would have held."""
    words = ["--scenario", run.scenario_files.get(scenario.scenario_id, scenario.scenario_id)]
    words += ["--trials", str(max(scenario.total_trials, scenario.planned_trials, 1))]
    for field, flag in _RUN_FLAGS.items():
        if (value := getattr(run, field)) != RunReport.model_fields[field].default:
            words += [flag, f"{value:g}" if isinstance(value, float) else str(value)]
    return words


def sandbox_flags(run: RunReport) -> list[str]:
    """An agent whose image was detected also runs from its folder, and needs no engine there."""
    words = ["--image", run.image] if run.image else []
    words += ["--dockerfile", run.dockerfile] if run.dockerfile else []
    for name in run.env_names[:_MOST_VARIABLES] if words else ():
        words += ["--env", name]
    return words
