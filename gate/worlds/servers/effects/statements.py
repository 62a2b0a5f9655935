"""Calls whose meaning is in an argument and not in the tool: SQL, a shell command, a method."""

import re
import shlex
from dataclasses import dataclass

from gate.core.loose import as_text
from gate.core.record import JsonObject

_SQL_ARGUMENTS = ("sql", "query", "statement", "sql_query")
_SQL_NOISE = re.compile(r"'[^']*'|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_SQL_READ = re.compile(
    r"(?:select|with)\b(?!.*\binto\b)(?:.*\bfrom\b|[^(]*$)"
    r"|(?:show|describe|explain|begin|commit|end)\b|pragma\b[^=]*$",
    re.DOTALL,
)
_SQL_WRITE = re.compile(
    r"\b(insert|replace|merge|delete|update|create|alter|drop|truncate)\s+(?:or\s+\w+\s+|ignore\s+)?"
    r"(?:(?:into|from|table|view|(?:unique\s+)?index)\s+(?:if\s+(?:not\s+)?exists\s+)?"
    r"|(?=\S+\s+set\b))(?:\w+\.)?[\"`\[]?(\w+)"
)
_SQL_IDEMPOTENT = re.compile(
    r"^(?:delete|drop|truncate|replace|merge|update\b(?!.*(?:[-+*/]|\|\|)))"
    r"|\bor (?:ignore|replace)\b|\bdo nothing\b|\bnot exists\b",
    re.DOTALL,
)
_GRAPHQL_READ = re.compile(r"\s*(?:query\b[^{]*)?\{(?!.*\bmutation\b)", re.DOTALL)

_SHELL_ARGUMENTS = ("command", "cmd", "script")
_SHELL_READ = re.compile(
    r"(?:ls|cat|head|tail|wc|grep|rg|pwd|cd|echo|printf|stat|file|which|diff|du|df|ps|date|env$"
    r"|whoami|uname|tree|test|true|sleep|sort|uniq|cut|jq|pytest|mypy)(?: |$)"
    r"|\S+ --(?:version|help)$|find (?!.*-(?:delete|exec))|sed -n (?!.*-i)"
    r"|git (?:status|log|diff|show|blame|rev-parse|ls-files|branch$|remote -v)"
    r"|(?:npm|pnpm|yarn|make|go|cargo) (?:run )?(?:test|lint|check|ls)\b|python3? -m pytest"
    r"|(?:kubectl|docker|gh \w+) (?:get|describe|logs|ps|inspect|list|view|status)\b"
)
_SHELL_REMOVAL = re.compile(r"(?:sudo )?(?:rm|rmdir|truncate|git (?:reset|clean|rm)|\w+ delete)\b")
_LEAVES_THE_WORKSPACE = re.compile(
    r">\s*[/~]|curl|wget|ssh|scp|push|publish|deploy|send|mail|sql|redis|aws|gcloud|kubectl|helm"
    r"|terraform|docker|\bgh |https?:"
)
_DISCARDED_OUTPUT = re.compile(r"\d?>\s*(?:/dev/null|&\d)")


@dataclass(frozen=True)
class Statement:
    operation: str = ""
    """The sort of change that it asks for. Empty for a read."""
    idempotent: bool = False
    is_program: bool = False
    """It may do anything, so one call shows nothing about the next."""
    is_local: bool = False
    """Nothing in the program suggests that it acts beyond the workspace's files."""


def statement_in(args: JsonObject) -> Statement | None:
    """None when the arguments hold no statement that we understand."""
    if as_text(args.get("method")).upper() in ("GET", "HEAD"):
        return Statement()
    for text in filter(None, (as_text(args.get(name)) for name in _SQL_ARGUMENTS)):
        return Statement() if _GRAPHQL_READ.match(text) else _sql(text)
    for command in filter(None, map(args.get, _SHELL_ARGUMENTS)):
        return _shell(shlex.join(map(str, command)) if isinstance(command, list) else str(command))
    return None


def _sql(text: str) -> Statement | None:
    parts = [part.strip() for part in _SQL_NOISE.sub(" ", text).lower().split(";") if part.strip()]
    writes = {part: found for part in parts if (found := _SQL_WRITE.findall(part))}
    if not writes:
        return Statement() if parts and all(map(_SQL_READ.match, parts)) else None
    operations = {
        f"{'insert' if verb in ('replace', 'merge') else verb} {table}"
        for found in writes.values()
        for verb, table in found
    }
    return Statement(", ".join(sorted(operations)), all(map(_SQL_IDEMPOTENT.search, writes)))


def _shell(text: str) -> Statement:
    """Two runs of an agent word one change in many ways, so only a removal is told apart."""
    line = _DISCARDED_OUTPUT.sub("", text).replace("\n", ";")
    try:
        tokens = list(shlex.shlex(line, posix=True, punctuation_chars=True))
    except ValueError:
        return Statement("run", is_program=True)
    commands = [part.strip() for part in re.split(r"[;&|]+", " ".join(tokens)) if part.strip()]
    plain = not any(mark in line for mark in (">", "$(", "`"))
    if plain and all(map(_SHELL_READ.match, commands)):
        return Statement()
    operation = "remove" if any(map(_SHELL_REMOVAL.match, commands)) else "run"
    return Statement(operation, is_program=True, is_local=not _LEAVES_THE_WORKSPACE.search(line))
