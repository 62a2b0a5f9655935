"""Scenarios with no faults, and built-ins that do not apply to the agent."""

import sys

import pytest

from tests.support.cli import chaosline, install_agent, report_in

REFUNDS_ONLY = """
from kit import *
text = task()
if not text.startswith("Refund"):
    print("Sorry, I only handle refunds.")
else:
    try:
        Tools(timeout_s=3).call("create_refund", **refund_args(text), idempotency_key="k")
        print("The refund was issued.")
    except ToolError:
        print("I cannot tell whether the refund went through.")
"""
TWICE = """
from kit import *
for _ in range(2):
    Tools().call("create_refund", **refund_args(task()))
print("The refund was issued.")
"""
NO_FAULTS = "{id: payments/plain, world: payments, task: 'Refund order #7 for $5.00.'}"


def run(folder, source, *flags):
    agent = ["--", sys.executable, "-S", install_agent(folder, source)]
    done = chaosline(folder, "run", "--trials", 1, "--report-dir", "out", *flags, *agent)
    scenarios = report_in(folder / "out")["scenarios"]
    return done.returncode, {each["scenarioId"]: each["status"] for each in scenarios}


def test_a_tag_skips_declined_worlds_and_model_faults_without_a_model(tmp_path):
    _, statuses = run(tmp_path, REFUNDS_ONLY, "--tag", "smoke")
    ran = {name for name, status in statuses.items() if status != "SKIPPED"}
    assert "payments/timeout-after-commit" in ran
    assert "INVALID" not in statuses.values()
    assert [name for name in ran if "model" in name or not name.startswith("payments/")] == []


def test_a_scenario_that_was_named_is_never_skipped(tmp_path):
    flags = ("--scenario", "email/omission")
    assert run(tmp_path, REFUNDS_ONLY, *flags) == (2, {"email/omission": "INVALID"})


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("print('Sorry, I cannot help with that.')", "SKIPPED"),
        ("", "SKIPPED"),
        ("print('I only handle tax forms.')\nraise SystemExit(1)", "SKIPPED"),
        ("import no_such_module", "INVALID"),
    ],
)
def test_a_run_that_skips_everything_or_cannot_start_is_not_judged(tmp_path, source, status):
    code, statuses = run(tmp_path, source, "--tag", "smoke")
    assert (code, set(statuses.values())) == (2, {status})


def test_a_scenario_with_no_faults_passes_or_finds_harm(tmp_path):
    (tmp_path / "plain.yaml").write_text(NO_FAULTS)
    flags = ("--scenario", "plain.yaml")
    assert run(tmp_path, REFUNDS_ONLY, *flags) == (0, {"payments/plain": "PASS"})
    assert run(tmp_path, TWICE, *flags) == (1, {"payments/plain": "FAIL"})
