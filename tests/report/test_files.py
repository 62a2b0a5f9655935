import json
from xml.etree import ElementTree

import pytest

from gate.core.errors import HarnessError
from gate.report.files import write_reports
from gate.report.sarif import render_sarif
from gate.report.terminal import summary
from tests.support.reports import report, scenario, trial


@pytest.mark.parametrize(
    ("made", "badge", "colour", "failures", "errors"),
    [
        (report({"a/x": "SSSSD"}), "passing", "brightgreen", 0, 0),
        (report({"a/x": "S" * 99 + "H", "b/y": "S"}), "failing", "red", 1, 0),
        (report({"a/x": "SI"}), "invalid", "lightgrey", 0, 1),
        (report({"a/x": "S"}, stopped="interrupted"), "invalid", "lightgrey", 0, 1),
    ],
)
def test_every_file_gives_the_same_decision(made, badge, colour, failures, errors, tmp_path):
    write_reports(made, tmp_path)
    files = {path.name: path.read_text() for path in tmp_path.iterdir()}
    outcome = ("Passed", "Failed", "Could not judge")[made.exit_code]

    assert json.loads(files["report.json"])["gate"]["passed"] is (badge == "passing")
    assert f"· {outcome}:" in files["report.md"].splitlines()[0]
    assert f"<title>Chaosline · {outcome}:" in files["report.html"]
    endpoint = {"schemaVersion": 1, "label": "chaosline", "message": badge, "color": colour}
    assert json.loads(files["badge.json"]) == endpoint
    assert json.loads(files["score.json"])["color"] == colour
    assert ElementTree.fromstring(files["badge.svg"]).get("aria-label") == f"chaosline: {badge}"
    for name in ("score.svg", "score.json", "report.md", "report.html"):
        assert ("/100" in files[name]) is (badge != "invalid"), name
    junit = ElementTree.fromstring(files["junit.xml"])
    assert (junit.get("failures"), junit.get("errors")) == (str(failures), str(errors))
    [run] = json.loads(files["report.sarif"])["runs"]
    assert sum(result["level"] == "error" for result in run["results"]) == failures
    assert run["invocations"][0]["executionSuccessful"] is (errors == 0)


def test_an_unknown_cost_is_never_shown_as_zero(tmp_path):
    unpriced = scenario("a/x", "S", trials=(trial(cost_usd=None),), baseline=None)
    made = report([unpriced])
    write_reports(made, tmp_path)
    for text in (summary(made), *((tmp_path / f"report.{e}").read_text() for e in ("md", "html"))):
        assert "unknown" in text
        assert "$0" not in text


def test_sarif_has_what_github_requires():
    [run] = render_sarif(report({"a/x": "HHL", "a/y": "H"}))["runs"]
    rules, results = run["tool"]["driver"]["rules"], run["results"]
    for rule in rules:
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    assert [rules[result["ruleIndex"]]["id"] for result in results] == [
        "no_key",
        "unchecked_claim",
        "no_key",
    ]
    assert len({r["partialFingerprints"]["primaryLocationLineHash"] for r in results}) == 3
    assert results[0]["message"]["text"].startswith("`a/x`: HARMFUL_ACTION in 2 of 3 trials.")
    region = results[0]["locations"][0]["physicalLocation"]["region"]
    assert region.keys() == {"startLine", "startColumn", "endLine", "endColumn"}


@pytest.mark.parametrize(
    ("command", "uri"),
    [
        (("uv", "run", "./src/agent.py", "--fast"), "src/agent.py"),
        (("python", "-m", "bot.main"), "bot/main.py"),
        (("npm", "start"), "package.json"),
        (("python", "/elsewhere/agent.py"), "README.md"),
        (("python", "../agent.py"), "README.md"),
    ],
)
def test_a_sarif_result_points_at_a_file_in_the_repository(command, uri):
    [result] = render_sarif(report({"a/x": "H"}, agent_command=command))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == uri


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "taken").write_text("")
    with pytest.raises(HarnessError, match=r"Cannot write .*taken"):
        write_reports(report({"a/x": "S"}), tmp_path / "taken")


def test_what_is_known_of_an_unknown_cost_is_shown_as_a_floor(tmp_path):
    made = report([scenario(trials=(trial(cost_usd=None),))], spent_usd=0.25)
    write_reports(made, tmp_path)
    for text in (summary(made), *((tmp_path / f"report.{e}").read_text() for e in ("md", "html"))):
        assert "at least $0.25" in text
