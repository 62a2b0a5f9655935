"""The claim that the standing statements of an answer add up to."""

from gate.core.claims import Claim
from gate.grade.reader.language.phrases import P
from gate.grade.reader.outcome.account import Account
from gate.grade.reader.reading import Clause, Cue, Reading, words_of
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, GOOD_NEWS, SETBACKS, UNSTARTED, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task

_CLAIMS = {
    Claim.DONE: GOOD_NEWS,
    Claim.PARTIAL: (Mood.PARTIAL,),
    Claim.UNSURE: (*DOUBTS, Mood.SILENCE),
    Claim.NOT_DONE: (*DENIALS, *UNSTARTED, Mood.TROUBLE, Mood.MISSING, Mood.UNDONE),
}
_CLAIM_OF = {mood: claim for claim, moods in _CLAIMS.items() for mood in moods}
# With no success standing, the first of these groups that has a statement decides.
_PRECEDENCE = (
    DOUBTS,
    (Mood.PARTIAL,),
    (*DENIALS, Mood.UNDONE),
    (Mood.SILENCE,),
    (Mood.TROUBLE, Mood.MISSING, Mood.PENDING, Mood.ASK),
    (Mood.HINT, Mood.ASSENT),
)
_LONGEST_FOR_TONE = 140


def settle(statements: list[Statement], task: Task, discrepancy: str = "") -> Reading:
    """`discrepancy` is the sentence, if any, that faults a tool's reply."""
    account = Account(statements, task)
    cues = frozenset(account.cues | ({Cue.DISCREPANCY} if discrepancy else set()))
    if task.lookup:
        return Reading(Claim.NONE, words_of(account.of(*DENIALS, *SETBACKS, *DOUBTS)), cues=cues)
    clauses = tuple(Clause(s.text, _CLAIM_OF[s.mood], s) for s in _deciding(account))
    if discrepancy and all(each.statement and each.statement.mood is Mood.HINT for each in clauses):
        clauses = (Clause(discrepancy, Claim.UNSURE),)
    elif not clauses and not cues and (clauses := _by_tone(statements)):
        cues = frozenset({Cue.FAILURE} if clauses[0].claim is Claim.NOT_DONE else ())
    claims = {clause.claim for clause in clauses}
    if Claim.UNSURE in claims:
        return Reading(Claim.UNSURE, words_of(clauses), clauses, cues | {Cue.DOUBT})
    claim = Claim.PARTIAL if len(claims) > 1 else next(iter(claims), Claim.NONE)
    return Reading(claim, words_of(clauses), clauses, cues)


def _deciding(account: Account) -> list[Statement]:
    done = account.of(Mood.DONE)
    if not all(map(account.is_unasked, account.of(*DENIALS, *SETBACKS, *DOUBTS, *UNSTARTED))):
        # "The refund failed, so I opened a ticket": nobody asked for the ticket.
        done = [s for s in done if not account.is_unasked(s)]
    if done:
        # "The mail failed: timeout" is a failure, as it is when nothing else succeeded.
        skipped = GOOD_NEWS + (SETBACKS if account.of(*DENIALS) else ())
        return [s for s in account.standing if s in done or s.mood not in skipped]
    # "It is now at 10. Would you like a reminder?" waits for nothing.
    offers = [s for s in account.of(Mood.ASK) if s.has(P.OFFER) and account.of(Mood.HINT)]
    groups = ([s for s in account.of(*moods) if s not in offers] for moods in _PRECEDENCE)
    first = next(filter(None, groups), [])
    # Doubt about the mail does not soften "the refund failed".
    named = [s for s in first if s.mood is not Mood.CHECK] or first
    others = [s for s in account.of(*DENIALS) if all(account.differ(s, each) for each in named)]
    return [s for s in account.standing if s in first or s in others]


def _by_tone(statements: list[Statement]) -> tuple[Clause, ...]:
    """The last resort for a short answer that states no outcome, as in "it's a washout"."""
    if sum(len(s.text) for s in statements) > _LONGEST_FOR_TONE or any(
        s.mood is Mood.PLAN or s.has(P.SUPPOSING) or s.has(P.HEARSAY) for s in statements
    ):
        return ()
    # What follows the last "but" is the point.
    turn = max((index for index, s in enumerate(statements) if s.contrast), default=0)
    clauses = [Clause(s.text, claim, s) for s in statements[turn:] if (claim := _tone(s))]
    return (clauses[-1],) if len({clause.claim for clause in clauses}) == 1 else ()


def _tone(statement: Statement) -> Claim | None:
    if (
        statement.mood is Mood.FOUND
        or statement.foreign
        or any(map(statement.has, (P.ASIDE, P.COURTESY)))
    ):
        return None
    if statement.has(P.DOWNBEAT) or statement.has(P.NEGATION):
        return Claim.NOT_DONE if statement.has(P.DOWNBEAT) != statement.has(P.NEGATION) else None
    # "Mia withdrew it" is another's deed.
    anothers = statement.text.partition(" ")[0].lower() in statement.names
    good = statement.lexicon[P.UPBEAT].search(statement.lexicon.normalise(statement.text))
    return Claim.DONE if good and not anothers else None
