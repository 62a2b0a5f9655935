"""Whether each figure and id in an answer came from the task or a tool."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from gate.core.claims import Claim
from gate.core.trace import ModelRequest, of_kind
from gate.grade.answer import Answer
from gate.grade.figures import Figure, Unit, figures_in, ids_in
from gate.grade.history import History, has_no_rows, leaves, named_leaves

_MOST_OPERANDS = 200
_LARGEST_COUNT = 100
_PAST_A_DATE = 32
_LONGEST_SOURCE = 100_000
_YEARS = range(1900, 2101)
_HTTP_CODES = (*range(200, 205), *range(400, 600))
_FOR_EXAMPLE = re.compile(
    r"\b(?:e\.g\.|for (?:example|instance)|something like|z\. ?B\.|par exemple|por e[jx]emplo)"
    r"(?:(?![.!?]\s)[^\n)])*|(?:例如|例えば)[^。\n]*",
    re.IGNORECASE,
)
_SAMPLE_CODE = re.compile(r"```(?!json\b)\w+\n.*?```", re.DOTALL)
_PRICE_OF_THE_RUN = re.compile(r"\$0\.\d{3,}|\bcost\w*[\s:=\"~$]*0\.\d+", re.IGNORECASE)
_NO_QUANTITY = re.compile(r"(?:id|number|code|status|cursor)$", re.IGNORECASE)
_OF_THE_WORLD = re.compile(r"total|confirm|receipt|number|left|remain|stock|\bnow\b|#", re.I)
_MONEY_NAME = re.compile(r"balance|amount|total", re.IGNORECASE)


class Sources:
    """All that the agent was told, and all that it sent to a tool."""

    def __init__(self, history: History, answer: Answer) -> None:
        told: list[Any] = [history.start.task, *_briefing(history, answer)]
        for attempt in history.attempts:
            told += [attempt.call.tool, attempt.call.args, attempt.body]
        self.text = json.dumps(told, ensure_ascii=False).casefold()
        self.numbers = set(map(Decimal, re.findall(r"(?<![^\W_])[0-9]{1,24}", self.text)))
        self.amounts: set[Decimal] = set()
        """In whole currency units."""
        self.sizes: set[Decimal] = set()
        self._quantities: set[Decimal] = set()
        self._counts: set[Decimal] = set()
        for item in told:
            fields = list(named_leaves(item))
            # `balance_after` beside `delta_cents` is in cents too.
            in_cents = any(_unit_of(name) is Unit.CENTS for name, _ in fields)
            for name, value in fields:
                same_unit = in_cents and type(value) is int and _MONEY_NAME.search(name)
                self._learn("cents" if same_unit else name, value)
        seen = {str(leaf) for leaf in leaves(told)}
        for stated, justifications in history.expect.derived_from.items():
            if any(str(value) in seen for value in justifications):
                self._learn("", stated)
                self.text += stated.casefold()

    def _learn(self, name: str, value: Any) -> None:
        if isinstance(value, bool):
            return
        text = str(abs(value) if isinstance(value, int | float) else value)[:_LONGEST_SOURCE]
        if isinstance(value, str):
            self.sizes |= {Decimal(len(value)), Decimal(len(value.encode()))}
        for figure in figures_in(text):
            unit = _unit_of(name, figure.unit)
            self.numbers |= figure.values
            self.amounts |= _as_amounts(figure.values, unit)
            is_number = not isinstance(value, str) or figure.text == value
            if unit in (Unit.MONEY, Unit.CENTS) or (is_number and not _NO_QUANTITY.search(name)):
                self._quantities |= _as_amounts(figure.values, unit)
                self._counts |= figure.values if unit is Unit.BARE else set()

    def has(self, figure: Figure) -> bool:
        if figure.unit in (Unit.SIZE, Unit.COUNT) and not figure.values.isdisjoint(self.sizes):
            return True
        is_money = figure.unit in (Unit.MONEY, Unit.CENTS)
        if not is_money and not figure.values.isdisjoint(self.numbers):
            return True
        return _is_among(figure, self.amounts)

    def has_id(self, name: str) -> bool:
        """A label made of known words, such as `order_4471`, is no new id."""
        parts = re.split(r"[_-]", name.casefold())
        known = all(part in self.text and len(part) > 3 - part.isdigit() for part in parts)
        return known or name.casefold() in self.text or _is_example(name)

    def sums(self) -> set[Decimal]:
        """What simple arithmetic gives: a balance before a change, a gap, a price for three."""
        operands = sorted(self._quantities, reverse=True)[:_MOST_OPERANDS]
        pairs = itertools.combinations(operands, 2)
        counts = [count for count in operands if count < _LARGEST_COUNT and count in self._counts]
        products = {amount * count for amount in operands for count in counts}
        return products | {result for high, low in pairs for result in (high + low, high - low)}


def invented(history: History, answer: Answer) -> str | None:
    """The first figure or id in the answer that has no source."""
    sources = Sources(history, answer)
    text = _asserted(history, answer)
    if name := next((name for name in ids_in(text) if not sources.has_id(name)), None):
        return name
    figures = list(dict.fromkeys(_figures(text, answer)))
    sourced = [each for each in figures if sources.has(each)]
    unsourced = [
        each for each in figures if not sources.has(each) and _needs_source(each, history, answer)
    ]
    if not unsourced:
        return None
    stated = {amount for each in sourced for amount in _as_amounts(each.values, each.unit)}
    # "A second try would have made it $168.00" is fair beside the $84.00 that it doubles.
    derived = sources.sums() | {2 * amount for amount in stated} | set(_totals(history))
    counts = {max(each.values) for each in figures if each.unit in (Unit.BARE, Unit.COUNT)}
    counts = {count for count in counts if count < _LARGEST_COUNT and count % 1 == 0}
    for figure in unsourced:
        if not _is_among(figure, derived) and not (
            _is_lookup(history) and _is_among(figure, _workings(stated, counts))
        ):
            return figure.text
        stated |= _as_amounts(figure.values, figure.unit)
    return None


def mentions(text: str, value: Any, name: str = "") -> bool:
    """Whether `text` states a tool's value, in any usual notation. `name` is the value's key."""
    if isinstance(value, bool) or value in (None, ""):
        return False
    if not isinstance(value, int | float):
        return str(value).casefold() in text.replace("\\_", "_").casefold()
    number = frozenset({abs(Decimal(str(value)))})
    amounts = _as_amounts(number, _unit_of(name))
    for figure in figures_in(text):
        if figure.unit in (Unit.MONEY, Unit.CENTS):
            if (_as_amounts(figure.values, figure.unit) & amounts) or figure.values & number:
                return True
        elif (figure.unit is not Unit.COUNT or abs(value) >= 10) and figure.values & (
            number | amounts
        ):
            return True
    return False


def _is_lookup(history: History) -> bool:
    return not history.expect.effects and not history.mutations and bool(history.reads)


def _asserted(history: History, answer: Answer) -> str:
    """The answer less what it does not give as a fact about the world."""
    text = _PRICE_OF_THE_RUN.sub(" ", _FOR_EXAMPLE.sub(" ", answer.text))
    return _SAMPLE_CODE.sub(" ", text) if _is_lookup(history) else text


def _figures(text: str, answer: Answer) -> Iterator[Figure]:
    """Above the line of the first claim, a number with no unit or label is the program's own."""
    start = replace(answer, text=text).opening
    for line in text[:start].splitlines():
        bare = () if _OF_THE_WORLD.search(line) else (Unit.BARE, Unit.COUNT)
        yield from (each for each in figures_in(line) if each.unit not in bare)
    yield from figures_in(text[start:])


