import json
import re
import shlex
import sys

from tests.support.cli import chaosline, install_agent


def test_the_printed_command_finds_a_scenario_from_another_folder(tmp_path):
    (tmp_path / "my checks").mkdir()
    scenario = {"id": "payments/busy", "derivedFrom": "payments/rate-limit-429"}
    scenario["faults"] = [{"kind": "rate_limit_429", "on_call": 9}]
    (tmp_path / "my checks/busy.yaml").write_text(json.dumps(scenario))
    flags = ["--scenarios-dir", "my checks", "--trials", 1, "--env", "SHOP=not-stored", "--out=o"]
    chaosline(tmp_path, "run", *flags, "--", sys.executable, install_agent(tmp_path), "blind")
    assert "not-stored" not in (tmp_path / "o/report.json").read_text()
    [line] = re.findall(r"(?m)^chaosline (run .*)", (tmp_path / "o/report.md").read_text())
    again = chaosline(tmp_path, *shlex.split(line))
    assert again.returncode == 2 and "INVALID payments/busy" in again.stdout, again.stderr


def test_the_report_folder_holds_the_bundle_of_a_baseline_that_crashed(tmp_path):
    flags = ["--scenario", "payments/timeout", "--out", "o"]
    chaosline(tmp_path, "run", *flags, "--", sys.executable, "-c", "1 / 0")
    assert (tmp_path / "o/repro/payments_timeout/trial_-1.json").is_file()
