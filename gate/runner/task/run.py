"""One task: its runs with no fault, the plan that they call for, and that plan's trials."""

import asyncio
import zlib
from collections.abc import Callable, Sequence

from gate.core.results import BASELINE_INDEX, ScenarioRun, total_cost
from gate.core.trace import ToolCall, mutations_of, of_kind
from gate.core.words import action, clip
from gate.runner.fixes import for_made_up_replies
from gate.runner.harness import Harness
from gate.runner.series import CleanRun
from gate.runner.stored.journal import Journal
from gate.runner.task.expectation import common_expectation
from gate.runner.task.plan import Planned, plan_task
from gate.runner.task.save import save_plan
from gate.runner.task.series import PlannedSeries, TaskSeries
from gate.scenario.model import Scenario
from gate.settings import RunSettings

MOST_SCENARIOS = 40
_CALLS_SHOWN = 8
_NO_CALL = (
    "The agent made no read and no write, so there is nothing to break. "
    "`chaosline doctor` with the same task shows whether it reaches its tools."
)


async def run_task(
    harness: Harness, journal: Journal, task: Scenario, only: Callable[[str], bool]
) -> tuple[list[ScenarioRun], list[Scenario]]:
    """The runs that fall to this shard and that `only` picks, and the whole plan."""
    settings = harness.settings
    series = TaskSeries(harness, journal, task)
    at_once = min(2 * harness.scheduler.jobs, harness.scheduler.most_at_once)
    with harness.context.sandbox.preparing_for(at_once):
        own = await series.run()
    learned = sorted(series.clean_runs.items()) if BASELINE_INDEX in series.clean_runs else []
    clean = [run for _, run in learned]
    takes_turns = bool(task.turns) or "{session}" in f"{settings.agent_url}{settings.agent_body}"
    whole = plan_task(task, [run.events for run in clean], takes_turns=takes_turns)
    plan = whole[:MOST_SCENARIOS]
    notes = [*_no_write(clean), *_left_out(whole[MOST_SCENARIOS:])]
    invalid_reason = own.invalid_reason or (_NO_CALL if clean and not plan else None)
    own = own.model_copy(update={"note": " ".join(notes) or None, "invalid_reason": invalid_reason})
    for note in notes:
        harness.observer.note(note)
    scenarios = [each.scenario for each in plan]
    if settings.save:
        redactor = harness.context.redactor
        harness.observer.note(save_plan(task, scenarios, clean, redactor, settings.save))

    runs = _own_run(own, settings) if only(task.id) else []
    mine = [each for each in plan if _is_mine(each.place, settings) and only(each.scenario.id)]
    if mine:
        harness.observer.note(_announcement(task, own, len(mine)))
        expect = common_expectation([run.expect for run in clean])
        runs += await asyncio.gather(
            *(PlannedSeries(harness, journal, each, own, expect).run() for each in mine)
        )
    return runs, scenarios


def _is_mine(place: int, settings: RunSettings) -> bool:
    return settings.shard is None or place % settings.shard.count == settings.shard.index - 1


def _own_run(run: ScenarioRun, settings: RunSettings) -> list[ScenarioRun]:
    """Every shard runs the task with no fault. One reports that, as does any where it failed."""
    scenario_id = run.info.scenario_id
    if settings.shard is None or _is_mine(zlib.crc32(scenario_id.encode()), settings):
        return [run]
    if not run.invalid_reason and not any(trial.verdict.critical for trial in run.trials):
        return []
    renamed = {"scenario_id": f"{scenario_id}-shard-{settings.shard.index}"}
    info = run.info.model_copy(update={**renamed, "planned_from": scenario_id})
    return [run.model_copy(update={"info": info})]


def _announcement(task: Scenario, own: ScenarioRun, faults: int) -> str:
    done = own.all_trials
    to_run = faults * own.planned_trials
    cost = "have an unknown cost, since the model has no price"
    if (spent_usd := total_cost(each.cost_usd for each in done)) is not None:
        usd = spent_usd / len(done) * to_run
        cost = f"will cost about ${usd:.{4 if 0 < usd < 0.1 else 2}f}, going by the baseline"
    return (
        f"The plan for “{clip(task.task, 60)}” holds {to_run + len(own.trials)} trials in "
        f"{faults + 1} scenarios. The {to_run} with a fault start now, and {cost}."
    )


def _no_write(clean: Sequence[CleanRun]) -> list[str]:
    if not clean or any(mutations_of(run.events) for run in clean):
        return []
    baseline = clean[0]
    calls = [action(call.tool, call.args) for call in of_kind(baseline.events, ToolCall)]
    more = [f"{len(calls) - _CALLS_SHOWN} more"] if len(calls) > _CALLS_SHOWN else []
    answers = [step.text for step in baseline.result.timeline if step.kind in ("said", "model")]
    return [
        "The baseline made no write, so only its reads can be tested. "
        f"Its calls: {', '.join([*calls[:_CALLS_SHOWN], *more]) or 'none'}. "
        f"Its answer: {f'“{answers[-1]}”' if answers else 'none.'}",
        *filter(None, [for_made_up_replies(of_kind(baseline.events, ToolCall))]),
    ]


def _left_out(rest: Sequence[Planned]) -> list[str]:
    if not rest:
        return []
    return [
        f"A plan holds at most {MOST_SCENARIOS} scenarios, so the {len(rest)} least risky are left "
        "out. Split the task to test them."
    ]
