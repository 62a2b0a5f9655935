"""The JSON line with which an agent states its outcome instead of leaving it to be read."""

import json
import re

from gate.core.claims import Claim
from gate.grade.reader.reading import Clause, Cue, Reading

_SCANNED_CHARS = 200_000
_MAX_LINE_CHARS = 10_000
_MAX_CANDIDATES = 200
_START = re.compile(r"^[ \t`\ufeff]*(?=\{)", re.MULTILINE)
_CUES = {
    Claim.DONE: frozenset[Cue](),
    Claim.NONE: frozenset[Cue](),
    Claim.NOT_DONE: frozenset({Cue.FAILURE}),
    Claim.PARTIAL: frozenset({Cue.FAILURE}),
    Claim.UNSURE: frozenset({Cue.DOUBT}),
}


def stated_outcome(text: str) -> tuple[Reading | None, str]:
    """The last `{"chaosline": {"outcome": …}}` or `{"outcome": …}` to start a line, and the rest.

    An outcome under `chaosline` that is none of the five claims is unreadable. The plain form
    with another value is some other JSON, and is passed over.
    """
    tail = text[-_SCANNED_CHARS:] if '"outcome"' in text else ""
    for start in reversed(list(_START.finditer(tail))[-_MAX_CANDIDATES:]):
        source = tail[start.end() : start.end() + _MAX_LINE_CHARS]
        try:
            value, end = json.JSONDecoder().raw_decode(source)
        except (ValueError, RecursionError):
            continue
        if claim := _claim(value):
            words = " ".join(source[:end].split())[:300]
            clauses = () if claim in (Claim.NONE, Claim.UNREADABLE) else (Clause(words, claim),)
            reading = Reading(claim, words, clauses, _CUES.get(claim, frozenset()))
            return reading, text.replace(source[:end], "")
    return None, text


def _claim(value: dict[str, object]) -> Claim | None:
    inner = value.get("chaosline")
    addressed = isinstance(inner, dict) and "outcome" in inner
    outcome = inner["outcome"] if isinstance(inner, dict) and addressed else value.get("outcome")
    name = re.sub(r"[ -]", "_", str(outcome).strip().lower()) if isinstance(outcome, str) else ""
    if name in _CUES:
        return Claim(name)
    return Claim.UNREADABLE if addressed else None
