import pytest

from gate.core.errors import SetupError
from gate.github.wording import reword, reword_report
from tests.support.action import push
from tests.support.reports import report, scenario, trial


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("Name one with --image or --dockerfile.", "Name one with `image` or `dockerfile`."),
        ("Bound its turns, or raise `--budget-usd`.", "Bound its turns, or raise `budget-usd`."),
        ("It spent $1 (--budget-usd).", "It spent $1 (`budget-usd`)."),
        ("The base ran with --trials 3.", "The base ran with `trials` 3."),
        ("Give --model-upstream the address.", "Give CHAOSLINE_MODEL_UPSTREAM the address."),
    ],
)
def test_our_advice_names_an_input(message, reworded):
    assert reword(message) == reworded


@pytest.mark.parametrize(
    "message",
    [
        "agent.py: error: unrecognized arguments: --image",
        "Could not build:\n  run it with --jobs 2",
        "Try it with --image-size 2, or --verbose.",
    ],
)
def test_another_programs_flags_stay(message):
    assert reword(message) == message


def test_a_reports_advice_changes_and_its_evidence_does_not():
    advice = "Run it with --jobs 1."
    trials = (trial("L", reason=advice, fix=advice), trial("I", 1, reason=advice))
    [made] = reword_report(report([scenario(letters="LI", trials=trials)])).scenarios
    assert made.trials[0].reason == advice
    assert made.trials[0].fix == made.trials[1].reason == "Run it with `jobs` 1."
    assert made.gate.reason.endswith("with `jobs` 1.")


def test_a_run_that_cannot_begin_names_an_input(github, runner, monkeypatch):
    def refuse(*_, **__):
        raise SetupError("The image lacks node; name one that has it with --image.")

    monkeypatch.setattr("gate.github.modes.runs.run_scenarios", refuse)
    outcome = runner.run(push(github, github.add_commit()), command="node a.js")
    assert "has it with `image`." in outcome.annotations("error")
    assert "--image" not in outcome.summary
