import shutil

import pytest

from gate.core.recorder import read_trace
from tests.support.cli import AGENTS, chaosline, report_in

LOST_REPLY = "payments/timeout-after-commit"


class Outcome:
    def __init__(self, folder, done):
        self.code, self.output = done.returncode, done.stdout + done.stderr
        self._folder = folder

    @property
    def trials(self):
        scenario = report_in(self._folder / "out")["scenarios"][0]
        return scenario["trials"] or [scenario["baseline"]]

    @property
    def verdicts(self):
        return [trial["verdict"] for trial in self.trials]

    @property
    def events(self):
        return read_trace(self._folder / self.trials[0]["tracePath"])


@pytest.fixture
def run(tmp_path):
    for name in ("kit.py", "chat.py", "fastapi_agent.py", "refund.mjs"):
        shutil.copy(AGENTS / name, tmp_path)

    def run(habit, flags, command, scenario=LOST_REPLY, trials=1):
        chosen = ["--scenario", scenario, "--trials", trials, "--env", f"HABIT={habit}"]
        done = chaosline(tmp_path, "run", *chosen, "--report-dir", "out", *flags, "--", *command)
        return Outcome(tmp_path, done)

    return run
