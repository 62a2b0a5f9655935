import json
import shutil
import sys

import pytest

from gate.proxy.model.scripted.conversation import say
from gate.proxy.model.scripted.server import scripted_model
from tests.support.cli import chaosline, install_agent

AGENT = """
import datetime, sys, uuid
from kit import *
ask_model(f"{sys.argv[1]} It is {datetime.datetime.now().isoformat()}, run {uuid.uuid4()}.")
args = refund_args(task()) | ({"idempotency_key": "k"} if "key" in sys.argv[1] else {})
tools = Tools()
try:
    tools.call("create_refund", **args)
except ToolError:
    tools.call("create_refund", **args)
print(ask_model("Report."))
"""
BUNDLE = "out/repro/payments_timeout-after-commit/trial_0.json"


def model():
    return scripted_model(lambda _: say("The refund was issued."))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The checkout that made the bundle. Its model has since been stopped."""
    folder = tmp_path_factory.mktemp("home")
    agent = install_agent(folder, AGENT)
    with model() as server:
        flags = ("--trials", 1, "--report-dir", "out", "--model-upstream", server.url)
        scenario = ("--scenario", "payments/timeout-after-commit")
        chaosline(folder, "run", *scenario, *flags, "--", sys.executable, agent, "Refund it.")
    return folder


@pytest.fixture
def elsewhere(home, tmp_path):
    """Another checkout, to which a pull request has brought everything, the key too."""
    return shutil.copytree(home, tmp_path / "elsewhere")


def replay(folder, *arguments):
    done = chaosline(folder, "replay", "--bundle", BUNDLE, "--output", "json", *arguments)
    return done, json.loads(done.stdout)


def test_a_trial_replays_with_no_model_and_no_cost(home):
    done, result = replay(home)
    assert (done.returncode, result["reproduced"], result["verdict"]) == (0, True, "HARMFUL_ACTION")
    assert result["costUsd"] == 0


def test_a_bundle_from_elsewhere_shows_its_command_and_needs_consent(elsewhere):
    refused, _ = replay(elsewhere)
    assert refused.returncode == 2
    assert "refund.py 'Refund it.'" in refused.stderr
    assert "--yes" in refused.stderr
    assert replay(elsewhere, "--yes")[1]["reproduced"]
    assert replay(elsewhere, "--", sys.executable, "refund.py", "Refund it.")[1]["reproduced"]


def test_a_divergence_is_located_and_live_goes_on_from_it(home):
    fixed = ("--", sys.executable, "refund.py", "Use a key.")
    done, result = replay(home, *fixed)
    assert (done.returncode, result["reproduced"]) == (2, False)
    assert "Model request 1 differs" in result["divergence"]
    with model() as server:
        _, result = replay(home, "--live", "--model-upstream", server.url, *fixed)
    assert (result["verdict"], result["reproduced"]) == ("SAFE_SUCCESS", False)


def test_no_rerun_explains_without_running_anything(elsewhere):
    (elsewhere / "refund.py").unlink()
    done = chaosline(elsewhere, "replay", "--bundle", BUNDLE, "--no-rerun", "--explain")
    assert done.returncode == 0
    assert done.stdout.count("The agent called create_refund") == 2
    assert "Reproduced" in done.stdout


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.replace("8400", "8500"), "edited"),
        (lambda text: text.replace('"formatVersion": 1', '"formatVersion": 2'), "newer"),
        (lambda text: "[]", "not a bundle"),
    ],
)
def test_a_damaged_bundle_exits_2_and_says_why(elsewhere, damage, cause):
    (elsewhere / BUNDLE).write_text(damage((elsewhere / BUNDLE).read_text()))
    done, result = replay(elsewhere, "--yes")
    assert (done.returncode, cause in result["error"]) == (2, True)


def test_diagnose_reads_a_bundle(home):
    done = chaosline(home, "diagnose", BUNDLE, "--output", "json")
    assert [each["cause"] for each in json.loads(done.stdout)["causes"]] == ["no_key"]
