"""Which of the statements that are tied to an effect bear on its outcome."""

import re

from gate.core.claims import Claim
from gate.core.values import words_in
from gate.grade.claims.ties import EVERY, OTHER_WORK, Link, Tie
from gate.grade.effects.goals import Goal
from gate.grade.effects.knowledge import confirmed, tries
from gate.grade.history import History
from gate.grade.reader.language.phrases import P
from gate.grade.reader.statements.mood import DENIALS, DOUBTS, GOOD_NEWS, SETBACKS, UNSTARTED, Mood

BAD_NEWS = (*DENIALS, *SETBACKS, *DOUBTS, Mood.PARTIAL, Mood.UNDONE)
_NOT_ALL = re.compile(r"\bnot\b.*\b(?:all|both|every\w*)\b")
APOLOGY = re.compile(r"(?:i am )?(?:\w+ )?(?:sorry|afraid)|unfortunately|sadly")
IT = re.compile(r"\b(?:it|them|anything)\b")
LIMIT = re.compile(r"\b(?:(?:can|do|does|will|am|is|are) not|(?:am|is|are) unable)\b| yet$")


def relevant_to(links: list[Link], goal: Goal, history: History, whole: Claim) -> list[Link]:
    """`whole` is what the answer as a whole claims."""
    tried = bool(tries(history, goal))
    near = _less_other_failures([each for each in links if each.tie is not Tie.ELSEWHERE], goal)
    # Any error may be why a write was never tried.
    told = any(tells_of_an_error(each, history) for each in (near if tried else links))
    admits = told or any(each.statement.mood in BAD_NEWS and may_admit(each) for each in near)
    if admits and not (goal.met and confirmed(history, goal)):
        near = _less_other_successes(near, goal)
    untold = tried and not (goal.standing or told)
    return _less_remarks(_less_background(near, goal, whole), untold_failure=untold)


def _less_other_failures(links: list[Link], goal: Goal) -> list[Link]:
    """Beside good news that names this, a failure that does not is of some other work."""
    named = any(each.statement.mood in GOOD_NEWS and each.tie >= Tie.KIND for each in links)

    def is_anothers(link: Link) -> bool:
        if goal.met and _only_shares_a_name(link, goal, (Mood.FAILED,), met=False):
            return True
        may_be = goal.met or (named and link.tie is Tie.UNCLEAR)
        return may_be and is_true_of_another(link, goal, (*DENIALS, Mood.TROUBLE), met=False)

    return [each for each in links if not is_anothers(each)]


def _less_other_successes(links: list[Link], goal: Goal) -> list[Link]:
    work = (*GOOD_NEWS, Mood.UNDONE)
    return [
        each
        for each in links
        if not is_true_of_another(each, goal, work, met=True)
        if not _only_shares_a_name(each, goal, work, met=True)
        # "It failed, so she is still registered" tells of no deed.
        if each.statement.mood not in work or each.statement.own or not each.other_verb
    ]


def _less_background(links: list[Link], goal: Goal, whole: Claim) -> list[Link]:
    """Around a failure, what else holds is its reason: "I can't, as it was booked a week ago"."""
    if not goal.met and any(map(_is_its_failure, links)):
        links = [each for each in links if each.statement.mood is not Mood.HINT or _turns(each)]
    news = [each for each in links if each.statement.mood in (Mood.DONE, *DENIALS, *DOUBTS)]
    opens_badly = news and news[0].statement.mood is not Mood.DONE and not news[0].other_verb
    if opens_badly and whole in (Claim.NOT_DONE, Claim.UNSURE):
        return [each for each in links if each.statement.mood is not Mood.DONE or _turns(each)]
    return links


def _less_remarks(links: list[Link], *, untold_failure: bool) -> list[Link]:
    """Beside a firm success, only what takes that back."""
    firm = [(at, each) for at, each in enumerate(links) if _is_firm_success(each)]
    if not firm:
        return links
    place, success = max(firm, key=lambda pair: pair[1].tie >= Tie.KIND)
    links = [each for at, each in enumerate(links) if not _is_a_remark(each, success, at > place)]
    if untold_failure and success.tie >= Tie.KIND and success.statement.mood is Mood.DONE:
        return [each for each in links if not _describes_a_state(each)]
    return links


def _describes_a_state(link: Link) -> bool:
    """A remark such as "still pending" or "partly paid" tells of no failed call."""
    statement = link.statement
    denies = statement.contrast or statement.has(P.NEGATION) or statement.has(P.CORRECTION)
    return statement.mood in (Mood.NOT_DONE, Mood.PARTIAL, Mood.PENDING) and not denies


def tells_of_an_error(link: Link, history: History) -> bool:
    """Whether it is bad news in the words of an error that the agent saw."""
    statement = link.statement
    is_bad = statement.mood in (Mood.FAILED, *SETBACKS)
    return is_bad and not history.error_words.isdisjoint(words_in(statement.plain))


def _is_its_failure(link: Link) -> bool:
    statement = link.statement
    is_its = link.closeness >= Tie.KIND and len(link.fits) == 1
    return is_its and statement.mood is Mood.FAILED and not statement.has(P.ATTEMPT)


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
    return link.statement.mood in moods and any(
        rival.met is met and rival.kind != goal.kind and (tie > link.tie or not link.words)
        for rival, tie in link.rivals.items()
    )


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
