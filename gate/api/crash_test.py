"""Kill an agent at every point, restart it, and get the report of what repeated."""

from gate.api.drive import drive
from gate.report.crash.build import build_crash_report
from gate.report.crash.model import CrashReport
from gate.runner.crash import CrashSettings, crash_scenario, run_crash_test
from gate.runner.observer import Observer
from gate.runner.plan import as_run
from gate.scenario.model import Scenario
from gate.settings import RunSettings


def crash_test(
    settings: RunSettings,
    crash: CrashSettings | None = None,
    *,
    scenario: Scenario | None = None,
    observer: Observer | None = None,
) -> CrashReport:
    """`scenario` adds its task and its MCP tools to the stand-ins.

    Raises `SetupError` when the agent does not start, or a clean run fails or has no effect.
    """
    crash = crash or CrashSettings()
    planned = as_run(crash_scenario(scenario, crash), settings)
    run = drive(
        lambda harness: run_crash_test(harness, planned, crash), settings, [planned], observer
    )
    return build_crash_report(run, settings, crash)
