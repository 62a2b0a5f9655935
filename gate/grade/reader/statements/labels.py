"""Clauses that lean on each other: "Refund: failed", or "sent to Ana, Ben and Chen"."""

from dataclasses import replace

from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import NAME_OR_ADDRESS, names_in
from gate.grade.reader.statements.clauses import Piece
from gate.grade.reader.statements.mood import Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task


def join(
    before: Statement, new: Statement, piece: Piece, text: str, task: Task
) -> list[Statement] | None:
    """What stands for two clauses that belong together. `text` is both as they were written."""
    if new.mood is Mood.OTHER and _extends_list(piece, before):
        return [_with_target(before, new, text)]
    if _is_denied_label(before, new):
        before = replace(before, mood=Mood.OTHER)
    if _is_label(before, new):
        return [before, _with_label(new, before, text.replace("§", ""), task)]
    return None


def with_heading(new: Statement, piece: Piece, before: Statement) -> Statement:
    """Give "waiting for the IBAN" the verb of a one-word "Refund:" before it."""
    if piece.before == ":" and " " not in before.plain:
        return replace(new, verbs=new.verbs or before.verbs)
    return new


def _extends_list(piece: Piece, before: Statement) -> bool:
    """Whether it is one more name in "sent to Ana, Ben and Chen"."""
    joined = piece.before == "," or before.lexicon[P.TASK_JOINT].fullmatch(piece.before)
    if not joined or before.mood is Mood.OTHER or piece.after == ":":
        return False
    return bool(
        NAME_OR_ADDRESS.fullmatch(piece.text) and NAME_OR_ADDRESS.fullmatch(before.text.split()[-1])
    )


def _with_target(statement: Statement, target: Statement, text: str) -> Statement:
    people = statement.people | names_in(target.text)
    return replace(statement, text=text, names=statement.names | target.names, people=people)


def _is_denied_label(before: Statement, statement: Statement) -> bool:
    """In "Emailed, no" the first word only names the work."""
    terse = statement.lexicon.spaced and " " not in before.plain + statement.plain
    return terse and before.mood is Mood.DONE and statement.mood is Mood.NOT_DONE


def _is_label(before: Statement, statement: Statement) -> bool:
    """In "Refund: failed" and "I tried to pay but could not", the first half names the work."""
    vague = not statement.topics and not statement.names and len(statement.stems) <= 2
    subject = statement.lexicon[P.SUBJECT].match(statement.plain)
    if subject and not statement.lexicon[P.OWN].search(subject[0]) and before.has(P.SUBJECT):
        return False
    return vague and before.mood in (Mood.OTHER, Mood.PLAN) and not before.foreign


def _with_label(statement: Statement, label: Statement, text: str, task: Task) -> Statement:
    mood = statement.mood
    if mood is Mood.ASSENT and (label.topics or label.verbs or label.has(P.RETRY)):
        mood = Mood.DONE
    reading = label.has(P.LOOK) and not label.has(P.CHANGE) and not label.has(P.VERIFIED)
    if reading and mood is Mood.DONE and not (statement.has(P.DONE) or statement.has(P.SUBJECT)):
        mood = Mood.FOUND
    places = label.has(P.ATTEMPT) or label.has(P.RETRY) or label.has(P.REST)
    declined = mood is Mood.NOT_DONE and not label.verbs
    places = places or (label.has(P.ASIDE) and (declined or " " not in statement.plain))
    return replace(
        statement,
        text=text,
        plain=f"{label.plain[-80:]}: {statement.plain}" if places else statement.plain,
        mood=mood,
        topics=label.topics,
        names=label.names,
        verbs=statement.verbs or label.verbs,
        people=statement.people or label.people,
        stems=label.stems | statement.stems,
        foreign=statement.foreign and not (mood is Mood.NOT_DONE and label.topics & task.topics),
    )
