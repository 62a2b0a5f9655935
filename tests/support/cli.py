"""Running the real `chaosline` command, as a user would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from gate.proxy.model.providers.variables import CREDENTIAL_VARIABLES

CHAOSLINE = [sys.executable, "-m", "gate"]
AGENTS = Path(__file__).parent / "agents"
_OUTSIDE_SETTINGS = ("ANTHROPIC_", "OPENAI_", "CHAOSLINE_MODEL_", "CHAOSLINE_BUDGET_", "GITHUB_")


def environment(**extra):
    """This process's variables, less any that could reach a real provider."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_OUTSIDE_SETTINGS)}
    kept = {k: v for k, v in kept.items() if k not in CREDENTIAL_VARIABLES}
    return kept | {"CHAOSLINE_DEBUG": "1"} | extra


def chaosline(cwd, *arguments, env=None, stdin=None):
    return subprocess.run(
        [*CHAOSLINE, *map(str, arguments)],
        cwd=cwd,
        env=environment(**(env or {})),
        input=stdin or "",
        capture_output=True,
        text=True,
        check=False,
    )


def install_agent(folder, source=None, *, name="refund.py"):
    """Put an agent and the kit in `folder`: `source`, or else the stock agent called `name`."""
    shutil.copy(AGENTS / "kit.py", folder)
    (folder / name).write_text(source if source is not None else (AGENTS / name).read_text())
    return name


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def verdicts(report):
    return [trial["verdict"] for scenario in report["scenarios"] for trial in scenario["trials"]]
