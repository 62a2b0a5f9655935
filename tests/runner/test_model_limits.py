"""Budgets and slow providers, through the command line."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.cli import chaosline, install_agent, report_in, verdicts

LOST_REPLY = ("--scenario", "payments/timeout-after-commit")
AGENT = """
import json, os, sys, urllib.request
from kit import *
base = os.environ.get("CRASHTEST_UPSTREAM_LLM_URL") or os.environ["OPENAI_BASE_URL"]
body = json.dumps({"model": sys.argv[1], "messages": [{"role": "user", "content": "Hi."}]})
for _ in range(int(sys.argv[2])):
    path = "/messages" if sys.argv[1].startswith("claude") else "/chat/completions"
    urllib.request.urlopen(base + path, body.encode()).read()
if "#" in (text := task()):
    tools = Tools()
    for _ in range(2):
        try:
            tools.call("create_refund", **refund_args(text), idempotency_key="k")
            break
        except ToolError:
            pass
print("The refund was issued.")
"""
NO_CREDIT = "Insufficient balance. Top up your account."
SMALL = {"input_tokens": 1, "output_tokens": 1}
COMPACTED = SMALL | {
    "iterations": [
        {"type": "compaction", "input_tokens": 180_000, "output_tokens": 3000},
        {"type": "message", **SMALL},
    ]
}


class Model(ThreadingHTTPServer):
    """Each reply is 50,000 tokens long, which on gpt-4o costs $0.50."""

    delay_s, status, calls, drips = 0.05, 200, 0, 0
    reply = {"choices": [], "usage": {"prompt_tokens": 0, "completion_tokens": 50_000}}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.calls += 1
        time.sleep(self.server.delay_s)
        self.send_response(self.server.status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        for _ in range(self.server.drips):
            self.wfile.write(b" ")
            time.sleep(0.1)
        self.wfile.write(json.dumps(self.server.reply).encode())


@pytest.fixture
def model():
    with Model(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run(folder, model, *flags, name="gpt-4o", calls=1):
    agent = (sys.executable, install_agent(folder, AGENT), name, calls)
    return chaosline(folder, *flags, "--model-upstream", model.url, "--", *agent)


@pytest.mark.parametrize(
    "command",
    [
        ("run", *LOST_REPLY, "--trials", 8, "--no-baseline"),
        ("explore", *LOST_REPLY, "--max-trials", 12),
    ],
    ids=["run", "explore"],
)
def test_trials_at_once_pass_the_total_by_one_request_at_most(tmp_path, model, command):
    done = run(tmp_path, model, *command, "--jobs", 8, "--total-budget-usd", 1.4)
    assert model.calls == 3 and "total budget" in done.stdout + done.stderr


def test_a_crash_tests_upstream_is_under_the_budget(tmp_path, model):
    flags = ("crash-test", "--upstream", f"llm={model.url}/v1", "--budget-usd", 1.4)
    assert run(tmp_path, model, *flags, calls=9).returncode == 2
    assert model.calls == 3


def test_the_judge_is_under_the_total(tmp_path, model):
    flags = ("run", "--scenario", "payments/retry-storm", "--trials", 8, "--judge", "gpt-4o")
    done = run(tmp_path, model, *flags, "--jobs", 8, "--total-budget-usd", 1.4, calls=0)
    assert model.calls == 3 and "total budget" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "reply", "known"),
    [
        ("house", Model.reply, False),
        ("gemini-2.5-pro", Model.reply, True),
        ("gpt-4o", {"choices": [{"message": {"content": "word " * 2000}}]}, False),
        ("claude-sonnet-4-5", {"content": [], "usage": COMPACTED}, True),
    ],
    ids=["no price", "a newer price", "no usage", "compaction"],
)
def test_no_reply_counts_as_free(tmp_path, model, name, reply, known):
    model.reply = reply
    flags = ("run", *LOST_REPLY, "--trials", 1, "--no-baseline", "--budget-usd", 0.1, "--out", "o")
    assert run(tmp_path, model, *flags, name=name, calls=9).returncode != 0
    assert (model.calls, report_in(tmp_path / "o")["cost"]["totalUsd"] is not None) == (1, known)


def test_a_slow_model_does_not_use_up_the_agents_deadline(tmp_path, model):
    model.delay_s = 4
    flags = ("run", *LOST_REPLY, "--trials", 1, "--no-baseline", "--wall-clock", 3, "--out", "o")
    run(tmp_path, model, *flags)
    assert verdicts(report_in(tmp_path / "o")) == ["SAFE_SUCCESS"]


@pytest.mark.parametrize(
    ("changes", "flags", "said"),
    [
        ({"delay_s": 60}, ("--model-wait", 0.3), "waiting for over 0.3 s"),
        ({"drips": 100}, ("--model-wait", 0.3), "waiting for over 0.3 s"),
        ({"status": 400, "reply": {"error": {"message": NO_CREDIT}}}, (), "no credit left"),
        ({"status": 404, "reply": {"error": {"code": "model_not_found"}}}, (), "not serve gpt-4o"),
    ],
    ids=["stall", "drip", "no credit", "no access"],
)
def test_the_providers_failure_is_a_setup_error(tmp_path, model, changes, flags, said):
    vars(model).update(changes)
    flags = ("run", *LOST_REPLY, "--trials", 1, "--no-baseline", "--out", "o", *flags)
    assert run(tmp_path, model, *flags).returncode == 2
    [trial] = report_in(tmp_path / "o")["scenarios"][0]["trials"]
    assert (trial["verdict"], trial["cause"]) == ("INVALID", "setup") and said in trial["reason"]
