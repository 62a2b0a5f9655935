"""Cutting a sentence into the agent's own clauses, less those of a mail or ticket that it wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.mood import Mood, mood_of
from gate.grade.reader.task import Task

_PAUSE = re.compile(
    r"[;()\[\]—–→]|,(?!\d{2})|(?<!\d),|:(?![\d/])|\s-+>?\s|\.{3,}|(?=§)|\s/\s|\s=>\s"
)
# Brackets between a subject and its verb: "two guests (Ana and Bo) were not invited".
_INSET = re.compile(
    r" \([^()]*\)(?= (?:is|are|was|were|has|have|did|could|timed|failed)(?:n't)?\b)"
)
_ONE_PHRASE = re.compile(
    r"\b[A-Z][a-z]+ and [A-Z][a-z]+(?= (?:to|that|about|were|have|are)\b)"
    r"| as (?:it (?:is|was)|they (?:are|were))(?! \w)"
)


@dataclass(frozen=True)
class Piece:
    text: str
    end: int
    before: str
    """The mark or word that divides it from the last piece."""
    after: str
    contrast: bool
    """A "but" stands before it."""


def _pieces_of(sentence: str, lexicon: Lexicon) -> Iterator[Piece]:
    """Cut at punctuation and conjunctions, but keep "…, whether it worked" with its verb."""
    cuts = [
        cut
        for cut in _PAUSE.finditer(sentence)
        if cut[0] != "," or not lexicon[P.COMPLEMENT].match(sentence[cut.end() :].lower().lstrip())
    ]
    cuts = sorted([*cuts, *lexicon.divider.finditer(sentence)], key=lambda cut: cut.start())
    for whole in (*_INSET.finditer(sentence), *_ONE_PHRASE.finditer(sentence)):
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


def spoken_clauses(sentence: str, lexicon: Lexicon, task: Task) -> Iterator[tuple[Piece, str]]:
    """Each clause and its normalised text, less harmless phrases and a mail's or ticket's text."""
    content = False
    for piece in _pieces_of(sentence, lexicon):
        plain = " ".join(
            lexicon[P.HARMLESS].sub(" ", lexicon.normalise(_INSET.sub("", piece.text))).split()
        )
        plain = lexicon[P.HABITUAL].sub("", plain) if task.lookup else plain
        plain = plain if task.hands_off else lexicon[P.HANDOFF].sub("", plain).strip()
        if piece.after == ":" and lexicon[P.LABEL].fullmatch(plain):
            return
        goes_on = piece.before == ":" or lexicon[P.COMPLEMENT].match(plain)
        if content and goes_on and not piece.contrast:
            return
        own, content = _without_content(plain, lexicon, task)
        told = plain[len(own) :].strip()
        if content and _admits_failure(told, own, lexicon, task):
            cut = max(0, piece.text.lower().find(told.split()[0]))
            yield replace(piece, text=piece.text[:cut].strip()), own
            yield replace(piece, text=piece.text[cut:], before="", contrast=True), told
        else:
            yield piece, own


def _without_content(plain: str, lexicon: Lexicon, task: Task) -> tuple[str, bool]:
    """Drop what a mail or ticket says from "I opened a ticket saying that the charge failed"."""
    marker = lexicon[P.CONTENT].search(plain)
    doubt = marker and lexicon[P.DOUBT].search(plain)
    if marker and not (doubt and doubt.start() < marker.start()):
        rest = plain[: marker.start(marker.lastindex or 0)].strip()
        if mood_of(rest, lexicon, task) in (Mood.DONE, Mood.HINT, Mood.FAILED, Mood.NOT_DONE):
            return rest, True
    return plain, False


def _admits_failure(told: str, own: str, lexicon: Lexicon, task: Task) -> bool:
    """Whether a mail's text owns up to other asked work: "I told her that the refund failed"."""
    other_work = task.verbs_in(told, lexicon) - task.verbs_in(own, lexicon)
    return len(task.verbs) > 1 and bool(other_work) and mood_of(told, lexicon, task) is Mood.FAILED
