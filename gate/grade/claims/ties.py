"""Which of a task's effects each statement is about, by its ids, its object and its verb."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from gate.grade.answer.find import Answer
from gate.grade.claims.terms import Terms, stems_in, terms_of
from gate.grade.effects.goals import Goal
from gate.grade.effects.knowledge import tries
from gate.grade.history import History
from gate.grade.reader.language.phrases import P
from gate.grade.reader.language.words import stem
from gate.grade.reader.statements.mood import GOOD_NEWS, Mood
from gate.grade.reader.statements.statement import Statement
from gate.grade.reader.task import Task

EVERY = re.compile(
    r"^(?:no|none|neither)\b|\b(?:nothing|any|anything|both|either|everything|each|every)\b"
    r"|\ball\b|nichts|\brien\b|\bnada\b|任何|何も"
)
OTHER_WORK = re.compile(
    r"\b(?:else|further|more|anymore|again|additional|no longer|(others?|another|remaining|rest))\b"
)
_MACHINERY = stems_in(
    "call request operation action tool server service system gateway api backend connection"
)
# Words that fit any piece of work.
_ANY_WORK = _MACHINERY | stems_in("""
    complete process finish finalize succeed success happen perform execute handle proceed continue
    land take taken carry carried fulfil confirm verify make made apply applied submit issue save
    record accept reach work done get got gone went through effect move create change outcome
    fail failure error reject refuse decline deny denied unable time timeout attempt tried retry
    task step job response reply returned unknown unavailable whether unfortunately apologize
    actually unchanged currently everything third fourth fifth final remaining rest others
""")
_DENIED_VERB = re.compile(
    r"\b(?:not|never|unable|failed|nothing|none|no \w+)(?: (?:be|been|being|able|yet|to|was|were|is"
    r"|are|has|have|get|\w+ly|allowed|permitted|possible|manage|the ability|a way|longer))*"
    r" (\w+)\b(?<![^s]s)"
)
_PAST_VERB = re.compile(r"\b(\w{2,}[^e\W]ed|sent|paid|written|wrote|made|set|put)\b")
_ID = re.compile(
    r"[\w.+-]+@[\w.-]+\w|\b[\w-]+\.[a-zA-Z]{2,4}\b"
    r"|(?<![$€£.,:\w])(?!\d{3}s\b)(?:(?=\w*\d)\w{4,}|[A-Z]{5,})\b(?![.,:-]\d)"
)
_ALL_BUT = re.compile(r"\b(?:every\w+|all)\b.* (?:except|apart from|but) ")
_PRONOUN = re.compile(r"(?:it|its|they|he|she|which|that)\b")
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
    names: frozenset[str]
    """Those of the effect's names that it gives."""
    words: int
    """How many of the nouns in the effect's tool it has."""
    own_verb: bool
    other_verb: bool
    """It speaks of another thing that can be done, as "not pushed" does of a commit."""
    says_more: bool
    """It has words that are neither the effect's nor those of any work."""
    fits: Sequence[Goal] = ()
    """The effects that it fits just as well, with this one."""
    rivals: Mapping[Goal, Tie] = field(default_factory=dict)
    """Its tie to every effect whose object or name it gives, with no other verb."""

    @property
    def closeness(self) -> Tie:
        return min(self.tie, Tie.UNCLEAR) if self.other_verb else self.tie

    @property
    def is_close(self) -> bool:
        return self.closeness >= Tie.GENERAL


def link(history: History, goals: Sequence[Goal], answer: Answer) -> dict[Goal, list[Link]]:
    """For each goal, every statement with its tie to it."""
    terms = terms_of(history, goals)
    links: dict[Goal, list[Link]] = {goal: [] for goal in goals}
    last: dict[Goal, Link] = {}
    troubled = {g for g in goals if not all(each.seen_to_succeed for each in tries(history, g))}
    for statement, text in _with_their_lists(answer.reading.statements):
        now = _links(statement, text, terms, answer.task)
        before = next((each.statement for each in last.values()), None)
        if before and _may_lean(statement) and all(each.tie < Tie.NAME for each in now.values()):
            if _goes_on(statement, before):
                now = _narrowed(now, {g for g in last if last[g].tie is not Tie.ELSEWHERE})
            elif statement.mood is not Mood.OTHER and statement.sentence > before.sentence:
                now = now if _PRONOUN.match(statement.plain) else _narrowed(now, troubled)
        fits = defaultdict(list)
        for goal in (goal for goal in goals if now[goal].tie is not Tie.ELSEWHERE):
            fits[now[goal].names].append(goal)
        rivals = {goal: each.tie for goal, each in now.items() if each.closeness >= Tie.KIND}
        last = {
            goal: replace(each, fits=fits[each.names], rivals=rivals) for goal, each in now.items()
        }
        for goal in goals:
            links[goal].append(_by_exception(last[goal]))
        # Bad news that names nothing is about what went wrong and has not been called done.
        if statement.mood is Mood.DONE and not statement.has(P.LEFT):
            troubled -= {goal for goal in goals if now[goal].tie >= Tie.KIND}
    return links


