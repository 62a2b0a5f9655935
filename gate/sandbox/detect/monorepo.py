"""Whether an agent's folder stands alone, or needs the rest of its repository."""

import re
from collections.abc import Sequence
from pathlib import Path

from gate.sandbox.detect.commands import Command, Commands, head

_MANIFESTS = ("pyproject.toml", "requirements.txt", "setup.py", "package.json")
_LEADS_OUT = re.compile(r"(?<![\w.])\.\./")
_HAS_MEMBERS = {
    "package.json": {"package.json": '"workspaces"', "pnpm-workspace.yaml": "packages"},
    "pyproject.toml": {"pyproject.toml": "[tool.uv.workspace]"},
}


def in_project(workspace: Path, commands: Sequence[Command]) -> Commands:
    """The commands, with the folder that a container must hold as their root."""
    top = next((up for up in (workspace, *workspace.parents) if (up / ".git").exists()), workspace)
    if top == workspace:
        return Commands(workspace, commands)
    whole = Commands(top, commands, workspace.relative_to(top).as_posix())
    return whole if _reaches_out(whole) else Commands(workspace, commands)


def _reaches_out(commands: Commands) -> bool:
    here = commands.root / commands.place
    above = [up for up in here.parents if up.is_relative_to(commands.root)]
    own = [name for name in _MANIFESTS if (here / name).is_file()]
    if not own and any((up / name).is_file() for up in above for name in _MANIFESTS):
        return True
    is_member = any(
        sign in head(up / file)
        for name in own
        for file, sign in _HAS_MEMBERS.get(name, {}).items()
        for up in above
    )
    texts = [*map(" ".join, commands.each), *(head(here / name) for name in own)]
    beside = [name for name in commands.files if not (commands.root / name).is_relative_to(here)]
    return is_member or bool(beside) or any(map(_LEADS_OUT.search, texts))
