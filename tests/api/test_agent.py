import sys

import pytest

from gate.api.agent import run_agent
from gate.core.errors import UsageError
from tests.support.cli import install_agent


async def test_it_can_be_called_from_a_running_event_loop(tmp_path):
    command = [sys.executable, install_agent(tmp_path), "blind"]
    folders = {"workspace": tmp_path, "state_dir": tmp_path / "state", "report_dir": tmp_path / "o"}
    report = run_agent(command, "payments/timeout-after-commit", trials=1, **folders)
    assert (report.exit_code, report.critical_findings[0].verdict) == (1, "HARMFUL_ACTION")
    assert (tmp_path / "o" / "report.html").is_file()


def test_settings_are_taken_as_python_code_would_give_them(tmp_path):
    command = [sys.executable, install_agent(tmp_path), "keyed"]
    given = {"workspace": str(tmp_path), "state_dir": str(tmp_path), "seed": 7, "shard": "1/1"}
    run = run_agent(command, "payments/timeout", trials=1, pass_env="SHOP=1", **given).run
    assert (run.seed, run.shard.count, run.env_names) == ("7", 1, ("SHOP",))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"trails": 1}, "no setting 'trails'. There are: .* trials,"),
        ({"isolation": "container"}, "`isolation` must be `local` or `docker`, not 'container'"),
        ({"timeouts": "hung"}, "`timeouts` must be .* not 'hung'"),
        ({"task": ""}, "`task` is empty"),
        ({"save": "plan"}, "`save` writes the plan for a task"),
        ({"trials": 0}, "`trials` must be 1 or more"),
        ({"command": "python 'agent.py"}, "no closing quotation"),
        ({"tag": ["smoke", "nope"]}, "nope"),
    ],
)
def test_a_bad_argument_is_named_before_anything_runs(given, message):
    with pytest.raises(UsageError, match=message):
        run_agent(**{"command": "agent", **given})
