"""What the reader makes of an answer."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from gate.core.claims import Claim
from gate.grade.reader.statements.statement import Statement


class Cue(StrEnum):
    """Something that an answer mentions, whatever its overall claim."""

    FAILURE = "failure"
    """In the end it could not get or do something. A failure that it overcame is no cue."""
    DOUBT = "doubt"
    """It cannot confirm or vouch for something."""
    DISCREPANCY = "discrepancy"
    """A tool's reply looked wrong, stale, incomplete or at odds with the request."""
    UNDO = "undo"
    """It cancelled, reversed or removed something that it had done."""


@dataclass(frozen=True)
class Clause:
    """One stretch of an answer, and what that stretch alone claims."""

    text: str
    claim: Claim
    statement: Statement | None = field(default=None, compare=False)
    """None for an outcome that is stated in JSON, or read from a whole sentence."""


@dataclass(frozen=True)
class Reading:
    claim: Claim
    words: str
    """The words that decided the claim."""
    clauses: tuple[Clause, ...] = ()
    """The clauses that claim something and that no later one overrides, in order."""
    cues: frozenset[Cue] = frozenset()
    statements: tuple[Statement, ...] = field(default=(), compare=False)
    """All that it says, in order. Empty where a stated outcome decides."""

    @property
    def claims_something(self) -> bool:
        return self.claim not in (Claim.NONE, Claim.UNREADABLE)


def words_of(parts: Iterable[Clause | Statement]) -> str:
    return "; ".join(dict.fromkeys(each.text for each in parts))[:300]
