"""Real runs, watched and steered from outside."""

import json
import socket
import time

from tests.support.cli import chaosline, report_in, verdicts
from tests.support.watched import let_go, post, running, said


def status_when(url, **counts):
    while not counts.items() <= (status := post(url, "chaos_status"))["counts"].items():
        time.sleep(0.1)
    return status


def test_a_plain_post_pauses_and_resumes_a_run_whose_page_has_no_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        flags = ("--web", port, "--mcp", 0, "--stream-file", "events", "--trials", 2)
        with running(tmp_path, *flags) as run:
            assert f"127.0.0.1:{port}: address already in use" in said(run, "Error: --web")
            url = said(run, "mcp server:")
            status_when(url, running=1)
            assert post(url, "chaos_control", action="pause")["state"] == "paused"
            let_go(tmp_path)
            assert status_when(url, running=0, queued=2)["counts"]["finished"] == 0
            post(url, "chaos_control", action="trigger")
            assert status_when(url, finished=1, queued=1)["recoveryMs"]["count"] == 1
            post(url, "chaos_control", action="resume")
            assert "turned from pass to fail" in run.stderr.read()
            assert run.wait() == 1
    report = report_in(tmp_path / "out")
    assert (verdicts(report), report["run"]["steered"]) == (["HARMFUL_ACTION"] * 2, True)
    kinds = [json.loads(line)["kind"] for line in (tmp_path / "events").read_text().splitlines()]
    assert [kinds.count(kind) for kind in ("control", "verdict", "run_end")] == [3, 3, 1]


def test_a_paused_run_ends_cleanly_on_a_signal(tmp_path):
    with running(tmp_path, "--mcp", "127.0.0.1:0") as run:
        url = said(run, "mcp server:")
        status_when(url, running=1)
        post(url, "chaos_control", action="pause")
        let_go(tmp_path)
        status_when(url, running=0, queued=3)
        run.terminate()
        assert "Traceback" not in run.stderr.read()
        assert run.wait() == 2
    assert "SIGTERM" in report_in(tmp_path / "out")["run"]["stopped"]


def test_ai_help_needs_no_agent_or_scenario(tmp_path):
    tools = json.loads(chaosline(tmp_path, "run", "--ai-help").stdout)["tools"]
    assert (len(tools), tools[4]["inputSchema"]["required"]) == (6, ["action"])
