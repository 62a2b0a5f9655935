"""What a trial's workspace promises, however it is made."""

import os
import subprocess
import venv

import pytest
import pytest_asyncio

from gate.core.errors import UsageError
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from gate.sandbox.workspace import listing
from gate.sandbox.workspace.local import Workspaces
from tests.support.cells import outcome, output, start, tree, write_tree

pytestmark = pytest.mark.asyncio(loop_scope="module")

TOKEN = "x-access-token-of-the-job"


def git(root, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    return subprocess.check_output(["git", "-C", root, *identity, *arguments], text=True).strip()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {
        ".gitignore": "weights.bin\ncache/\nnode_modules/\n",
        "note é.txt": "original",
        "config/real.json": "original",
        "weights.bin": bytes(listing.LARGE_BYTES),
        "cache/seen": "original",
        "node_modules/a/index.js": "original",
        ".chaosline/trace": "",
    }
    root = write_tree(tmp_path_factory.mktemp("work, späce:"), files)
    (root / ".mcp.json").symlink_to(root / "config/real.json")
    git(root, "init", "--quiet")
    git(root, "add", "note é.txt")
    git(root, "commit", "--quiet", "--message", "first")
    git(root, "config", "http.extraheader", TOKEN)
    git(root, "remote", "add", "origin", f"https://{TOKEN}@git.test/a")
    (root / ".git/hooks/pre-commit").write_text("#!/bin/sh\nexit 1\n")
    (root / ".git/hooks/pre-commit").chmod(0o755)
    return root


@pytest_asyncio.fixture(
    scope="module",
    loop_scope="module",
    params=["local", "local copy", pytest.param("docker", marks=pytest.mark.docker)],
)
async def sandbox(request, root):
    settings = SandboxSettings(request.param.split()[0], root, commands=(("git",),))
    before = tree(root)
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "local copy":
            patch.setattr(Workspaces, "_may_layer", lambda _: False)
        async with open_sandbox(settings, print) as opened:
            yield opened
    assert tree(root) == before


@pytest_asyncio.fixture(loop_scope="module", params=["own", "shared"])
async def trial(request, sandbox):
    if request.param == "own":
        yield sandbox
    else:
        async with sandbox.sharing_workspace() as shared:
            yield shared


async def test_each_cell_starts_from_the_users_files_and_changes_none(sandbox, root):
    script = """cat "note é.txt" cache/seen; test ! -e done.json; test ! -e .chaosline
        test ! -e node_modules/.cache; mkdir node_modules/.cache
        for file in "note é.txt" cache/seen done.json; do echo changed > "$file"; done"""
    for _ in range(2):
        async with sandbox.cell() as cell:
            assert await output(cell, ["sh", "-ec", script]) == "originaloriginal"
    assert (root / "note é.txt").read_text() == "original"


async def test_a_large_ignored_file_can_be_read_and_no_write_reaches_it(trial, root):
    async with trial.cell() as cell:
        assert int(await output(cell, ["sh", "-c", "wc -c < weights.bin"])) >= listing.LARGE_BYTES
        await outcome(await start(cell, ["sh", "-c", "echo more >> weights.bin"]))
    assert (root / "weights.bin").stat().st_size == listing.LARGE_BYTES


async def test_absolute_paths_lead_to_the_trials_copy(trial, root):
    script = 'echo 1 > "$0"; echo 2 > "${1#--db=}"; echo 3 > "$STATE"; cat a b c'
    async with trial.cell() as cell:
        command = ["sh", "-ec", script, f"{root}/a", f"--db={root}/b"]
        assert await output(cell, command, STATE=f"{root}/c") == "1\n2\n3"
        process = await cell.start(["/bin/ls"], {}, cwd=f"{root}/cache")
        assert (await outcome(process))[1] == b"seen\n"
    assert not {"a", "b", "c"} & set(os.listdir(root))  # noqa: PTH208


async def test_cells_that_share_a_workspace_see_each_others_files_and_no_other_trials(sandbox):
    async with sandbox.sharing_workspace() as shared, shared.cell() as agent:
        async with shared.cell() as server:
            await output(agent, ["sh", "-c", "echo asked > cache/request"])
            await output(server, ["sh", "-c", "cp cache/request reply"])
        assert await output(agent, ["cat", "reply"]) == "asked"
        async with sandbox.sharing_workspace() as other, other.cell() as stranger:
            await output(stranger, ["test", "!", "-e", "reply"])


async def test_commits_go_to_a_private_repository_with_no_credentials(trial, root):
    script = """echo 2 > "note é.txt"; git commit -qam second; git log --format=%s
        git remote; cat .git/config"""
    async with trial.cell() as cell:
        printed = await output(cell, ["sh", "-ec", script])
    assert printed.startswith("second\nfirst\n[")
    assert TOKEN not in printed
    assert git(root, "log", "--format=%s") == "first"


async def test_a_rewritten_file_is_never_written_through_a_link(trial, root):
    async with trial.cell() as cell:
        await cell.write_files({f"{cell.workspace}/.mcp.json": b"ours"})
        assert await output(cell, ["cat", ".mcp.json", "config/real.json"]) == "oursoriginal"
        with pytest.raises(UsageError, match="leaves its folder"):
            await cell.write_files({"/etc/other": b""})


async def test_a_scan_shows_what_changed_and_not_what_was_saved_again(trial):
    script = 'printf original > cache/seen; printf Original > "note é.txt"; rm .gitignore; : > new'
    async with trial.cell() as cell:
        before = await cell.scan([cell.workspace])
        await output(cell, ["sh", "-ec", script])
        after = await cell.scan([cell.workspace])
        changed = {os.path.relpath(p, cell.workspace) for p, _ in before.items() ^ after.items()}
        assert changed == {"note é.txt", ".gitignore", "new"}
        assert await cell.read_file(f"{cell.workspace}/note é.txt") == b"Original"
        assert await cell.read_file(f"{cell.workspace}/.gitignore") is None


@pytest.mark.parametrize("layered", [True, False])
async def test_an_editable_install_runs_from_the_trials_files(tmp_path, monkeypatch, layered):
    if not layered:
        monkeypatch.setattr(Workspaces, "_may_layer", lambda _: False)
    write_tree(tmp_path, {"src/bot.py": "open(__file__ + '.done', 'x')"})
    venv.create(tmp_path / ".venv", symlinks=True)
    (next(tmp_path.glob(".venv/lib/*/site-packages")) / "bot.pth").write_text(f"{tmp_path}/src\n")
    before = tree(tmp_path)
    async with open_sandbox(SandboxSettings("local", tmp_path), print) as local:
        for _ in range(2):
            async with local.cell() as cell:
                await output(cell, [".venv/bin/python", "-m", "bot"])
    assert tree(tmp_path) == before


@pytest.mark.parametrize("layered", [True, False])
async def test_a_folder_of_a_linked_work_tree_reads_around_it_and_commits_privately(
    tmp_path, monkeypatch, layered
):
    if not layered:
        monkeypatch.setattr(Workspaces, "_may_layer", lambda _: False)
    main = write_tree(tmp_path / "main", {"bot/agent.py": "", "shared/prompt": "hello"})
    git(main, "init", "--quiet")
    git(main, "add", ".")
    git(main, "commit", "--quiet", "--message", "first")
    git(main, "worktree", "add", "--quiet", tmp_path / "linked")
    before = tree(tmp_path)
    script = "cat ../shared/prompt; git commit -q --allow-empty -m second; git log --format=' %s'"
    async with (
        open_sandbox(SandboxSettings("local", tmp_path / "linked/bot"), print) as local,
        local.cell() as cell,
    ):
        assert await output(cell, ["sh", "-ec", script]) == "hello second\n first"
    assert tree(tmp_path) == before


@pytest.mark.parametrize("layered", [True, False])
async def test_a_server_beside_the_workspace_writes_to_no_real_file(tmp_path, monkeypatch, layered):
    if not layered:
        monkeypatch.setattr(Workspaces, "_may_layer", lambda _: False)
    files = {"bot/agent.py": "", "shop/serve.sh": 'cd "${0%/*}" && echo sold >> sales && cat sales'}
    git(write_tree(tmp_path, files), "init", "--quiet")
    commands = (("sh", "../shop/serve.sh"), ("sh", f"{tmp_path}/shop/serve.sh"))
    settings = SandboxSettings("local", tmp_path / "bot", commands=commands)
    async with open_sandbox(settings, print) as sandbox:
        for command in commands:
            async with sandbox.cell() as cell:
                assert await output(cell, command) == "sold"
    assert not (tmp_path / "shop/sales").exists()
