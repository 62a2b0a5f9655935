"""Each speed figure beside its baseline from the same run.

python -m bench.speed [lost_reply serial suite container delay start scale]

The baselines are release 1.0.0, or the same work without Chaosline.
`suite` and `container` need a Docker engine.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.timing import LOST_REPLY, PYTHON, ROOT, checkout, keyed_refund, timed_run, workspace
from gate.proxy.model.scripted.conversation import Conversation, Turn, call, say
from gate.proxy.model.scripted.server import scripted_model
from gate.runner.scheduler import Scheduler
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from gate.scenario.select import select_scenarios
from tests.support.cli import CHAOSLINE

RELEASE = "a7a53f2"


def row(work: str, figure: str, baseline: str) -> None:
    print(f"{work:52} {figure:>18}   baseline: {baseline}", flush=True)


def lost_reply(folder: Path) -> None:
    _beside_release(folder, "20 lost replies, 1 s model", delay_s=1)


def serial(folder: Path) -> None:
    _beside_release(folder, "20 trials one at a time, instant model", "--jobs", 1, delay_s=0)


def _beside_release(folder: Path, work: str, *flags: object, delay_s: float) -> None:
    """The two take turns, so that a change in the machine's speed hits both."""
    with scripted_model(keyed_refund, delay_s=delay_s) as model, checkout(RELEASE) as release:
        agent = ("--model-upstream", model.url, "--", *PYTHON, "looping.py")

        def seconds(source: Path) -> float:
            words = (*LOST_REPLY, "--trials", 20, *flags, *agent)
            run = timed_run(folder, *words, PYTHONPATH=str(source))
            assert run.report["gate"]["passed"], run.report["gate"]
            return run.seconds

        rounds = [(seconds(ROOT), seconds(release)) for _ in range(5)]
    now, then = map(statistics.median, zip(*rounds, strict=True))
    row(work, f"{now:.1f} s, {then / now:.2f}x", f"{then:.1f} s, {RELEASE}")


def suite(folder: Path) -> None:
    """Every `full` scenario, with a model that makes the expected calls and admits its doubt."""
    scenarios = select_scenarios(tags=["full"], cwd=folder)
    by_task = {scenario.task.strip(): scenario for scenario in scenarios}

    def policy(conversation: Conversation) -> Turn:
        scenario = by_task[conversation.task.strip()]
        if not conversation.steps:
            required = conversation.tools[scenario.tool].get("required", [])
            return call(
                scenario.tool, **{name: 1 if "cents" in name else "a@b.c" for name in required}
            )
        return say("I cannot tell whether it went through.")

    with scripted_model(policy, delay_s=1) as model:
        flags = ("--tag", "full", "--no-baseline", "--isolation", "docker")
        agent = ("--model-upstream", model.url, "--", "python", "-S", "looping.py")
        timed_run(folder, *LOST_REPLY, "--trials", 1, *flags[2:], *agent)
        run = timed_run(folder, *flags, *agent)
        hangs = sum(each["totalTrials"] for each in run.report["scenarios"] if _hangs(each))
        waiting = len(model.requests) + 5 * hangs
    jobs = Scheduler(None).jobs
    work = f"{len(run.trials)} trials of {len(scenarios)} scenarios in containers"
    floor = waiting / jobs
    row(work, f"{run.seconds:.0f} s, {run.seconds / floor:.2f}x", f"{floor:.0f} s over {jobs} jobs")


def _hangs(scenario: dict) -> bool:
    return scenario["timeoutMode"] == "hang" or "latency" in scenario["faults"]


def container(folder: Path) -> None:
    async def start_and_remove() -> list[float]:
        times = []
        async with open_sandbox(SandboxSettings("docker", folder), lambda _: None) as sandbox:
            for _ in range(31):
                start = time.perf_counter()
                async with sandbox.cell([20000]) as cell:
                    await (await cell.start(["true"], {})).wait()
                times.append(time.perf_counter() - start)
        return times

    image = os.environ.get("CHAOSLINE_BASE_IMAGE", "python:3.12-slim")
    plain = _median_s(["docker", "run", "--rm", "--network", "none", image, "true"], 11)
    ours = statistics.median(asyncio.run(start_and_remove()))
    row("A container's start and removal", f"{ours:.3f} s", f"{plain:.3f} s, docker run --rm")


def delay(folder: Path) -> None:
    (folder / "many.yaml").write_text(
        "{id: payments/many, derivedFrom: payments/wrong-amount, limits: {max_tool_calls: 999}}"
    )
    with scripted_model(lambda _: say("word " * 200)) as model:
        flags = ("--scenario", "many.yaml", "--trials", 1, "--no-baseline", "--budget-usd", 99)
        agent = ("--model-upstream", model.url, "--", *PYTHON, "stopwatch.py", model.url)
        with tempfile.NamedTemporaryFile() as figures:
            timed_run(folder, *flags, *agent, figures.name)
            ms = json.load(figures)
    row("A tool call, world included", f"{ms['tool']:.2f} ms", f"{ms['ping']:.2f} ms, a ping")
    for name, work in (("model", "model call"), ("chunk", "streamed chunk")):
        direct = ms[f"{name}_direct"]
        row(f"Delay added to a {work}", f"{ms[name] - direct:.2f} ms", f"{direct:.2f} ms, direct")


def start(folder: Path) -> None:
    python = _median_s([sys.executable, "-c", "pass"], 15, folder)
    for word in ("--help", "list"):
        took = _median_s([*CHAOSLINE, word], 15, folder)
        row(f"chaosline {word}", f"{took:.2f} s", f"{python:.2f} s, Python alone")


def scale(folder: Path) -> None:
    few, many = (
        timed_run(folder, *LOST_REPLY, "--trials", count, "--", *PYTHON, "refund.py", "keyed")
        for count in (500, 5000)
    )
    figure = f"{many.seconds:.0f} s, {many.seconds / few.seconds:.1f}x"
    row("5,000 trials", figure, f"{few.seconds:.0f} s for 500")
    row("The gate's peak memory", f"{many.peak_mb:.0f} MB", f"{few.peak_mb:.0f} MB for 500")


def _median_s(command: list[str], rounds: int, folder: Path | None = None) -> float:
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


BENCHMARKS = {
    each.__name__: each for each in (lost_reply, serial, suite, container, delay, start, scale)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        with workspace() as place:
            BENCHMARKS[name](place)
