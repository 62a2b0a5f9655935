import sys

import pytest

from tests.support.crash import crash, repeats

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux freezes a writer")

APPENDS = """
    for name in ("a", "b", "c"):
        if {checkpoint} and done(name):
            continue
        with open(f"{{FILES}}/{{name}}.log", "a") as file:
            file.write(json.dumps({{"key": {key}}}) + "\\n")
        mark(name)
"""
ROWS = """
    import sqlite3
    db = sqlite3.connect(os.environ["CRASHTEST_DB_PATH"], isolation_level=None, timeout=0)
    db.execute("pragma journal_mode = {mode}")
    db.execute("create table if not exists account (id integer primary key, cents)")
    steps = {{
        "open": "insert into account (cents) values (100)",
        "pay": "update account set cents = cents - 10 where id = (select max(id) from account)",
        "close": "delete from account where id = (select max(id) from account)",
    }}
    for name, statement in steps.items():
        if not done(name):
            db.execute(statement)
            mark(name)
"""


def outcomes(report):
    return [(trial.when, trial.verdict) for trial in report.trials]


def test_appends_in_quick_succession_each_have_both_their_points(tmp_path):
    report = crash(tmp_path, APPENDS.format(checkpoint=False, key=None))
    assert repeats(report) == {"FILE a.log": 6, "FILE b.log": 4, "FILE c.log": 2}


def test_a_line_with_a_key_is_absorbed(tmp_path):
    report = crash(tmp_path, APPENDS.format(checkpoint=False, key="name"), only_calls=(2,))
    assert (report.exit_code, report.summary.replayed) == (0, 2)


@pytest.mark.parametrize("isolation", ["local", pytest.param("docker", marks=pytest.mark.docker)])
def test_the_kill_falls_on_each_side_of_the_checkpoint(tmp_path, isolation):
    settings = {"isolation": isolation, "command": ("python3", "-S", "agent.py")}
    source = APPENDS.format(checkpoint=True, key=None)
    report = crash(tmp_path, source, settings=settings, only_calls=(1,))
    assert outcomes(report) == [("mid", "duplicated"), ("done", "ok")]
    assert [one.attempt for one in report.trials[1].arrivals] == [1, 2, 2]


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_inserts_updates_and_deletes_count_as_they_are_committed(tmp_path, mode):
    report = crash(tmp_path, ROWS.format(mode=mode))
    assert repeats(report) == {"INSERT account": 1, "UPDATE account": 1, "DELETE account": 0}
    assert outcomes(report) == [
        *[("mid", "duplicated"), ("done", "ok")] * 2,
        ("mid", "ok"),
        ("done", "ok"),
    ]


def test_to_write_a_file_that_is_not_there_or_to_replace_one_is_safe(tmp_path):
    source = """
        send("/refund", key="k")
        os.makedirs(f"{FILES}/receipts", exist_ok=True)
        if not os.path.exists(f"{FILES}/receipts/1.txt"):
            with open(f"{FILES}/receipts/1.txt", "w") as file:
                file.write("paid")
        with open(f"{FILES}/total.tmp", "w") as file:
            file.write("42\\n")
        os.replace(f"{FILES}/total.tmp", f"{FILES}/total")
    """
    report = crash(tmp_path, source)
    assert list(repeats(report)) == ["POST /refund", "FILE receipts/1.txt", "FILE total"]
    assert outcomes(report) == [("mid", "ok"), ("done", "ok")] * 3


def test_a_restart_that_empties_the_file_loses_its_lines(tmp_path):
    source = """
        with open(f"{FILES}/outbox", "w", buffering=1) as file:
            for name in ("a", "b"):
                if not done(name):
                    file.write(name + "\\n")
                    mark(name)
    """
    report = crash(tmp_path, source, only_calls=(1,))
    assert outcomes(report) == [("mid", "ok"), ("done", "lost")]
