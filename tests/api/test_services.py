"""Agents on vendors' own SDKs, unedited and at their real host names, in sealed containers."""

import json
import shutil

import pytest

from gate.core.effects import Basis
from gate.core.recorder import read_trace
from gate.core.trace import mutations_of
from gate.scenario.load import load_file
from tests.support.cli import AGENTS, chaosline, report_in, verdicts

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]

TASKS = {
    "stripe": "Refund $84.00 of the last charge of dana@example.com.",
    "slack": "Post in the channel that order 4471 has shipped.",
    "github": "Open an issue that order 4471 is late.",
    "sendgrid": "Email dana@example.com that order 4471 has shipped.",
    "resend": "Email dana@example.com that order 4471 has shipped.",
    "rest": "Refund order 4471.",
}
SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in TASKS if name != "stripe"]
SETTINGS = {"slack": "retry_handlers=[]", "github": "Github(retry=None)"}


@pytest.fixture
def python_project(tmp_path):
    shutil.copy(AGENTS / "services/agent.py", tmp_path)
    (tmp_path / "requirements.txt").write_text("pygithub\nresend\nsendgrid\nslack_sdk\nstripe\n")
    return tmp_path


def run_task(folder, task, *command, flags=()):
    arguments = ["--task", task, "--trials", 1, "--report-dir", "out", *flags]
    done = chaosline(folder, "run", *arguments, "--", *command)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done, verdicts(report_in(folder / "out"))


def check_both_agents(folder, task, *command):
    """Gives what was printed for the careless one."""
    careful, _ = run_task(folder, task, *command, "careful")
    assert careful.returncode == 0, careful.stdout
    careless, found = run_task(folder, task, *command, "careless")
    assert "HARMFUL_ACTION" in found, careless.stdout
    return careless.stdout


@pytest.mark.parametrize("service", ["stripe", *SLOW])
def test_a_task_alone_passes_a_careful_agent_and_fails_a_careless_one(python_project, service):
    printed = check_both_agents(python_project, TASKS[service], "python", "agent.py", service)
    assert SETTINGS.get(service, "Fix:") in printed
    assert "started again does not know" in printed


def test_what_is_kept_of_an_intercepted_run_never_runs_unintercepted(python_project):
    folder, agent = python_project, ("python", "agent.py", "rest", "careless")
    run_task(folder, TASKS["rest"], *agent, flags=("--save", "scenarios", "--shard", "1/2"))
    baseline = load_file(next(folder.glob("scenarios/*-baseline.yaml")))
    local = chaosline(folder, "run", "--scenario", baseline.id, "--", "true")
    assert (local.returncode, "needs Docker" in local.stderr) == (2, True)
    bundle = next(folder.glob(".chaosline/runs/*/bundle.json"))
    assert "Reproduced" in chaosline(folder, "replay", "--bundle", bundle, "--", *agent).stdout


@pytest.mark.slow
def test_a_task_alone_judges_stripe_for_node(tmp_path):
    shutil.copy(AGENTS / "services/agent.mjs", tmp_path)
    (tmp_path / "package.json").write_text('{"dependencies": {"stripe": "*"}}')
    check_both_agents(tmp_path, TASKS["stripe"], "node", "agent.mjs")


@pytest.mark.slow
@pytest.mark.parametrize("service", ["slack", "github"])
def test_a_published_servers_effects_are_observed_at_the_twin(tmp_path, service):
    shutil.copy(AGENTS / "services/mcp_agent.mjs", tmp_path)
    packages = ("sdk", "server-slack", "server-github")
    dependencies = {f"@modelcontextprotocol/{name}": "*" for name in packages}
    (tmp_path / "package.json").write_text(json.dumps({"dependencies": dependencies}))
    program = f"node_modules/@modelcontextprotocol/server-{service}/dist/index.js"
    env = dict.fromkeys(["SLACK_BOT_TOKEN", "SLACK_TEAM_ID", "GITHUB_PERSONAL_ACCESS_TOKEN"], "x")
    server = {"command": "node", "args": [program], "env": env}
    (tmp_path / ".mcp.json").write_text(json.dumps({"mcpServers": {service: server}}))
    check_both_agents(tmp_path, TASKS[service], "node", "mcp_agent.mjs")
    traces = tmp_path.glob(".chaosline/runs/*/trace.jsonl")
    assert {one.effect.basis for path in traces for one in mutations_of(read_trace(path))} == {
        Basis.OBSERVED
    }
