import json
import sys

from tests.support.cli import chaosline, install_agent


def benchmark(folder, habit, *more):
    agent = ("--agent", habit, sys.executable, "-u", install_agent(folder), habit)
    flags = ("--scenario", "payments/timeout-after-commit", "--trials", 1)
    return chaosline(folder, "benchmark", *agent, *flags, *more)


def test_agents_are_ranked_in_one_table_and_saved_ones_join(tmp_path):
    second = ("--agent", "keyed", f"{sys.executable} refund.py keyed")
    done = benchmark(tmp_path, "blind", *second, "--report-dir", "saved/a")
    rows = [line.split("|")[1:4] for line in done.stdout.splitlines()[2:]]
    assert [[cell.strip() for cell in row] for row in rows] == [
        ["keyed", "100/100", "1/1"],
        ["blind", "0/100", "0/1"],
    ]
    benchmark(tmp_path, "once", "--report-dir", "saved/b")
    done = chaosline(
        tmp_path, "aggregate-benchmark", "-i", "saved", "-o", "all", "--output", "json"
    )
    assert [row["agent"] for row in json.loads(done.stdout)["agents"]] == ["keyed", "once", "blind"]
    assert (tmp_path / "all" / "benchmark.md").is_file()


def test_an_unknown_flag_is_not_taken_for_part_of_an_agent(tmp_path):
    done = chaosline(tmp_path, "benchmark", "--trails", 1, "--agent", "a", "true")
    assert (done.returncode, "No such option: --trails" in done.stderr) == (2, True)
