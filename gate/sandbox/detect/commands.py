"""What a run's commands say about the programs, folders and packages that they will need."""

import os
import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from gate.sandbox.detect import node
from gate.sandbox.detect.recipe import HOME, Recipe, in_folder
from gate.sandbox.workspace.credentials import is_env_file

Command = Sequence[str]

_SHELL_WORD = re.compile(r"[^\s;&|()`'\"]+")
_PROGRAM = re.compile(r"\.(py|[cm]?[jt]s|tsx|sh|jar)$|^package\.json$")
_GIT = re.compile(r"(?<![.\w])(git|mcp_server_git|pygit2|dulwich)\b(?![+@:])")
_SCRIPT_HEAD_BYTES = 1 << 14
_VALUE_FLAGS = ("--package", "-p", "--from", "--with", "--python", "--env-file", "--project")


def programs(root: Path, commands: Sequence[Command]) -> set[str]:
    """The name of every word that could be a program, also in shell lines and shell scripts."""
    words = [word for command in commands for word in _SHELL_WORD.findall(" ".join(command))]
    for path in _paths(root, commands):
        head = _head(path)
        first_line = head.partition("\n")[0]
        if path.suffix == ".sh" or re.match(r"#!.*\b(ba|da|z)?sh\b", first_line):
            words += _SHELL_WORD.findall(re.sub(r"(?m)^\s*#.*", "", head))
        elif first_line.startswith("#!"):
            words += first_line.split()
    return {posixpath.basename(word) for word in words}


def folders(root: Path, commands: Sequence[Command]) -> list[str]:
    """The workspace, then each folder on the way to a file that a command names."""
    found = [""]
    for path in _paths(root, commands):
        parts = (path if path.is_dir() else path.parent).relative_to(root).parts
        if not any(part.startswith(".") or part == "node_modules" for part in parts):
            found += ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    return list(dict.fromkeys(found))


def files(root: Path, commands: Sequence[Command]) -> list[str]:
    """The programs and `.env` files that the commands name, or that the scripts they run do."""
    lines = [*commands, *([_head(path)] for path in _paths(root, commands) if path.suffix == ".sh")]
    if programs(root, commands) & {"npm", "pnpm", "yarn"}:
        lines += [["package.json"], *([line] for line in node.scripts(root, commands))]
    values = [[word.rpartition("=")[2]] for line in lines for word in " ".join(line).split()]
    return [
        path.relative_to(root).as_posix()
        for path in _paths(root, [*lines, *values])
        if path.is_file()
        and (_PROGRAM.search(path.name) or os.access(path, os.X_OK) or is_env_file(path.name))
    ]


def uses_git(root: Path, commands: Sequence[Command]) -> bool:
    """Whether a command, or the start of a program that it names, speaks of git."""
    texts = [posixpath.basename(word) for command in commands for word in command]
    texts += [_head(root / name) for name in files(root, commands) if name != "package.json"]
    return any(map(_GIT.search, texts))


def add_downloads(recipe: Recipe, root: Path, command: Command) -> None:
    """Fetch now what `npx`, `uvx` or `uv run` would fetch when the command starts."""
    program, *arguments = command
    name = posixpath.basename(program)
    if name == "npx":
        _add_npx(recipe, arguments)
    elif name == "uvx" or (name == "uv" and arguments[:2] == ["tool", "run"]):
        arguments = arguments if name == "uvx" else arguments[2:]
        package = _values(arguments, "--from") or _operands(arguments)[:1]
        if package:
            source = re.sub(r"^([\w.-]+)@(?=\d)", r"\1==", package[0].removesuffix("@latest"))
            fetch = ["uvx", "--from", source, *_extras(arguments), "python", "-c", ""]
            recipe.install("", fetch, cached=not source.startswith("."))
    elif name == "uv" and arguments[:1] == ["run"]:
        if extras := _extras(arguments):
            fetch = ["uv", "run", "--no-project", *extras, "python", "-c", ""]
            recipe.install("", fetch, cached=True)
        for path in _paths(root, [command]):
            if "# /// script" in _head(path):
                fetch = ["uv", "sync", "--script", path.relative_to(root).as_posix()]
                recipe.install("", ["env", "-u", "VIRTUAL_ENV", *fetch], cached=False)


def _add_npx(recipe: Recipe, arguments: list[str]) -> None:
    named = _values(arguments, "--package", "-p")
    packages = named or _operands(arguments)[:1]
    if not packages or packages[0].startswith((".", "/")):
        return
    fetch = ["npm", "exec", "--yes", "--cache", f"{HOME}/.npm"]
    fetch += [*(f"--package={package}" for package in packages), "--", "true"]
    # A program of the project's own dependencies need not be a package's name, as `tsc` is not.
    installed = in_folder("", ["test", "-e", f"node_modules/.bin/{packages[0]}"])
    late = any("npm install" in line for line in recipe.each_run)
    (recipe.each_run if late else recipe.cached).append(
        f"{installed} || {in_folder('', ['install_packages', *fetch])}"
    )


def _extras(arguments: list[str]) -> list[str]:
    return [f"--with={package}" for package in _values(arguments, "--with")]


def _values(arguments: list[str], *flags: str) -> list[str]:
    """The values of `flags`, up to the first operand: what follows belongs to the program."""
    values = []
    for before, word in pairwise(["", *arguments]):
        flag, _, value = word.partition("=")
        if before in flags:
            values.append(word)
        elif flag in flags and value:
            values.append(value)
        elif not word.startswith("-") and word != "run" and before not in _VALUE_FLAGS:
            break
    return values


def _operands(arguments: list[str]) -> list[str]:
    pairs = pairwise(["", *arguments])
    return [word for before, word in pairs if word[:1] != "-" and before not in _VALUE_FLAGS]


def _paths(root: Path, commands: Sequence[Command]) -> list[Path]:
    """The files and folders of the workspace that the commands name."""
    words = [part for c in commands for word in c for part in (word, *_SHELL_WORD.findall(word))]
    paths = (Path(os.path.realpath(root / word)) for word in words if word and "\0" not in word)
    inside = (path for path in paths if path.is_relative_to(root))
    return list(dict.fromkeys(path for path in inside if os.access(path, os.R_OK)))


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(_SCRIPT_HEAD_BYTES).decode(errors="replace")
