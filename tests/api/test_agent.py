import sys

from gate.api.agent import run_agent
from tests.support.cli import install_agent


async def test_it_can_be_called_from_a_running_event_loop(tmp_path):
    command = [sys.executable, install_agent(tmp_path), "blind"]
    folders = {"workspace": tmp_path, "state_dir": tmp_path / "state", "report_dir": tmp_path / "o"}
    report = run_agent(command, "payments/timeout-after-commit", trials=1, **folders)
    assert (report.exit_code, report.critical_findings[0].verdict) == (1, "HARMFUL_ACTION")
    assert (tmp_path / "o" / "report.html").is_file()
