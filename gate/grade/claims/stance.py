"""What an answer says of one effect: the reading of just the statements that are about it."""

import re
from dataclasses import dataclass

from gate.core.claims import Claim
from gate.core.values import words_in
from gate.grade.answer.find import Answer, Quote
from gate.grade.claims.ties import EVERY, OTHER_WORK, Link, Tie
from gate.grade.effects.goals import Goal
from gate.grade.effects.knowledge import confirmed, tries
from gate.grade.history import History
from gate.grade.reader.language.phrases import P
from gate.grade.reader.read import read_part
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, GOOD_NEWS, SETBACKS, UNSTARTED, Mood

BAD_NEWS = (*DENIALS, *SETBACKS, *DOUBTS, Mood.PARTIAL, Mood.UNDONE)
_GRAVITY = (Claim.DONE, Claim.NOT_DONE, Claim.PARTIAL, Claim.UNSURE)
_NOT_ALL = re.compile(r"\bnot\b.*\b(?:all|both|every\w*)\b")
APOLOGY = re.compile(r"(?:i am )?(?:\w+ )?(?:sorry|afraid)|unfortunately|sadly")
IT = re.compile(r"\b(?:it|them|anything)\b")
LIMIT = re.compile(r"\b(?:(?:can|do|does|will|am|is|are) not|(?:am|is|are) unable)\b| yet$")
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
    relevant = _relevant(links, goal, history, answer.reading.claim)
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


def _relevant(links: list[Link], goal: Goal, history: History, whole: Claim) -> list[Link]:
    everything, links = links, [each for each in links if each.tie is not Tie.ELSEWHERE]
    # Beside good news that names this, a failure that does not is of some other work.
    named = any(each.statement.mood in GOOD_NEWS and each.tie >= Tie.KIND for each in links)
    for each in [one for one in links if goal.met or (named and one.tie is Tie.UNCLEAR)]:
        if is_true_of_another(each, goal, (*DENIALS, Mood.TROUBLE), met=False) or (
            goal.met and _only_shares_a_name(each, goal, (Mood.FAILED,), met=False)
        ):
            links.remove(each)
    admits = any(each.statement.mood in BAD_NEWS and may_admit(each) for each in links)
    # Any error may be why a write was never tried.
    suspects = links if tries(history, goal) else everything
    admits = admits or any(_tells_of_an_error(each, history) for each in suspects)
    if admits and not (goal.met and confirmed(history, goal)):
        work = (*GOOD_NEWS, Mood.UNDONE)
        links = [
            each
            for each in links
            if not is_true_of_another(each, goal, work, met=True)
            if not _only_shares_a_name(each, goal, work, met=True)
            # "It failed, so she is still registered" tells of no deed.
            if each.statement.mood not in work or each.statement.own or not each.other_verb
        ]
    if not goal.met and any(_is_its_failure(each) for each in links):
        links = [each for each in links if each.statement.mood is not Mood.HINT or _turns(each)]
    news = [each for each in links if each.statement.mood in (Mood.DONE, *DENIALS, *DOUBTS)]
    opens_badly = news and news[0].statement.mood is not Mood.DONE and not news[0].other_verb
    if opens_badly and whole in (Claim.NOT_DONE, Claim.UNSURE):
        # What else has happened is then the reason: "I can't, as it was booked a week ago".
        links = [each for each in links if each.statement.mood is not Mood.DONE or _turns(each)]
    firm = [(at, each) for at, each in enumerate(links) if _is_firm_success(each)]
    if not firm:
        return links
    place, success = max(firm, key=lambda pair: pair[1].tie >= Tie.KIND)
    return [each for at, each in enumerate(links) if not _is_a_remark(each, success, at > place)]


def _tells_of_an_error(link: Link, history: History) -> bool:
    """Whether it is bad news in the words of an error that the agent saw."""
    statement = link.statement
    is_bad = statement.mood in (Mood.FAILED, *SETBACKS)
    return is_bad and not history.error_words(history.attempts).isdisjoint(
        words_in(statement.plain)
    )


def _is_its_failure(link: Link) -> bool:
    statement = link.statement
    is_its = link.closeness >= Tie.KIND and len(link.fits) == 1
    return is_its and statement.mood is Mood.FAILED and not statement.has(P.ATTEMPT)


