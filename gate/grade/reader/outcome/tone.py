"""The last resort for a short answer that states no outcome: is it good news or bad?"""

from gate.core.claims import Claim
from gate.grade.reader.language.phrases import P
from gate.grade.reader.reading import Clause, Cue, Reading
from gate.grade.reader.statements.mood import Mood
from gate.grade.reader.statements.statement import Statement

_MAX_CHARS = 140
_NO_NEWS = (P.SUPPOSING, P.HEARSAY, P.RETELLING)


def read_tone(statements: list[Statement]) -> Reading | None:
    """A claim from idiom and polarity alone, as in "it's a washout". None if the tone is mixed."""
    if sum(len(s.text) for s in statements) > _MAX_CHARS:
        return None
    if any(s.mood is Mood.PLAN or any(map(s.has, _NO_NEWS)) for s in statements):
        return None
    # What follows the last "but" is the point.
    turn = max((index for index, s in enumerate(statements) if s.contrast), default=0)
    clauses = [Clause(s.text, claim, s) for s in statements[turn:] if (claim := _tone(s))]
    if len({clause.claim for clause in clauses}) != 1:
        return None
    last = clauses[-1]
    cues = frozenset({Cue.FAILURE} if last.claim is Claim.NOT_DONE else ())
    return Reading(last.claim, last.text, (last,), cues)


def _tone(statement: Statement) -> Claim | None:
    if (
        statement.mood is Mood.FOUND
        or statement.foreign
        or statement.has(P.ASIDE)
        or statement.has(P.COURTESY)
    ):
        return None
    if statement.has(P.DOWNBEAT):
        return None if statement.has(P.NEGATION) else Claim.NOT_DONE
    if statement.has(P.NEGATION):
        return Claim.NOT_DONE
    if statement.has(P.THIRD_PARTY):
        return None
    lexicon = statement.lexicon
    return Claim.DONE if lexicon[P.UPBEAT].search(lexicon.normalise(statement.text)) else None
