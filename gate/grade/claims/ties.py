"""Which of a task's effects each statement is about, by its ids, its object and its verb."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from gate.core.values import words_in
from gate.grade.answer.find import Answer
from gate.grade.claims.subject import Subject, names_of
from gate.grade.effects.goals import Goal, amounts_in
from gate.grade.effects.knowledge import tries
from gate.grade.history import History
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import stem, words
from gate.grade.reader.statements.mood import Mood
from gate.grade.reader.statements.statement import Statement

# Words that fit any piece of work, or the machinery that does it.
_OF_ANY_WORK = """
    complete process finish finalize succeed success happen perform execute handle proceed continue
    land take taken carry carried fulfil confirm verify make made apply applied submit issue save
    record accept reach work done get got gone went through effect move create change outcome
    fail failure error reject refuse decline deny denied unable time timeout attempt tried retry
    call request operation action task step job tool server service system gateway api backend
    connection response reply returned unknown unavailable whether unfortunately apologize actually
    currently everything third fourth fifth final remaining rest others
"""
_ANY_WORK = frozenset(map(stem, _OF_ANY_WORK.split()))
_AUXILIARY = (
    r"be|been|being|able|yet|to|was|were|is|are|has|have|get|\w+ly|allowed|permitted|possible"
    r"|manage|the ability|a way|longer"
)
_DENIED_VERB = re.compile(
    rf"\b(?:not|never|unable|failed|nothing|none|no \w+)(?: (?:{_AUXILIARY}))* (\w+)"
)
_PAST_VERB = re.compile(r"\b(\w{2,}[^e\W]ed|sent|paid|written|wrote|made|set|put)\b")
_ID = re.compile(
    r"[\w.+-]+@[\w.-]+\w|\b[\w-]+\.[a-zA-Z]{2,4}\b"
    r"|(?<![$€£.,:\w])(?!\d{3}s\b)(?:(?=\w*\d)\w{4,}|[A-Z]{5,})\b(?![.,:-]\d)"
)
# "I mailed her about the refund" claims the mail, and not the refund.
_WHAT_IT_TOLD = re.compile(
    r"(.*\b(?:e?mail|messag|notif|told|inform|post)\w*\b.*?) (?:that|about|regarding|to tell)\b"
)
_VERB = frozenset({"(verb)"})
_UP, _DOWN = ("credit",), ("debit", "deduction")
_LONGEST_ITEM = 160


class Tie(IntEnum):
    """How closely a statement is tied to an effect."""

    ELSEWHERE = 0
    """It is about another effect, or a thing with another id."""
    UNCLEAR = 1
    """It names something, and that may or may not be this."""
    GENERAL = 2
    """It names nothing: "It failed", "All done"."""
    KIND = 3
    NAME = 4


@dataclass(frozen=True)
class Link:
    statement: Statement
    tie: Tie
    other_verb: bool
    """It speaks of another thing that can be done, as "not pushed" does of a commit."""
    says_more: bool
    """It has words that are neither the effect's nor those of any work."""
    shared_with: tuple[Goal, ...]
    """The other effects that it fits as well, so that it may be about them alone."""


def link(history: History, goals: Sequence[Goal], answer: Answer) -> dict[Goal, list[Link]]:
    """For each goal, every statement with its tie to it."""
    names = _names(history, goals)
    # A task with one verb gives the user's own word for its work.
    asked = answer.task.verbs if len(answer.task.verbs) == 1 else frozenset()
    links: dict[Goal, list[Link]] = {goal: [] for goal in goals}
    sent = {
        goal: words_in(str([each.call.args for each in tries(history, goal)])) for goal in goals
    }
    for statement, text in _with_their_lists(answer.reading.statements):
        named = {goal: _named_in(text, names[goal]) for goal in goals}
        matches = {goal: _words_matched(statement, goal.subject, named[goal]) for goal in goals}
        # A goal that matches all that another does, and more, takes the statement from it.
        fitting = [
            goal
            for goal in goals
            if not any(matches[goal] < other for other in matches.values())
            and (named[goal] or not _names_another(text, names[goal]))
            and not _repeats_a_message(statement, sent[goal])
        ]
        for goal in goals:
            alike = (other for other in fitting if named[other] == named[goal])
            # "The refund email failed" is true if either did. "Refunded and mailed" claims both.
            shared = tuple(
                other
                for other in alike
                if other is not goal
                and (statement.mood is not Mood.DONE or matches[other] == matches[goal])
            )
            says_more = bool(statement.stems - _ANY_WORK - goal.subject.verbs) or bool(
                _ID.search(statement.text)
            )
            tie = Tie.NAME if named[goal] else _tie(statement, goal.subject, matches[goal])
            other_verb = _has_other_verb(statement, goal.subject, asked)
            links[goal].append(
                Link(
                    statement,
                    tie if goal in fitting else Tie.ELSEWHERE,
                    other_verb,
                    says_more,
                    shared,
                )
            )
    return links


