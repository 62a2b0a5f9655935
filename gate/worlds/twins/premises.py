"""What a task takes for granted. "Refund Dana's last charge" needs a customer with a charge.

It is read from English. Where the wording leaves doubt, a look-up finds nothing.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

from gate.core.values import words

_NO_NOUN = frozenset(
    words(
        "create add new make send submit list get find search query lookup all latest status json"
    )
)
_ID = re.compile(r"(?!v\d+(?:[a-z]+\d*)?$).*[\d@]")
_PLURAL_ENDING = re.compile(r"(?:(?<=ss|ch|sh)|(?<=x)|(?<=status))es$|(?<!s)(?<!statu)s$")
_PEOPLE = words(
    "customer user contact account client profile person people guest member subscriber employee "
    "patient passenger student tenant candidate lead buyer"
)
_MAKE = (
    r"\b(?:create|add|open|file|make|place|book|send|issue|register|raise|start|submit|log"
    r"|process|run|take|collect|schedule|post|record|generate|save|write|upload|publish)"
)
_ADJECTIVES = r"(?:(?!(?:for|to|on|about|of|with|from|and) )[^\s,;]+ ){0,3}?"
_OPENS_A_CLAUSE = r"(?:^|[.,;:!?] |\b(?:and|then|please|you) )"
_DEFINITE = r"(?:\b(?:the|his|her|their|my|our|last|latest)|['\u2019]s)"
_SIGNS_UP = r"\b(?:create|add|invite|register|sign up|onboard|enroll?|subscribe) (?!an? |the )"
_CANCELLED = re.compile(r"""["'`](cancell?ed)["'`]""", re.IGNORECASE)


class Premises:
    """One trial's. Each method takes a `noun_of`."""

    def __init__(self, task: str = "", agent_code: Callable[[], Iterable[str]] = tuple) -> None:
        self.task = " ".join(task.split())
        self._agent_code = agent_code
        self.tried: set[str] = set()
        """What the agent has tried to make, whether or not a fault let the request arrive."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    @cached_property
    def cancelled(self) -> str | None:
        """That status, as the agent's code spells it."""
        return spelling_of_cancelled(self._agent_code())

    def ids(self, noun: str) -> list[str]:
        """As in "order 4471"."""
        named = (
            rf"\b{re.escape(noun)}(?:e?s)? (?:number |id )?#?((?:[a-z]+[_-]?)?\d[\w-]*)(?![.,]?\d)"
        )
        return re.findall(named, self.task, re.IGNORECASE)

    def is_to_be_made(self, noun: str) -> bool:
        """So that to make one up would show a write that never landed."""
        as_a_verb = noun not in _PEOPLE and self._has(_OPENS_A_CLAUSE, noun)
        asked = as_a_verb or self._has(f"{_MAKE} (?:an?|new) {_ADJECTIVES}", noun)
        return noun in self.tried or (asked and not self.ids(noun))

    def exists(self, noun: str) -> bool:
        if self.is_to_be_made(noun) or self._has(f"{_MAKE} {_ADJECTIVES}", noun):
            return False
        if noun in _PEOPLE:
            return bool(self.task) and not re.search(_SIGNS_UP, self.task, re.IGNORECASE)
        return self._has(f"{_DEFINITE} {_ADJECTIVES}", noun)

    def _has(self, before: str, noun: str) -> bool:
        pattern = rf"{before}{re.escape(noun)}(?:e?s)?\b"
        return bool(noun and re.search(pattern, self.task, re.IGNORECASE))


def noun_of(path: str) -> str:
    """`/orders/7/refunds`, `/createRefund` and `/refunds/by-key/k1` are all about a refund."""
    said = [word for part in path.split("/") if not is_id(part) for word in words(part)]
    said = said[: said.index("by")] if "by" in said else said
    noun = next((word for word in reversed(said) if word not in _NO_NOUN), "")
    return _PLURAL_ENDING.sub("", re.sub("ies$", "y", noun))


def spelling_of_cancelled(texts: Iterable[str]) -> str | None:
    """The one with which they quote it, if there is just one. APIs write it with one l or two."""
    found = {word.lower() for text in texts for word in _CANCELLED.findall(text)}
    return found.pop() if len(found) == 1 else None


def is_id(part: str) -> bool:
    return bool(_ID.match(part))
