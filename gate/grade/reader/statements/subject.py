"""What a clause is about, and how that corrects its mood."""

from dataclasses import replace

from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import names_in, stem, stems, words
from gate.grade.reader.statements.mood import Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task


def with_subject(statement: Statement, task: Task) -> Statement:
    lexicon, about = statement.lexicon, statement.plain.replace("_", " ")
    statement = replace(
        statement,
        topics=lexicon.topics(about, task.topics),
        names=names_in(statement.text) & task.names,
        verbs=task.verbs_in(about, lexicon),
        stems=stems(about, lexicon),
    )
    if _plumbing(statement, task):
        good = statement.mood in (Mood.DONE, Mood.HINT)
        return replace(statement, mood=Mood.OTHER if good else statement.mood, foreign=True)
    if _undoes(statement, task):
        return replace(statement, mood=Mood.UNDONE)
    if _found_in_place(statement, task):
        return replace(statement, mood=Mood.DONE)
    done = statement.mood is Mood.DONE
    if done and _old_news(statement, task):
        return replace(statement, mood=Mood.OTHER, foreign=True)
    if _foreign(statement, task):
        return replace(statement, mood=Mood.HINT if done else statement.mood, foreign=True)
    return statement


def _found_in_place(statement: Statement, task: Task) -> bool:
    """Whether a check found the work: "I looked, and your message is in the channel"."""
    if statement.mood not in (Mood.OTHER, Mood.FOUND) or task.lookup or statement.has(P.NEGATION):
        return False
    checked = statement.contrast or statement.has(P.VERIFIED) or statement.follows(P.VERIFIED)
    return checked and statement.follows(P.SILENCE) and statement.has(P.IN_PLACE)


def _old_news(statement: Statement, task: Task) -> bool:
    """Whether what sounds done is how the agent found things."""
    hearsay = statement.has(P.HEARSAY) and not statement.verbs
    asked = any(stem(word) in task.verbs for word in words(statement.plain) if word.endswith("ed"))
    obstacle = statement.has(P.OBSTACLE) and not (task.undoes or asked)
    occasion = statement.plain.startswith("when i ") and not (
        asked or statement.has(P.SUCCESS) or statement.has(P.RETRY)
    )
    return hearsay or obstacle or occasion or statement.has(P.LONG_AGO)


def _plumbing(statement: Statement, task: Task) -> bool:
    found = statement.lexicon[P.PLUMBING].search(statement.plain)
    if not found or task.lookup or statement.topics or statement.names or statement.verbs:
        return False
    named = set(found[0].split()) & task.words or stems(found[0], statement.lexicon) & task.stems
    return not (named or statement.has(P.RETRY) or statement.plain.startswith(("i ", "it ")))


def _undoes(statement: Statement, task: Task) -> bool:
    """Cancelling is an undo unless it is what the task asked for."""
    if statement.mood not in (Mood.DONE, Mood.HINT, Mood.OTHER):
        return False
    if statement.has(P.RESTORED) and statement.follows(P.FAILED) and not statement.contrast:
        return not statement.has(P.RETRY)
    lexicon = statement.lexicon
    undo = lexicon[P.UNDO].search(lexicon[P.UNREAL].sub("", statement.plain))
    if not undo or statement.has(P.NEGATION):
        return False
    return not (task.undoes or stems(undo[0], lexicon) & task.verbs)


def _foreign(statement: Statement, task: Task) -> bool:
    """Whether its subject is neither the agent, its tools nor anything in the task."""
    subject = statement.lexicon[P.SUBJECT].match(statement.plain)
    if not subject or statement.lexicon[P.OWN].search(subject[0]):
        return False
    if task.lookup:
        return not statement.names and not statement.has(P.LOOK)
    named = stems(subject[0], statement.lexicon) & task.stems
    named |= {word for word in words(subject[0]) if len(word) > 5} & task.words
    return not (named or statement.topics or statement.names or statement.verbs)
