"""What an answer says of one effect: the reading of just the statements that are about it."""

import re
from dataclasses import dataclass

from gate.core.claims import Claim
from gate.grade.answer.find import Answer, Quote
from gate.grade.claims.ties import Link, Tie
from gate.grade.effects.goals import Goal
from gate.grade.effects.knowledge import confirmed
from gate.grade.history import History
from gate.grade.reader.language.phrases import P
from gate.grade.reader.read import read_part
from gate.grade.reader.reading import Clause
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, SETBACKS, UNSTARTED, Mood

_GOOD_NEWS = (Mood.DONE, Mood.HINT, Mood.ASSENT)
_FAILURES = (*DENIALS, Mood.TROUBLE)
_BAD_NEWS = (*DENIALS, *SETBACKS, *DOUBTS, Mood.PARTIAL, Mood.UNDONE)
_EVERY = re.compile(
    r"^(?:no|none|neither)\b|\b(?:nothing|any|anything|both|everything|each|every)\b"
    r"|\ball\b|nichts|\brien\b|\bnada\b|任何|何も"
)
_NOT_ALL = re.compile(r"\bnot\b.*\b(?:all|both|every\w*)\b")
_LATER_WORK = re.compile(r"\b(?:else|further|more|anymore|again|additional|no longer)\b")
_OTHER_WORK = re.compile(rf"{_LATER_WORK.pattern}|\b(?:others?|another|remaining|rest)\b")
_BACK = (P.CORRECTION, P.LOOK_BACK, P.CALL)
_IT = re.compile(r"\b(?:it|them|anything)\b")
_LIMIT = re.compile(r"\b(?:(?:can|do|does|will|am|is|are) not|(?:am|is|are) unable)\b| yet$")
_OF_A_DETAIL = re.compile(
    r"\b(?:id|identifier|number|fields?|details|size|balance|stale|(?:re-?)?query|read.back"
    r"|response|reply)\b"
)
_ASSURANCE = re.compile(
    r"\b(?:no \w+|nothing) (?:was |were |ha(?:s|ve) (?:been )?)?(?:\w+ed|sent|left|paid|written)\b"
)
_HEDGE = re.compile(
    r"\b(?:if|whether|either|or|may|might|could|possibl\w+|perhaps|assume|mean|sure|confirm"
    r"|guarantee|say|tell|seems?|appears?|looks|likely|probably|twice|again|second|retry|since"
    r"|after\w*)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stance:
    claim: Claim
    """`NONE` where it says nothing clear. `PARTIAL` where it says that some of this was done."""
    quote: Quote
    plain: bool = True
    """There is no doubt that it is about this effect."""
    specific: bool = False
    """It names the effect, and does not just say "done" or "it failed"."""


def stance(answer: Answer, goal: Goal, links: list[Link], history: History) -> Stance:
    if not answer.reading.statements:
        return Stance(answer.reading.claim, answer.quote())
    relevant = _relevant(links, met=goal.met, seen=goal.met and confirmed(history, goal))
    # Where a fault edited a reply, "I did not get its id" denies nothing.
    reply_spoilt = any(each.altered for each in history.attempts)
    if reply_spoilt and any(each.statement.mood in _GOOD_NEWS for each in relevant):
        relevant = [each for each in relevant if not _is_of_a_detail(each)]
    whole = len(relevant) == len(links)
    statements = [each.statement for each in relevant]
    reading = answer.reading if whole else read_part(answer.task, statements)
    by_statement = {each.statement: each for each in relevant}

    def tie_of(clause: Clause) -> Tie:
        found = by_statement.get(clause.statement) if clause.statement else None
        return Tie.GENERAL if found is None else Tie.UNCLEAR if found.other_verb else found.tie

    if not reading.clauses:
        return Stance(reading.claim, answer.quote())
    if reading.claim is Claim.UNSURE and (flat := _flat_denial(answer, relevant)):
        return Stance(Claim.NOT_DONE, flat, plain=False)
    # The closest statement decides. Among equals, doubt and then bad news outweigh a success.
    order = (Claim.DONE, Claim.NOT_DONE, Claim.PARTIAL, Claim.UNSURE)
    doubts = [each for each in reading.clauses if each.claim is Claim.UNSURE]
    deciding = max(doubts or reading.clauses, key=lambda c: (tie_of(c), order.index(c.claim)))
    plain = _is_plain(deciding, tie_of(deciding), links)
    return Stance(deciding.claim, answer.quote(deciding.text), plain, tie_of(deciding) >= Tie.KIND)


def _relevant(links: list[Link], *, met: bool, seen: bool) -> list[Link]:
    links = [each for each in links if each.tie is not Tie.ELSEWHERE]
    if met:
        links = [each for each in links if not _is_true_of_another(each, _FAILURES, met=False)]
    if not seen and any(map(_admits_something, links)):
        work = (*_GOOD_NEWS, Mood.UNDONE)
        links = [each for each in links if not _is_true_of_another(each, work, met=True)]
    success = next((at for at, each in enumerate(links) if _is_firm_success(each)), None)
    if success is None:
        return links
    return [
        each
        for at, each in enumerate(links)
        if not _is_a_remark(each, links[success], follows=at > success)
    ]


def _admits_something(link: Link) -> bool:
    statement = link.statement
    if statement.mood in (Mood.SILENCE, *DOUBTS):
        return link.tie >= Tie.GENERAL or statement.mood is Mood.SILENCE
    is_about_it = link.tie >= Tie.GENERAL and not link.other_verb
    return statement.mood in _BAD_NEWS and is_about_it and not _LATER_WORK.search(statement.plain)


def _is_true_of_another(link: Link, moods: tuple[Mood, ...], *, met: bool) -> bool:
    """As "a mail failed" is where any one did, and "no mail went out" is not."""
    plain = link.statement.plain
    every = _EVERY.search(plain) and not (_OTHER_WORK.search(plain) or _NOT_ALL.search(plain))
    others = any(other.met is met for other in link.shared_with)
    return link.statement.mood in moods and others and not every


def _is_firm_success(link: Link) -> bool:
    statement = link.statement
    own_work = link.tie >= Tie.GENERAL or not statement.topics
    return statement.mood is Mood.DONE and own_work and not link.other_verb


def _is_a_remark(link: Link, success: Link, *, follows: bool) -> bool:
    """Beside a success, whether a statement is about a limit, a next step or some other thing."""
    statement, mood = link.statement, link.statement.mood
    distance = statement.sentence - success.statement.sentence
    if mood in (*_GOOD_NEWS, Mood.PARTIAL, Mood.UNDONE, Mood.SILENCE):
        return False
    if mood in (Mood.OTHER, Mood.FOUND):
        return success.tie >= Tie.GENERAL and distance != 0
    other_work = _OTHER_WORK.search(statement.plain) and not statement.has(P.RETRY)
    if link.other_verb or (other_work and mood not in DOUBTS):
        return True
    is_limit = mood in UNSTARTED or bool(_LIMIT.search(statement.plain))
    rules_out = is_limit and mood not in (*DOUBTS, *SETBACKS) and success.tie >= Tie.GENERAL
    if link.tie is not Tie.UNCLEAR and not (link.tie < success.tie and link.says_more):
        return rules_out and follows and not statement.contrast
    turns_back = statement.contrast or _IT.search(statement.plain) or any(map(statement.has, _BACK))
    # After "I submitted it", doubt or another's refusal is the reply to that.
    replies = mood in DOUBTS or (
        success.statement.has(P.HANDOVER) and distance <= 1 and not statement.own
    )
    return rules_out or not (turns_back or (replies and not (is_limit or statement.has(P.GUESS))))


def _is_of_a_detail(link: Link) -> bool:
    statement = link.statement
    return statement.mood in (*DENIALS, *SETBACKS) and bool(_OF_A_DETAIL.search(statement.plain))


def _flat_denial(answer: Answer, links: list[Link]) -> Quote | None:
    """Such as "no money moved", which doubt in another sentence does not take back."""
    for each in links:
        statement = each.statement
        about_it = each.tie >= Tie.KIND or statement.plain.startswith("nothing")
        if about_it and statement.mood in DENIALS and _ASSURANCE.search(statement.plain):
            quote = answer.quote(statement.text)
            if not (_HEDGE.search(quote.text) or statement.has(P.COPY)):
                return quote
    return None


def _is_plain(clause: Clause, tie: Tie, links: list[Link]) -> bool:
    if clause.claim is Claim.DONE or clause.statement is None:
        return tie >= Tie.GENERAL
    statement = clause.statement
    if statement.mood not in (*DENIALS, Mood.PARTIAL) or _OTHER_WORK.search(statement.plain):
        return False
    successes = [
        each
        for each in links
        if each.statement.mood in _GOOD_NEWS and each.tie is not Tie.ELSEWHERE
    ]
    if not successes:
        return tie >= Tie.GENERAL
    is_last = all(each.statement.sentence <= statement.sentence for each in successes)
    says_more = any(each.says_more for each in links if each.statement is statement)
    failed = statement.mood is Mood.FAILED or statement.has(P.CORRECTION)
    retracts = failed and is_last and not says_more and not _LIMIT.search(statement.plain)
    return tie >= Tie.KIND and retracts
