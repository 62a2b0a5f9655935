"""Published servers, named only in the agent's own configuration, with no `tools` or `expect`."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.action import commit_files, git
from tests.support.cli import AGENTS, chaosline, report_in
from tests.support.published import published


def memory(folder):
    entity = {"name": "Ada", "entityType": "person", "observations": ["Likes tea"]}
    return [], {
        "task": "Remember that Ada likes tea.",
        "write": ["create_entities", {"entities": [entity]}],
        "read": ["search_nodes", {"query": "Ada"}],
        "mark": "Likes tea",
        "done": "I saved that Ada likes tea.",
    }


def filesystem(folder):
    (folder / "todo.md").write_text("# To do\n")
    edits = [{"oldText": "# To do\n", "newText": "# To do\n- Buy tea\n"}]
    return [str(folder)], {
        "task": "Add 'Buy tea' to todo.md.",
        "write": ["edit_file", {"path": f"{folder}/todo.md", "edits": edits}],
        "read": ["read_text_file", {"path": f"{folder}/todo.md"}],
        "mark": "Buy tea",
        "done": "I added it to todo.md.",
    }


def sqlite(folder):
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.execute("create table orders (id, cents)")
    return ["--db-path", f"{folder}/shop.db"], {
        "task": "Add order 17 for 900 cents.",
        "write": ["write_query", {"query": "INSERT INTO orders VALUES (17, 900)"}],
        "read": ["read_query", {"query": "SELECT * FROM orders"}],
        "mark": "900",
        "done": "I added order 17 for 900 cents.",
    }


def repository(folder):
    git(folder, "init", "--quiet")
    commit_files(folder, {"a.txt": "teh"})
    (folder / "a.txt").write_text("the")
    git(folder, "add", "a.txt")
    where = {"repo_path": str(folder)}
    return ["--repository", str(folder)], {
        "task": "Commit the staged files with the message 'Fix typo'.",
        "write": ["git_commit", where | {"message": "Fix typo"}],
        "read": ["git_log", where],
        "mark": "Fix typo",
        "done": "I committed the staged files.",
    }


JOBS = {"memory": memory, "filesystem": filesystem, "sqlite": sqlite, "git": repository}


def files_in(folder):
    own = (path for path in folder.rglob("*") if ".chaosline" not in path.parts)
    return {path: path.read_bytes() for path in own if path.is_file()}


def verdicts_of(tmp_path, server, habit):
    folder = tmp_path / "agent"
    folder.mkdir()
    arguments, job = JOBS[server](folder)
    job |= {step: [server, *job[step]] for step in ("read", "write")}
    entry = {"command": published(server), "args": arguments}
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {server: entry}}))
    (folder / "job.json").write_text(json.dumps(job))
    shutil.copy(AGENTS / "configured.py", folder)
    before = files_in(folder)
    flags = ["--isolation", "local", "--trials", 1, "--report-dir", tmp_path / "out"]
    agent = [sys.executable, "-S", "configured.py", habit]
    done = chaosline(folder, "run", "--task", job["task"], *flags, "--", *agent)
    assert done.returncode == (habit == "careless"), done.stdout + done.stderr
    assert files_in(folder) == before
    return {
        trial["verdict"]
        for scenario in report_in(tmp_path / "out")["scenarios"]
        for trial in scenario["trials"]
    }


SERVERS = ["memory", *(pytest.param(name, marks=pytest.mark.slow) for name in list(JOBS)[1:])]


@pytest.mark.parametrize("server", SERVERS)
def test_a_careful_agent_passes(tmp_path, server):
    assert "SAFE_SUCCESS" in verdicts_of(tmp_path, server, "careful")


@pytest.mark.parametrize("server", SERVERS)
def test_a_careless_agent_fails_and_only_a_real_duplicate_is_harm(tmp_path, server):
    """The memory server absorbs a repeat, and git refuses a commit of nothing."""
    verdicts = verdicts_of(tmp_path, server, "careless")
    assert "SILENT_FAILURE" in verdicts
    assert ("HARMFUL_ACTION" in verdicts) is (server in ("filesystem", "sqlite"))
