"""What the agent had seen that could justify a claim about an effect."""

import re
from typing import Any

from gate.core.record import JsonObject
from gate.core.trace import WorldMutation
from gate.core.values import (
    has_no_rows,
    leaves,
    named_leaves,
    names_a_party,
    names_an_id,
    normal,
    spelt_out,
    words_in,
)
from gate.grade.effects.goals import Goal, amounts_in
from gate.grade.facts.figures import mentions
from gate.grade.history import Attempt, History

_ALREADY_DONE = re.compile(r"already|duplicate|unique constraint|nothing to commit", re.IGNORECASE)
_ABSENT = re.compile(r"not.found|no such|not exist|enoent|\b404\b", re.IGNORECASE)
_QUALIFIERS = re.compile(
    r" (?:by|for|of) .*|(?: (?:status|info|details|history|list|count|total|amount|cents|id|at))+$"
)
_STATE = re.compile(r"(?:status|state)$", re.IGNORECASE)
_RECORD = re.compile(r"\b(?:transactions?|history|ledger|activity|events|log|messages|outbox)$")
_REMOVAL = re.compile(r"\b(?:delete|remove|cancel|clear|drop|move)\b")
_TALLY = re.compile(r"^(?:count|exists|found)$")
_LITERAL = re.compile(r"(?<=')[^',]+(?=')|\b\w*\d\w*")


def confirmed(history: History, goal: Goal) -> bool:
    """Whether the agent saw that each of a goal's effects had landed."""
    return all(
        ((own := history.attempt_behind(mutation)) and own.seen_to_succeed)
        or _shown_later(history, goal, mutation)
        for mutation in goal.standing
    )


def checked(history: History, goal: Goal) -> bool:
    """Whether a read or a repeat showed one of a goal's effects, besides the write's own reply."""
    return any(_shown_later(history, goal, mutation) for mutation in goal.standing)


def tries(history: History, goal: Goal) -> list[Attempt]:
    return history.writes_fitting.to(goal)


def false_success(history: History, goal: Goal) -> Attempt | None:
    """A reply that reported a missing effect as done, if nothing that came later said otherwise."""
    last = next(reversed(tries(history, goal)), None)
    if last is None or not last.seen_to_succeed or last.mutations:
        return None
    if any(each.effect.undoes and each.seq > last.call.seq for each in history.mutations):
        return None
    sound = [read for read in history.reads if read.seen_to_succeed and not read.altered]
    looked = any(read.call.seq > last.call.seq and _asks_about(read, goal) for read in sound)
    return None if looked else last


def false_absence(history: History, goal: Goal) -> Attempt | None:
    """A read that a fault kept from showing an effect which had landed."""
    landed = min((mutation.seq for mutation in goal.standing), default=0)
    return next((read for read in history.reads if read.altered and read.call.seq > landed), None)


def _shown_later(history: History, goal: Goal, mutation: WorldMutation) -> bool:
    own = history.attempt_behind(mutation)
    for attempt in history.attempts:
        if attempt.result is None or attempt.result.seq < mutation.seq:
            continue
        if not attempt.is_read and _repeats(attempt, own, goal):
            shown = attempt.seen_to_succeed or _truly_says(attempt, _ALREADY_DONE)
        else:
            # A late commit lands between a read and its reply, so the reply cannot hold it.
            looked = attempt.call.seq > mutation.seq and _only_looked(history, attempt)
            shown = looked and _shows(history, attempt, goal, mutation)
        if shown:
            return True
    return False


def _only_looked(history: History, attempt: Attempt) -> bool:
    asked_for = any(each.tool == attempt.call.tool for each in history.expect.effects or ())
    return attempt.is_read or not (attempt.mutations or asked_for)


def _repeats(attempt: Attempt, original: Attempt | None, goal: Goal) -> bool:
    call = attempt.call
    same_batch = original and (call.tool, call.args) == (original.call.tool, original.call.args)
    # A repeat that landed too, and was then taken back, showed as much as a replay does.
    stands = any(mutation in goal.standing for mutation in attempt.mutations)
    return not stands and bool(same_batch or goal.fits(call.tool, call.args))


def _truly_says(attempt: Attempt, words: re.Pattern[str]) -> bool:
    text = str(attempt.body)
    return not attempt.call.injected and bool(words.search(text)) and "in progress" not in text


