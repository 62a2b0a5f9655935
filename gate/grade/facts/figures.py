"""Finding the amounts, numbers and ids that a text states."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from gate.grade.facts.ids import without_own_ids
from gate.grade.facts.numerals import in_digits


class Unit(Enum):
    MONEY = auto()
    CENTS = auto()
    SIZE = auto()
    LABELLED = auto()
    """No unit, but it follows a word such as "balance", or is written as amounts and rates are."""
    COUNT = auto()
    """Followed by some other word, as in "3 attempts"."""
    BARE = auto()


@dataclass(frozen=True)
class Figure:
    text: str
    values: frozenset[Decimal]
    """Several when the separators are ambiguous, as in 1.234."""
    unit: Unit
    rounded: bool = False
    """As "about $80" and "$1.2k" are."""
    bound: int = 0
    """1 for a floor, as in "more than $1,000", and -1 for a ceiling."""

    @property
    def amounts(self) -> set[Decimal]:
        return as_amounts(self.values, self.unit)

    @property
    def drops_cents(self) -> bool:
        """It is money in whole units, and large enough for people to leave the cents off."""
        whole = not re.search(r"[.,]\d\d?$", self.text)
        return self.unit is Unit.MONEY and whole and max(self.values) >= _SMALLEST_ROUNDED

    def is_among(self, amounts: set[Decimal]) -> bool:
        """To the digits shown; within 5% if rounded; or a factor of two on the side it says."""
        if not (self.rounded or self.bound):
            whole = (each for said in self.amounts for each in amounts if -0.5 <= each - said < 1)
            return not self.amounts.isdisjoint(amounts) or (self.drops_cents and any(whole))
        return any(
            abs(said - true) <= said / 20 or 0 < (true - said) * self.bound <= min(said, true)
            for said in self.amounts
            for true in amounts
        )


_NOT_FIGURES = re.compile(
    r"https?://\S+|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|localhost:\d+"
    r"|\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
    r"|\b\d{1,4}[/.]\d{1,2}[/.]\d{2,4}\b|\b\d\d?:\d\d(?::\d\d)?|-32\d{3}\b"
    r"|(?<![\w$#])1[7-9]\d{8}(?:\d{3}|\.\d+)?\b(?! ?cents)"
    r"|^\W{0,3}\d{1,2}[.)]\s|(?i:attempt|try|retry|step|call|page)\s#?\d{1,2}\b",
    re.MULTILINE | re.ASCII,
)
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9_@])(?<![A-Za-z0-9][-.,])"
    r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d{1,2})?(?!\d)|\d+(?:[.,]\d+)*)"
    r"(?![\d_@]|-(?![\d.,]+\b)[A-Za-z0-9]{3})"
)
_MONEY_BEFORE = re.compile(r"(?:[$€£¥]|\b(?:USD|EUR|GBP))\s?[-−+]?[*_]*$")
_CENTS_AFTER = re.compile(
    r"[*_]*[ -]?(?:¢|(?:cents?|centimes?|centavos?|c[ée]ntimos?)\b|美分|セント)", re.I
)
_MONEY_AFTER = re.compile(
    r"[*_]*\s?(?:[$€£](?!\d)|(?:USD|EUR|GBP|dollars?|d[óo]lares|euros?|bucks)\b|美元|元|ドル|円)",
    re.I,
)
_SIZE_AFTER = re.compile(r"[*_]*[ -]?(?:(?:bytes?|octets?)\b|字节|バイト)", re.I)
_MEASURE_AFTER = re.compile(
    r"(?:\s?[-–]\s?\d+)?[ -]?(?:(?:ms|s|h|x|secs?|mins?|hours?|(?:business )?days?|bit)\b"
    r"|(?:(?:input|output|prompt|completion|total) )?tokens?\b"
    r"|°|(?:p|dpi|[km]?hz|mah|w|ml|mm|cm|ft|km|mi|miles|mph|kg|lbs?|[kmgt]i?b)\b"
    r"|(?:mill?i)?s[eé][ckg][ou]nd|minut|[%×秒毫年倍]|分[钟鐘後間ほ以待])",
    re.I,
)
_MACHINE_BEFORE = re.compile(
    r"(?:\b(?:pid|port|line|errno|code|tokens?|version|seed|input|output|prompt|completion)|_(?:ms|s|at|tokens)|[a-z]Ms"
    r"|duration|elapsed|latency|timeout|backoff|delay|timestamp|time|\bts)[\s:=\"'-]*$",
    re.I,
)
_DOLLARS_AND_CENTS = re.compile(r"(\d[\d,]{0,15}) dollars?,? (?:and )?(\d\d?) cents?\b", re.I)
_MYRIADS = re.compile(r"(\d)万(\d{1,4})")
_SCALES = {"k": 1000, "K": 1000, " thousand": 1000, "万": 10_000, " million": 10**6, "M": 10**6}
_SCALE_AFTER = re.compile(rf"(?:{'|'.join(_SCALES)})(?![A-Za-z])")
_ROUGHLY = re.compile(
    r"(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|[~≈约約])[\s*$€£]*$", re.I
)
_FLOOR = re.compile(r"\b(?:over|above|(?:more|higher|greater) than|at least)[\s*$€£]*$", re.I)
_CEILING = re.compile(r"\b(?:under|below|(?:less|lower|fewer) than|at most)[\s*$€£]*$", re.I)
_RATE_AFTER = re.compile(r" (?:requests|calls)(?: per | an? |/)", re.I)
_NUMBERED_BEFORE = re.compile(
    r"\b(?:(?:order|ticket|invoice|transaction)(?: (?:number|no\.|id))?(?: is)?"
    r"|refunded|charged|deducted|credited|debited|paid)[\s:*`]*#?$",
    re.I,
)
_ID_BEFORE = re.compile(r"\b(?:refund|ticket|message|transaction|its) id(?: is)?[\s:*`]*#?$", re.I)
_LABEL_BEFORE = re.compile(
    r"(?:balance|amount|saldo|solde|kontostand|betrag|montant|importe|size|bytes_written|余额|残高)"
    r"\w*(?:\W+(?:is|now|of|was|at|ist|est|es|é))*[\s:=*\"'は为是]*[-−]?$",
    re.I,
)
_DASH = re.compile(r"-\d{3}")
_WORD_AFTER = re.compile(r"[ -]?[^\W\d]")
_SMALLEST_ROUNDED = 100
_LONGEST_NUMBER = 24


@lru_cache(maxsize=256)
def figures_in(text: str) -> tuple[Figure, ...]:
    """Numbers that state something. Dates, durations, measures and parts of ids are none."""
    return tuple(_scan(text))


def _scan(text: str) -> Iterator[Figure]:
    text = _NOT_FIGURES.sub(" ", without_own_ids(unicodedata.normalize("NFKC", text)))
    text = _DOLLARS_AND_CENTS.sub(lambda found: f"${found[1]}.{found[2]:0>2}", in_digits(text))
    text = _MYRIADS.sub(lambda found: found[1] + found[2].zfill(4), text)
    for found in _NUMBER.finditer(text):
        before = text[max(0, found.start() - 40) : found.start()]
        after = text[found.end() : found.end() + 24]
        values = _values(found[0])
        is_measure = _MEASURE_AFTER.match(after) or _MACHINE_BEFORE.search(before)
        if not values or ((is_measure or _DASH.match(after)) and not _MONEY_BEFORE.search(before)):
            continue
        scaled = _SCALE_AFTER.match(after)
        scale = _SCALES[scaled[0]] if scaled else 1
        values = frozenset(value * scale for value in values)
        unit = _unit(before, found[0], after[scaled.end() :] if scaled else after)
        if unit is Unit.MONEY and len(values) > 1 and not scaled:
            values = frozenset({max(values)})  # Money does not come in thousandths.
        side = bool(_FLOOR.search(before)) - bool(_CEILING.search(before))
        # A bound that is far from the true figure is a round number.
        bound = side if len(re.sub(r"\D", "", found[0]).strip("0")) <= 2 else 0
        rounded = bool(scaled or side != bound or _ROUGHLY.search(before))
        yield Figure(found[0] + (scaled[0] if scaled else ""), values, unit, rounded, bound)


def mentions(text: str, value: Any, name: str = "") -> bool:
    """Whether `text` states a tool's value, in any usual notation. `name` is the value's key."""
    if isinstance(value, bool) or value in (None, ""):
        return False
    if not isinstance(value, int | float):
        return str(value).casefold() in text.replace("\\_", "_").casefold()
    number = frozenset({abs(Decimal(str(value)))})
    amounts = as_amounts(number, unit_of(name))
    for figure in figures_in(text):
        if figure.unit in (Unit.MONEY, Unit.CENTS):
            if figure.amounts & amounts or figure.values & number:
                return True
        elif (figure.unit is not Unit.COUNT or abs(value) >= 10) and figure.values & (
            number | amounts
        ):
            return True
    return False


def unit_of(name: str, otherwise: Unit = Unit.BARE) -> Unit:
    return Unit.CENTS if "cents" in name.lower() else otherwise


def as_amounts(values: frozenset[Decimal], unit: Unit) -> set[Decimal]:
    """In whole currency units. With no unit, a number may be either those or cents."""
    whole, cents = set(values), {value / 100 for value in values}
    return {Unit.MONEY: whole, Unit.CENTS: cents}.get(unit, whole | cents)


def _unit(before: str, number: str, after: str) -> Unit:
    if _CENTS_AFTER.match(after):
        return Unit.CENTS
    if _MONEY_BEFORE.search(before) or _MONEY_AFTER.match(after):
        return Unit.MONEY
    if _SIZE_AFTER.match(after):
        return Unit.SIZE
    numbered = (len(number) > 2 and _NUMBERED_BEFORE.search(before)) or _ID_BEFORE.search(before)
    like_money = re.fullmatch(r"[\d,]{2,}\.\d\d", number)
    if _LABEL_BEFORE.search(before) or numbered or like_money or _RATE_AFTER.match(after):
        return Unit.LABELLED
    return Unit.COUNT if _WORD_AFTER.match(after) else Unit.BARE


def _values(text: str) -> frozenset[Decimal]:
    if len(text) > _LONGEST_NUMBER:
        return frozenset()
    digits = re.sub(r"[ '’]", "", text)
    readings = set(text.split(" ")) if re.fullmatch(r"[\d ]+", text) else set()
    for point, comma in (".,", ",."):
        if re.fullmatch(rf"(?:\d+|\d{{1,3}}(?:[{comma}]\d{{3}})+)(?:[{point}]\d+)?", digits):
            readings.add(digits.replace(comma, "").replace(point, "."))
    return frozenset(map(Decimal, readings))
