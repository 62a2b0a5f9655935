"""The command that a report gives to run a scenario again."""

import json
import shlex
import sys

import pytest

from gate.report.commands import replay_command
from gate.report.files import read_report
from gate.report.flags import replay_flags, run_flags
from tests.support.cli import chaosline, install_agent
from tests.support.reports import report, scenario

MINE = {"id": "payments/mine", "world": "payments", "task": "Refund order #7 for $1.00."}


def test_it_keeps_the_settings_hides_their_secrets_and_runs(tmp_path):
    (tmp_path / "list.mjs").write_text(f"export default {json.dumps([MINE])};")
    flags = ["--scenarios-module", "list.mjs", "--trials", 1, "--env", "SHOP=ab", "--seed", 7]
    flags += ["--model-upstream", "http://127.0.0.1:1/v1", "--report-dir", "out"]
    chaosline(tmp_path, "run", *flags, "--", sys.executable, install_agent(tmp_path), "keyed")
    made = read_report(tmp_path / "out")
    line = replay_command(made.run, made.scenarios[0], None)
    assert line.startswith(
        "chaosline run --scenario payments/mine --trials 1 --scenarios-module list.mjs "
        "--env SHOP --model-upstream http://127.0.0.1:1/v1 --seed 7 -- "
    )
    assert chaosline(tmp_path, *shlex.split(line)[1:]).returncode == 0


@pytest.mark.parametrize("isolation", ["local", "docker"])
def test_a_planned_scenario_is_run_again_by_its_own_task(isolation):
    given = {"task": ("Pay Ann.", "Pay Bo."), "turn": ("Yes.",)}
    made = report([scenario("pay-bo/x")], settings=given, isolation=isolation)
    planned = made.scenarios[0].model_copy(update={"task": "Pay Bo.", "planned_from": "pay-bo/b"})
    words = shlex.join(run_flags(made.run, planned))
    assert words.endswith(f"--task 'Pay Bo.' --turn Yes. --isolation {isolation}")
    baseline = planned.model_copy(update={"planned_from": None})
    assert run_flags(made.run, baseline) == run_flags(made.run, planned)
    assert "--task" not in run_flags(made.run, made.scenarios[0])


def test_a_trial_from_a_container_is_not_replayed_where_it_could_reach_real_hosts():
    assert replay_flags(report({"a/x": "H"}, isolation="docker").run) == ["--isolation", "docker"]


def test_a_report_cannot_add_a_consent_or_an_unknown_flag():
    given = {"allow-real-effects": ("true",), "yes": ("true",)}
    assert replay_flags(report({"a/x": "H"}, settings=given).run) == []