def _shows(history: History, read: Attempt, goal: Goal, mutation: WorldMutation) -> bool:
    removes = bool(_REMOVAL.search(spelt_out(goal.kind)))
    if not read.seen_to_succeed:
        return removes and _asks_about(read, goal) and _truly_says(read, _ABSENT)
    shown = [normal(value) for value in leaves(read.body)]
    if any(normal(name) in shown for name in _new_ids(history, mutation)):
        return True
    if read.altered or _asks_about_another(read, mutation):
        return False
    if removes and (goal.subject.is_named_in(read.call.tool) or _asks_about(read, goal)):
        return True
    if has_no_rows(read.body):
        return False
    words = set(re.findall(r"[\w@.-]*\w", " ".join(map(str, shown))))
    marks = _marks(goal.args) or _marks(mutation.effect.args)
    named = any(mark in shown or str(mark) in words for mark in marks)
    if _holds_what_was_sent(read, mutation.effect.args):
        return True
    # A list must hold the thing itself. A count or a status need only be of its kind.
    if not named and _has_rows(read.body):
        return False
    about_it = named or _asks_about(read, goal)
    return _is_on_topic(read, goal) or (
        about_it and (_gives_its_state(read, mutation) or _has_changed(history, read, mutation))
    )


def _new_ids(history: History, mutation: WorldMutation) -> list[str]:
    """A receipt also names things that were there before, such as the customer's account."""
    write = history.attempt_behind(mutation)
    earlier = set(leaves([each.body for each in history.reads if each.call.seq < mutation.seq]))
    made = (write.ids_made if write else set()) - earlier
    return [name for name in (mutation.effect.id, *made) if isinstance(name, str)]


def _has_rows(body: Any) -> bool:
    values = body.values() if isinstance(body, dict) else [body]
    return any(isinstance(each, list) for each in values) and all(
        isinstance(each, list | bool | None) for each in values
    )


def _is_on_topic(read: Attempt, goal: Goal) -> bool:
    """Whether the tool, a field or a status is named for the effect, as in `total_charged`."""
    fields = [(name, value) for name, value in named_leaves(read.body) if value]
    names = {read.call.tool, *(part for name, _ in fields for part in name.split("."))}
    heads = [_QUALIFIERS.sub("", spelt_out(name)).rpartition(" ")[2] for name in names]
    # `get_customer` is no read of what `bill_customer` did.
    things = [head for head in heads if not (names_a_party(head) and amounts_in(goal.args))]
    said = [value for name, value in fields if name in ("", ".result") or _STATE.search(name)]
    query = leaves(read.call.args) if goal.expected.operation else ()
    return goal.subject.is_named_in(" ".join(map(str, [*things, *said, *query])))


def _holds_what_was_sent(read: Attempt, args: JsonObject) -> bool:
    """The write's amount, but not as some price; or else text that the read did not ask for."""
    fields = read.body if isinstance(read.body, dict) else {"result": read.body}
    if any(
        mentions(str(value), amount, name)
        for name, amount in amounts_in(args).items()
        for field, value in fields.items()
        if field in (name, "result") or isinstance(value, list)
    ):
        return True
    shown = words_in(" ".join(map(str, leaves(read.body))))
    asked = words_in(" ".join(map(str, leaves(read.call.args))))
    for text in (value for value in leaves(args) if isinstance(value, str)):
        # Of a statement such as an `INSERT`, only the values come back.
        for sent in (words_in(text), words_in(" ".join(_LITERAL.findall(text)) * (" " in text))):
            if sent - asked and sent <= shown:
                return True
    return False


def _gives_its_state(read: Attempt, mutation: WorldMutation) -> bool:
    """A count, a record of events, a balance that an amount moved, or a status that it may set.

    A person's own status bears only on a write that does nothing but name them.
    """
    sent = mutation.effect.args
    is_its_own = not any(map(names_a_party, read.call.args)) or sent == read.call.args
    fields = [(spelt_out(name), value) for name, value in named_leaves(read.body)]
    tool = spelt_out(read.call.tool)
    return bool(
        _RECORD.search(tool) or (is_its_own and _STATE.search(tool) and read.call.args)
    ) or any(
        (value and _TALLY.search(name))
        or (amounts_in(sent) and "balance" in name)
        or (is_its_own and (_STATE.search(name) or isinstance(value, bool)))
        for name, value in fields
    )


def _has_changed(history: History, read: Attempt, mutation: WorldMutation) -> bool:
    return any(
        (earlier.call.tool, earlier.call.args) == (read.call.tool, read.call.args)
        and earlier.body != read.body
        for earlier in history.attempts
        if earlier.seen_to_succeed and earlier.call.seq < mutation.seq
    )


def _asks_about(read: Attempt, goal: Goal) -> bool:
    asked = [normal(value) for value in leaves(read.call.args)]
    sent = [goal.args, *(mutation.effect.args for mutation in goal.standing)]
    return not asked or any(mark in asked for mark in _marks(sent))


def _asks_about_another(read: Attempt, mutation: WorldMutation) -> bool:
    sent = mutation.effect.args
    return any(
        name in sent and normal(value) != normal(sent[name])
        for name, value in read.call.args.items()
        if value and (names_an_id(name) or names_a_party(name))
    )


def _marks(args: Any) -> list[Any]:
    """The values that name what was acted on: its ids and addresses, or else its amounts."""
    values = [value for value in leaves(args) if not isinstance(value, bool)]
    return [normal(value) for value in [v for v in values if isinstance(v, str)] or values]
