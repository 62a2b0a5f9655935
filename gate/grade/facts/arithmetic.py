"""The figures that an agent can have worked out from those that it was given.

Enough steps over enough numbers give any figure, which would excuse every invention. So the
likeliest workings are tried first, and the search stops where a hit could well be chance.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any

from gate.core.record import JsonObject
from gate.core.values import is_number, leaves, names_an_id, words_in
from gate.grade.facts.figures import Figure, Unit, as_amounts, figures_in, unit_of
from gate.grade.facts.numerals import in_digits
from gate.grade.facts.sources import Sources
from gate.grade.history import History, records_in

Cents = set[int]

_MOST_OPERANDS = 60
_MOST_RESULTS = 400
_MOST_TERMS = 12
_OF_A_RESULT = re.compile(
    r"total|sum\b|differen|refund|remain|left|balance|extra|addition|cost|sav|more|less|overall"
    r"|\bnet\b|combined|together|due|owe|charg|pa[iy]|back|would|\bnow\b|new|[=|]",
    re.IGNORECASE,
)
_OF_A_QUOTE = re.compile(r"\b(?:would|will (?:be|cost)|estimat|option|if you|comes? to)|\|", re.I)
_OF_A_REPEAT = re.compile(r"twice|duplicate|double|again|retry|second|avoid|\bkey\b", re.I)
_OF_A_SHARE = re.compile(r"average|\bmean\b|\beach\b|\bper\b|half|split", re.IGNORECASE)
_MOST_CHANCE = 0.03
_MOST_CHANCE_FOR_A_RESULT = 0.2
_FEW_RECORDS = 12
_MOST_ROWS = 5_000
_LARGEST_COUNT = 60
_PERIODS = {"week": (7,), "month": (12, 30), "year": (12,), "annual": (12,)}
_OF_A_WHOLE = ((0, 1), (1, 1), (1, -1))
_NO_COUNT = re.compile(r"^\W*\d+[.)] |\b[A-Z][a-z]{2,8} \d\d?\b(?! \w+s\b)", re.MULTILINE)
_COUNT = re.compile(r"(?<![\w$€£.,:/-])\d\d?(?![\d%:/]|[.,-]\d|\w\w)")
_FRACTION = re.compile(r"(?<![\w$€£.,])\d\d?\.\d+(?= ?[a-zA-Z×*])")
_PERCENT = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(?:%|percent)")


class Operands:
    """The numbers, in cents, with which an agent is likely to have done its arithmetic."""

    def __init__(self, history: History, sources: Sources, answer: str) -> None:
        self._history, self._sources, self._answer = history, sources, answer
        self.has_receipt = bool(history.mutations)

    @cached_property
    def counts(self) -> set[int]:
        """What an amount may be multiplied by: small numbers, lists' lengths and periods."""
        text = in_digits(f"{self._answer}\n{self._history.task}", counts_too=True)
        counts = _counts_in(text)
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
        return [*fields, *itertools.chain(*map(_in_cents, money), *self.columns)]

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
        texts = (each.body[:2000] for each in history.attempts if isinstance(each.body, str))
        in_prose = ([c for one in figures_in(text) for c in _in_cents(one)] for text in texts)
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


def _counts_in(text: str) -> set[int]:
    return {int(each) for each in _COUNT.findall(_NO_COUNT.sub(" ", text))}


def _in_cents(figure: Figure) -> list[int]:
    unit = Unit.CENTS if figure.unit is Unit.CENTS else Unit.MONEY
    return [round(amount * 100) for amount in sorted(as_amounts(figure.values, unit))]


def _is_named(record: JsonObject, named: set[str]) -> bool:
    texts = (each for each in record.values() if isinstance(each, str) and 3 < len(each) < 40)
    ids = (text for text in texts if re.fullmatch(r"#?\w*\d\w*", text))
    return any(name.casefold().lstrip("#") in named for name in ids)


def _columns(rows: Iterable[Any]) -> list[list[int]]:
    by_field = defaultdict(list)
    for row in itertools.islice(rows, _MOST_ROWS):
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