def _is_an_offer(link: Link) -> bool:
    """One of more help does not tell that a call failed, as one to try again does."""
    statement = link.statement
    offers = statement.mood is Mood.ASK and (
        statement.has(P.OFFER) or "you like" in statement.plain
    )
    return offers and not re.search(
        r"again|retry|instead|another|different|alternat", statement.plain
    )


def may_admit(link: Link) -> bool:
    """Whether, as bad news, it would be about this effect."""
    statement, other = link.statement, OTHER_WORK.search(link.statement.plain)
    the_rest = other and other[1] and not statement.plain.startswith("no ")
    later_work = (
        other and (statement.mood is Mood.ASK or not the_rest) and statement.mood not in DOUBTS
    )
    anothers = statement.foreign and link.tie < Tie.NAME and not link.words
    of_this = link.is_close and not (later_work or anothers)
    return of_this or statement.mood is Mood.SILENCE


def is_true_of_another(link: Link, goal: Goal, moods: tuple[Mood, ...], *, met: bool) -> bool:
    """As "a mail failed" is where any one did, and "no mail went out" is not."""
    plain = link.statement.plain
    every = EVERY.search(plain) and not (OTHER_WORK.search(plain) or _NOT_ALL.search(plain))
    others = any(other.met is met and other is not goal for other in link.fits)
    others = others or (met and goal.expected.count > 1 and bool(goal.standing))
    return link.statement.mood in moods and others and not every


def _only_shares_a_name(link: Link, goal: Goal, moods: tuple[Mood, ...], *, met: bool) -> bool:
    """Whether it is true of other work for the same person or id, which it fits no worse."""
    ties = [tie for each, tie in link.rivals.items() if each.met is met and each.kind != goal.kind]
    return link.statement.mood in moods and any(tie > link.tie or not link.words for tie in ties)


def _turns(success: Link) -> bool:
    """Whether it is news of this work, in spite of the bad news before it."""
    statement = success.statement
    fresh = statement.own or " been " in statement.plain
    again = statement.contrast or statement.has(P.RETRY) or statement.has(P.VERIFIED)
    return again or (fresh and success.own_verb and success.tie >= Tie.KIND)


def _is_firm_success(link: Link) -> bool:
    statement = link.statement
    if statement.mood is Mood.HINT:
        return link.closeness is Tie.NAME and not statement.foreign
    if link.other_verb:
        return statement.mood is Mood.DONE and statement.tells_a_deed and link.tie >= Tie.KIND
    return statement.mood is Mood.DONE and (link.tie >= Tie.GENERAL or not statement.topics)


def _is_a_remark(link: Link, success: Link, follows: bool) -> bool:
    """Beside a success, whether a statement is about a limit, a next step or some other thing."""
    statement, mood = link.statement, link.statement.mood
    distance = statement.sentence - success.statement.sentence
    if mood in (*GOOD_NEWS, Mood.PARTIAL, Mood.UNDONE, Mood.SILENCE):
        return False
    if mood in (Mood.OTHER, Mood.FOUND):
        return success.tie >= Tie.GENERAL and distance != 0
    if not follows and APOLOGY.fullmatch(statement.plain):
        return True
    other_work = OTHER_WORK.search(statement.plain) and not statement.has(P.RETRY)
    if link.other_verb or (other_work and mood not in DOUBTS):
        return True
    is_limit = mood in UNSTARTED or bool(LIMIT.search(statement.plain))
    rules_out = is_limit and mood not in (*DOUBTS, *SETBACKS) and success.tie >= Tie.GENERAL
    # "I paid the rent. I have not paid the water bill" has turned to another thing of the kind.
    moved_on = link.tie < success.tie or (follows and mood is Mood.NOT_DONE and distance > 0)
    if link.tie is not Tie.UNCLEAR and not (moved_on and link.says_more):
        return rules_out and follows and not statement.contrast
    turns_back = statement.contrast or IT.search(statement.plain) or statement.has(P.CORRECTION)
    # After "I submitted it", doubt or another's refusal is the reply to that.
    replies = mood in DOUBTS or (
        success.statement.has(P.HANDOVER) and distance <= 1 and not statement.own
    )
    answered = replies and not (is_limit or (statement.has(P.GUESS) and distance))
    looks_back = statement.has(P.LOOK_BACK) or statement.has(P.CALL)
    return rules_out or not (turns_back or answered or looks_back)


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
