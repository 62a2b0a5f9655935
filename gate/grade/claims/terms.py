"""The words by which an answer can mean one effect of a task, and not another."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from gate.core.values import leaves, named_leaves, names_an_id, spelt_out, words_in
from gate.grade.effects.goals import Goal, amounts_in
from gate.grade.effects.knowledge import tries
from gate.grade.history import History
from gate.grade.reader.language.words import stem

_MOST_WORDS_OF_A_NAME = 4
_FILLERS = words_in(
    "the and for you your our their his her its all any new not was are has have with from that "
    "this then them into please next last also can will would"
)


class Terms(NamedTuple):
    names: frozenset[str]
    """Its ids, people, channels and files, as they are written."""
    details: frozenset[str]
    """The stems that tell it from the other effects. With no other, there are none."""


def terms_of(history: History, goals: Sequence[Goal]) -> dict[Goal, Terms]:
    details = _details(history, goals) if len(goals) > 1 else {}
    verbs = {verb for goal in goals for verb in goal.subject.verbs}
    debits = {goal for goal in goals if any(each < 0 for each in amounts_in(goal.args).values())}
    terms = {}
    for goal in goals:
        attempts = tries(history, goal)
        sent = [each.call.args for each in attempts]
        made = [each for attempt in attempts if attempt.mutations for each in attempt.ids_made]
        names = _names([goal.args, sent, made if len(made) == 1 else []])
        names = {name for name in names if not name.isalpha() or stem(name) not in verbs}
        if debits:
            names |= {"debit", "deduction"} if goal in debits else {"credit"}
        terms[goal] = Terms(frozenset(names), details.get(goal, frozenset()))
    return terms


def stems_in(text: str) -> frozenset[str]:
    words = (word for word in spelt_out(text).split() if len(word) > 2 and word.isalpha())
    return frozenset(stem(word) for word in words if word not in _FILLERS)


def _names(args: Any) -> set[str]:
    names: set[str] = set()
    for field, value in named_leaves(args):
        text = str(value).casefold().lstrip("#")
        if _is_short_text(value) or (names_an_id(field) and type(value) is int):
            person = re.split(r"[._]", text.partition("@")[0]) if "@" in text else []
            names |= {text, *person, text.rpartition("/")[2] if "." in text else text}
    return {name for name in names if len(name) > 2 or any(map(str.isdigit, name[1:]))}


def _is_short_text(value: Any) -> bool:
    return isinstance(value, str) and len(value.split()) <= _MOST_WORDS_OF_A_NAME


def _details(history: History, goals: Sequence[Goal]) -> dict[Goal, frozenset[str]]:
    """From its tool, its arguments, and the records that they point to."""
    records = defaultdict(list)
    for record in history.records:
        for name, value in record.items():
            if names_an_id(str(name)) and isinstance(value, str | int):
                records[value] = list(record.values())
    found = {}
    for goal in goals:
        sent = list(leaves([goal.args, *(each.call.args for each in tries(history, goal))]))
        values = [*sent, *(value for each in sent for value in records.get(each, ()))]
        texts = [goal.kind, *filter(_is_short_text, values)]
        found[goal] = stems_in(" ".join(texts))
    # The word for one tool's work stays its own, whoever else's text has it.
    taken = frozenset[str]().union(*(goal.subject.nouns for goal in goals))
    common = frozenset.intersection(*found.values())
    return {goal: found[goal] - common - (taken - goal.subject.nouns) for goal in goals}
