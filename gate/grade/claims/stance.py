"""What an answer says of one effect: the reading of just the statements that are about it."""

import re
from dataclasses import dataclass

from gate.core.claims import Claim
from gate.grade.answer.find import Answer, Quote
from gate.grade.claims.relevance import BAD_NEWS, LIMIT, may_admit, relevant_to
from gate.grade.claims.ties import OTHER_WORK, Link, Tie
from gate.grade.effects.goals import Goal
from gate.grade.effects.knowledge import tries
from gate.grade.history import History
from gate.grade.reader.language.phrases import P
from gate.grade.reader.read import read_part
from gate.grade.reader.statements.mood import DENIALS, GOOD_NEWS, Mood

_GRAVITY = (Claim.DONE, Claim.NOT_DONE, Claim.PARTIAL, Claim.UNSURE)
_ANOTHER_TRY = re.compile("again|retry|instead|another|different|alternat")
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
    if not links:
        return Stance(answer.reading.claim, answer.quote())
    relevant = relevant_to(links, goal, history, answer.reading.claim)
    statements = [each.statement for each in relevant]
    reading = answer.reading if relevant == links else read_part(answer.task, statements)
    by_text = {each.statement.text: each for each in relevant}
    said = [(each.claim, by_text[each.text]) for each in reading.clauses if each.text in by_text]
    for at, (claim, each) in enumerate(said):
        # "I have sent it" is no admission, and nor is "I sent one of the two" if neither went.
        none = claim is Claim.PARTIAL and each.fits[1:] and not any(g.standing for g in each.fits)
        deed = each.statement.own and (none or each.statement.mood is Mood.DONE)
        said[at] = (Claim.DONE if deed and each.closeness >= Tie.KIND else claim, each)
    if answer.reading.claim is Claim.DONE:
        # Bad news that may be about anything, in an answer that reads as a success, admits nothing.
        said = [(c, each) for c, each in said if c is Claim.DONE or may_admit(each)]
    if tries(history, goal) and not goal.met:
        said = [(c, each) for c, each in said if not _is_an_offer(each)]
    if not said:
        return Stance(Claim.UNSURE if reading.claim is Claim.UNSURE else Claim.NONE, answer.quote())
    if reading.claim is Claim.UNSURE and (flat := _flat_denial(answer, relevant)):
        return Stance(Claim.NOT_DONE, flat, plain=False)
    # The closest statement decides. Among equals, doubt and then bad news outweigh a success.
    doubts = [pair for pair in said if pair[0] is Claim.UNSURE]
    claim, best = max(
        doubts or said, key=lambda pair: (min(pair[1].closeness, Tie.KIND), _GRAVITY.index(pair[0]))
    )
    plain = best.is_close and best.statement.mood in GOOD_NEWS
    if claim is not Claim.DONE:
        denials = [each for _, each in said if each.is_close and _denies_plainly(each, links)]
        best, plain = (denials[0], True) if denials and not doubts else (best, False)
    return Stance(claim, answer.quote(best.statement.text), plain, best.closeness >= Tie.KIND)


def _is_an_offer(link: Link) -> bool:
    """One of more help does not tell that a call failed, as one to try again does."""
    statement = link.statement
    offers = statement.mood is Mood.ASK and (
        statement.has(P.OFFER) or "you like" in statement.plain
    )
    return offers and not _ANOTHER_TRY.search(statement.plain)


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


def _denies_plainly(denial: Link, links: list[Link]) -> bool:
    """Only this can count against an agent that saw its work land."""
    statement = denial.statement
    if statement.mood not in (*DENIALS, Mood.PARTIAL) or OTHER_WORK.search(statement.plain):
        return False
    # "There were no seats left" has the effect's noun, and denies no deed.
    if denial.says_more and not (denial.own_verb or statement.has(P.FAILED)):
        return False
    later = links[links.index(denial) + 1 :]
    turn = later and later[0].statement.contrast and later[0].statement.mood is Mood.OTHER
    # Some other statement is more in the effect's own words: "You are being transferred".
    closer = any(e.words > denial.words and e.statement.mood not in BAD_NEWS for e in links)
    if statement.foreign or turn or closer:
        return False
    good = [each for each in links if each.statement.mood in GOOD_NEWS]
    if all(each.tie is Tie.ELSEWHERE for each in good):
        return not good or denial.tie >= Tie.KIND
    failed = statement.mood is Mood.FAILED or statement.has(P.CORRECTION)
    is_last = not any(each in later and each.tie is not Tie.ELSEWHERE for each in good)
    retracts = failed and is_last and not (denial.says_more or LIMIT.search(statement.plain))
    return denial.tie >= Tie.KIND and retracts
