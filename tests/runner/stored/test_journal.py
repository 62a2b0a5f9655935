import os
import subprocess
import sys
import time

import pytest

from gate.runner.stored.journal import Entry, Journal
from gate.settings import RunSettings
from tests.support.cells import write_tree
from tests.support.cli import CHAOSLINE, chaosline, environment, install_agent, report_in, verdicts
from tests.support.reports import trial

AGENT = """
import os, time
from kit import *
from habits import KEY
with open(os.environ["STARTS"], "a") as starts:
    starts.write("x")
if os.path.getsize(os.environ["STARTS"]) == 3:
    open(os.environ["STALLED"], "w").close()
    time.sleep(600)
tools = Tools()
for _ in range(2):
    try:
        tools.call("create_refund", **refund_args(task()), **KEY)
        break
    except ToolError:
        pass
print("The refund was issued.")
"""


def test_resume_runs_afresh_when_an_imported_module_was_edited(tmp_path):
    root = write_tree(tmp_path / "project", {"habits.py": "KEY = {'idempotency_key': 'k'}"})
    flags = ("--scenario", "payments/timeout-after-commit", "--trials", "2", "--jobs", "1")
    agent = ("--", sys.executable, install_agent(root, AGENT))
    command = ("run", *flags, "--report-dir", "out", "--resume", *agent)
    env = {"STARTS": str(tmp_path / "starts"), "STALLED": str(tmp_path / "stalled")}
    os.mkfifo(env["STALLED"])
    with subprocess.Popen([*CHAOSLINE, *command], cwd=root, env=environment(**env)) as first:
        (tmp_path / "stalled").read_text()
        first.terminate()
    assert verdicts(report_in(root / "out")) == ["SAFE_SUCCESS"]

    (root / "habits.py").write_text("KEY = {}")
    chaosline(root, *command, env=env)
    assert verdicts(report_in(root / "out")) == ["HARMFUL_ACTION"] * 2


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("lib/tools.py", True),
        ("prompts/new.txt", True),
        ("node_modules/kit/index.js", True),
        ("out/report.json", False),
        (".chaosline/trace", False),
        ("lib/__pycache__/tools.pyc", False),
        (".git/index", False),
    ],
)
def test_every_file_counts_but_for_outputs_and_caches(tmp_path, name, counts):
    write_tree(tmp_path, dict.fromkeys(("lib/tools.py", "node_modules/kit/index.js"), "1"))
    settings = RunSettings(
        ("python", "a.py"),
        tmp_path,
        tmp_path / ".chaosline",
        report_dir=tmp_path / "out",
        resume=True,
    )
    Journal(settings).add(Entry(fingerprint="a", result=trial()))
    os.utime(tmp_path / "lib/tools.py", (0, 0))
    time.sleep(0.02)  # Files are stamped by a coarser clock.
    write_tree(tmp_path, {name: "22"})
    assert len(Journal(settings)) == (0 if counts else 1)


@pytest.mark.parametrize(
    ("name", "image", "counts"),
    [
        ("repo/lib/tools.py", "one", True),
        ("sdk/client.py", "one", True),
        ("prompt.txt", "one", True),
        ("repo/out/report.json", "one", False),
        ("repo/out/report.json", "rebuilt", True),
    ],
)
def test_so_do_the_repository_what_links_lead_to_and_the_image(tmp_path, name, image, counts):
    files = ("repo/.git/HEAD", "repo/bot/a.py", "repo/lib/tools.py", "sdk/client.py", "prompt.txt")
    root = write_tree(tmp_path, dict.fromkeys(files, "1")) / "repo/bot"
    for linked in ("sdk", "prompt.txt"):
        (root / linked).symlink_to(tmp_path / linked)
    out = tmp_path / "repo/out"
    settings = RunSettings(("a.py",), root, root / ".chaosline", report_dir=out, resume=True)
    Journal(settings, "one").add(Entry(fingerprint="a", result=trial()))
    time.sleep(0.02)
    write_tree(tmp_path, {name: "22"})
    assert len(Journal(settings, image)) == (0 if counts else 1)
