"""A task's plan, written as ordinary scenarios."""

from collections.abc import Sequence
from pathlib import Path

from gate.core.effects import ExpectedEffect
from gate.core.redact import Redactor
from gate.runner.series import CleanRun
from gate.runner.task.expectation import common_expectation
from gate.runner.trial.network import with_called_hosts
from gate.scenario.authoring import create
from gate.scenario.dump import dump_scenario
from gate.scenario.model import Scenario
from gate.scenario.secrets import without_secrets


def save_plan(
    task: Scenario,
    plan: Sequence[Scenario],
    clean: Sequence[CleanRun],
    redactor: Redactor,
    folder: Path,
) -> str:
    """Write what is not there yet, and say how that went.

    With no plan the task is written as one to plan, so that what stood in the way can be settled.
    """
    events = [event for run in clean for event in run.events]
    expect = task.expect
    if expect.effects is None:
        expect = expect.model_copy(update={"effects": _if_varying(clean)})
    written = 0
    for scenario in (task.model_copy(update={"plan": not plan}), *plan):
        whole = with_called_hosts(scenario, events).model_copy(update={"expect": expect})
        text = dump_scenario(redactor.value(without_secrets(whole)))
        written += create(folder / f"{scenario.id.replace('/', '-')}.yaml", text)
    kept = len(plan) + 1 - written
    others = f", and kept {kept} that were there" if kept else ""
    return f"Wrote {written} of the plan's scenarios to {folder}{others}."


def _if_varying(clean: Sequence[CleanRun]) -> tuple[ExpectedEffect, ...] | None:
    """A scenario's own baseline is one run, and cannot show which effects are optional."""
    if all(run.expect.effects == clean[0].expect.effects for run in clean):
        return None
    return tuple(
        effect.model_copy(
            update={"args": {k: v for k, v in effect.args.items() if not isinstance(v, dict)}}
        )
        for effect in common_expectation([run.expect for run in clean]).effects or ()
    )
