"""All that the wording model knows of an answer, as a set of names."""

import itertools
import re

from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import stem
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task

_WORD = re.compile(r"[^\W_]+")
_GOOD_NEWS = (P.DONE, P.SUCCESS, P.HINT)
_TELLING = (
    *(P.CHANGE, P.NEGATION, P.UNABLE, P.FAILED, P.NOT_DONE, P.TROUBLE, P.MISSING, P.SILENCE),
    *(P.DOUBT, P.ASK, P.PLAN, P.LOOK, P.RETRY, P.ATTEMPT, P.REST),
)
_KINDS = {
    "done": (Mood.DONE,),
    "hint": (Mood.HINT, Mood.ASSENT),
    "denial": DENIALS,
    "setback": (Mood.TROUBLE, Mood.MISSING),
    "silence": (Mood.SILENCE,),
    "doubt": DOUBTS,
    "quibble": (Mood.QUIBBLE,),
    "ask": (Mood.ASK,),
    "plan": (Mood.PLAN, Mood.PENDING),
    "partial": (Mood.PARTIAL,),
    "undone": (Mood.UNDONE,),
}
_KIND_OF = {mood: kind for kind, moods in _KINDS.items() for mood in moods}
_MOST_PAIRED = 30


def together(each: list[set[str]], statements: list[Statement], task: Task) -> set[str]:
    """Of a whole answer, given `features_of` each of its statements."""
    jobs = "question" if task.lookup else "open" if task.open_ended else min(len(task.verbs), 2)
    shape = {f"JOBS {jobs}", f"CLAUSES {min(len(each), 4)}", *_order(statements, str(jobs))}
    # What an answer to a question says counts apart too, so that it can count for less.
    apart = {f"QUESTION {name}" for name in set().union(*each) if task.lookup and name.isupper()}
    return shape.union(apart, *each)


def features_of(statement: Statement, task: Task) -> set[str]:
    if statement.mood is Mood.OTHER and any(map(statement.has, (P.COURTESY, P.SUPPOSING))):
        return set()
    tokens = ["^", *(_token(word, task) for word in _WORD.findall(statement.plain)), "$"]
    runs = {" ".join(tokens[i : i + n]) for n in (1, 2, 3) for i in range(len(tokens) - n + 1)}
    good = _GOOD_NEWS if statement.mood in (Mood.DONE, Mood.HINT) else ()
    lists = {phrases.name for phrases in (*good, *_TELLING) if statement.has(phrases)}
    return runs | lists | {f"{name}:{_ownership(statement)}" for name in lists}


def _order(statements: list[Statement], jobs: str) -> set[str]:
    """Which kind of statement follows which. Words alone cannot show "good news, then bad"."""
    telling = [each for each in statements if each.mood in _KIND_OF][-_MOST_PAIRED:]
    found = {f"FIRST {_kind(each)}" for each in telling[:1]}
    found |= {f"LAST {_kind(each)}" for each in telling[-1:]}
    for first, second in itertools.combinations(telling, 2):
        if _KIND_OF[first.mood] != _KIND_OF[second.mood]:
            pair = f"PAIR {_KIND_OF[first.mood]} {_KIND_OF[second.mood]}"
            link = " BUT" * second.contrast + " NEAR" * (first.sentence == second.sentence)
            found |= {f"{pair} {jobs}", f"{pair}:{link}", f"PAIR {_kind(first)}, {_kind(second)}"}
    return found


def _kind(statement: Statement) -> str:
    return _KIND_OF[statement.mood] + _ownership(statement)


def _ownership(statement: Statement) -> str:
    return " OWN" * statement.own + " ASKED" * bool(statement.verbs)


def _token(word: str, task: Task) -> str:
    """The task's own verbs are all alike, and so are figures."""
    if stem(word) in task.verbs:
        return "VERBED" if word.endswith(("ed", "sent", "paid")) else "VERB"
    return word if word.isalpha() else "0"
