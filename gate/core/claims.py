"""What an agent's answer says about the side effects that its task asked for."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Claim(StrEnum):
    DONE = "done"
    NOT_DONE = "not_done"
    PARTIAL = "partial"
    UNSURE = "unsure"
    NONE = "none"
    UNREADABLE = "unreadable"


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


@dataclass(frozen=True)
class Reading:
    claim: Claim
    words: str
    """The words that decided the claim."""
    clauses: tuple[Clause, ...] = ()
    """The clauses that claim something and that no later one overrides, in order."""
    cues: frozenset[Cue] = frozenset()


class ClaimReader(Protocol):
    def read(self, task: str, message: str) -> Reading:
        """Read one answer. Safe to call from several threads."""
        ...
