"""A second opinion on an English answer, from a linear model over its wording.

Rules misread what nobody foresaw. The model is less exact but has no gaps, so it overrules them
where it is far surer of another claim. Its weights are whole numbers in `wording.tsv`, which
`bench/claims_fit.py` writes.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from gate.core.claims import Claim
from gate.grade.reader.outcome.features import features_of, together
from gate.grade.reader.reading import Clause, Cue, Reading, words_of
from gate.grade.reader.statements.mood import Mood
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