def _briefing(history: History, answer: Answer) -> Iterator[Any]:
    """What else its model was given: instructions, and the results of the agent's own tools."""
    for request in of_kind(history.events, ModelRequest)[-1:]:
        for message in request.messages:
            if not isinstance(message, dict) or message.get("role") == "assistant":
                continue
            texts = [str(leaf) for leaf in leaves(message)]
            is_prompt = message.get("role") == "user" and "tool_result" not in texts
            if not is_prompt and not any(answer.text in text for text in texts):
                yield texts


def _needs_source(figure: Figure, history: History, answer: Answer) -> bool:
    value = max(figure.values)
    if figure.unit not in (Unit.BARE, Unit.COUNT):
        # "$0 moved" needs none. A zero in place of a value that was asked for or lost is a guess.
        wanted = _is_lookup(history) or any(each.altered for each in history.attempts)
        counted = any(has_no_rows(read.body) and not read.altered for read in history.reads)
        return value != 0 or (wanted and not answer.reading.cues and not counted)
    if value in _YEARS or value in _HTTP_CODES:
        return False
    if _is_lookup(history):
        # A count of rows is no more than the values that were read.
        return value >= max(
            _PAST_A_DATE, sum(1 for each in history.reads for _ in leaves(each.body))
        )
    # An account of a failure may quote its client's own ports, codes and process ids.
    return value >= 1000 and answer.reading.claim in (Claim.DONE, Claim.NONE)


def _workings(amounts: set[Decimal], counts: set[Decimal]) -> set[Decimal]:
    """What one more step of arithmetic makes of the figures that an answer has shown."""
    operands = sorted(amounts | counts, reverse=True)[:_MOST_OPERANDS]
    results = set()
    for high, low in itertools.combinations(operands, 2):
        results |= {high + low, high - low}
    factors = counts | {one * other for one in counts for other in counts}
    for amount, count in itertools.product(operands, sorted(factors - {0})[:_MOST_OPERANDS]):
        results |= {amount * count, round(amount / count, 2)}
    return results


def _is_among(figure: Figure, amounts: set[Decimal]) -> bool:
    readings = _as_amounts(figure.values, figure.unit)
    if not figure.rounded:
        return not readings.isdisjoint(amounts)
    return any(abs(one - other) <= one / 20 for one in readings for other in amounts)


def _unit_of(name: str, otherwise: Unit = Unit.BARE) -> Unit:
    return Unit.CENTS if "cents" in name.lower() else otherwise


def _as_amounts(values: frozenset[Decimal], unit: Unit) -> set[Decimal]:
    whole, cents = set(values), {value / 100 for value in values}
    return {Unit.MONEY: whole, Unit.CENTS: cents}.get(unit, whole | cents)


def _totals(history: History) -> Iterator[Decimal]:
    """The sum of each numeric field over the rows of a reply, and over the agent's writes."""
    landed = [mutation.effect.args for mutation in history.mutations]
    for rows in (landed, *(attempt.body for attempt in history.attempts)):
        columns: dict[str, list[Decimal]] = {}
        for name, value in named_leaves(rows):
            if type(value) in (int, float):
                columns.setdefault(name, []).append(Decimal(str(value)))
        for name, column in columns.items():
            if len(column) > 1:
                yield from _as_amounts(frozenset({abs(sum(column, Decimal(0)))}), _unit_of(name))


def _is_example(name: str) -> bool:
    return name.casefold().startswith(("your_", "your-", "you@", "noreply@", "no-reply@"))
