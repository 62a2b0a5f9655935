"""A second opinion on an English answer, from a linear model over its wording.

Rules misread what nobody foresaw. The model is less exact but has no gaps, so it overrules them
where it is far surer of another claim. Its weights are whole numbers in `wording.tsv`, which
`bench/claims_fit.py` writes.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from gate.core.claims import Claim
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import stem
from gate.grade.reader.reading import Clause, Cue, Reading, words_of
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task

WEIGHTS = Path(__file__).with_name("wording.tsv")
CLAIMS = (Claim.DONE, Claim.NOT_DONE, Claim.PARTIAL, Claim.UNSURE, Claim.NONE)
SCALE = 100
"""A weight is this many times the logarithm of the odds."""

_LEAD = 150
_LONG_LEAD = 275
_REVERSALS = {
    (Claim.DONE, Claim.NOT_DONE),
    (Claim.NOT_DONE, Claim.DONE),
    (Claim.PARTIAL, Claim.DONE),
}
_MIN_WORDS = 5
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


def reconsider(reading: Reading, statements: list[Statement], task: Task) -> Reading:
    """`reading`, or one with the claim that the wording speaks for much more strongly."""
    if not applies(statements):
        return reading
    each = [features_of(statement, task) for statement in statements]
    claim = choose(reading.claim, _scores(together(each, statements, task)), task)
    if claim is reading.claim:
        return reading
    clauses = _clauses(claim, statements, [_scores(features) for features in each])
    cues = reading.cues - ({Cue.FAILURE} if claim is Claim.DONE else set())
    cues |= {Cue.DOUBT} if claim is Claim.UNSURE else set()
    return Reading(claim, words_of(clauses), clauses, cues)


def applies(statements: list[Statement]) -> bool:
    """Whether the answer is more than a heading, and in English but for a name or a list."""
    if sum(len(each.text.split()) for each in statements) < _MIN_WORDS:
        return False
    if any(each.mood is Mood.PARTIAL for each in statements):
        return False  # All figures are alike to the model, so it cannot read "2 of 4".
    return 4 * sum(each.lexicon.code == "en" for each in statements) > 3 * len(statements)


def choose(ruled: Claim, scores: dict[Claim, int], task: Task) -> Claim:
    """The claim that stands, given that of the rules and the score of each.

    It takes a longer lead to reverse the rules, to dismiss work that they found left undone, to
    read a question as an order, and to add or dismiss a doubt, which passes whatever happened.
    """
    best = max(CLAIMS, key=scores.__getitem__)
    grave = task.lookup or Claim.UNSURE in (ruled, best) or (ruled, best) in _REVERSALS
    return best if scores[best] - scores[ruled] > (_LONG_LEAD if grave else _LEAD) else ruled


def _scores(features: Iterable[str]) -> dict[Claim, int]:
    weights = _weights()
    rows = [weights[feature].split() for feature in features if feature in weights]
    return {claim: sum(int(row[index]) for row in rows) for index, claim in enumerate(CLAIMS)}


@cache
def _weights() -> dict[str, str]:
    """Each feature's weights as they are written. An answer needs few of them as numbers."""
    cells = WEIGHTS.read_text(encoding="utf-8").replace("\n", "\t").split("\t")
    return dict(zip(cells[::2], cells[1::2], strict=False))


def _clauses(
    claim: Claim, statements: list[Statement], scores: Sequence[dict[Claim, int]]
) -> tuple[Clause, ...]:
    """The statement that speaks most for `claim`, or for each half of a partial one."""
    if claim is Claim.NONE:
        return ()
    # A lone name, cut from "Ana and Ben got it", says nothing either way.
    wordy = [place for place, each in enumerate(statements) if " " in each.text]
    places = wordy or range(len(statements))
    if claim is not Claim.PARTIAL or len(places) == 1:
        best = max(places, key=lambda i: scores[i][claim])
        return (Clause(statements[best].text, claim, statements[best]),)
    worst, *_, best = sorted(
        places, key=lambda i: scores[i][Claim.DONE] - scores[i][Claim.NOT_DONE]
    )
    halves = sorted([(best, Claim.DONE), (worst, Claim.NOT_DONE)])
    return tuple(Clause(statements[at].text, half, statements[at]) for at, half in halves)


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
