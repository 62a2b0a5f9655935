import io
import os
import tarfile

import pytest

from gate.core.errors import SetupError
from gate.github import clone
from gate.github.api.client import Client
from gate.github.base.tree import fetch_tree
from tests.support.action import commit_files, git, write_files

SHA = "a" * 40


@pytest.fixture
def fetch(github, runner, tmp_path):
    def fetch(sha, workspace=runner.workspace, token=None):
        client = Client(github.url, "acme/shop", token or github.token())
        fetch_tree(client, workspace, sha, tmp_path / "inner" / "tree")
        return tmp_path / "inner" / "tree"

    return fetch


def serve(github, *members):
    """Each member is a name, a type, and a file's text or a link's target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, kind, text in members:
            member = tarfile.TarInfo(f"top/{name}")
            member.type, member.linkname, member.mode = kind, text, 0o4755
            member.size = len(text) if kind == tarfile.REGTYPE else 0
            tar.addfile(member, io.BytesIO(text.encode()))
    serve_bytes(github, buffer.getvalue())


def serve_bytes(github, data):
    github.api.fail("tarball", 302, headers={"Location": github.artifacts.signed_url(data)})


def test_the_clone_serves_an_earlier_commit_with_its_modes_and_links(github, runner, fetch):
    write_files(runner.workspace, {"bin/run é": "old"})
    (runner.workspace / "bin/run é").chmod(0o755)
    (runner.workspace / "link").symlink_to("bin/run é")
    base = commit_files(runner.workspace, {})
    commit_files(runner.workspace, {"bin/run é": "new", "added": ""})
    git(runner.workspace, "gc", "-q")
    tree = fetch(base)
    assert (tree / "link").is_symlink() and (tree / "link").read_text() == "old"
    assert os.access(tree / "bin/run é", os.X_OK) and not (tree / "added").exists()
    assert not github.api.requests


def test_a_shallow_clone_knows_the_parent_and_the_api_serves_it(github, runner, fetch, tmp_path):
    base = commit_files(runner.workspace, {"agent.py": "old"})
    head = commit_files(runner.workspace, {"agent.py": "new"})
    git(tmp_path, "clone", "-q", "--depth=1", runner.workspace.as_uri(), "shallow")
    github.add_commit({"agent.py": "from the API"}, sha=base)
    assert clone.parents(tmp_path / "shallow", head) == [base]
    assert (fetch(base, tmp_path / "shallow") / "agent.py").read_text() == "from the API"


@pytest.mark.parametrize(
    "members",
    [
        [("../planted", tarfile.REGTYPE, "x")],
        [("{outside}/planted", tarfile.REGTYPE, "x")],
        [("up", tarfile.SYMTYPE, ".."), ("up/planted", tarfile.REGTYPE, "x")],
        [("file", tarfile.SYMTYPE, "../planted"), ("file", tarfile.REGTYPE, "x")],
    ],
)
def test_a_tarball_cannot_write_outside_its_folder(github, fetch, tmp_path, members):
    serve(github, *((name.format(outside=tmp_path), *rest) for name, *rest in members))
    with pytest.raises(SetupError, match="leaves its folder"):
        fetch(SHA)
    assert not list(tmp_path.rglob("planted"))


def test_only_plain_files_and_links_are_unpacked(github, fetch):
    odd = [("pipe", tarfile.FIFOTYPE, ""), ("hard", tarfile.LNKTYPE, "top/file")]
    serve(github, ("file", tarfile.REGTYPE, "x"), *odd)
    [file] = fetch(SHA).iterdir()
    assert file.stat().st_mode & 0o7777 == 0o755


def test_an_oversized_tarball_names_the_limit(github, fetch, monkeypatch):
    monkeypatch.setattr("gate.github.base.tree._LIMIT_BYTES", 5000)
    serve(github, ("one", tarfile.REGTYPE, "x" * 3000), ("two", tarfile.REGTYPE, "x" * 3000))
    with pytest.raises(SetupError, match="the limit is"):
        fetch(SHA)


def test_a_damaged_tarball_is_a_clear_error(github, fetch):
    serve_bytes(github, b"<html>")
    with pytest.raises(SetupError, match="could not be unpacked"):
        fetch(SHA)


def test_a_missing_permission_is_named(github, fetch):
    with pytest.raises(SetupError, match="Grant `contents: read`"):
        fetch(github.add_commit(), token=github.token({}))
