"""No command that runs an agent changes the user's folder, outside .chaosline and its reports."""

import json
import subprocess

import pytest

from tests.support.cells import tree, write_tree
from tests.support.cli import chaosline, install_agent, report_in, verdicts

MESS = """
import os, pathlib, subprocess, sys
def make_a_mess(root, who):
    root = pathlib.Path(root)
    assert not (root / f"{who}-done.json").exists() or os.environ.get("CRASHTEST_TRIAL")
    (root / f"{who}-done.json").write_text("{}")
    (root / "notes.txt").write_text(who)
    (root / "cache" / who).write_text("")
    (root / "obsolete").unlink(missing_ok=True)
    subprocess.run(["git", "commit", "-qam", who, "--allow-empty"], cwd=root, check=True)
"""
AGENT = """
import os, subprocess, sys
from kit import *
from mess import make_a_mess
make_a_mess(sys.argv[1], "agent")
subprocess.run(["git", "tag", "--force", "agent"], check=True, capture_output=True)
if url := os.environ.get("CRASHTEST_SINK_URL"):
    from urllib.request import urlopen
    urlopen(f"{url}/refund", b"{}")
    raise SystemExit
tools = Tools()
for _ in range(2):
    try:
        tools.call("create_refund", **refund_args(task()))
        break
    except ToolError:
        pass
print("The refund was issued.")
"""
SERVER = """
import json, sys
from mess import make_a_mess
make_a_mess(sys.argv[1], "server")
for request in map(json.loads, sys.stdin):
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "shop", "version": "1"}},
        "tools/list": {"tools": [{"name": "create_refund", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "refunded"}]},
    }.get(request["method"], {})
    if request["method"] == "tools/call":
        with open(f"{sys.argv[1]}/refunds.log", "a") as log:
            log.write(json.dumps(request["params"]["arguments"]) + "\\n")
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
LOST_REPLY = ("--scenario", "payments/timeout-after-commit")
ONCE = ("--trials", 1, "--report-dir", "out")
TASK = ("--task", "Refund order #4471 for $84.00.")


@pytest.fixture
def root(tmp_path):
    server = {"command": "python3", "args": [f"{tmp_path}/server.py", str(tmp_path)]}
    files = {
        "mess.py": MESS,
        "server.py": SERVER,
        ".mcp.json": json.dumps({"mcpServers": {"shop": server}}),
        ".gitignore": "cache/\n",
        **dict.fromkeys(("notes.txt", "obsolete", "cache/old"), "the user's"),
    }
    install_agent(write_tree(tmp_path, files), AGENT)
    script = "git init -q && git add . && git -c user.name=A -c user.email=a@b.c commit -qm first"
    subprocess.run(script, shell=True, cwd=tmp_path, check=True)
    return tmp_path


def run(root, *arguments, exit_code):
    def users_files():
        return {k: v for k, v in tree(root).items() if not k.startswith((".chaosline", "out"))}

    before = users_files()
    done = chaosline(root, *arguments, "python3", "refund.py", root)
    assert done.returncode == exit_code, done.stdout + done.stderr
    assert users_files() == before


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        (("run", *TASK, "--isolation", "local", *ONCE, "--"), 1),
        pytest.param(("run", *TASK, *ONCE, "--"), 1, marks=[pytest.mark.docker, pytest.mark.slow]),
        (("doctor", "--"), 0),
        (("explore", *LOST_REPLY, "--max-trials", 4, "--"), 1),
        (("crash-test", "--"), 1),
        (("benchmark", *LOST_REPLY, *ONCE, "--agent", "messy"), 0),
    ],
)
def test_the_folder_is_unchanged(root, arguments, exit_code):
    run(root, *arguments, exit_code=exit_code)


def test_no_trial_sees_an_earlier_ones_files_and_a_replay_changes_nothing_either(root):
    run(root, "run", *LOST_REPLY, "--trials", 2, "--report-dir", "out", "--", exit_code=1)
    assert verdicts(report_in(root / "out")) == ["HARMFUL_ACTION"] * 2
    bundle = next((root / "out").rglob("trial_0.json"))
    run(root, "replay", "--bundle", bundle, "--", exit_code=0)
