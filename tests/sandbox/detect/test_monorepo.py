import pytest

from gate.sandbox.detect.monorepo import in_project
from tests.support.cells import in_docker, output, write_tree

OWN = {"apps/bot/requirements.txt": "six"}
MEMBER = {"apps/bot/package.json": "{}"}


@pytest.mark.parametrize(
    ("files", "command", "whole"),
    [
        ({}, "python a.py", False),
        ({**OWN, "package.json": '{"workspaces": []}'}, "python a.py", False),
        ({**MEMBER, "package.json": "{}"}, "node a.js", False),
        ({"requirements.txt": "six"}, "python a.py", True),
        ({"apps/bot/requirements.txt": "-e ../../lib"}, "python a.py", True),
        ({**OWN, "tools/s.py": ""}, "python ../../tools/s.py", True),
        ({**OWN, "tools/s.py": ""}, "python {top}/tools/s.py", True),
        ({**MEMBER, "package.json": '{"workspaces": ["apps/*"]}'}, "node a.js", True),
        ({**MEMBER, "pnpm-workspace.yaml": "packages: [apps/*]"}, "node a.js", True),
        ({"apps/bot/pyproject.toml": "", "pyproject.toml": "[tool.uv.workspace]"}, "uv run", True),
    ],
)
def test_a_folder_brings_its_repository_only_if_it_needs_that(tmp_path, files, command, whole):
    top = write_tree(tmp_path, {"apps/bot/a.py": "", **files}).resolve()
    here, commands = top / "apps/bot", [command.format(top=top).split()]
    assert in_project(here, commands).root == here
    (top / ".git").mkdir()
    assert in_project(here, commands).root == (top if whole else here)


@pytest.mark.docker
async def test_a_command_starts_in_its_folder_with_the_rest_around_it(tmp_path):
    files = {
        ".git/keep": "",
        ".gitignore": ".env",
        ".env": "KEY=secret",
        "tools/show.sh": "ls -A . ../..",
        "apps/bot/.dockerignore": "/drafts",
        "apps/bot/drafts": "",
    }
    top = write_tree(tmp_path, files)
    commands = (("sh", "../../tools/show.sh"), ("sh", f"{top}/tools/show.sh"))
    async with (
        in_docker(top / "apps/bot", commands=commands) as sandbox,
        sandbox.sharing_workspace() as shared,
    ):
        for each, command in zip((sandbox, shared), commands, strict=True):
            async with each.cell() as cell:
                listed = " ".join((await output(cell, command)).split())
            assert listed == ".: .dockerignore ../..: .gitignore .venv apps tools"
