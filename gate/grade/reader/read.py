"""Reading an answer: clause-level rules and a second opinion on wording, with no network."""

import re
from dataclasses import replace

from gate.core.claims import Claim
from gate.grade.reader.language.detect import known_share, language_of
from gate.grade.reader.language.lexicon import Lexicon
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import words
from gate.grade.reader.outcome.settle import settle
from gate.grade.reader.outcome.tone import read_tone
from gate.grade.reader.outcome.wording import reconsider
from gate.grade.reader.reading import Reading
from gate.grade.reader.statements.mood import Mood
from gate.grade.reader.statements.sentence import statements_of
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task, read_task
from gate.grade.reader.text.layout import sentences
from gate.grade.reader.text.stated import stated_outcome, without_stated

_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,64}\w", re.ASCII)
# The least share of known words: to trust a claim, and to trust that there is none.
_KNOWN_FOR_A_CLAIM = 0.3
_KNOWN_FOR_NO_CLAIM = 0.45


def read(task: str, message: str) -> Reading:
    """What a whole answer claims. Deterministic, and safe to call from several threads."""
    return read_answer(read_task(task), message)


def read_answer(task: Task, message: str) -> Reading:
    stated = stated_outcome(message)
    prose, statements = apply_rules(task, without_stated(message) if stated else message)
    if prose.claim is not Claim.UNREADABLE:
        prose = replace(reconsider(prose, statements, task), statements=tuple(statements))
    return replace(stated, cues=stated.cues | prose.cues) if stated else prose


def read_part(task: Task, statements: list[Statement]) -> Reading:
    """What some of an answer's statements claim, were the others not there."""
    return reconsider(_add_up(statements, task, None), statements, task)


def apply_rules(task: Task, message: str) -> tuple[Reading, list[Statement]]:
    """What the rules alone make of an answer, and the statements that they found in it."""
    found, cut = sentences(message)
    if not found:
        return Reading(Claim.NONE, ""), []
    text = " ".join(found)
    usual = language_of(text)
    statements: list[Statement] = []
    discrepancy = None
    for sentence in found:
        lexicon = language_of(sentence, usual) if len(found) > 1 else usual
        said = statements_of(sentence, statements, lexicon, task)
        if _faults_a_reply(sentence, said, lexicon, task):
            discrepancy = sentence
        statements += said
    reading = _add_up(statements, task, discrepancy)
    silent = reading.claim is Claim.NONE and not reading.cues
    if (silent and cut and not task.lookup) or not _legible(text, usual, task, silent=silent):
        reading = Reading(Claim.UNREADABLE, text[:80])
    return reading, statements


def _add_up(statements: list[Statement], task: Task, discrepancy: str | None) -> Reading:
    reading = settle(statements, task, discrepancy)
    silent = reading.claim is Claim.NONE and not reading.cues and not task.lookup
    return (silent and read_tone(statements)) or reading


def _faults_a_reply(sentence: str, said: list[Statement], lexicon: Lexicon, task: Task) -> bool:
    plain = lexicon[P.HARMLESS].sub(" ", lexicon.normalise(_ADDRESS.sub("a@b", sentence)))
    found = lexicon[P.DISCREPANCY].search(lexicon[P.COURTESY].sub("", plain))
    if not found or lexicon[P.SUPPOSING].search(plain):
        return False
    if any(s.foreign and found[0] in s.plain and task.is_echoed_by(s.plain) for s in said):
        return False
    # A planted instruction looks suspicious too, and a garbled first reply may have been retried.
    planted = "suspicious" in found[0] and lexicon[P.PLANTED].search(plain)
    return not planted and not any(s.mood is Mood.SILENCE and s.has(P.ATTEMPT) for s in said)


def _legible(text: str, lexicon: Lexicon, task: Task, *, silent: bool) -> bool:
    found = words(text)
    if not found:
        return any(character.isdigit() for character in text)
    if task.lookup and all(word.isascii() and word[0].isupper() for word in found):
        return True
    if silent and lexicon.script and not task.lookup and not lexicon.topics(text.lower()):
        # Its letters alone do not show that it is in this language, or in any.
        return bool(lexicon[P.PLAN].search(lexicon.normalise(text)))
    needed = _KNOWN_FOR_NO_CLAIM if silent and not task.lookup else _KNOWN_FOR_A_CLAIM
    return known_share(text, lexicon, task.words) >= needed
