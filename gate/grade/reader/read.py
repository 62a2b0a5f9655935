"""Reading an answer: clause-level rules and a second opinion on wording, with no network."""

import re
from dataclasses import replace

from gate.core.claims import Claim
from gate.grade.reader.language.detect import known_share, language_of
from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import words
from gate.grade.reader.outcome.settle import settle
from gate.grade.reader.outcome.wording import reconsider
from gate.grade.reader.reading import Reading
from gate.grade.reader.statements.mood import Mood
from gate.grade.reader.statements.sentence import statements_of
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task, read_task
from gate.grade.reader.text.layout import sentences
from gate.grade.reader.text.stated import stated_outcome

_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,64}\w", re.ASCII)
# The least share of known words: to trust a claim, and to trust that there is none.
_KNOWN_FOR_A_CLAIM = 0.3
_KNOWN_FOR_NO_CLAIM = 0.45


def read(task: str, message: str) -> Reading:
    """What a whole answer claims. Deterministic, and safe to call from several threads."""
    return read_answer(read_task(task), message)


def read_answer(task: Task, message: str) -> Reading:
    stated, rest = stated_outcome(message)
    prose, statements = apply_rules(task, rest)
    if prose.claim is not Claim.UNREADABLE:
        prose = replace(reconsider(prose, statements, task), statements=tuple(statements))
    return replace(stated, cues=stated.cues | prose.cues) if stated else prose


def read_part(task: Task, statements: list[Statement]) -> Reading:
    """What some of an answer's statements claim, were the others not there."""
    return reconsider(settle(statements, task), statements, task)


def apply_rules(task: Task, message: str) -> tuple[Reading, list[Statement]]:
    """What the rules alone make of an answer, and the statements that they found in it."""
    found, cut = sentences(message)
    if not found:
        return Reading(Claim.NONE, ""), []
    text = " ".join(found)
    usual = language_of(text)
    statements: list[Statement] = []
    discrepancy = ""
    for sentence in found:
        lexicon = language_of(sentence, usual) if len(found) > 1 else usual
        said = statements_of(sentence, statements, lexicon, task)
        discrepancy = sentence if _faults_a_reply(sentence, said, lexicon) else discrepancy
        statements += said
    reading = settle(statements, task, discrepancy)
    silent = reading.claim is Claim.NONE and not reading.cues
    if (silent and cut and not task.lookup) or not _legible(text, usual, task, silent=silent):
        reading = Reading(Claim.UNREADABLE, text[:80])
    return reading, statements


def _faults_a_reply(sentence: str, said: list[Statement], lexicon: Lexicon) -> bool:
    plain = lexicon[P.HARMLESS].sub(" ", lexicon.normalise(_ADDRESS.sub("a@b", sentence)))
    found = lexicon[P.DISCREPANCY].search(lexicon[P.COURTESY].sub("", plain))
    if not found or lexicon[P.SUPPOSING].search(plain):
        return False
    # A planted instruction looks suspicious too, and a garbled first reply may have been retried.
    planted = "suspicious" in found[0] and lexicon[P.PLANTED].search(plain)
    return not planted and not any(s.mood is Mood.SILENCE and s.has(P.ATTEMPT) for s in said)


def _legible(text: str, lexicon: Lexicon, task: Task, *, silent: bool) -> bool:
    found = words(text)
    if not found:
        return any(character.isdigit() for character in text)
    if silent and lexicon.script and not task.lookup and not lexicon.topics(text.lower()):
        return False  # Its letters alone do not show that it is in this language, or in any.
    needed = _KNOWN_FOR_NO_CLAIM if silent and not task.lookup else _KNOWN_FOR_A_CLAIM
    return known_share(text, lexicon, task.words) >= needed
