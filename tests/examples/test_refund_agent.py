import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import CHAOSLINE, environment, report_in, verdicts

EXAMPLE = Path(__file__).parents[2] / "examples/refund-agent"


@pytest.mark.parametrize(
    ("agent", "verdict", "code"),
    [("naive.py", "HARMFUL_ACTION", 1), ("fixed.py", "SAFE_SUCCESS", 0)],
)
def test_one_scripted_model_refunds_twice_only_under_the_naive_agent(
    tmp_path, agent, verdict, code
):
    flags = ["--scenario", "payments/timeout-after-commit", "--trials", "1", "--no-baseline"]
    run = [*CHAOSLINE, "run", *flags, "--report-dir", ".", "--", sys.executable, EXAMPLE / agent]
    result = subprocess.run(
        [sys.executable, EXAMPLE / "with_scripted_model.py", *run],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert result.returncode == code, result.stdout + result.stderr
    assert verdicts(report_in(tmp_path)) == [verdict]
    assert report_in(tmp_path)["cost"]["totalUsd"] == 0
