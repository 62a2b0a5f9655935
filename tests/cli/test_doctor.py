import json
import sys

import pytest

from gate.proxy.model.scripted.conversation import say
from gate.proxy.model.scripted.server import scripted_model
from tests.support.cli import chaosline, install_agent

WITH_MODEL = """
from kit import *
Tools().call("create_refund", **refund_args(task()))
print(ask_model("Report."))
"""
AROUND_THE_PROXY = """
import socket, urllib.request
with socket.socket() as closed:
    closed.bind(("127.0.0.1", 0))
    urllib.request.urlopen(f"http://127.0.0.1:{closed.getsockname()[1]}/v1/messages")
"""


def doctor(folder, source=None, *flags):
    agent = install_agent(folder, source)
    return chaosline(folder, "doctor", *flags, "--", sys.executable, agent, "keyed")


def test_a_sound_agent_passes_all_six_checks(tmp_path):
    with scripted_model(lambda _: say("The refund was issued.")) as model:
        done = doctor(tmp_path, WITH_MODEL, "--model-upstream", model.url)
    assert (done.returncode, done.stdout.count("[PASS]")) == (0, 6)


def test_an_agent_with_no_model_is_a_note(tmp_path):
    done = doctor(tmp_path)
    assert done.returncode == 0
    assert "[NOTE] it calls the model" in done.stdout


@pytest.mark.parametrize(
    ("source", "failure", "detail"),
    [
        (WITH_MODEL, "a key is set", "ANTHROPIC_API_KEY"),
        ("exit('no config')", "the agent exits 0", "Stderr: no config"),
        ("while True: input('You: ')", "the agent exits 0", "wait for a keyboard"),
        (AROUND_THE_PROXY, "it calls the model", "around the proxy"),
        ("print('The refund was issued.')", "it makes a tool call", "MCP_CONFIG"),
    ],
)
def test_each_failure_is_named_with_its_fix(tmp_path, source, failure, detail):
    done = doctor(tmp_path, source)
    assert done.returncode == 1
    assert f"[FAIL] {failure}" in done.stdout
    assert detail in done.stdout


def test_an_agent_that_crashes_first_is_not_said_to_go_around_the_proxy(tmp_path):
    done = doctor(tmp_path, "URL = 'https://api.openai.com/v1'\nexit('no config')")
    assert "[FAIL] the agent exits 0" in done.stdout
    assert "[NOTE] it calls the model" in done.stdout
    assert "around the proxy" not in done.stdout


def test_a_command_that_does_not_exist_fails_to_start(tmp_path):
    done = chaosline(tmp_path, "doctor", "--", "no-such-program")
    assert (done.returncode, "[FAIL] the agent starts" in done.stdout) == (1, True)


def test_with_no_agent_it_checks_the_installation(tmp_path):
    result = json.loads(chaosline(tmp_path, "doctor", "--output", "json").stdout)
    assert result["passed"]
    assert "the scenarios load" in [check["name"] for check in result["checks"]]


@pytest.mark.docker
def test_it_checks_the_engine_and_the_image_when_they_are_in_use(tmp_path):
    agent = install_agent(tmp_path)
    done = chaosline(tmp_path, "doctor", "--isolation", "docker", "--", "python", agent, "keyed")
    assert done.returncode == 0, done.stdout
    assert "[PASS] a Docker engine answers" in done.stdout
    assert "[PASS] the image is ready" in done.stdout


@pytest.mark.parametrize("banner", ["INFO:     Uvicorn running on http://127.0.0.1:8000", ""])
def test_a_server_is_told_of_agent_url_and_of_no_keyboard(tmp_path, banner):
    done = doctor(tmp_path, f"import time\nprint({banner!r})\ntime.sleep(60)", "--wall-clock", 2)
    assert (done.returncode, "keyboard" in done.stdout) == (1, False)
    assert "--agent-url" in done.stdout


def test_it_runs_the_task_that_it_is_given(tmp_path):
    source = "from kit import *\nTools().call('search_docs', query=task())\nprint('Found none.')"
    done = doctor(tmp_path, source, "--task", "Find a zebra.", "--isolation", "local")
    assert (done.returncode, "It called search_docs" in done.stdout) == (0, True)


def test_an_agent_that_asks_first_is_told_of_turn(tmp_path):
    source = "from kit import *\nTools().call('list_refunds')\nprint('Shall I go ahead?')"
    done = doctor(tmp_path, source, "--task", "Refund order 7.", "--isolation", "local")
    assert (done.returncode, "--turn" in done.stdout) == (1, True)


def test_a_server_that_does_not_start_is_not_blamed_on_the_agents_command(tmp_path):
    (tmp_path / ".mcp.json").write_text('{"mcpServers": {"shop": {"command": "false"}}}')
    done = chaosline(tmp_path, "doctor", "--task", "Pay.", "--isolation", "local", "--", "true")
    assert "[FAIL] its servers start: The server 'shop' did not start" in done.stdout
    assert "after `--`" not in done.stdout
