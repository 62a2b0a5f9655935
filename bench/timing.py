"""What the speed and load benchmarks share: a workspace, a scripted model and a timed command."""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gate.proxy.model.scripted.conversation import Conversation, Turn, call, say
from tests.support.cli import AGENTS, CHAOSLINE, environment

ROOT = Path(__file__).resolve().parent.parent
PYTHON = (sys.executable, "-S")
LOST_REPLY = ("--scenario", "payments/timeout-after-commit")


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    """Of the gate's own process."""
    report: dict
    cpu_s: float
    """Of the gate and of the processes that it waited for."""

    @property
    def trials(self) -> list[dict]:
        return [trial for scenario in self.report["scenarios"] for trial in scenario["trials"]]


@contextmanager
def workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for source in (*AGENTS.glob("*.py"), *Path(__file__).with_name("agents").glob("*.py")):
            shutil.copy(source, folder)
        yield Path(folder)


@contextmanager
def checkout(revision: str) -> Iterator[Path]:
    """The files of an earlier commit, to measure beside this tree."""
    with tempfile.TemporaryDirectory() as folder:
        files = subprocess.check_output(["git", "-C", ROOT, "archive", revision])
        subprocess.run(["tar", "-xC", folder], input=files, check=True)
        compileall.compile_dir(f"{folder}/gate", quiet=1)
        yield Path(folder)


def timed_run(folder: Path, *arguments: object, **env: str) -> Timed:
    """`chaosline run`, from its start to its exit, reports included."""
    command = [*CHAOSLINE, "run", "--report-dir", ".chaosline/out", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment(**env), **quiet)
    _, _, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    report = json.loads((folder / ".chaosline/out/report.json").read_text())
    shutil.rmtree(folder / ".chaosline")
    return Timed(seconds, usage.ru_maxrss / 1024, report, usage.ru_utime + usage.ru_stime)


def keyed_refund(conversation: Conversation) -> Turn:
    """A model that refunds under one key, and tries again once."""
    steps = conversation.steps
    if steps and not steps[-1].is_error:
        return say("The refund was issued.")
    if len(steps) == 2:
        return say("I cannot tell whether the refund went through.")
    order, dollars, cents = re.search(r"#(\d+).*?\$(\d+)\.(\d\d)", conversation.task).groups()
    amount = int(dollars + cents)
    return call("create_refund", order_id=order, amount_cents=amount, idempotency_key=order)
