"""The planner behind `run`: each scenario's trials, and for a task those of its whole plan."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gate.core.results import ScenarioRun
from gate.core.verdict import Cause
from gate.runner.harness import Harness
from gate.runner.series import Series
from gate.runner.stored.journal import Journal
from gate.runner.task.run import run_task
from gate.scenario.model import Scenario


@dataclass(frozen=True)
class Suite:
    runs: list[ScenarioRun]
    planned: list[Scenario]
    """What was planned from its tasks, for the other shards too."""


async def run_suite(
    harness: Harness, scenarios: Sequence[Scenario], only: Callable[[str], bool]
) -> Suite:
    """`only` picks, by id, among the scenarios that are planned from a task."""
    journal = Journal(harness.settings, harness.context.sandbox.named_image)
    if harness.settings.resume:
        harness.observer.note(f"Resuming with {len(journal)} finished trials.")
    configured = {one.name: one.config_file for each in scenarios for one in each.servers}
    for file in dict.fromkeys(filter(None, configured.values())):
        names = [name for name in configured if configured[name] == file]
        harness.observer.note(f"Servers from {file}: {', '.join(names)}")
    planned: list[Scenario] = []

    async def run(scenario: Scenario) -> list[ScenarioRun]:
        if not scenario.plan:
            return [await Series(harness, journal, scenario).run()]
        runs, plan = await run_task(harness, journal, scenario, only)
        planned.extend(plan)
        return runs

    runs = [each for group in await asyncio.gather(*map(run, scenarios)) for each in group]
    if not harness.scheduler.stopped and not any(map(_has_gaps, runs)):
        journal.discard()
    return Suite(runs, planned)


def _has_gaps(run: ScenarioRun) -> bool:
    """Whether a second go could fill in trials that the engine or the provider lost."""
    return any(each.cause is Cause.HARNESS for each in run.all_trials)
