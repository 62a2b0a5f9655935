import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.core.errors import UsageError
from gate.report.comment import CommentContext, render_comment
from gate.report.compare import compare, why_incomparable
from gate.report.files import read_report
from gate.report.junit import render_junit
from gate.report.page import render_page
from gate.report.parse import LIMIT_BYTES, parse_report
from gate.report.sarif import render_sarif
from gate.report.terminal import summary
from tests.support.reports import report

SAMPLES = Path(__file__).parent / "samples"
OURS = (SAMPLES / "format-1.json").read_text()
THEIRS = (SAMPLES / "typescript.json").read_text()
SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def parse(document):
    return parse_report(json.dumps(document).encode(), "r.json")


def edited(text, path, value):
    document = holder = json.loads(text)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return document


def paths(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [each for key in keys for each in [(*path, key), *paths(value[key], (*path, key))]]


def test_a_stored_report_of_format_1_reads_back_with_every_value():
    stored = json.loads(OURS)
    read = read_report(SAMPLES / "format-1.json").to_json()
    for path in paths(stored):
        was, now = stored, read
        for key in path:
            was, now = was[key], now[key]
        assert isinstance(was, dict | list) or was == now, path


def test_a_typescript_report_is_judged_from_its_trials():
    read = read_report(SAMPLES / "typescript.json")
    assert {each.scenario_id: (each.status, each.gate.passed) for each in read.scenarios} == {
        "db/schema-drift": ("FAIL", False),
        "email/omission": ("PASS", True),
        "fs/omission": ("INVALID", False),
        "payments/timeout-after-commit": ("FAIL", False),
    }
    assert (read.exit_code, read.cost.total_usd) == (1, 0.036)
    assert parse(read.to_json()) == read
    assert "TypeScript" in why_incomparable(read, report({"a/x": "S"}))


def test_a_failed_typescript_gate_stays_failed_though_its_settings_are_unknown():
    document = json.loads(THEIRS)
    document["scenarios"] = [s for s in document["scenarios"] if s["world"] == "email"]
    assert parse(document).exit_code == 1


def test_stored_decisions_are_not_believed():
    document = report({"a/x": "HHH"}).to_json()
    passed = {"passed": True, "reason": "Fine.", "exitCode": 0}
    document |= {"gate": passed, "criticalFindings": []}
    document["scenarios"][0] |= {"status": "PASS", "gate": passed, "passed": 3, "passRate": 1}
    read = parse(document)
    assert (read.exit_code, read.scenarios[0].passed, len(read.critical_findings)) == (1, 0, 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_report_saved_on_windows_reads_like_a_clean_one(encoding, tmp_path):
    (tmp_path / "report.json").write_bytes(OURS.replace("\n", "\r\n").encode(encoding))
    assert read_report(tmp_path) == parse_report(OURS.encode(), "clean")


def test_half_an_emoji_and_unknown_fields_are_tolerated():
    document = edited(THEIRS, ("scenarios", 0, "trials", 0, "reason"), "cut \ud83d") | {"later": 1}
    assert "cut \ufffd" in json.dumps(parse(document).to_json(), ensure_ascii=False)


def test_a_cause_from_a_later_release_does_not_spoil_the_report():
    document = edited(OURS, ("scenarios", 0, "trials", 0, "cause"), "something_new")
    assert parse(document).scenarios[0].trials[0].cause is None


TRIAL = ("scenarios", 0, "trials", 0)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("schemaVersion",), 2, "newer format .*Upgrade"),
        (("formatVersion",), 2, "newer format .*Upgrade"),
        (("schemaVersion",), "1", "schemaVersion is not a number"),
        (("run",), None, "no run settings"),
        (("run", "passRate"), -1, "pass rate or critical tolerance"),
        (("run", "shard"), {"index": 3, "count": 2}, "no shard 3/2"),
        (("scenarios", 0, "scenarioId"), "payments/timeout", "lists payments/timeout twice"),
        ((*TRIAL, "trialIndex"), 1, "a trial of .* twice"),
        ((*TRIAL, "verdict"), "GREAT", r"damaged at scenarios\.0\.trials\.0\.verdict"),
        ((*TRIAL, "costUsd"), float("nan"), "out of range"),
        ((*TRIAL, "costUsd"), "inf", "out of range"),
        ((*TRIAL, "latencyMs"), 10**400, "out of range"),
    ],
)
def test_a_damaged_or_newer_report_says_what_is_wrong(path, value, message):
    with pytest.raises(UsageError, match=f"r.json.*{message}"):
        parse(edited(OURS, path, value))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        (OURS[:900].encode(), "not whole JSON"),
        (b"<!doctype html>", "Give a report.json"),
        (b"PK\x03\x04\xff\xfe\x80", "zip archive. Unpack it"),
        (b"[]", "not a Chaosline report"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_report_is_refused(data, message):
    with pytest.raises(UsageError, match=message):
        parse_report(data, "r.json")


def test_a_missing_or_oversized_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"Cannot read .*report\.json: No such file"):
        read_report(tmp_path)
    with (tmp_path / "report.json").open("wb") as file:
        file.truncate(LIMIT_BYTES + 1)
    with pytest.raises(UsageError, match="over the limit of 100 MB"):
        read_report(tmp_path)


@SEEDED
@given(st.dictionaries(st.text(max_size=8), st.text("HLUDFSI", max_size=5), max_size=4))
def test_any_report_reads_back_equal(scenarios):
    made = report(scenarios)
    assert parse(made.to_json()) == made


ODD_VALUES = st.one_of(
    st.sampled_from([None, True, [], {}, [[]], "", "nan", "9" * 400, -1, 0, 2**53, -(2**53), 0.5]),
    st.text(max_size=5),
)


@pytest.mark.parametrize("text", [OURS, THEIRS], ids=["ours", "theirs"])
@SEEDED
@given(data=st.data())
def test_any_edit_is_refused_or_gives_a_report_that_renders(text, data):
    path = data.draw(st.sampled_from(paths(json.loads(text))))
    try:
        read = parse(edited(text, path, data.draw(ODD_VALUES)))
    except UsageError as error:
        assert str(error).startswith("r.json")
        return
    comparison = compare(parse_report(text.encode(), "base"), read)
    assert "Chaosline" in render_comment(read, comparison, CommentContext())
    assert "</html>" in render_page(read, comparison, CommentContext())
    assert "<testsuites" in render_junit(read)
    assert " isolation. " in summary(read)
    json.dumps([read.to_json(), comparison.to_json(), render_sarif(read)], allow_nan=False)


@SEEDED
@given(st.integers(0, len(OURS.rstrip()) - 1), st.binary(max_size=3))
def test_a_cut_off_file_is_refused(length, tail):
    with pytest.raises(UsageError, match=r"r\.json"):
        parse_report(OURS.encode()[:length] + tail.replace(b"}", b""), "r.json")
