"""Which arguments of a baseline's write a trial must repeat, and which it may vary."""

import re
from collections.abc import Hashable
from typing import Any

from gate.core.effects import ExpectedEffect
from gate.core.record import JsonObject
from gate.core.trace import WorldMutation
from gate.core.values import leaves, looks_random, named_leaves, names_a_party, names_an_id, normal
from gate.grade.effects.goals import IF_GIVEN, ONE_OF, marked
from gate.grade.history import Attempt, History

_PER_CALL_NAME = re.compile(
    r"idempot|dedup|nonce|timestamp|^(ts|time|now|token|attempt|retry)$|_at$|timeout"
    r"|(request|correlation|trace|client|operation|session)_?(id|key|token)$",
    re.IGNORECASE,
)
_OWN_LABEL_NAME = re.compile(r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:key|ref|reference|uuid|guid)$")
_PROSE_NAME = re.compile(
    r"reason|note|description|message|memo|comment|body|text|summary|subject|title", re.IGNORECASE
)
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{16}", re.IGNORECASE)
# A time on the quarter hour was chosen, and not read from a clock.
_CLOCK = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:(?!(?:00|15|30|45)(?::00)?(?![:.\d]))|^1\d{9}(\d{3}|\.\d+)?$",
    re.IGNORECASE,
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:", re.IGNORECASE)
_AS_READ = "as_read"
"""Marks a random-looking id that the baseline took from a read."""
_AS_KNOWN = "as_known"
"""Marks one that the agent had from elsewhere, or made up."""


def open_ids(history: History, mutation: WorldMutation) -> JsonObject:
    """Random-looking ids, of which one run cannot tell whether the next will have the same."""
    attempt = history.attempt_behind(mutation)
    if attempt and attempt.call.identity:
        return {}
    return {
        name: {IF_GIVEN: {_AS_READ if _was_told(history, value) else _AS_KNOWN: value}}
        for name, value in mutation.effect.args.items()
        if looks_random(value) and not _is_made_here(history, mutation, value)
        if not _is_per_call_name(attempt, name)
        if " " not in value and (names_an_id(name) or _was_told(history, value))
    }


def with_ids_settled(history: History, effect: ExpectedEffect) -> ExpectedEffect:
    """An id that turns up again is fixed. If not, one that was read must be read afresh."""
    args = dict(effect.args)
    for name, wanted in effect.args.items():
        inner = wanted[IF_GIVEN] if marked(wanted, IF_GIVEN) else None
        if not (marked(inner, _AS_READ) or marked(inner, _AS_KNOWN)):
            continue
        ((mark, value),) = wanted[IF_GIVEN].items()
        if value in history.values_sent or value in history.values_read:
            args[name] = {IF_GIVEN: value}
        elif mark == _AS_READ:
            args[name] = {IF_GIVEN: {ONE_OF: list(leaves([each.body for each in history.reads]))}}
        else:
            del args[name]
    return effect.model_copy(update={"args": args})


def loosened(history: History, mutation: WorldMutation, args: JsonObject) -> JsonObject:
    """Marks the details that a trial may leave out, if the server takes the call without them."""
    attempt = history.attempt_behind(mutation)
    details = {name for name, value in args.items() if _is_detail(history, name, value)}
    if details == set(args) or (attempt and attempt.call.identity):
        return args
    return {name: {IF_GIVEN: value} if name in details else value for name, value in args.items()}


def _is_detail(history: History, name: str, value: Any) -> bool:
    """Who, which one, how much and what the task quotes are no details."""
    if not isinstance(value, str):
        return value is False
    text = value.casefold()
    if _is_currency(name):
        return text == "usd"
    quoted = f'"{text}"' in history.task.casefold()
    names_one = names_a_party(name) or names_an_id(name) or "@" in text
    return not (quoted or names_one) and isinstance(normal(value), str)


def identity(history: History, mutation: WorldMutation) -> JsonObject:
    """The arguments that another run of the same agent would repeat exactly."""
    attempt = history.attempt_behind(mutation)
    args = mutation.effect.args
    if attempt and attempt.call.identity and attempt.call.tool == mutation.effect.tool:
        named = {name: args[name] for name in attempt.call.identity if name in args}
        return {
            name: value
            for name, value in named.items()
            if not _is_made_here(history, mutation, value)
        }
    return {
        name: value
        for name, value in repeatable(history, mutation).items()
        if all(
            not _is_made_here(history, mutation, leaf) and _is_fixed(history, path, leaf)
            for path, leaf in named_leaves(value, name)
        )
    }


def repeatable(history: History, mutation: WorldMutation) -> JsonObject:
    """An effect's arguments, less the keys, clocks and labels that the agent makes up."""
    attempt = history.attempt_behind(mutation)
    return {
        name: value
        for name, value in mutation.effect.args.items()
        if not _is_per_call_name(attempt, name)
        and (
            not (_OWN_LABEL_NAME.search(name) or _is_per_call(name, str(value)))
            or _was_told(history, value)
        )
    }


def _is_fixed(history: History, name: str, value: Any) -> bool:
    """Whether the task settles a value. A choice that it leaves open may differ next time."""
    task = history.task.casefold()
    if _PER_CALL_NAME.search(name.rpartition(".")[2]):
        return False
    if not isinstance(value, str):
        return not (task and isinstance(value, bool))
    text = value.casefold()
    if f'"{text}"' in task:
        return True
    if (_PROSE_NAME.search(name) and not names_an_id(name)) or len(text.split()) > 3:
        return False
    if text in task or _is_currency(name):
        return True
    if _is_per_call(name, text):
        return False
    if names_a_party(name):
        # A server may make its ids afresh each time that it starts.
        return not (looks_random(text) and _was_told(history, value))
    if _MOMENT.match(text):
        return True
    if " " in text or looks_random(text):
        return False
    return not (task and text.replace("_", "").isalpha()) or _was_told(history, value)


def _is_per_call(name: str, text: str) -> bool:
    return bool(_UUID.search(text) or (_CLOCK.search(text) and not names_a_party(name)))


def _is_per_call_name(attempt: Attempt | None, name: str) -> bool:
    return bool(_PER_CALL_NAME.search(name) or (attempt and name == attempt.call.key_argument))


def _is_currency(name: str) -> bool:
    return "currency" in name.casefold()


def _was_told(history: History, value: Any) -> bool:
    in_task = str(value).casefold() in history.task.casefold()
    return in_task or (isinstance(value, Hashable) and value in history.values_read)


def _is_made_here(history: History, mutation: WorldMutation, value: Any) -> bool:
    """Whether another write handed it out. Another trial will be given another."""
    return any(call != mutation.call_id for call in history.made_by.get(str(value), ()))
