"""`chaosline doctor`."""

from typing import TYPE_CHECKING

import typer

from gate.cli.common import Format, Output, note
from gate.cli.options import Agent, Given, takes_settings
from gate.scenario.names import USUAL_SCENARIO
from gate.settings import RunSettings

if TYPE_CHECKING:
    from gate.api.doctor import Check
    from gate.scenario.model import Scenario


@takes_settings("doctor", wall_clock_s=60)
def doctor(*, agent: Agent = None, given: Given, output: Output = Format.TEXT) -> None:
    """Check that an agent is wired up, with one run and no faults. Exits 1 on a failed check.

    With no agent, check the installation.
    """
    from gate.api.doctor import check_agent, check_installation
    from gate.cli.progress import Notes
    from gate.control.assistant.consent import check_guard
    from gate.scenario.task import task_scenarios

    if agent:
        settings = RunSettings.of(agent, **given)
        chosen = task_scenarios(settings) or [_likeliest(settings)]
        check_guard(settings, chosen)
        checks = []
        for scenario in chosen:
            note(f"Running {scenario.id} with no fault.")
            checks += check_agent(scenario, settings, Notes())
    else:
        in_container = RunSettings.of(["none"], **given).isolation == "docker"
        checks = check_installation(needs_engine=in_container)
    passed = all(check.status != "FAIL" for check in checks)
    result = {"passed": passed, "checks": [check.to_json() for check in checks]}
    output.show("\n".join(map(_lines, checks)), json=result)
    raise typer.Exit(0 if passed else 1)


def _likeliest(settings: RunSettings) -> "Scenario":
    """A team's own smoke scenario is likelier to suit its agent than ours."""
    from gate.scenario.select import select_scenarios

    found = select_scenarios(
        ids=settings.scenarios, tags=settings.tags, scenarios_dir=settings.scenarios_dir
    )
    return min(
        found, key=lambda one: ("smoke" not in one.tags, not one.source, one.id != USUAL_SCENARIO)
    )


def _lines(check: "Check") -> str:
    details = {"Stderr": check.error_line, "Fix": check.fix}
    return "\n       ".join(
        [
            f"[{check.status}] {check.name}: {check.reason}",
            *(f"{label}: {text}" for label, text in details.items() if text),
        ]
    )
