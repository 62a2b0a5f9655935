"""Conditions on a call's arguments. An expression is parsed into a tree and never run as code.

condition   both ("or" both)*
both        test ("and" test)*
test        "not" test | "(" condition ")" | operand [operator operand]
operand     path | number | text | true | false | null | "[" operand, ... "]"
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gate.core.errors import UsageError
from gate.core.record import JsonObject

_MAX_LENGTH = 2000
_MAX_DEPTH = 20
_ROOTS = ("request", "args", "arguments", "params")
_NUMBER = r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?"
_PATH = r"[^\W\d]\w*(?:\.\w+|\[[0-9]+\])*"
_TOKEN = re.compile(
    rf"""{_NUMBER}(?![\w.])|{_PATH}|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
    r"|[=!]==?|[<>]=?|&&|\|\||\S"
)
_SPELLINGS = {"&&": "and", "||": "or", "!": "not", "=": "==", "===": "==", "!==": "!="}
_CONSTANTS = {"true": True, "false": False, "null": None}
_WORDS = ("and", "or", "not", "in", "contains", *_CONSTANTS)

_Value = Callable[[JsonObject], Any]


@dataclass(frozen=True)
class Condition:
    test: _Value
    paths: tuple[str, ...]
    """The paths that it reads, as they were written."""


def holds(when: str | JsonObject, args: JsonObject) -> bool:
    """Whether a fault entry's `when`, a map or an expression, is true of a call's arguments."""
    if isinstance(when, str):
        return bool(parse(when).test(args))
    value = _look_up(when["argPath"], args)
    if "equals" in when:
        return _equal(value, when["equals"])
    return _contains(value, when["contains"]) if "contains" in when else value is not None


def arguments_read(when: str | JsonObject) -> list[str]:
    """The names of the top-level arguments that a condition looks at."""
    paths = parse(when).paths if isinstance(when, str) else (when["argPath"],)
    return [_readings(path)[-1][0] for path in paths]


@lru_cache(maxsize=256)
def parse(expression: str) -> Condition:
    """Raises `UsageError`, which says what was expected and what was found."""
    if len(expression) > _MAX_LENGTH:
        raise UsageError(f"it is over the limit of {_MAX_LENGTH} characters")
    return _Parser(expression).whole()


class _Parser:
    def __init__(self, expression: str) -> None:
        tokens = (_SPELLINGS.get(token, token) for token in _TOKEN.findall(expression))
        self._ahead = [token.lower() if token.lower() in _WORDS else token for token in tokens]
        self._paths: list[str] = []

    def whole(self) -> Condition:
        test = self._either(0)
        if self._ahead:
            raise self._expected("a comparison, `and` or `or`")
        if not self._paths:
            raise UsageError("it reads no argument")
        return Condition(test, tuple(self._paths))

    def _either(self, depth: int) -> _Value:
        parts = self._series("or", lambda: self._both(depth))
        return lambda args: any(part(args) for part in parts)

    def _both(self, depth: int) -> _Value:
        parts = self._series("and", lambda: self._test(depth))
        return lambda args: all(part(args) for part in parts)

    def _test(self, depth: int) -> _Value:
        if depth > _MAX_DEPTH:
            raise UsageError(f"it is nested past the limit of {_MAX_DEPTH} levels")
        if self._take("not"):
            inner = self._test(depth + 1)
            return lambda args: not inner(args)
        if self._take("("):
            inner = self._either(depth + 1)
            self._close(")")
            return inner
        left = self._operand(bare_path=True)
        if not self._ahead or self._ahead[0] not in _OPERATORS:
            return left
        compare = _OPERATORS[self._ahead.pop(0)]
        right = self._list() if self._take("[") else self._operand(bare_path=False)
        return lambda args: compare(left(args), right(args))

    def _list(self) -> _Value:
        items = self._series(",", lambda: self._operand(bare_path=False))
        self._close("]")
        return lambda args: [item(args) for item in items]

    def _operand(self, *, bare_path: bool) -> _Value:
        token = self._ahead[0] if self._ahead else ""
        if token not in _WORDS and re.fullmatch(_PATH, token):
            # `currency == USD` is far likelier a missing pair of quotes than a second argument.
            if not bare_path and len(_readings(token)) == 1:
                raise UsageError(f'write text in quotes ("{token}") or an argument as request.NAME')
            self._paths.append(self._ahead.pop(0))
            return lambda args: _look_up(token, args)
        value: Any
        if token in _CONSTANTS:
            value = _CONSTANTS[token]
        elif len(token) > 1 and token[0] in "\"'":
            value = re.sub(r"\\(.)", r"\1", token[1:-1])
        elif (value := _number(token)) is None:
            raise self._expected("an argument or a value")
        self._ahead.pop(0)
        return lambda args: value

    def _series(self, separator: str, part: Callable[[], _Value]) -> list[_Value]:
        parts = [part()]
        while self._take(separator):
            parts.append(part())
        return parts

    def _take(self, token: str) -> bool:
        return self._ahead[:1] == [token] and bool(self._ahead.pop(0))

    def _close(self, bracket: str) -> None:
        if not self._take(bracket):
            raise self._expected(f"`{bracket}`")

    def _expected(self, what: str) -> UsageError:
        found = f"`{self._ahead[0]}`" if self._ahead else "the end"
        return UsageError(f"expected {what}, found {found}")


def _readings(path: str) -> list[list[str]]:
    """The path's steps as written, then without each leading `request.` or the like."""
    readings = [path.replace("[", ".").replace("]", "").split(".")]
    while len(readings[-1]) > 1 and readings[-1][0] in _ROOTS:
        readings.append(readings[-1][1:])
    return readings


def _look_up(path: str, args: JsonObject) -> Any:
    """None when the call has nothing there."""
    for steps in _readings(path):
        value: Any = args
        for step in steps:
            value = _member(value, step)
        if value is not None:
            return value
    return None


def _member(value: Any, step: str) -> Any:
    if isinstance(value, dict):
        return value.get(step)
    if isinstance(value, list | str) and step == "length":
        return len(value)
    if isinstance(value, list) and re.fullmatch("[0-9]{1,9}", step) and int(step) < len(value):
        return value[int(step)]
    return None


def _number(value: Any) -> int | float | None:
    if isinstance(value, str) and re.fullmatch(_NUMBER, value):
        return float(value) if "." in value else int(value)
    return value if type(value) in (int, float) else None


def _equal(left: Any, right: Any) -> bool:
    """A number equals the text that spells it, since ids come as either. True is not 1."""
    if type(left) is type(right):
        return bool(left == right)
    return _number(left) is not None and _number(left) == _number(right)


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return any(_equal(item, part) for item in whole)
    plain = (str, int, float)
    return type(whole) in plain and type(part) in plain and str(part) in str(whole)


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def ordered(left: Any, right: Any) -> bool:
        numbers = (_number(left), _number(right))
        if None not in numbers:
            return compare(*numbers)
        return isinstance(left, str) and isinstance(right, str) and compare(left, right)

    return ordered


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": _equal,
    "!=": lambda left, right: not _equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "contains": _contains,
    "in": lambda left, right: _contains(right, left),
}
