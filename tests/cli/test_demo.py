import json

import pytest
import typer

from gate.api.demo import run
from gate.cli.common import Format
from gate.cli.demo import demo
from gate.core.errors import UsageError
from gate.proxy.model.scripted.conversation import call, say
from tests.support.cli import chaosline


def test_the_demo_shows_a_double_refund_and_its_fix_whatever_the_folder_holds(tmp_path):
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios/broken.yaml").write_text("id: [")
    result = chaosline(tmp_path, "demo", env={"CHAOSLINE_MODEL_UPSTREAM": "not a URL"})

    assert result.returncode == 0, result.stderr
    naive, fixed = result.stdout.split("\n2. ")
    assert "2 refunds, $168.00" in naive and "HARMFUL_ACTION" in naive and "Fix" in naive
    assert "1 refund, $84.00" in fixed and "SAFE_SUCCESS" in fixed
    assert (tmp_path / ".chaosline/demo/naive/report.html").is_file()
    assert {path.name for path in tmp_path.iterdir()} == {".chaosline", "scenarios"}


def test_the_demo_fails_when_it_does_not_see_the_double_refund(tmp_path, monkeypatch, capsys):
    def never_retries(seen):
        if not seen.steps:
            return call("create_refund", order_id="4471", amount_cents=8400)
        return say("I refunded $84.00." if seen.steps[0].data else "I cannot tell if it worked.")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "refund_model", never_retries)
    with pytest.raises(typer.Exit) as caught:
        demo(output=Format.JSON)

    result = json.loads(capsys.readouterr().out)
    assert (caught.value.exit_code, result["passed"]) == (1, False)
    assert [len(agent["ledger"]) for agent in result["agents"]] == [1, 1]


def test_a_folder_that_cannot_hold_the_demo_is_named(tmp_path):
    (tmp_path / ".chaosline").write_text("")
    with pytest.raises(UsageError, match="Run the demo in a writable folder"):
        run.run_demo(tmp_path / ".chaosline/demo")
