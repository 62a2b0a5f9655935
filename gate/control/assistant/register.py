"""Telling a project's coding assistants about the server."""

import json
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from gate.core.errors import UsageError
from gate.core.files import read_text, write_whole
from gate.core.record import JsonObject
from gate.core.secrets import is_secret_name

CONFIGS = (Path(".mcp.json"), Path(".cursor/mcp.json"))
_NAME = "chaosline"
_CURSOR_HEAD = "---\ndescription: Testing the agent with Chaosline\nalwaysApply: true\n---\n\n"


def rule_files() -> dict[Path, str]:
    rules = (files("gate.control.assistant") / "templates/rules.md").read_text(encoding="utf-8")
    return {
        Path(".claude/rules/chaosline.md"): rules,
        Path(".cursor/rules/chaosline.mdc"): _CURSOR_HEAD + rules,
    }


def parse_env(entries: Iterable[str]) -> dict[str, str]:
    env = {}
    for number, entry in enumerate(entries, start=1):
        name, equals, value = entry.partition("=")
        if not (equals and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)):
            raise UsageError(f"--env takes NAME=VALUE, and entry {number} is not that.")
        env[name] = value
    return env


def literal_secrets(env: dict[str, str]) -> list[str]:
    """The names that look like a credential's, and hold more than a reference to one."""
    return [name for name, value in env.items() if is_secret_name(name) and "${" not in value]


def is_registered(path: Path) -> bool:
    """Whether the file already leads to our server. One that cannot be understood does not."""
    try:
        return _NAME in _section(_read(path), "mcpServers", path)
    except UsageError:
        return False


def register(path: Path, serve_arguments: Sequence[str], env: dict[str, str]) -> bool:
    """Add the server to an `mcpServers` file, and say whether that changed the file.

    An entry that is there keeps all but what `serve_arguments` and `env` set.
    Raises `UsageError`, and leaves the file as it is, when it cannot be understood.
    """
    document = _read(path)
    before = json.dumps(document)
    servers = _section(document, "mcpServers", path)
    entry = _section(servers, _NAME, path)
    if not entry:
        program, *arguments = _launcher()
        entry |= {"command": program, "args": [*arguments, "mcp", "serve"]}
    if serve_arguments:
        entry["args"] = _with_agent(entry.get("args"), serve_arguments, path)
    if env:
        _section(entry, "env", path).update(env)
    if json.dumps(document) == before:
        return False
    _write(path.resolve(), json.dumps(document, indent=2, ensure_ascii=False) + "\n")
    return True


def _launcher() -> list[str]:
    """An editor does not activate a virtual environment, so one there is named by its path."""
    if shutil.which(_NAME) and os.environ.get("VIRTUAL_ENV") != sys.prefix:
        return [_NAME]
    script = Path(sys.executable).with_name(_NAME)
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "gate"]


def _with_agent(old: Any, serve_arguments: Sequence[str], path: Path) -> list[str]:
    """Only the agent after `--` is replaced. The flags before it are added to a bare entry."""
    if not isinstance(old, list) or "serve" not in old:
        raise _left(path, f"its `{_NAME}` server does not run `mcp serve`")
    kept = old[: old.index("--", old.index("serve"))] if "--" in old[old.index("serve") :] else old
    start = 0 if kept[-1] == "serve" else serve_arguments.index("--")
    return [*kept, *serve_arguments[start:]]


def _read(path: Path) -> JsonObject:
    text = read_text(path) if path.exists() else ""
    try:
        document = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise _left(path, f"line {error.lineno} is not JSON ({error.msg})") from error
    if not isinstance(document, dict):
        raise _left(path, "it is not a JSON object")
    return document


def _section(parent: JsonObject, key: str, path: Path) -> JsonObject:
    if parent.get(key) is None:
        parent[key] = {}
    section = parent[key]
    if not isinstance(section, dict):
        raise _left(path, f"its `{key}` is not an object")
    return section


def _left(path: Path, why: str) -> UsageError:
    return UsageError(f"{path} was left as it is: {why}. Mend it, then run `chaosline init` again.")


def _write(path: Path, text: str) -> None:
    """The file may hold another server's key, so it stays as private as it was."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    write_whole(path, text)
    if mode is not None:
        path.chmod(mode)
