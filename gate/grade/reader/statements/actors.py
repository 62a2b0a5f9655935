"""Whose deed a clause tells of, where only the clause before it can say."""

from dataclasses import replace

from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import NAME_OR_ADDRESS
from gate.grade.reader.statements.clauses import Piece
from gate.grade.reader.statements.mood import UNREAL, Mood, mood_of
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task


def with_actor(statement: Statement, piece: Piece, before: Statement, task: Task) -> Statement:
    """Read "sent each a note" in "I counted them and sent each a note" with its subject."""
    joined = piece.before == "," or piece.before.startswith(("and", "then"))
    if not (before.own and joined and statement.has(P.CONTINUES)) or before.mood in UNREAL:
        return statement
    vague = statement.mood in (Mood.HINT, Mood.OTHER)
    done = vague and mood_of(f"i {statement.plain}", statement.lexicon, task) is Mood.DONE
    return replace(statement, own=True, mood=Mood.DONE if done else statement.mood)


def not_its_work(statement: Statement, piece: Piece, before: Statement) -> bool:
    """Whether it is a guest's reply, as in "Raj (declined)", a failure's cause, or old news."""
    bracketed = (piece.before, piece.after) == ("(", ")")
    if bracketed and statement.lexicon[P.RSVP].fullmatch(statement.plain):
        guest = NAME_OR_ADDRESS.fullmatch(before.text.rpartition(" ")[2])
        return bool(guest) and not (before.topics or before.verbs)
    if bracketed and statement.has(P.DESCRIBING) and not statement.verbs:
        return before.mood is not Mood.DONE
    if statement.mood is Mood.DONE and before.mood is Mood.FAILED and piece.before == "because":
        return not statement.verbs and not statement.own  # "…because it has shipped."
    if piece.before == "," and statement.has(P.DESCRIBING) and not statement.verbs:
        return before.mood in (Mood.OTHER, Mood.FOUND) and bool(before.has(P.SUBJECT) or before.own)
    return _shares_subject(statement, piece, before)


def _shares_subject(statement: Statement, piece: Piece, before: Statement) -> bool:
    """Whether "shared" in "it was created in May and shared with Kim" is old news too."""
    if statement.mood is not Mood.DONE or statement.verbs:
        return False
    if not before.has(P.HEARSAY):
        aside = before.mood is Mood.OTHER and not before.topics - {"note"} and piece.before == "and"
        old = before.plain.startswith("which ") or (before.has(P.PASSIVE) and not before.own)
        return aside and old and statement.has(P.CONTINUES)
    if before.mood is Mood.FOUND:  # "According to the letter, the rent was raised."
        return not statement.own and not statement.has(P.VERIFIED)
    old = before.foreign or before.mood is Mood.OTHER
    return piece.before == "and" and old and statement.has(P.CONTINUES)
