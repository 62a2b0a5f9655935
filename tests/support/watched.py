"""Runs to watch: a real one in a process, and the parts to act one out in a test's own loop."""

import json
import subprocess
import sys
import urllib.request
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from types import SimpleNamespace

from gate.api.watchdog import Watchdog
from gate.control.live.options import WatchOptions
from gate.control.live.watch import Watch
from gate.core.results import TrialResult
from gate.runner.observer import Observers
from gate.runner.plan import plan_trial
from gate.runner.scheduler import Scheduler
from gate.scenario.load import load_built_in
from gate.settings import RunSettings
from tests.support.cli import CHAOSLINE, environment, install_agent

LOST_REPLY = "payments/timeout-after-commit"
GATED_AGENT = """
import os, time
from kit import *
while not os.path.exists("{go}"):
    time.sleep(0.05)
tools = Tools()
for _ in range(2):
    try:
        tools.call("create_refund", **refund_args(task()))
        break
    except ToolError:
        pass
print("Refunded order #4471. <img src=x onerror=alert(1)>")
"""
"""It waits for `let_go`, then refunds twice if its first reply is lost."""


@cache
def scenario():
    return load_built_in(LOST_REPLY)


def plan(index=0):
    return plan_trial(scenario(), index, "0")


def result(verdict, index=0, **fields):
    return TrialResult(verdict=verdict, reason="Because.", trial_index=index, seed="s", **fields)


@asynccontextmanager
async def watched(**options):
    """The listeners and sinks of a run with no trials. The test plays those to `observer`."""
    notes, scheduler = [], Scheduler(2)
    watchdog = Watchdog(notes.append)
    settings = RunSettings(command=("agent",), seed="7")
    watch = Watch(WatchOptions(**options), [scenario()], settings, watchdog, notes.append)
    observer = Observers(watch, watchdog)
    async with observer.watching(scheduler):
        urls = dict(note.split(": ", 1) for note in notes if ": http://" in note)
        yield SimpleNamespace(observer=observer, scheduler=scheduler, notes=notes, urls=urls)


@contextmanager
def running(folder, *flags, env=None):
    """`chaosline run` with the gated agent, one trial at a time."""
    agent = install_agent(folder, GATED_AGENT.format(go=folder.with_suffix(".go")))
    words = ["run", "--scenario", LOST_REPLY, "--jobs", "1", "--out", "out", *map(str, flags)]
    with subprocess.Popen(
        [*CHAOSLINE, *words, "--", sys.executable, agent],
        cwd=folder,
        env=environment(**(env or {})),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def let_go(folder):
    """The file lies outside `folder`, of which each trial has its own copy."""
    folder.with_suffix(".go").touch()


def said(process, start):
    """The rest of the next line of standard error that begins with `start`."""
    return next(line for line in process.stderr if line.startswith(start))[len(start) :].strip()


def tool_call(tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def post(url, tool, **arguments):
    """A lone POST, with no header but those that urllib adds."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, json.dumps(tool_call(tool, **arguments)).encode()) as reply:
        return json.loads(json.load(reply)["result"]["content"][0]["text"])
