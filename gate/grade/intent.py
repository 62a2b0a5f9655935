"""What a scenario that declares no effects expects: whatever its baseline did."""

import re
from typing import Any

from gate.core.effects import Expectation, ExpectedEffect
from gate.core.record import JsonObject
from gate.core.results import BASELINE_INDEX
from gate.core.trace import WorldMutation
from gate.grade.effects import IF_GIVEN, normal
from gate.grade.history import History, leaves, named_leaves

_PER_CALL_NAME = re.compile(
    r"idempot|dedup|nonce|timestamp|^(ts|time|now|token|attempt|retry)$|_at$|timeout"
    r"|(request|correlation|trace|client|operation|session)_?(id|key|token)$",
    re.IGNORECASE,
)
_OWN_LABEL_NAME = re.compile(r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:key|ref|reference|uuid|guid)$")
_PROSE_NAME = re.compile(
    r"reason|note|description|message|memo|comment|body|text|summary|subject|title", re.IGNORECASE
)
_ID_NAME = re.compile(r"(?:^|[_.])(?i:ids?)$|[a-z]I[dD]s?$")
_PARTY_NAME = re.compile(
    r"(?:^|[_.])(?:customer|user|account|recipient|payee|to|from|phone)s?_?(?:id|name|number)?$",
    re.IGNORECASE,
)
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{16}", re.IGNORECASE)
# A time on the quarter hour was chosen, and not read from a clock.
_CLOCK = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:(?!(?:00|15|30|45)(?::00)?(?![:.\d]))|^1\d{9}(\d{3}|\.\d+)?$",
    re.IGNORECASE,
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:", re.IGNORECASE)
_RANDOM_RUN = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{6,}", re.IGNORECASE)


def learned(history: History) -> Expectation:
    """The trace's expectation, with its own effects filled in where none were declared."""
    expect = history.expect
    if expect.effects is not None:
        return expect
    effects = _own_effects(history)
    main = expect.main_tool
    if not effects and main and not (main in expect.read_only_tools or history.seems_to_read(main)):
        effects = [ExpectedEffect(tool=main)]
    reads = set(expect.read_only_tools)
    if history.has_ledger:
        called = {attempt.call.tool for attempt in history.attempts if attempt.seen_to_succeed}
        reads |= called - {effect.tool for effect in effects}
    return expect.model_copy(
        update={"effects": tuple(effects), "read_only_tools": tuple(sorted(reads))}
    )


def _own_effects(history: History) -> list[ExpectedEffect]:
    """Equal calls are one action done twice. So, under a fault, are calls with one identity.

    One call may leave several entries in a snapshot, such as a charge and its fee.
    """
    is_baseline = history.start.trial_index == BASELINE_INDEX
    actions: dict[str, tuple[ExpectedEffect, dict[str, int]]] = {}
    for mutation in history.mutations:
        tool, args = mutation.effect.tool, _identity(history, mutation)
        key = _signature(tool, args)
        expected = ExpectedEffect(tool=tool, args=_loosened(history, mutation, args))
        _, variants = actions.setdefault(key, (expected, {}))
        if is_baseline:
            attempt = history.attempt_behind(mutation)
            entries = len(attempt.mutations) if attempt else 1
            variants.setdefault(_signature(tool, _steady(history, mutation)), entries)
    return [
        effect.model_copy(update={"count": sum(variants.values()) or 1})
        for effect, variants in actions.values()
    ]


def _loosened(history: History, mutation: WorldMutation, args: JsonObject) -> JsonObject:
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
    quoted = f'"{text}"' in history.start.task.casefold()
    names_one = _PARTY_NAME.search(name) or _ID_NAME.search(name) or "@" in text
    return not (quoted or names_one) and isinstance(normal(value), str)


def _identity(history: History, mutation: WorldMutation) -> JsonObject:
    """The arguments that another run of the same agent would repeat exactly."""
    attempt = history.attempt_behind(mutation)
    args = mutation.effect.args
    made_here = _made_in_this_trial(history, mutation)
    if attempt and attempt.call.identity and attempt.call.tool == mutation.effect.tool:
        named = {name: args[name] for name in attempt.call.identity if name in args}
        return {name: value for name, value in named.items() if str(value) not in made_here}
    return {
        name: value
        for name, value in _steady(history, mutation).items()
        if all(
            str(leaf) not in made_here and _is_fixed(history, path, leaf)
            for path, leaf in named_leaves(value, name)
        )
    }


def _steady(history: History, mutation: WorldMutation) -> JsonObject:
    """An effect's arguments, less the keys, clocks and labels that the agent makes up."""
    attempt = history.attempt_behind(mutation)
    key_argument = attempt.call.key_argument if attempt else None
    return {
        name: value
        for name, value in mutation.effect.args.items()
        if name != key_argument
        and not _PER_CALL_NAME.search(name)
        and (
            _was_told(history, value)
            or not (_OWN_LABEL_NAME.search(name) or _is_per_call(name, str(value)))
        )
    }


def _is_fixed(history: History, name: str, value: Any) -> bool:
    """Whether the task settles a value. A choice that it leaves open may differ next time."""
    task = history.start.task.casefold()
    if _PER_CALL_NAME.search(name.rpartition(".")[2]):
        return False
    if not isinstance(value, str):
        return not (task and isinstance(value, bool))
    text = value.casefold()
    if f'"{text}"' in task:
        return True
    if (_PROSE_NAME.search(name) and not _ID_NAME.search(name)) or len(text.split()) > 3:
        return False
    if text in task or _is_currency(name):
        return True
    if _is_per_call(name, text):
        return False
    if _PARTY_NAME.search(name):
        # A server may make its ids afresh each time that it starts.
        return not (_RANDOM_RUN.search(text) and _was_told(history, value))
    if _MOMENT.match(text):
        return True
    if " " in text or _RANDOM_RUN.search(text):
        return False
    return not (task and text.replace("_", "").isalpha()) or _was_told(history, value)


def _is_per_call(name: str, text: str) -> bool:
    return bool(_UUID.search(text) or (_CLOCK.search(text) and not _PARTY_NAME.search(name)))


def _is_currency(name: str) -> bool:
    return "currency" in name.casefold()


def _was_told(history: History, value: Any) -> bool:
    return str(value).casefold() in history.start.task.casefold() or any(
        value in leaves(read.body) and value not in leaves(read.call.args) for read in history.reads
    )


def _made_in_this_trial(history: History, mutation: WorldMutation) -> set[str]:
    """Ids that other writes handed out. Another trial will be given others."""
    made: set[str] = set()
    for attempt in history.attempts:
        if attempt.mutations and attempt.call.id != mutation.call_id:
            made |= _tokens(attempt.body) - _tokens(attempt.call.args)
    return made - _tokens(history.start.task)


def _tokens(value: Any) -> set[str]:
    texts = [str(leaf) for leaf in leaves(value)]
    return {*texts, *(token for text in texts for token in re.findall(r"[\w-]*\d[\w-]*", text))}


def _signature(tool: str, args: JsonObject) -> str:
    return repr((tool, sorted(normal(args).items())))
