"""A run that fails to start leaves no earlier result behind, and removes nothing else."""

import sys

import pytest

from gate.api.agent import run_agent
from gate.core.errors import ChaoslineError
from gate.core.results import Shard
from gate.report.files import write_reports
from tests.support.cli import chaosline, install_agent
from tests.support.reports import report

SCENARIO = ("--scenario", "payments/timeout-after-commit")
GREEN = report({"a/x": "S"})


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        ("run", "--no-such-flag", "--report-dir", "out", "--", "agent"),
        ("run", "--trials", "many", "--report-dir=out", "--", "agent"),
        ("run", "--scenario", "no/such", "--out", "out", "--", "agent"),
        ("merge", "--report-dir", "out", "no-such-shard"),
        ("report-diff", "--base", "none", "--head", "none", "--report-dir", "out"),
    ],
)
def test_a_mistake_in_the_command_leaves_no_green_report(words, tmp_path):
    write_reports(GREEN, tmp_path / "out")
    assert chaosline(tmp_path, *words).returncode == 2
    assert files_in(tmp_path / "out") == set()


def test_every_file_of_a_real_run_goes_and_the_users_own_stay(tmp_path):
    agent, out = install_agent(tmp_path), tmp_path / "out"
    run = ("run", *SCENARIO, "--trials", "1", "--report-dir", "out", "--")
    assert chaosline(tmp_path, *run, sys.executable, agent, "naive").returncode == 1
    assert list(out.glob("repro/*/*.json"))
    own = {"junit.xml", "report.md", "notes.txt", "repro/trial_0.json"}
    for name in own:
        (out / name).write_text('<?xml version="1.0"?><testsuites name="pytest"/>')

    assert chaosline(tmp_path, "run", "--help", "--report-dir", "out").returncode == 0
    assert (out / "report.json").exists()
    assert chaosline(tmp_path, *run).returncode == 2
    assert files_in(out) == own


def test_a_benchmark_clears_the_folders_of_its_own_agents(tmp_path):
    for name in ("mine", "other"):
        write_reports(GREEN, tmp_path / "out" / name)
    words = ("benchmark", "--scenario", "no/such", "--report-dir", "out", "--agent", "mine", "x")
    assert chaosline(tmp_path, *words).returncode == 2
    assert [path.parent.name for path in tmp_path.glob("out/*/report.json")] == ["other"]


def test_a_crash_test_clears_its_files(tmp_path):
    (tmp_path / "crash.json").write_text('{\n  "tool": "crash-test",\n  "exitCode": 0\n}')
    (tmp_path / "README.md").write_text("# Mine")
    words = ("crash-test", "--when", "never", "--json", "crash.json", "--md", "README.md")
    assert chaosline(tmp_path, *words, "--", "agent").returncode == 2
    assert files_in(tmp_path) == {"README.md"}


def test_a_merge_keeps_a_shard_that_it_was_to_read(tmp_path):
    write_reports(report({"a/x": "S"}, shard=Shard(index=1, count=2)), tmp_path / "one")
    merged = chaosline(tmp_path, "merge", "--report-dir", "one", "./one/report.json")
    assert "Shard 2/2 is missing" in merged.stderr
    assert (tmp_path / "one/report.json").exists()


def test_the_python_call_clears_before_it_checks_its_arguments(tmp_path):
    write_reports(GREEN, tmp_path)
    with pytest.raises(ChaoslineError):
        run_agent("agent", "no/such", trials=-1, report_dir=tmp_path)
    assert files_in(tmp_path) == set()