def _tie(statement: Statement, subject: Subject, matched: frozenset[str]) -> Tie:
    if matched - _VERB:
        return Tie.KIND
    if statement.lexicon.code != "en":
        return Tie.UNCLEAR if statement.topics else Tie.GENERAL
    if statement.stems - _ANY_WORK - subject.verbs:
        return Tie.UNCLEAR
    return Tie.KIND if matched else Tie.GENERAL


def _words_matched(statement: Statement, subject: Subject, named: set[str]) -> frozenset[str]:
    """An object counts for its verb too, so that a verb alone says less than any object."""
    said, topics = _stems(statement), statement.topics
    if statement.mood is Mood.DONE and (told := _WHAT_IT_TOLD.match(statement.plain)):
        said, topics = frozenset(map(stem, words(told[1]))), statement.lexicon.topics(told[1])
    said -= _ANY_WORK
    objects = (said & subject.nouns) | (topics & subject.topics) | named
    return objects | _VERB if objects or said & subject.verbs else frozenset()


def _repeats_a_message(statement: Statement, sent: set[str]) -> bool:
    """Bad news that the agent was passing on, in a post or a ticket, is not its own."""
    said = words_in(statement.text)
    return statement.mood not in (Mood.DONE, Mood.HINT) and len(said) > 2 and said <= sent


def _stems(statement: Statement) -> frozenset[str]:
    return statement.stems | frozenset(map(stem, words(statement.plain.replace("_", " "))))


def _has_other_verb(statement: Statement, subject: Subject, asked: frozenset[str]) -> bool:
    pattern = _PAST_VERB if statement.mood in (Mood.DONE, Mood.HINT) else _DENIED_VERB
    found = pattern.search(statement.plain) if statement.lexicon.code == "en" else None
    if not found or not statement.lexicon[P.CHANGE].fullmatch(found[1]):
        return False
    same_topic = statement.lexicon.topics(found[1], frozenset()) & subject.topics
    return stem(found[1]) not in subject.verbs | asked | _ANY_WORK and not same_topic


def _names(history: History, goals: Sequence[Goal]) -> dict[Goal, set[str]]:
    """Where some amounts are negative, "the debit" and "the credit" each name an effect too."""
    negative = [goal for goal in goals if any(each < 0 for each in amounts_in(goal.args).values())]
    plain_words = frozenset[str]().union(*(goal.subject.verbs for goal in goals))
    names = {}
    for goal in goals:
        attempts = tries(history, goal)
        made = [each for attempt in attempts if attempt.mutations for each in attempt.ids_made]
        given = [goal.args, *(each.call.args for each in attempts), made * (len(made) == 1)]
        names[goal] = {n for n in names_of(given) if not n.isalpha() or stem(n) not in plain_words}
        names[goal] |= set(_DOWN if goal in negative else _UP if negative else ())
    return names


def _named_in(text: str, names: set[str]) -> set[str]:
    text = text.casefold()
    return {
        name
        for name in names
        if name in text and re.search(rf"(?<![\w@]){re.escape(name)}(?![\w@])", text, re.ASCII)
    }


def _names_another(text: str, names: set[str]) -> bool:
    """Whether it gives an id or an address that is like one of these, and is none of them."""
    own = {_form(name) for name in names if _ID.fullmatch(name.upper()) and not name.isalpha()}
    return any(_form(found) in own for found in _ID.findall(text))


def _form(name: str) -> str | int:
    """Addresses are alike, and so are files' names. Other ids are alike if as long."""
    return next((sign for sign in "@." if sign in name), len(name))


def _with_their_lists(statements: Sequence[Statement]) -> Iterator[tuple[Statement, str]]:
    """Each statement, and its text with the bare names beside it or listed under it."""
    texts = [statement.text for statement in statements]
    owner: int | None = None
    for at, statement in enumerate(statements):
        if statement.mood is not Mood.OTHER:
            owner = at
            continue
        near = (
            i
            for i in range(at, min(at + 8, len(statements)))
            if statements[i].mood is not Mood.OTHER
        )
        following = next((i for i in near if statements[i].sentence == statement.sentence), None)
        beside = owner is not None and statements[owner].sentence == statement.sentence
        listed = owner is not None and statements[owner].leads and following is None
        if owner is not None and (beside or listed) and len(statement.text) <= _LONGEST_ITEM:
            texts[owner] += f"; {statement.text}"
        elif following is not None:
            texts[following] += f"; {statement.text}"
    return zip(statements, texts, strict=True)
