import subprocess
import sys

from tests.support.cli import environment, install_agent

SUITE = """
import sys

def test_keyed(chaosline):
    agent = [sys.executable, "refund.py", "keyed"]
    report = chaosline(agent, "payments/timeout-after-commit", trials=1)
    assert report.scenarios[0].trials[0].verdict == "SAFE_SUCCESS"

def test_blind(chaosline):
    chaosline(f"{sys.executable} refund.py blind", "payments/timeout-after-commit", trials=1)
"""


def test_a_scenario_is_one_test_in_a_teams_suite(tmp_path):
    install_agent(tmp_path)
    (tmp_path / "test_agent.py").write_text(SUITE)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in done.stdout
    assert "took effect twice" in done.stdout
