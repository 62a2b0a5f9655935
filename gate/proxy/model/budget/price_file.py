"""Reading a user's own prices."""

import math
from pathlib import Path
from typing import Any

import yaml

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.core.loose import parse
from gate.proxy.model.price_list import OwnPrice, Prices

_KEYS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
_FILE_LIMIT_BYTES = 2**20
_EXAMPLE = "`my-model: {input: 3, output: 15}`, in dollars for a million tokens"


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


def _price(where: str, row: Any) -> OwnPrice:
    given = {str(key).strip().lower(): row[key] for key in row} if isinstance(row, dict) else {}
    if unknown := [key for key in given if key not in _KEYS]:
        raise UsageError(f"{where} has the unknown key {unknown[0]!r}. Use {', '.join(_KEYS)}.")
    if not {"input", "output"} <= given.keys():
        raise UsageError(f"{where} needs `input` and `output`, as in {_EXAMPLE}.")
    amounts = {key: _dollars(f"{where}: {key}", value) for key, value in given.items()}
    return OwnPrice(**amounts)


def _dollars(where: str, value: Any) -> float:
    try:
        amount = float(str(value).removeprefix("$")) if isinstance(value, str | int | float) else -1
    except ValueError:
        amount = -1
    if not 0 <= amount < math.inf:
        raise UsageError(f"{where} must be a number of dollars, 0 or more.")
    return amount
