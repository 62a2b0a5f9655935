"""What a file or a read holds, in a form that compares whatever its format."""

import re
from collections import Counter
from dataclasses import dataclass

Words = Counter[str]

_CLOCK = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*|\b\d\d:\d\d:\d\d[\d.]*"
    r"|\b1[5-9]\d{8}(?:\d{3}){0,3}\b[\d.]*"
    r"|(?:version|revision|etag|uptime|elapsed|duration|took|request_?id)\w{0,9}[\\\"']*[:=] ?"
    r"[\\\"']*[\w.-]+",
    re.IGNORECASE,
)
_WORD = re.compile(r"-?\w+")


@dataclass(frozen=True)
class Change:
    """One file or one read, on both sides of a call."""

    source: str
    digests: tuple[object, object]
    """Before and after. They differ."""
    before: Words | None
    """None when the content was not read."""
    after: Words | None
    is_file: bool = False

    @property
    def is_real(self) -> bool:
        """Whether more than a clock has moved."""
        return self.before is None or self.before != self.after

    @property
    def states(self) -> tuple[object, ...]:
        """Before and after, each equal to any other time's with the same content."""
        sides = zip((self.before, self.after), self.digests, strict=True)
        return tuple(hash(frozenset(words.items())) if words else digest for words, digest in sides)

    @property
    def grew(self) -> bool:
        """Whether it gained something and lost only figures, such as a count."""
        if self.before is None or self.after is None:
            return False
        lost = self.before - self.after
        return self.after.total() > self.before.total() and all(map(str.isdigit, lost))

    def names(self, tool: str) -> bool:
        """Whether it holds the name of a tool, as a log of calls does."""
        return self.after is not None and words_of(tool).keys() <= self.after.keys()

    def may_be_of(self, values: Words) -> bool:
        """A file that is seen for the first time may be one that the server made to start with."""
        if self.before is not None or self.after is None:
            return self.is_real
        return not values.keys().isdisjoint(self.after + words_of(self.source.rpartition("/")[2]))


def without_clocks(text: str) -> str:
    """Less the times and revision numbers that a server moves on with each write."""
    return _CLOCK.sub("", text)


def words_of(text: str) -> Words:
    return Counter(_WORD.findall(without_clocks(text)))
