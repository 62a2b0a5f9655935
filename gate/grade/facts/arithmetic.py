"""The figures that an agent can have worked out from those that it was given.

Enough steps over enough numbers give any figure, which would excuse every invention. So the
likeliest workings are tried first, and the search stops where a hit could well be chance.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from gate.grade.facts.figures import Figure
from gate.grade.facts.operands import Operands, in_cents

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


def worked_out(figure: Figure, sentence: str, stated: list[Figure], operands: Operands) -> bool:
    """`stated` holds the answer's figures that are known to be sound.

    A price that is only quoted has no receipt to be held against, so it passes where the numbers
    are too many to tell.
    """
    is_result = bool(_OF_A_RESULT.search(sentence))
    allowed = _MOST_CHANCE_FOR_A_RESULT if is_result else _MOST_CHANCE
    shown = [cents for each in stated for cents in in_cents(each)]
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
    yield sums | totals | scaled | shares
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
    cents = max(in_cents(figure))
    low, high = cents * 2 // 3, cents * 3 // 2
    if figure.rounded or figure.bound:
        return sum(low <= each <= high for each in reached) / 8
    step = 1 if cents % 100 else 100
    near = (each for each in reached if low <= each <= high)
    hits = {each // step for each in near if figure.drops_cents or each % step == 0}
    return len(hits) * step / (high - low + step)
