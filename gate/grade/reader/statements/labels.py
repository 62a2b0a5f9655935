"""A clause that only names the work, and lends that to the next: "Refund: failed"."""

from dataclasses import replace

from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.mood import Mood
from gate.grade.reader.statements.statement import Statement


def is_label(before: Statement, statement: Statement) -> bool:
    vague = not statement.topics and not statement.names and len(statement.stems) <= 2
    subject = statement.lexicon[P.SUBJECT].match(statement.plain)
    if subject and not statement.lexicon[P.OWN].search(subject[0]) and before.has(P.SUBJECT):
        return False
    return vague and before.mood in (Mood.OTHER, Mood.PLAN) and not before.foreign


def with_label(statement: Statement, label: Statement, text: str) -> Statement:
    """`text` is both as they were written."""
    mood = Mood.DONE if statement.mood is Mood.ASSENT and label.topics else statement.mood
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
        stems=label.stems | statement.stems,
        foreign=statement.foreign and not (mood is Mood.NOT_DONE and label.topics),
    )