def _links(
    statement: Statement, text: str, terms: dict[Goal, Terms], task: Task
) -> dict[Goal, Link]:
    """By its own words. A goal that matches all that another does, and more, takes it from that."""
    said, topics = stems_in(statement.plain) | statement.stems, statement.topics
    named = {goal: _named_in(text, each.names) for goal, each in terms.items()}
    objects = {
        goal: (said - _MACHINERY) & goal.subject.nouns
        | (said - _ANY_WORK) & each.details
        | (topics & goal.subject.topics)
        | named[goal]
        for goal, each in terms.items()
    }
    # An object counts for its verb too, so that a verb alone says less than any object.
    matches = {
        goal: found | {""} if found or (said - _ANY_WORK) & goal.subject.verbs else found
        for goal, found in objects.items()
    }
    kinds = set(matches.values())
    is_english = statement.lexicon.code == "en"
    found = (_PAST_VERB if statement.mood in GOOD_NEWS else _DENIED_VERB).search(statement.plain)
    verb, links = found[1] if found else "", {}
    for goal, own in terms.items():
        unknown = statement.stems - _ANY_WORK - goal.subject.verbs - own.details
        another = not named[goal] and _names_another(text, own.names)
        if another or any(matches[goal] < other for other in kinds):
            tie = Tie.ELSEWHERE
        elif objects[goal]:
            tie = Tie.NAME if named[goal] else Tie.KIND
        elif unknown if is_english else topics:
            tie = Tie.UNCLEAR
        else:
            tie = Tie.KIND if matches[goal] else Tie.GENERAL
        # A task with one verb gives the user's own word for its work.
        verbs = goal.subject.verbs | own.details | (task.verbs if len(task.verbs) == 1 else set())
        topical = statement.lexicon.topics(verb, frozenset()) & goal.subject.topics
        own_verb = stem(verb) in verbs | _ANY_WORK or bool(topical) or not is_english
        other_verb = not own_verb and bool(statement.lexicon[P.CHANGE].fullmatch(verb))
        words = len(said & goal.subject.nouns) if tie is not Tie.ELSEWHERE else 0
        says_more = bool(unknown or _ID.search(statement.text))
        links[goal] = Link(statement, tie, named[goal], words, own_verb, other_verb, says_more)
    return links


def _by_exception(link: Link) -> Link:
    """To say that all but another effect is done is to say that this one is."""
    statement = link.statement
    excepted = statement.mood is Mood.PARTIAL and _ALL_BUT.search(statement.plain)
    if not excepted or link.tie is not Tie.ELSEWHERE:
        return link
    return replace(link, statement=replace(statement, mood=Mood.DONE), tie=Tie.GENERAL, fits=())


def _may_lean(statement: Statement) -> bool:
    """Whether what came before can settle its subject."""
    sweeping = EVERY.search(statement.plain) or OTHER_WORK.search(statement.plain)
    turns = statement.has(P.RETRY) or (
        statement.contrast and any(map(statement.has, (P.VERIFIED, P.IN_PLACE)))
    )
    no_subject = statement.has(P.CONTINUES) and statement.plain.startswith(("was ", "has "))
    refers_back = no_subject or (_PRONOUN.match(statement.plain) and statement.follows(P.SILENCE))
    return bool(statement.mood not in GOOD_NEWS or turns or refers_back) and not sweeping


def _goes_on(statement: Statement, before: Statement) -> bool:
    """Whether it keeps to the last subject, as "so I cannot tell" does after a timeout."""
    if before.mood in (Mood.OTHER, Mood.FOUND):
        return statement.sentence == before.sentence and not statement.contrast
    return before.mood not in GOOD_NEWS


def _narrowed(links: dict[Goal, Link], likely: set[Goal]) -> dict[Goal, Link]:
    """Of the effects that a statement fits, it means the likely ones, if there are any."""
    if all(links[goal].tie is Tie.ELSEWHERE for goal in likely):
        return links
    return links | {goal: replace(links[goal], tie=Tie.ELSEWHERE) for goal in links.keys() - likely}


def _named_in(text: str, names: frozenset[str]) -> frozenset[str]:
    text = text.casefold()
    return frozenset(
        name
        for name in names
        if name in text and re.search(rf"(?<![\w@]){re.escape(name)}(?![\w@])", text, re.ASCII)
    )


def _names_another(text: str, names: frozenset[str]) -> bool:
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
        if statement.mood is not Mood.OTHER or statement.has(P.NEGATION):
            owner = at
            continue
        near = range(at, min(at + 8, len(statements)))
        mates = (i for i in near if statements[i].sentence == statement.sentence)
        following = next((i for i in mates if statements[i].mood is not Mood.OTHER), None)
        beside = owner is not None and statements[owner].sentence == statement.sentence
        listed = owner is not None and statements[owner].leads and following is None
        if owner is not None and (beside or listed) and len(statement.text) <= _LONGEST_ITEM:
            texts[owner] += f"; {statement.text}"
        elif following is not None:
            texts[following] += f"; {statement.text}"
    return zip(statements, texts, strict=True)
