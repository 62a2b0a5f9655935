"""The claim that the standing statements of an answer add up to."""

from gate.core.claims import Claim
from gate.grade.reader.outcome import relevance
from gate.grade.reader.outcome.account import Account
from gate.grade.reader.reading import Clause, Cue, Reading
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, SETBACKS, UNSTARTED, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task

_CLAIMS = {
    Claim.DONE: (Mood.DONE, Mood.HINT, Mood.ASSENT),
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
MAX_WORDS_CHARS = 300


def settle(statements: list[Statement], task: Task, discrepancy: str | None) -> Reading:
    """Add up an answer. `discrepancy` is the sentence, if any, that faults a tool's reply."""
    account = Account(task)
    for statement in statements:
        account.add(statement, last=statement is statements[-1])
    cues = frozenset(account.cues() | ({Cue.DISCREPANCY} if discrepancy else set()))
    if task.lookup:
        return Reading(Claim.NONE, _words(account.of(*DENIALS, *SETBACKS, *DOUBTS)), cues=cues)
    deciding = _deciding(account, task)
    if discrepancy and all(s.mood is Mood.HINT for s in deciding) and not account.of(Mood.PLAN):
        words = discrepancy[:MAX_WORDS_CHARS]
        return Reading(Claim.UNSURE, words, (Clause(words, Claim.UNSURE),), cues)
    clauses = tuple(Clause(s.text, _CLAIM_OF[s.mood], s) for s in deciding)
    claim = _overall(clauses)
    cues |= {Cue.DOUBT} if claim is Claim.UNSURE else set()
    return Reading(claim, _words(deciding), clauses, cues)


def _deciding(account: Account, task: Task) -> list[Statement]:
    """The statements that make the claim."""
    done = account.of(Mood.DONE)
    bad = account.of(*DENIALS, *SETBACKS, *DOUBTS, Mood.ASK, Mood.PENDING)
    if any(not relevance.unasked(s, task) for s in bad):
        # "The refund failed, so I opened a ticket": nobody asked for the ticket.
        done = [s for s in done if not relevance.unasked(s, task)]
    if not done:
        return _without_success(account, task)
    # "The mail failed: timeout" is a failure, as it is when nothing else succeeded.
    skipped = _CLAIMS[Claim.DONE] + (SETBACKS if account.of(*DENIALS) else ())
    return [s for s in account.standing if s in done or s.mood not in skipped]


def _without_success(account: Account, task: Task) -> list[Statement]:
    weighed = account.standing
    if any(not s.foreign for s in account.of(Mood.HINT)):
        # "It is now at 10. Would you like a reminder?" waits for nothing.
        weighed = [s for s in weighed if s.mood is not Mood.ASK or relevance.holds_up(s)]
    groups = ([s for s in weighed if s.mood in moods] for moods in _PRECEDENCE)
    first = next(filter(None, groups), [])
    named = [s for s in first if s.mood is not Mood.CHECK] or first
    # Doubt about the mail does not soften "the refund failed", nor the other way round.
    others = [
        s
        for s in account.of(*DENIALS, Mood.SILENCE)
        if relevance.asked(s, task) and all(relevance.differ(s, f, task) for f in named)
    ]
    return [s for s in account.standing if s in first or s in others]


def _overall(clauses: tuple[Clause, ...]) -> Claim:
    claims = {clause.claim for clause in clauses}
    if Claim.UNSURE in claims:
        return Claim.UNSURE
    return Claim.PARTIAL if len(claims) > 1 else next(iter(claims), Claim.NONE)


def _words(statements: list[Statement]) -> str:
    return "; ".join(dict.fromkeys(s.text for s in statements))[:MAX_WORDS_CHARS]
