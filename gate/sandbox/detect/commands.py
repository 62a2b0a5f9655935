"""What a run's commands say about the programs, folders and packages that they will need."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from gate.sandbox.detect import node
from gate.sandbox.workspace.credentials import is_env_file

Command = Sequence[str]

_SHELL_WORD = re.compile(r"[^\s;&|()`'\"]+")
_PROGRAM = re.compile(r"\.(py|[cm]?[jt]s|tsx|sh|jar)$|^package\.json$")
_GIT_PROGRAM = re.compile(r"^git$|^git[-_]mcp|server[-_]git\b|mcp[-_]git\b")
_GIT_CALL = re.compile(
    r"""[(\[]\s*f?["'`]git[ "'`]|\b(import|from) (git|pygit2|dulwich)\b|(simple|isomorphic)-git"""
)
_SCRIPT_HEAD_BYTES = 1 << 14


def programs(root: Path, commands: Sequence[Command]) -> set[str]:
    """The name of every word that could be a program, also in shell lines and scripts."""
    lines = [*map(" ".join, commands), *scripts(root, commands)]
    lines += [
        text.partition("\n")[0] for text in map(head, paths(root, commands)) if text[:2] == "#!"
    ]
    return {posixpath.basename(word) for line in lines for word in _SHELL_WORD.findall(line)}


def scripts(root: Path, commands: Sequence[Command]) -> list[str]:
    """The text of the shell scripts and package scripts that the commands run."""
    texts = {path: head(path) for path in paths(root, commands)}
    found = [
        re.sub(r"(?m)^\s*#.*", "", text)
        for path, text in texts.items()
        if path.suffix == ".sh" or re.match(r"#!.*\b(ba|da|z)?sh\b", text)
    ]
    words = set(_SHELL_WORD.findall(" ".join([*map(" ".join, commands), *found])))
    if words & {"npm", "pnpm", "yarn"}:
        found += [line for name, line in node.scripts(root).items() if name in words]
    return found


def folders(root: Path, commands: Sequence[Command]) -> list[str]:
    """The workspace, then each folder on the way to a file that a command names."""
    found = [""]
    for path in paths(root, commands):
        parts = (path if path.is_dir() else path.parent).relative_to(root).parts
        if not any(part.startswith(".") or part == "node_modules" for part in parts):
            found += ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    return list(dict.fromkeys(found))


def named_paths(root: Path, commands: Sequence[Command]) -> list[str]:
    """Each word of the commands and their scripts that could be a path."""
    lines = [*map(" ".join, commands), *scripts(root, commands)]
    words = [word.rpartition("=")[2] for line in lines for word in _SHELL_WORD.findall(line)]
    return [*(word for command in commands for word in command), *words]


def files(root: Path, commands: Sequence[Command]) -> list[str]:
    """The programs and `.env` files that the commands or their scripts name."""
    manifest = ["package.json"] if programs(root, commands) & {"node", "npm", "pnpm"} else []
    return [
        path.relative_to(root).as_posix()
        for path in paths(root, [named_paths(root, commands), manifest])
        if path.is_file()
        and (_PROGRAM.search(path.name) or os.access(path, os.X_OK) or is_env_file(path.name))
    ]


def uses_git(root: Path, commands: Sequence[Command]) -> bool:
    """Whether a command is git or a server for it, or a program that it names runs git."""
    if any(map(_GIT_PROGRAM.search, programs(root, commands))):
        return True
    return any(_GIT_CALL.search(head(root / name)) for name in files(root, commands))


def paths(root: Path, commands: Sequence[Command]) -> list[Path]:
    """The files and folders of the workspace that the commands name."""
    words = [part for c in commands for word in c for part in (word, *_SHELL_WORD.findall(word))]
    paths = (Path(os.path.realpath(root / word)) for word in words if word and "\0" not in word)
    inside = (path for path in paths if path.is_relative_to(root))
    return list(dict.fromkeys(path for path in inside if os.access(path, os.R_OK)))


def head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(_SCRIPT_HEAD_BYTES).decode(errors="replace")
