"""What a reply costs: list prices, under a user's own."""

import math
import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import yaml

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.proxy.model.apis.base import Tokens
from gate.proxy.model.loose import parse

_FILE_LIMIT_BYTES = 2**20
_SNAPSHOT = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$")
_EXAMPLE = "`my-model: {input: 3, output: 15}`, in dollars for a million tokens"


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens. A cache price that is left out is the input price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None

    def of(self, tokens: Tokens) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        write_1h = write if self.cache_write_1h is None else self.cache_write_1h
        return (
            tokens.input * self.input
            + tokens.output * self.output
            + tokens.cache_read * read
            + tokens.cache_write * write
            + tokens.cache_write_1h * write_1h
        ) / 1e6


def _claude(sent: float, output: float) -> Price:
    return Price(sent, output, sent * 0.1, sent * 1.25, sent * 2)


_LISTED = {
    name: price
    for names, price in {
        "claude-opus-4-5 claude-opus-4-6": _claude(5, 25),
        "claude-opus-4 claude-opus-4-0 claude-opus-4-1 claude-3-opus": _claude(15, 75),
        "claude-sonnet-4 claude-sonnet-4-0 claude-sonnet-4-5 claude-sonnet-4-6": _claude(3, 15),
        "claude-3-5-sonnet claude-3-7-sonnet": _claude(3, 15),
        "claude-haiku-4-5": _claude(1, 5),
        "claude-3-5-haiku": _claude(0.8, 4),
        "gpt-5 gpt-5-1": Price(1.25, 10, 0.125),
        "gpt-5-mini": Price(0.25, 2, 0.025),
        "gpt-5-nano": Price(0.05, 0.4, 0.005),
        "gpt-5-2": Price(1.75, 14, 0.175),
        "gpt-4-1 o3": Price(2, 8, 0.5),
        "gpt-4-1-mini": Price(0.4, 1.6, 0.1),
        "gpt-4-1-nano": Price(0.1, 0.4, 0.025),
        "gpt-4o": Price(2.5, 10, 1.25),
        "gpt-4o-mini": Price(0.15, 0.6, 0.075),
        "o1": Price(15, 60, 7.5),
        "o3-mini": Price(1.1, 4.4, 0.55),
        "o4-mini": Price(1.1, 4.4, 0.275),
        "text-embedding-3-small": Price(0.02, 0),
        "text-embedding-3-large": Price(0.13, 0),
        "scripted": Price(0, 0),
    }.items()
    for name in names.split()
}


class Prices:
    def __init__(self, own: dict[str, Price] | None = None) -> None:
        self._own = {_plain(name): price for name, price in (own or {}).items()}

    def find(self, *models: str) -> Price | None:
        """The price of the first of these names that has one. A user's price beats a listed one.

        A dated name has its family's price. No other part of a name is guessed at, because
        `gpt-5-pro` costs many times what `gpt-5` does.
        """
        names = [form for model in models for form in _forms(_plain(model))]
        known = (table[name] for table in (self._own, _LISTED) for name in names if name in table)
        return next(known, None)


def load_prices(path: Path | None) -> Prices:
    """The list prices under those of a YAML or JSON file. Raises `UsageError` for a bad file."""
    if path is None:
        return Prices()
    text = read_text(path, limit_bytes=_FILE_LIMIT_BYTES)
    try:
        # JSON first: YAML refuses its tabs.
        table = parse(text) or yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}:{mark.line + 1}" if mark else path
        raise UsageError(f"{where}: this is not YAML or JSON. Write {_EXAMPLE}.") from error
    if not isinstance(table, dict):
        raise UsageError(f"{path} must map model names to prices, as in {_EXAMPLE}.")
    return Prices({str(name): _price(f"{path}: {name}", row) for name, row in table.items()})


def _price(where: str, row: Any) -> Price:
    known = [field.name for field in fields(Price)]
    given = {str(key).strip().lower(): row[key] for key in row} if isinstance(row, dict) else {}
    if unknown := [key for key in given if key not in known]:
        raise UsageError(f"{where} has the unknown key {unknown[0]!r}. Use {', '.join(known)}.")
    if not {"input", "output"} <= given.keys():
        raise UsageError(f"{where} needs `input` and `output`, as in {_EXAMPLE}.")
    return Price(**{key: _dollars(f"{where}: {key}", value) for key, value in given.items()})


def _dollars(where: str, value: Any) -> float:
    try:
        amount = float(str(value).removeprefix("$")) if isinstance(value, str | int | float) else -1
    except ValueError:
        amount = -1
    if not 0 <= amount < math.inf:
        raise UsageError(f"{where} must be a number of dollars, 0 or more.")
    return amount


def _plain(model: str) -> str:
    """Gateways write `claude-sonnet-4-5` as `claude-sonnet-4.5`."""
    return model.strip().lower().replace(".", "-")


def _forms(name: str) -> list[str]:
    bare = name.rpartition("/")[2]
    return [name, _SNAPSHOT.sub("", name), bare, _SNAPSHOT.sub("", bare)]
