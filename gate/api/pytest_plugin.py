"""The `chaosline` fixture, which makes a scenario one test in a team's own suite.

pytest loads this for every test run, so it imports the rest of Chaosline only when it is used.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from gate.report.model import Report


@pytest.fixture
def chaosline(request: pytest.FixtureRequest, tmp_path: Path) -> Callable[..., "Report"]:
    """Call it as you would `run_agent`. It fails the test unless the gate passes.

    The agent runs in pytest's root folder, and traces go to the test's temporary folder.
    """
    from gate.api.agent import run_agent
    from gate.report.terminal import summary

    def run(*arguments: Any, **settings: Any) -> "Report":
        settings.setdefault("workspace", request.config.rootpath)
        settings.setdefault("state_dir", tmp_path / "chaosline")
        report = run_agent(*arguments, **settings)
        if not report.gate.passed:
            pytest.fail(summary(report), pytrace=False)
        return report

    return run
