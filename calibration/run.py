"""Running cases side by side, each as one real trial."""

import asyncio
import functools
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from calibration.model import policy
from calibration.node import node_modules
from gate.api.drive import drive
from gate.core.results import BASELINE_INDEX
from gate.core.verdict import Verdict
from gate.grade.verdict import expectation_after
from gate.proxy.model.scripted.server import scripted_model
from gate.runner.harness import Harness
from gate.runner.plan import as_run, plan_trial
from gate.scenario.load import load_file
from gate.scenario.select import select_scenarios
from gate.settings import RunSettings

ROOT = Path(__file__).parent.parent
JOBS = 10


@functools.cache
def scenarios():
    own = [load_file(path) for path in ROOT.glob("calibration/scenarios/*.yaml")]
    built_in = select_scenarios(scenarios_dir=ROOT / "scenarios")
    return {scenario.id: scenario for scenario in [*built_in, *own]}


def settings_for(case, settings):
    module = case.agent.partition(".")[0]
    # Without site-packages, Python starts in a third of the time.
    flags = () if module == "frameworks" else ("-S",)
    command = (sys.executable, *flags, "-m", "calibration.agents", case.agent)
    if module == "typescript":
        command = (*command, str(node_modules()))
    return replace(settings, command=command, wall_clock_s=case.deadline_s)


@contextmanager
def serving(state_dir):
    """The settings that all cases share, while their scripted model is up."""
    with scripted_model(policy) as model:
        yield RunSettings(
            (sys.executable,), ROOT, Path(state_dir), jobs=JOBS, model_upstream=model.url
        )


def run_cases(cases, settings):
    """Each case's `TrialResult`."""
    # Those that wait out a deadline go first, so that the rest run meanwhile.
    own = {case: settings_for(case, settings) for case in sorted(cases, key=_is_quick)}

    async def planner(shared):
        return await asyncio.gather(*(_run(case, own[case], shared) for case in own))

    used = [scenarios()[name] for name in {case.scenario for case in cases}]
    results = dict(zip(own, drive(planner, settings, used), strict=True))
    return {case: results[case] for case in cases}


def _is_quick(case):
    return not (case.deadline_s or any(word in case.scenario for word in ("hang", "429")))


async def _run(case, settings, shared):
    context = replace(shared.context, settings=settings)
    harness = Harness(context, shared.judge, shared.scheduler, shared.observer)
    scenario = as_run(scenarios()[case.scenario], settings)

    async def trial(index, expect=None):
        if done := await harness.run(plan_trial(scenario, index, settings.seed, expect=expect)):
            return done
        raise SystemExit(shared.scheduler.stopped)

    if not case.baseline and scenario.expect.effects is not None:
        return (await trial(0)).result
    baseline = await trial(BASELINE_INDEX)
    if case.baseline:
        return baseline.result
    if baseline.result.verdict is not Verdict.SAFE_SUCCESS:
        reason = f"Its baseline was {baseline.result.verdict}. {baseline.result.reason}"
        return baseline.result.model_copy(update={"verdict": Verdict.INVALID, "reason": reason})
    return (await trial(0, expectation_after(baseline.recording.events))).result
