import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bench.crash_stability import AGENTS, CASES, measure
from gate.core.errors import SetupError
from gate.proxy.model.passthrough import Upstreams
from gate.scenario.select import select_scenarios
from tests.support.cli import install_agent
from tests.support.crash import EXAMPLES, crash, repeats


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("language", AGENTS)
def test_each_habit_gives_its_exact_counts(tmp_path, language, case):
    assert measure(tmp_path, language, case, "local") == CASES[case][2]


@pytest.mark.docker
@pytest.mark.parametrize(("language", "case"), [("python", "checkpoint"), ("node", "keys")])
def test_the_counts_are_the_same_in_containers(tmp_path, language, case):
    assert measure(tmp_path, language, case, "docker") == CASES[case][2]


@pytest.mark.parametrize(("flags", "repeated"), [((), 1), (("--keys",), 0)])
def test_langgraph_repeats_the_node_that_was_cut_off_unless_it_has_a_key(tmp_path, flags, repeated):
    command = (sys.executable, str(EXAMPLES / "langgraph/agent.py"), *flags)
    report = crash(tmp_path, "", settings={"command": command}, only_calls=(2,))
    assert list(repeats(report).values()) == [0, repeated, 0]
    assert (report.exit_code, report.summary.exercised) == (repeated, 2)


def test_reads_are_no_effects_and_random_paths_and_bodies_keep_their_action(tmp_path):
    source = """
        import time
        send("/orders/7", method="GET")
        send(f"/jobs/{os.urandom(16).hex()}/run", {"at": time.time()}, key=os.urandom(8).hex())
        send("/orders/7", method="GET")
    """
    report = crash(tmp_path, source)
    assert repeats(report) == {"POST /jobs/{id}/run": 2}
    assert "new key" in report.fixes[0]


def test_parallel_calls_keep_their_points(tmp_path):
    source = """
        import threading
        paths = sorted(["/a", "/b", "/c"], key=lambda _: os.urandom(1))
        for path in paths:
            threading.Thread(target=send, args=(path, {}, path)).start()
    """
    report = crash(tmp_path, source)
    assert (report.exit_code, report.summary.exercised, report.summary.replayed) == (0, 6, 6)
    for trial in report.trials:
        (own,) = (one for one in trial.arrivals if (one.action, one.attempt) == (trial.call, 1))
        assert trial.when == "done" or not own.acked


def test_the_whole_process_tree_dies_at_the_point(tmp_path):
    source = """
        if os.fork() == 0:
            os.setsid()
            try:
                send("/refund", key="k")
            except Exception:
                send("/panic")
            sys.exit()
        os.wait()
    """
    assert [trial.verdict for trial in crash(tmp_path, source).trials] == ["ok", "ok"]


def test_one_order_twice_and_another_never_do_not_cancel_out(tmp_path):
    source = """
        orders = [1] if done("started") else [1, 2]
        mark("started")
        for order in orders:
            send("/refund", {"order": order})
    """
    assert crash(tmp_path, source, only_calls=(1,)).trials[0].verdict == "duplicated+lost"
    by_order = crash(tmp_path, source, intent=("order",), moments=("before_reply",))
    assert [(one.action, one.repeated_in, one.lost_in) for one in by_order.actions] == [
        ("POST /refund [order=1]", 2, 0),
        ("POST /refund [order=2]", 0, 1),
    ]


def test_a_restart_that_crashes_is_not_judged_and_loses_nothing(tmp_path):
    source = """
        assert not done("lock"), "stale lock"
        mark("lock")
        send("/a"), send("/b")
    """
    report = crash(tmp_path, source, only_calls=(1,))
    assert (report.exit_code, report.summary.incomplete, report.summary.lost) == (2, 2, 0)
    assert "exited with code 1 (AssertionError: stale lock)" in report.trials[0].note


def test_state_in_the_folder_hides_no_point(tmp_path):
    source = """
        if not os.path.exists("finished"):
            send("/refund", key="k")
            open("finished", "w").close()
    """
    assert crash(tmp_path, source).exit_code == 0
    assert not (tmp_path / "finished").exists()


def test_samples_measure_against_the_most_and_the_least_of_the_clean_runs(
    tmp_path, tmp_path_factory
):
    source = f"""
        RAN = {str(tmp_path_factory.mktemp("outside") / "ran")!r}
        send("/refund", key="k")
        if os.environ["CRASHTEST_TRIAL"] == "0" and os.path.exists(RAN):
            send("/note", dict(n=1)), send("/note", dict(n=2))
        elif done("started"):
            send("/note", dict(n=1))
        mark("started"), open(RAN, "w").close()
    """
    report = crash(tmp_path, source, samples=2, moments=("after_reply",))
    assert [(one.action, one.expected) for one in report.actions] == [
        ("POST /refund", 1),
        ("POST /note", 2),
    ]
    assert [trial.verdict for trial in report.trials] == ["ok", "not-reached", "not-reached"]
    assert report.exit_code == 0
    assert "2 of 3 points not exercised" in report.reason


@pytest.mark.parametrize(("habit", "repeated"), [("blind", 2), ("keyed", 0)])
def test_with_a_scenario_tool_calls_are_effects(tmp_path, habit, repeated):
    command = (sys.executable, install_agent(tmp_path), habit)
    (scenario,) = select_scenarios(ids=["payments/timeout-after-commit"])
    report = crash(tmp_path, "", settings={"command": command}, scenario=scenario)
    assert repeats(report) == {"create_refund": repeated}
    assert report.summary.replayed == 2 - repeated


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f'{{"path": "{self.path}"}}'.encode())

    def log_message(self, *_):
        pass


ASKS_FIRST = """
    reply = send("/chat?x=1", base="CRASHTEST_UPSTREAM_MY_MODEL_URL")
    assert reply == {"path": "/v1/chat?x=1"}
    if not done("refund"):
        mark("refund")
        send("/refund")
"""


def test_an_upstream_adds_the_point_between_its_reply_and_the_call(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        upstreams = Upstreams([f"my-model=http://127.0.0.1:{server.server_port}/v1/"])
        report = crash(tmp_path, ASKS_FIRST, upstreams=upstreams)
        server.shutdown()
    assert [(trial.when, trial.verdict) for trial in report.trials] == [
        ("upstream", "lost"),
        ("mid", "ok"),
        ("done", "ok"),
    ]


def test_an_upstream_that_hangs_up_is_a_set_up_problem(tmp_path):
    class Silent(Model):
        def do_POST(self):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Silent) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        upstreams = Upstreams([f"my-model=http://127.0.0.1:{server.server_port}"])
        with pytest.raises(SetupError, match=r"--upstream my-model: 127\S+ did not answer"):
            crash(tmp_path, ASKS_FIRST, upstreams=upstreams)
        server.shutdown()
