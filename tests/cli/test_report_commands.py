"""`report-diff`, `merge` and `diagnose`, through the real command line."""

import json
import sys

import pytest

from gate.cli.main import main
from gate.core.files import write_whole
from gate.core.results import Shard, bundle_name
from gate.report.files import read_report, write_reports
from gate.report.terminal import summary
from tests.support import cli
from tests.support.reports import report, scenario, trial


@pytest.fixture
def chaosline(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["chaosline", *line.split()])
        try:
            code = main()
        except SystemExit as end:
            code = end.code
        return code or 0, *capsys.readouterr()

    return call


@pytest.fixture
def shards(tmp_path):
    for index, name in enumerate(("a/x", "a/y"), 1):
        harmful = trial("H", repro_bundle_path=f".chaosline/{bundle_name(name, 0)}")
        run = {"shard": Shard(index=index, count=2), "selected": ("a/x", "a/y")}
        write_reports(
            report([scenario(name, "H", trials=(harmful,))], **run), tmp_path / str(index)
        )
        write_whole(tmp_path / str(index) / bundle_name(name, 0), name)


def test_report_diff_exits_1_on_a_regression_and_0_the_other_way(chaosline, tmp_path):
    write_reports(report({"a/x": "SSS"}), tmp_path / "good")
    write_reports(report({"a/x": "HHH"}), tmp_path / "bad")

    code, out, _ = chaosline("report-diff --base good --head bad/report.json")
    assert (code, out.splitlines()[0]) == (1, "REGRESSED  a/x")
    code, out, _ = chaosline("report-diff --base bad --head good --output json")
    assert (code, json.loads(out)["scenarios"][0]["change"]) == (0, "fixed")


def test_report_diff_does_not_pass_a_head_that_stopped(chaosline, tmp_path):
    write_reports(report({"a/x": "S", "a/y": "S"}), tmp_path / "base")
    write_reports(report({"a/x": "S"}, stopped="interrupted"), tmp_path / "head")
    code, _, err = chaosline("report-diff --base base --head head")
    assert code == 2
    assert "stopped early: interrupted" in err


@pytest.mark.parametrize(
    "line", ["report-diff --base no --head no", "merge --report-dir out no", "diagnose no"]
)
def test_a_missing_report_exits_2(chaosline, line):
    code, out, err = chaosline(line)
    assert (code, out) == (2, "")
    assert "Cannot read no" in err


def test_merge_writes_one_report_with_every_bundle(chaosline, shards, tmp_path):
    code, out, err = chaosline("merge --report-dir out 2 1/report.json")
    assert (code, err) == (1, "")
    assert "--bundle out/repro/a_x/trial_0.json" in out
    assert len(read_report(tmp_path / "out").scenarios) == 2
    assert sorted(p.read_text() for p in tmp_path.glob("out/repro/*/*")) == ["a/x", "a/y"]


def test_merge_names_a_missing_shard_and_writes_nothing(chaosline, shards, tmp_path):
    code, _, err = chaosline("merge --report-dir out 1")
    assert code == 2
    assert "Shard 2/2 is missing" in err
    assert not (tmp_path / "out").exists()


def test_merge_does_not_follow_a_link_out_of_a_shards_folder(chaosline, shards, tmp_path):
    (tmp_path / "private").write_text("not a bundle")
    bundle = tmp_path / "1" / bundle_name("a/x", 0)
    bundle.unlink()
    bundle.symlink_to(tmp_path / "private")
    _, _, err = chaosline("merge --report-dir out 1 2")
    assert "repro/a_x/trial_0.json" in err
    assert not (tmp_path / "out/repro/a_x").exists()


def test_diagnose_prints_causes_and_what_was_not_judged(chaosline, tmp_path):
    write_reports(report({"a/x": "HH", "a/y": ""}), tmp_path)
    code, out, err = chaosline("diagnose report.json")
    assert (code, err) == (0, "Not judged: a/y: No trial ran.\n")
    assert out.startswith("1. A write was retried with no idempotency key (no_key)")
    [cause] = json.loads(chaosline("diagnose . --output json")[1])["causes"]
    assert (cause["cause"], len(cause["trials"]), len(cause["evidence"])) == ("no_key", 2, 2)


def test_diagnose_reads_the_bundle_of_a_real_run(chaosline, tmp_path):
    agent = cli.install_agent(tmp_path)
    name = "payments/timeout-after-commit"
    flags = f"--scenario {name} --trials 1 --no-baseline --report-dir out".split()
    ran = cli.chaosline(tmp_path, "run", *flags, "--", sys.executable, agent, "blind")
    assert ran.returncode == 1, ran.stderr
    bundle = tmp_path / "out" / bundle_name(name, 0)

    code, out, _ = chaosline(f"diagnose {bundle}")
    assert (code, out) == chaosline("diagnose out")[:2]
    assert "(no_key)" in out

    bundle.write_bytes(bundle.read_bytes()[:3000])
    code, _, err = chaosline(f"diagnose {bundle}")
    assert code == 2
    assert "cut off" in err


def test_a_steered_run_says_so_and_is_no_base(chaosline, tmp_path):
    steered = report({"a/x": "SSS"}, steered=True)
    write_reports(steered, tmp_path / "steered")
    write_reports(report({"a/x": "SSS"}), tmp_path / "plain")
    assert "steered by hand" in summary(steered)
    for name in ("report.md", "report.html"):
        assert "steered by hand" in (tmp_path / "steered" / name).read_text()
        assert "steered by hand" not in (tmp_path / "plain" / name).read_text()

    code, _, err = chaosline("report-diff --base steered --head plain")
    assert (code, "cannot serve as a base" in err) == (2, True)
    assert chaosline("report-diff --base plain --head steered")[0] == 0
