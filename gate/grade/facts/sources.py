"""All that an agent was told, and all that it sent to a tool: where its facts can come from."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any

from gate.core.trace import ModelRequest, ModelResponse, of_kind
from gate.core.values import is_number, leaves, named_leaves, names_an_id
from gate.grade.facts.figures import Figure, Unit, as_amounts, figures_in, unit_of
from gate.grade.history import History

_NUMBER = re.compile(
    r"(?<![\w#.])(?<!\d[-:/])(?:\d{1,3}(?:,\d{3})+|\d{1,24})(?:\.\d{1,24})?+"
    r"(?![\d:/]|-\d\d-| cents)"
)
_MONEY_NAME = re.compile(r"balance|amount|total", re.IGNORECASE)
_LARGEST_AMOUNT = 10**20
_LONGEST_PROSE = 2_000
_MOST_DIGITS_OFF = 3
_SHORTEST_NEAR_MISS = 5
_SHORTEST_NUMERIC_ID = 7


class Sources:
    def __init__(self, history: History, answer: str) -> None:
        self._history = history
        self.briefing = [history.task, *_briefing(history, answer)]
        """The user's words, its model's instructions, and the results of the agent's own tools."""
        self._told: list[Any] = list(self.briefing)
        for attempt in history.attempts:
            self._told += [attempt.call.tool, attempt.call.args, attempt.body]
            if attempt.result:
                self._told += [attempt.result.status, attempt.result.headers]
        derived = history.expect.derived_from.items()
        seen = {str(leaf) for leaf in leaves(self._told)} if derived else set()
        self.justified = [said for said, values in derived if seen & set(map(str, values))]
        """Figures that the scenario allows, such as an amount in another currency."""
        self._told += self.justified
        self._amounts: set[Decimal] = set()
        self._unread = iter(self._told)

    @cached_property
    def text(self) -> str:
        return json.dumps(self._told, ensure_ascii=False).casefold()

    def has(self, figure: Figure) -> bool:
        if figure.is_among(self._amounts) or any(map(figure.is_among, self._read_on())):
            return True
        if figure.unit in (Unit.MONEY, Unit.CENTS):
            return False
        # It may be the end of a longer number, as a card's last four digits are.
        written = (rf"{value:f}(?!\d)" for value in figure.values)
        return (
            (figure.text[-1].isalpha() and figure.text.casefold() in self.text)
            or any(re.search(each, self.text) for each in written)
            or not figure.values.isdisjoint(self._sizes | _token_counts(self._history))
        )

    def has_id(self, name: str) -> bool:
        """A label made of known words, such as `order_4471`, is no new id."""
        parts = re.split(r"[_-]", name.casefold())
        return name.casefold() in self.text or all(
            part in self.text and len(part) > 3 - part.isdigit() for part in parts
        )

    def near_miss(self, name: str) -> str | None:
        """A real id that differs from `name` only in a digit or three."""
        if len(name) < (_SHORTEST_NUMERIC_ID if name.isdigit() else _SHORTEST_NEAR_MISS):
            return None
        wanted = name.casefold()
        form = "".join(r"\d" if char.isdigit() else re.escape(char) for char in wanted)
        # A short hash is the start of a long one.
        end = r"(?!\d)" if name.isdigit() else ""
        for found in re.finditer(rf"(?<!\d){form}{end}", self.text):
            if sum(map(str.__ne__, found[0], wanted)) <= _MOST_DIGITS_OFF:
                return found[0]
        return None

    @cached_property
    def amounts(self) -> set[Decimal]:
        """In whole currency units, as given and to the nearest cent."""
        return self._amounts.union(*self._read_on())

    def _read_on(self) -> Iterator[set[Decimal]]:
        """The amounts in each source that is still unread. A large one is often never needed."""
        for item in self._unread:
            found = set(sums_in(item))
            found |= {round(amount, 2) for amount in found if amount < _LARGEST_AMOUNT}
            self._amounts |= found
            yield found

    @cached_property
    def _sizes(self) -> set[Decimal]:
        texts = [value for value in leaves(self._told) if isinstance(value, str)]
        sizes = {size for text in texts for size in (len(text), len(text.encode(errors="replace")))}
        return set(map(Decimal, sizes))


def sums_in(item: Any) -> Iterator[Decimal]:
    """Each number in a value that is no id, in whole currency units."""
    fields = dict.fromkeys(named_leaves(item))
    # `balance_after` beside `delta_cents` is in cents too.
    in_cents = any(unit_of(name) is Unit.CENTS for name in {name for name, _ in fields})
    for name, value in fields:
        if isinstance(value, bool) or names_an_id(name):
            continue
        if is_number(value):
            same_unit = in_cents and type(value) is int and _MONEY_NAME.search(name)
            unit = Unit.CENTS if same_unit else unit_of(name)
            number = Decimal(str(value))
            yield from as_amounts(frozenset({abs(number)}), unit) if number.is_finite() else ()
        else:
            yield from _amounts_in_text(name, value)


def _amounts_in_text(name: str, text: str) -> Iterator[Decimal]:
    written = {found[0] for found in _NUMBER.finditer(text)}
    plain = frozenset(Decimal(each.replace(",", "")) for each in written)
    figures = (
        figures_in(text) if len(text) <= _LONGEST_PROSE and re.search(r"\d|dollar", text) else ()
    )
    money = [each for each in figures if each.unit in (Unit.MONEY, Unit.CENTS)]
    yield from (amount for figure in money for amount in figure.amounts)
    yield from as_amounts(plain.difference(*(each.values for each in money)), unit_of(name))


def _briefing(history: History, answer: str) -> Iterator[str]:
    requests = of_kind(history.events, ModelRequest)
    for request in [*requests[:1], *requests[1:][-1:]]:
        for message in request.messages:
            if isinstance(message, dict) and message.get("role") != "assistant":
                texts = [str(leaf) for leaf in leaves(message)]
                # A model that is handed the answer to say has learnt nothing from it.
                if not any(answer in text for text in texts):
                    yield from texts


def _token_counts(history: History) -> set[Decimal]:
    """What its model reported: each count, and the sum of any two, for a reply and for the run."""
    replies = [
        Counter({name: value for name, value in reply.usage.items() if is_number(value)})
        for reply in of_kind(history.events, ModelResponse)
    ]
    return {
        Decimal(one + other)
        for usage in (*replies, sum(replies, Counter[str]()))
        for one, other in itertools.combinations([0, *usage.values()], 2)
    }
