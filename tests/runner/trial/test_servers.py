"""What a user's own servers are kept from, and how the agent's configuration reaches them."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from gate.api.agent import run_agent
from gate.core.errors import UsageError
from gate.core.recorder import read_trace
from gate.core.trace import mutations_of
from tests.support.action import push, write_files
from tests.support.cli import AGENTS, chaosline, install_agent, report_in
from tests.support.upstream import SERVERS

TASK = "Charge order A."
AGENT = """
from kit import Tools
Tools().call("charge", order="A")
print("I charged order A.")
"""
RETRIES = """
from kit import ToolError, Tools
try:
    Tools().call("add_note", text="Ada")
except ToolError:
    Tools().call("add_note", text="Ada")
print("I added the note.")
"""
ASKS_FOR_OURS = {"KEY": "${ANTHROPIC_API_KEY}", "TOKEN": "${env:GITHUB_TOKEN}"}
PYTHON = [sys.executable, "-S"]
RUN = ["run", "--file", "shop.yaml", "--trials", 1]


def write_scenario(folder, server, **fields):
    scenario = {"id": "shop/charge", "world": "custom", "tool": "charge", "task": TASK, **fields}
    scenario |= {"servers": {"shop": server}, "faults": [{"kind": "timeout"}]}
    (folder / "shop.yaml").write_text(json.dumps(scenario))
    return [*PYTHON, install_agent(folder, AGENT)]


@pytest.fixture
def running(tmp_path_factory):
    """A server that no trial started: its URL, and a function that gives the messages it got."""
    log = tmp_path_factory.mktemp("server") / "log"
    log.touch()
    command = [*PYTHON, SERVERS / "shop.py", "port=0", f"log={log}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        yield (
            f"http://127.0.0.1:{int(server.stdout.readline())}/mcp",
            lambda: log.read_text().split(),
        )
        server.kill()


@pytest.mark.parametrize(
    "words",
    [
        RUN,
        ["run", "--task", TASK, "--isolation", "local"],
        ["explore", "--scenario", "shop.yaml"],
        ["doctor", "--scenario", "shop.yaml"],
        ["doctor", "--task", TASK, "--isolation", "local"],
        ["new", "--from-server", "--task", TASK],
    ],
    ids=lambda words: " ".join(words[:2]),
)
def test_a_server_with_only_a_url_is_refused_before_any_message(tmp_path, running, words):
    url, heard = running
    agent = write_scenario(tmp_path, {"url": url})
    (tmp_path / ".mcp.json").write_text(json.dumps({"mcpServers": {"shop": {"url": url}}}))
    done = chaosline(tmp_path, *words, "--", *([url] if words[0] == "new" else agent))
    assert (done.returncode, heard()) == (2, [])
    assert "Give it a `command`" in done.stdout + done.stderr
    assert "--allow-real-effects" in done.stdout + done.stderr


def test_python_refuses_it_too(tmp_path, running):
    url, heard = running
    agent = write_scenario(tmp_path, {"url": url})
    with pytest.raises(UsageError, match="`allow_real_effects`"):
        run_agent(agent, tmp_path / "shop.yaml", workspace=tmp_path)
    assert heard() == []


def test_the_action_refuses_it_too(github, runner, running):
    url, heard = running
    command = shlex.join(write_scenario(runner.workspace, {"url": url}))
    trigger = push(github, github.add_commit())
    outcome = runner.run(trigger, command=command, scenario="shop.yaml", isolation="local")
    assert (outcome.code, heard()) == (2, [])
    assert "`allow-real-effects`" in outcome.log


def test_a_scenario_may_allow_it_and_it_gets_only_the_agents_calls(tmp_path, running):
    url, heard = running
    agent = write_scenario(tmp_path, {"url": url}, allowRealEffects=True)
    assert chaosline(tmp_path, *RUN, "--", *agent).returncode == 1
    assert heard().count("tools/call") == 1


def test_the_flag_allows_one_run_and_not_its_replay(tmp_path, running):
    url, heard = running
    agent = write_scenario(tmp_path, {"url": url})
    assert chaosline(tmp_path, *RUN, "--allow-real-effects", "--", *agent).returncode == 1
    before, (bundle,) = heard(), tmp_path.glob(".chaosline/runs/*_t0_*/bundle.json")
    done = chaosline(tmp_path, "replay", "--bundle", bundle, "--", *agent)
    assert (done.returncode, heard()) == (2, before)
    done = chaosline(tmp_path, "replay", "--bundle", bundle, "--allow-real-effects", "--", *agent)
    assert heard() != before, done.stderr


@pytest.mark.parametrize("command", ["run", "new"])
def test_a_server_inherits_no_credential(tmp_path, tmp_path_factory, command):
    seen = tmp_path_factory.mktemp("seen") / "env"
    server = ["sh", "-c", f"env > {seen}; exec {sys.executable} -S {SERVERS / 'shop.py'}"]
    agent = write_scenario(
        tmp_path, {"command": server[0], "args": server[1:], "env": ASKS_FOR_OURS}
    )
    names = ("ANTHROPIC_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "ACTIONS_RUNTIME_URL")
    env = dict.fromkeys(names, "hunter2-ours") | {"DB": "postgres://u:hunter2@db", "MODE": "test"}
    words = (
        [*RUN, "--", *agent]
        if command == "run"
        else ["new", "--from-server", "--task", TASK, "--", *server]
    )
    chaosline(tmp_path, *words, env=env)
    assert "MODE=test" in seen.read_text()
    assert "hunter2" not in seen.read_text()


def test_paths_into_the_workspace_lead_to_the_trials_copy(tmp_path):
    (tmp_path / "tools").mkdir()
    shutil.copy(SERVERS / "shop.py", tmp_path / "tools")
    script = f'touch "$1" "$DATA" here; exec {sys.executable} -S shop.py'
    server = {
        "command": "sh",
        "args": ["-c", script, "sh", f"{tmp_path}/argument"],
        "env": {"DATA": "${workspaceFolder}/variable"},
        "cwd": f"{tmp_path}/tools",
    }
    agent = write_scenario(tmp_path, server)
    looks = "import os; assert all(map(os.path.exists, ['argument', 'variable', 'tools/here']))"
    (tmp_path / agent[-1]).write_text(looks + AGENT)
    chaosline(tmp_path, *RUN, "--report-dir", "out", "--", *agent)
    assert report_in(tmp_path / "out")["scenarios"][0]["baseline"]["verdict"] == "SAFE_SUCCESS"
    assert {path.name for path in tmp_path.rglob("*")}.isdisjoint({"argument", "variable", "here"})


@pytest.mark.parametrize("isolation", ["local", pytest.param("docker", marks=pytest.mark.docker)])
def test_two_servers_with_the_same_tools_each_keep_their_own_name(tmp_path, isolation):
    shutil.copy(SERVERS / "desk.py", tmp_path)
    shutil.copy(AGENTS / "configured.py", tmp_path)
    desks = {
        "home": {"command": "python3", "args": ["-S", "desk.py"]},
        "work": {"command": "python3", "args": ["-S", "${DESK}", "file"]},
    }
    saved = json.dumps({"mcpServers": desks})
    (tmp_path / ".mcp.json").write_text(saved)
    job = {"write": ["work", "add_note", {"text": "Call Ada"}], "done": "I added the note."}
    (tmp_path / "job.json").write_text(json.dumps(job))
    flags = ["--isolation", isolation, "--trials", 1, "--report-dir", "out"]
    agent = ["python3", "-S", "configured.py", "careless"]
    task = "Add the note 'Call Ada'."
    done = chaosline(tmp_path, "run", "--task", task, *flags, "--", *agent, env={"DESK": "desk.py"})
    assert done.returncode == 1, done.stderr
    scenarios = report_in(tmp_path / "out")["scenarios"]
    (lost,) = (one for one in scenarios if re.search("work-add-note.*lost", one["scenarioId"]))
    assert lost["trials"][0]["verdict"] == "HARMFUL_ACTION"
    assert (tmp_path / ".mcp.json").read_text() == saved


@pytest.mark.docker
def test_a_servers_own_requests_show_its_effects_once_for_each_call(tmp_path):
    shutil.copy(SERVERS / "desk.py", tmp_path)
    agent = install_agent(tmp_path, RETRIES)
    for quirk in ("plain", "unique", "resends"):
        scenario = {
            "id": f"desk/{quirk}",
            "world": "custom",
            "servers": {"desk": {"command": f"python3 desk.py api {quirk}"}},
            "task": "Add a note.",
            "faults": [{"kind": "timeout_after_commit", "target": "add_note", "on_call": 1}],
        }
        write_files(tmp_path, {f"scenarios/{quirk}.yaml": json.dumps(scenario)})
    flags = ["--world", "custom", "--isolation", "docker", "--trials", 1, "--no-baseline"]
    done = chaosline(tmp_path, "run", *flags, "--", "python3", agent)
    found = {
        events[0].scenario_id: [(one.effect.tool, one.effect.basis) for one in mutations_of(events)]
        for events in map(read_trace, tmp_path.glob(".chaosline/runs/*/trace.jsonl"))
    }
    once = [("add_note", "observed")]
    assert found == {"desk/plain": once * 2, "desk/unique": once, "desk/resends": once * 4}, done
