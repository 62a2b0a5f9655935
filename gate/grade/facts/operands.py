"""The numbers, in cents, with which an agent is likely to have done its arithmetic."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any

from gate.core.record import JsonObject
from gate.core.values import is_number, leaves, names_an_id, words_in
from gate.grade.facts.figures import Figure, Unit, as_amounts, figures_in, unit_of
from gate.grade.facts.numerals import in_digits
from gate.grade.facts.sources import Sources
from gate.grade.history import History, records_in

_FEW_RECORDS = 12
_MOST_RECORDS = 5_000
_LARGEST_COUNT = 60
_PERIODS = {"week": (7,), "month": (12, 30), "year": (12,), "annual": (12,)}
_OF_A_WHOLE = ((0, 1), (1, 1), (1, -1))
_NO_COUNT = re.compile(r"^\W*\d+[.)] |\b[A-Z][a-z]{2,8} \d\d?\b(?! \w+s\b)", re.MULTILINE)
_COUNT = re.compile(r"(?<![\w$€£.,:/-])\d\d?(?![\d%:/]|[.,-]\d|\w\w)")
_FRACTION = re.compile(r"(?<![\w$€£.,])\d\d?\.\d+(?= ?[a-zA-Z×*])")
_PERCENT = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(?:%|percent)")


class Operands:
    def __init__(self, history: History, sources: Sources, answer: str) -> None:
        self._history, self._sources, self._answer = history, sources, answer
        self.has_receipt = bool(history.mutations)

    @cached_property
    def counts(self) -> set[int]:
        """What an amount may be multiplied by: small numbers, lists' lengths and periods."""
        text = in_digits(f"{self._answer}\n{self._history.task}", counts_too=True)
        counts = {int(each) for each in _COUNT.findall(_NO_COUNT.sub(" ", text))}
        counts |= {n for word, lengths in _PERIODS.items() if word in text for n in lengths}
        for record in self._in_play:
            counts |= {len(each) for each in record.values() if isinstance(each, list)}
            counts |= {each for each in record.values() if type(each) is int and each < 10}
        return {count for count in counts if 1 < count <= _LARGEST_COUNT}

    @cached_property
    def rates(self) -> set[Decimal]:
        """A quantity such as 1.5, a percentage, and the whole with that added or taken off."""
        found = _PERCENT.findall(f"{self._answer}\n{self._history.task}")[:_FEW_RECORDS]
        rates = {base + sign * Decimal(each) / 100 for each in found for base, sign in _OF_A_WHOLE}
        return rates | set(map(Decimal, _FRACTION.findall(self._answer)[:_FEW_RECORDS]))

    @cached_property
    def quantities(self) -> list[int]:
        """Those of the records in play, and the prices in the task and the instructions."""
        prose = (figures_in(text) for text in self._sources.briefing[:_FEW_RECORDS])
        money = (figure for figures in prose for figure in figures if figure.unit is Unit.MONEY)
        fields = (cents for record in self._in_play for cents in _numbers(record).values())
        return [*fields, *itertools.chain(*map(in_cents, money), *self.columns)]

    @cached_property
    def everything(self) -> list[int]:
        return sorted((round(amount * 100) for amount in self._sources.amounts), reverse=True)

    @cached_property
    def columns(self) -> list[list[int]]:
        """Each numeric field: down a list, over the writes, and over one tool's replies."""
        history = self._history
        by_tool = defaultdict(list)
        for attempt in history.attempts:
            by_tool[attempt.call.tool].append(attempt.data)
        tables = [
            *(each for record in self._in_play for each in record.values()),
            [each.effect.args for each in history.mutations],
            *(attempt.data for attempt in history.attempts),
            *by_tool.values(),
        ]
        texts = (each.body for each in history.attempts if isinstance(each.body, str))
        in_prose = ([c for one in figures_in(text[:2000]) for c in in_cents(one)] for text in texts)
        return [
            *(column for rows in tables if isinstance(rows, list) for column in _columns(rows)),
            *(column for column in in_prose if 0 < len(column) <= _FEW_RECORDS),
        ]

    def named_in(self, sentence: str) -> list[list[int]]:
        """Each numeric field, over the records whose ids a sentence gives."""
        named = words_in(sentence)
        rows = (record for record in self._in_play if _is_named(record, named))
        return [list(dict.fromkeys(column)) for column in _columns(rows)]

    @cached_property
    def _in_play(self) -> list[JsonObject]:
        """The records that were written, and those read that the answer or a write names."""
        history = self._history
        named = words_in(f"{self._answer} {[each.call.args for each in history.writes]}")
        read = history.records
        if len(read) > _FEW_RECORDS:
            read = [record for record in read if _is_named(record, named)]
        return [*records_in([[each.call.args, each.data] for each in history.writes]), *read]


def in_cents(figure: Figure) -> list[int]:
    unit = Unit.CENTS if figure.unit is Unit.CENTS else Unit.MONEY
    return [round(amount * 100) for amount in sorted(as_amounts(figure.values, unit))]


def _is_named(record: JsonObject, named: set[str]) -> bool:
    texts = (each for each in record.values() if isinstance(each, str) and 3 < len(each) < 40)
    ids = (text for text in texts if re.fullmatch(r"#?\w*\d\w*", text))
    return any(name.casefold().lstrip("#") in named for name in ids)


def _columns(rows: Iterable[Any]) -> list[list[int]]:
    by_field = defaultdict(list)
    for row in itertools.islice(rows, _MOST_RECORDS):
        for field, cents in _numbers(row if isinstance(row, dict) else {"": row}).items():
            by_field[field].append(cents)
    return list(by_field.values())


def _numbers(record: JsonObject, above: str = "") -> dict[str, int]:
    """A record's quantities, with those of a plain table in it, such as its prices."""
    found: dict[str, int] = {}
    for name, value in ((str(key), each) for key, each in record.items()):
        if isinstance(value, dict) and not above and all(map(is_number, leaves(value))):
            found |= _numbers(value, name)
        elif is_number(value) and abs(value) < 10**12 and not names_an_id(name):
            found[above + name] = round(value * (1 if unit_of(name) is Unit.CENTS else 100))
    return found
