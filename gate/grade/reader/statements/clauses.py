"""Cutting a sentence into clauses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P

_PAUSE = re.compile(
    r"[;()\[\]—–→]|,(?!\d{2})|(?<!\d),|:(?![\d/])|\s-+>?\s|\.{3,}|(?=§)|\s/\s|\s=>\s"
)
# Brackets between a subject and its verb: "two guests (Ana and Bo) were not invited".
INSET = re.compile(r" \([^()]*\)(?= (?:is|are|was|were|has|have|did|could)(?:n't)?\b)")
_COUPLE = re.compile(r"\b[A-Z][a-z]+ and [A-Z][a-z]+(?= (?:to|that|about|were|have|are)\b)")


@dataclass(frozen=True)
class Piece:
    text: str
    end: int
    before: str
    """The mark or word that divides it from the last piece."""
    after: str
    contrast: bool
    """A "but" stands before it."""


def pieces_of(sentence: str, lexicon: Lexicon) -> Iterator[Piece]:
    """Cut at punctuation and conjunctions, but keep "…, whether it worked" with its verb."""
    cuts = [
        cut
        for cut in _PAUSE.finditer(sentence)
        if cut[0] != "," or not lexicon[P.COMPLEMENT].match(sentence[cut.end() :].lower().lstrip())
    ]
    cuts = sorted([*cuts, *lexicon.divider.finditer(sentence)], key=lambda cut: cut.start())
    for whole in (*INSET.finditer(sentence), *_COUPLE.finditer(sentence)):
        cuts = [cut for cut in cuts if not whole.start() <= cut.start() < whole.end()]
    start, before, contrast = 0, "", False
    for cut in [*cuts, None]:
        text = sentence[start : cut.start() if cut else None].strip(" .!?。¡¿、")
        after = cut[0].strip().lower() if cut else ""
        if re.search(r"\w", text):
            yield Piece(text, sentence.index(text, start) + len(text), before, after, contrast)
            contrast = False
        if cut:
            start, before = max(start, cut.end()), after
            contrast = contrast or cut.lastgroup == "contrast"
