"""What a call to a team's own server did, where the server does not say so plainly."""

import re
from typing import Any

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_READS = re.compile(
    r"(?:[a-z0-9]+ )?(?:get|fetch|lookup|describe|retrieve|find)\b"
    r"|(?:list|search|read|show|view|count|look up|is|has|was|ping|health|whoami)\b"
    r"|(?:check|query) (?!in\b|out\b|off\b)"
    r"|[a-z0-9]+ (?:list|search|read|query) "
    r"|[a-z0-9]+ (?:status|info|details|history)$"
)
_WRITES = re.compile(
    r"\b(?:and|or|add|create|update|set|save|mark|send|write|delete|remove|clear|run|exec\w*"
    r"|change|edit|modify|toggle|put|post|patch|report|publish|reset|purge|wipe|sync|replace)\b"
)
_REFUSALS = re.compile(
    r"error|fail(?:ed|ure)|declined|rejected|denied|refused|duplicate|already[ _]\w+", re.IGNORECASE
)


def named_as_a_read(tool: str) -> bool:
    words = " ".join(word.lower() for word in _WORD_BREAK.split(tool) if word)
    return bool(_READS.match(words)) and not _WRITES.search(words)


def is_refusal(body: Any) -> bool:
    """Whether a normal result, one without `isError`, says that nothing was done."""
    if isinstance(body, dict) and set(body) == {"result"}:
        return is_refusal(body["result"])
    if not isinstance(body, dict):
        return isinstance(body, str) and body.lstrip().lower().startswith(("error:", "failed"))
    flags = [body[name] for name in ("ok", "success") if isinstance(body.get(name), bool)]
    if flags and not any(flags):
        return True
    if isinstance(status := body.get("status"), str):
        return bool(_REFUSALS.fullmatch(status))
    return not flags and bool(body.get("error"))
