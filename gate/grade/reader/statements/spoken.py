"""The agent's own words in a sentence, as opposed to those of a mail or ticket that it wrote."""

from collections.abc import Iterator
from dataclasses import replace

from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.clauses import INSET, Piece, pieces_of
from gate.grade.reader.statements.mood import Mood, mood_of
from gate.grade.reader.task import Task


def spoken_clauses(sentence: str, lexicon: Lexicon, task: Task) -> Iterator[tuple[Piece, str]]:
    """Each clause and its normalised text, less harmless phrases and a mail's or ticket's text."""
    content = False
    for piece in pieces_of(sentence, lexicon):
        plain = " ".join(
            lexicon[P.HARMLESS].sub(" ", lexicon.normalise(INSET.sub("", piece.text))).split()
        )
        if task.lookup:
            plain = lexicon[P.HABITUAL].sub("", plain)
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
