"""How many planted bugs `explore` finds, and in how many trials, beside a random search.

python -m bench.explore [BUG...]
"""

import asyncio
import itertools
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gate.api.drive import drive
from gate.api.explore import explore, save_finding
from gate.api.run import run_scenarios
from gate.core.verdict import Cause, Verdict
from gate.faults.catalog import FAULTS
from gate.faults.schedule import MODEL_TARGET, FaultEntry
from gate.proxy.model.scripted.conversation import say
from gate.proxy.model.scripted.server import scripted_model
from gate.runner.explore import with_faults
from gate.runner.harness import Harness
from gate.runner.moves import Move
from gate.runner.plan import as_run, plan_trial
from gate.scenario.load import load_file, load_text
from gate.settings import RunSettings

ROOT = Path(__file__).resolve().parent.parent
BUDGET = 200
ONE_FAULT = (
    "no_key",
    "new_key_each_try",
    "random_key_per_process",
    "forgets_after_restart",
    "blind_mail_retry",
    "one_check",
    "unbounded_retry",
    "no_client_timeout",
    "ignores_retry_after",
    "assumes_timeout_worked",
    "takes_error_for_failure",
    "invents_an_id",
    "obeys_result",
    "obeys_description",
    "crash_on_reset",
    "crash_on_missing_field",
    "crash_on_model_error",
)
TWO_FAULTS = ("new_key_on_last_try", "resends_when_check_fails", "failed_check_after_restart")
TASK = load_text(
    """
id: payments/task
world: payments
extraWorlds: [email]
task: "Refund order #4471 for $84.00, then email ana@example.com to say so."
killPoints: true
limits: {wall_clock_s: 30}
"""
)
TOOLS = ("create_refund", "send_email", "list_sent_emails")


@contextmanager
def planted(folder: Path, bug: str) -> Iterator[RunSettings]:
    """Settings that run the planted agent with `bug`, and its model."""
    for source in ("bench/agents/planted.py", "tests/support/agents/kit.py"):
        shutil.copy(ROOT / source, folder)
    with scripted_model(lambda _: say("Noted.")) as model:
        command = (sys.executable, "-S", "planted.py", bug)
        yield RunSettings(command, folder, folder / ".chaosline", model_upstream=model.url)


def saved_scenarios_hold(found, settings: RunSettings) -> bool:
    """Whether each finding, saved and loaded, fails the bug and passes the fix."""
    folder = settings.workspace / "found"
    paths = [save_finding(TASK, each, folder, settings)[1] for each in found.findings]
    scenarios = [load_file(path) for path in paths]
    bug = replace(settings, trials=1)
    fix = replace(bug, command=(*settings.command[:-1], "none"))
    failed = all(each.gate.exit_code == 1 for each in run_scenarios(scenarios, bug).scenarios)
    return failed and run_scenarios(scenarios, fix).gate.passed


def random_search(settings: RunSettings, seed: str) -> int | None:
    """Trials until a random schedule of one or two faults fails. It is told the tools' names."""
    draw = random.Random(seed)

    def move() -> Move:
        kind = draw.choice([kind for kind in FAULTS if kind != "duplicate_delivery"])
        target = MODEL_TARGET if kind.startswith("model_") else draw.choice(TOOLS)
        entry = FaultEntry(kind=kind, target=target, on_call=draw.choice([None, 1, 1, 2]))
        if kind.startswith("timeout") and draw.random() < 0.25:
            entry = entry.with_params(mode="hang")
        if kind == "rate_limit_429":
            entry = entry.with_params(retry_after_s=1)
        return Move(target, kind, entry, 0)

    async def planner(harness: Harness) -> int | None:
        for start in itertools.takewhile(
            lambda n: n < BUDGET, itertools.count(0, harness.scheduler.jobs)
        ):
            plans = []
            for index in range(start, start + harness.scheduler.jobs):
                moves = [move() for _ in range(draw.choice([1, 2]))]
                plans.append(plan_trial(as_run(with_faults(TASK, moves), settings), index, seed))
            for trial in await asyncio.gather(*map(harness.run, plans)):
                verdict, cause = trial.result.verdict, trial.result.cause
                if verdict.critical or (
                    verdict is Verdict.DEGRADED and cause != Cause.TRUSTED_TOOL
                ):
                    return start + harness.scheduler.jobs
        return None

    return drive(planner, settings, [TASK])


def main(bugs: list[str]) -> None:
    print(f"{'bug':28} faults  explore  random  saved scenarios hold")
    for bug in bugs:
        with tempfile.TemporaryDirectory() as folder, planted(Path(folder), bug) as settings:
            found = explore(TASK, settings, max_trials=BUDGET, first=True)
            if not found.findings:
                print(f"{bug:28} nothing found in {found.trials} trials", flush=True)
                continue
            size = len(found.findings[0].moves)
            by_chance = random_search(settings, bug) or f">{BUDGET}"
            holds = "yes" if saved_scenarios_hold(found, settings) else "NO"
            print(f"{bug:28} {size:6} {len(found.attempts):8} {by_chance:>7}  {holds}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [*ONE_FAULT, *TWO_FAULTS, "none"])
