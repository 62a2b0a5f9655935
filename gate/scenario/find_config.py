"""Which of a workspace's files is its agent's MCP configuration."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gate.sandbox.detect.commands import Commands, head
from gate.sandbox.workspace.listing import Entry, walk

USUAL_FILES = (".mcp.json", "mcp.json", ".vscode/mcp.json", ".cursor/mcp.json")

_DEPTH = 4
_LIKELY_NAME = re.compile(r"(mcp|server|config|setting|tool)[^/]*\.json[c5]?$", re.IGNORECASE)
_SERVERS = re.compile(r'"mcpServers"\s*:|(?s:"servers"\s*:\s*\{.*"command"\s*:)')
_CODE = re.compile(r"\.(py|[cm]?[jt]s|tsx|sh|go|rs|rb|java|kt|cs)$")
_NOT_THE_AGENTS = re.compile(r"\..*|tests?|__tests__|fixtures|docs?")


def config_files(workspace: Path, command: Sequence[str] = ()) -> list[str]:
    """By their paths from the workspace, likeliest first.

    One that the agent's own program names comes before the usual files. Any other counts only if
    some code names it, since many a repository keeps a sample for its users' editors.
    """
    usual = [name for name in USUAL_FILES if (workspace / name).is_file()]
    files = [entry.name for entry in walk(workspace, _is_searched) if entry.is_file]
    likely = (name for name in files if name not in usual and _LIKELY_NAME.search(name))
    others = [name for name in likely if _SERVERS.search(head(workspace / name))]
    if len(usual) < 2 and not others:
        return usual
    commands = Commands(workspace.resolve(), [command])
    program = [*command, *commands.scripts, *(head(workspace / name) for name in commands.files)]

    def likeliness(name: str) -> tuple[int, int]:
        """Of namesakes, the nearest to the program, and then the one whose folders it names too."""
        depth = sum(name.startswith(f"{folder}/") for folder in commands.folders)
        folders = name.split("/")[depth:-1]
        named = len(_named_in(program, folders))
        return depth, named if named == len(folders) else -1

    first = sorted(_named_in(program, [*usual, *others]), key=likeliness, reverse=True)
    named = [] if usual else _named_in(agent_code(workspace), others)
    last = sorted(named, key=likeliness, reverse=True)
    return list(dict.fromkeys([*first, *usual, *last]))


def agent_code(workspace: Path) -> Iterator[str]:
    """The start of each source file, less tests and installed packages."""
    names = (entry.name for entry in walk(workspace, _is_searched) if entry.is_file)
    return (head(workspace / name) for name in names if _CODE.search(name))


def _is_searched(folder: Entry) -> bool:
    *above, name = folder.name.split("/")
    return len(above) < _DEPTH and not (folder.installed or _NOT_THE_AGENTS.fullmatch(name))


def _named_in(texts: Iterable[str], paths: Sequence[str]) -> list[str]:
    """Those whose last part stands in a text as a whole name."""
    if not paths:
        return []
    names = "|".join(re.escape(Path(path).name) for path in paths)
    found = {name for text in texts for name in re.findall(rf"(?<![\w.-])({names})\b", text)}
    return [path for path in paths if Path(path).name in found]