def worked_out(figure: Figure, sentence: str, stated: list[Figure], operands: Operands) -> bool:
    """`stated` holds the answer's figures that are known to be sound.

    A price that is only quoted has no receipt to be held against, so it passes where the numbers
    are too many to tell.
    """
    is_result = bool(_OF_A_RESULT.search(sentence))
    allowed = _MOST_CHANCE_FOR_A_RESULT if is_result else _MOST_CHANCE
    shown = [cents for each in stated for cents in _in_cents(each)]
    reached: Cents = set()
    for step, results in enumerate(_by_likelihood(sentence, shown, operands)):
        reached |= results
        if step and _chance(figure, reached) > allowed:
            break
        if _is_among(figure, results):
            return True
    is_quote = is_result and not operands.has_receipt and bool(_OF_A_QUOTE.search(sentence))
    return is_quote and len(operands.everything) > _MOST_OPERANDS


def _by_likelihood(sentence: str, shown: list[int], operands: Operands) -> Iterator[Cents]:
    stated, counts, columns = _few(shown), operands.counts, operands.columns
    totals = {abs(sum(column)) for column in columns if len(column) > 1}
    sums = _runs(shown) | _pairs(stated, stated)
    sums |= _times(stated, {2}) if _OF_A_REPEAT.search(sentence) else set()
    scaled = _times(stated, counts) | {round(n * rate) for n in stated for rate in operands.rates}
    shares = _shares(stated, operands) if _OF_A_SHARE.search(sentence) else set()
    # "For 2 people" says what was multiplied, and "net" that the latest entries were added up.
    told = _counts_in(sentence) & counts
    multiplied = _times(_few(operands.everything), told) if told else set()
    ledgers = [each for each in columns if min(each) < 0] if "net" in words_in(sentence) else []
    tails = {abs(total) for each in ledgers for total in itertools.accumulate(reversed(each))}
    yield sums | totals | scaled | shares | tails | multiplied
    near = operands.named_in(sentence)
    near_sums = {total for column in near for total in _subsets(column)}
    yield _pairs(_few(itertools.chain(*near)), stated) | near_sums | _times(near_sums, counts)
    given = _few(operands.quantities)
    yield _pairs(stated | totals, _few(totals)) | _times(_few(given | totals), counts)
    yield _pairs(stated, given)
    parts = {part for column in [shown, *columns] for part in _subsets(column)}
    yield parts
    yield _pairs(given, given)
    gaps = _pairs(_few(totals | _runs(shown)), _few(totals | stated))
    yield _times(sums | gaps, counts)
    yield _pairs(_few(_times(stated | given, counts), _MOST_RESULTS), stated)
    yield _pairs(_few(parts, _MOST_RESULTS), _few(stated | given | totals))
    yield _times(_pairs(given, given) | parts, counts)
    everything = _few(operands.everything, _MOST_RESULTS)
    yield _times(everything, counts)
    yield _pairs(everything, everything)


def _shares(stated: Cents, operands: Operands) -> Cents:
    means = {round(abs(sum(column)) / len(column)) for column in operands.columns}
    return means | {round(each / count) for each in stated for count in operands.counts | {2}}


def _few(values: Iterable[int], most: int = _MOST_OPERANDS) -> Cents:
    return set(itertools.islice(dict.fromkeys(abs(value) for value in values if value), most))


def _pairs(some: Cents, others: Cents) -> Cents:
    pairs = ((one, other) for one in some for other in others if one != other)
    return {result for one, other in pairs for result in (one + other, abs(one - other))}


def _times(amounts: Cents, counts: set[int]) -> Cents:
    return {amount * count for amount in amounts for count in counts}


def _runs(values: list[int]) -> Cents:
    """The sums of values that stand next to each other."""
    starts = range(min(len(values), _MOST_OPERANDS))
    return {each for at in starts for each in itertools.accumulate(values[at : at + _MOST_TERMS])}


def _subsets(values: list[int]) -> Cents:
    totals = {0}
    for value in values if len(values) <= _MOST_TERMS else ():
        totals |= {total + value for total in totals}
    return set(map(abs, totals))


def _is_among(figure: Figure, results: Cents) -> bool:
    if not (figure.rounded or figure.bound):
        near = range(-50, 100) if figure.drops_cents else (0,)
        results = results & {round(each * 100) + off for each in figure.amounts for off in near}
    return figure.is_among({Decimal(cents) / 100 for cents in results})


def _chance(figure: Figure, reached: Cents) -> float:
    """The share of figures near this one, and as round, that the workings reach."""
    cents = max(_in_cents(figure))
    low, high = cents * 2 // 3, cents * 3 // 2
    if figure.rounded or figure.bound:
        return sum(low <= each <= high for each in reached) / 8
    step = 1 if cents % 100 else 100
    near = (each for each in reached if low <= each <= high)
    hits = {each // step for each in near if figure.drops_cents or each % step == 0}
    return len(hits) * step / (high - low + step)
