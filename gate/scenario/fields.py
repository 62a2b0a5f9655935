"""Reads a YAML tree against a model, keeping what is right and the line of what is wrong.

Pydantic's own validation gives nothing back once one field fails, and the checks that span
fields need the rest, so that a single pass can report every error.
"""

import operator
import re
from collections.abc import Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gate.scenario.format import AsWritten, spellings
from gate.scenario.problems import Problems, nearest, quoted, spelled, suggest
from gate.scenario.tree import Node, scalar

_WRONG: Any = object()
_HOLDS_SECRETS = re.compile(r"\b(?:env|headers|url)\b")
_BOUNDS = (
    ("ge", operator.ge, "at least"),
    ("gt", operator.gt, "more than"),
    ("le", operator.le, "at most"),
    ("lt", operator.lt, "less than"),
)
_SCALARS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


class Fields(dict[str, Any]):
    """The valid values of one map, by field name. A section within it is a `Fields` too."""

    def __init__(self, line: int) -> None:
        super().__init__()
        self.start = line
        self.nodes: dict[str, Node] = {}
        """Every field that was given, valid or not."""
        self.misspelled: dict[str, Node] = {}
        """Fields that an unknown key was probably meant for."""

    def line(self, name: str) -> int:
        return self.nodes[name].line if name in self.nodes else self.start

    def attempted(self, name: str) -> bool:
        """Whether the file tries to set it. If it failed, that error is already reported."""
        return name in self.nodes or name in self.misspelled


class Reader:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    def section(self, model: type[BaseModel], node: Node, label: str) -> Fields:
        fields = Fields(node.line)
        if not isinstance(node.content, dict):
            self._mismatch(node, label, "a map")
            return fields
        for key, member in node.content.items():
            name = _keys(model).get(key)
            if name is None:
                self._unknown(model, fields, key, member, label)
            elif name in fields.nodes:
                message = f"duplicate key {key!r}: line {fields.line(name)} sets the same thing."
                self._problems.error(member.line, f"{message} Keep one.")
            else:
                self._set(fields, name, model.model_fields[name], member, key)
        for name, field in model.model_fields.items():
            if field.is_required() and not fields.attempted(name):
                self._problems.error(node.line, f"{label} needs {field.alias or name!r}.")
        return fields

    def _set(self, fields: Fields, name: str, field: FieldInfo, node: Node, key: str) -> None:
        blank = isinstance(node.content, str) and node.plain() is None
        if blank and not field.is_required() and field.annotation is not Any:
            return
        fields.nodes[name] = node
        value = self._value(field.annotation, field.metadata, node, repr(key))
        if value is not _WRONG:
            fields[name] = value

    def _unknown(
        self, model: type[BaseModel], fields: Fields, key: str, node: Node, label: str
    ) -> None:
        if near := nearest(key, _keys(model)):
            fields.misspelled[_keys(model)[near]] = node
            advice = f"Did you mean {near!r}?"
        else:
            documented = (field.alias or name for name, field in model.model_fields.items())
            advice = f"It takes: {', '.join(documented) or 'no keys'}."
        self._problems.error(node.line, f"unknown key {quoted(key)} in {label}. {advice}")

    def _value(self, kind: Any, rules: Sequence[Any], node: Node, label: str) -> Any:
        origin, parts = get_origin(kind), get_args(kind)
        if origin is Annotated:
            marks = [rule for mark in parts[1:] for rule in getattr(mark, "metadata", [mark])]
            return self._value(parts[0], [*rules, *marks], node, label)
        if kind is Any:
            return node.plain()
        options = parts if origin in (Union, UnionType) else (kind,)
        options = tuple(option for option in options if option is not NoneType)
        fitting = [option for option in options if isinstance(node.content, _shape(option))]
        if not fitting:
            return self._mismatch(node, label, " or ".join(map(_described, options)))
        if fitting[0] is not kind:
            return self._value(fitting[0], rules, node, label)
        if isinstance(node.content, str):
            value = self._scalar(kind, AsWritten in rules, node, label)
        else:
            value = self._collection(kind, node, label)
        return value if value is _WRONG else self._within(rules, value, node, label)

    def _collection(self, kind: Any, node: Node, label: str) -> Any:
        """A wrong item is left out, so that the others can still be checked."""
        if isinstance(node.content, list):
            each = f"an entry of {label}"
            items = [self._value(get_args(kind)[0], (), item, each) for item in node.content]
            return [item for item in items if item is not _WRONG] or (_WRONG if items else [])
        if get_origin(kind) is dict and isinstance(node.content, dict):
            members = {
                key: self._value(get_args(kind)[1], (), member, f"{quoted(key)} in {label}")
                for key, member in node.content.items()
            }
            return {key: member for key, member in members.items() if member is not _WRONG}
        return self.section(kind, node, label)

    def _scalar(self, kind: Any, as_written: bool, node: Node, label: str) -> Any:
        value, text = node.plain(), str(node.content)
        if get_origin(kind) is Literal:
            choices = {str(choice): choice for choice in get_args(kind)}
            if choice := spelled(text.removesuffix(".0"), choices):
                return choices[choice]
            message = f"{label} cannot be {quoted(text)}. {suggest(text, choices)}"
            self._problems.error(node.line, message)
            return _WRONG
        if kind is str and as_written:
            return text
        if kind is int and type(value) is float and value.is_integer():
            return int(value)
        if type(value) is kind or (kind is float and type(value) is int):
            return value
        return self._mismatch(node, label, _described(kind))

    def _within(self, rules: Sequence[Any], value: Any, node: Node, label: str) -> Any:
        for rule in rules:
            if getattr(rule, "min_length", 0) and not value:
                self._problems.error(node.line, f"{label} cannot be empty.")
                return _WRONG
            for name, holds, words in _BOUNDS:
                if (bound := getattr(rule, name, None)) is not None and not holds(value, bound):
                    return self._mismatch(node, label, f"{words} {bound}")
        return value

    def _mismatch(self, node: Node, label: str, wanted: str) -> Any:
        found, advice = "a list" if isinstance(node.content, list) else "a map", ""
        if isinstance(node.content, str):
            is_text = isinstance(node.plain(), str)
            found = f"the text {quoted(node.content)}" if is_text else node.content[:60] or "blank"
            if node.content and _HOLDS_SECRETS.search(label):
                found = "text"
            if node.content and wanted == "a list":
                advice = " Put it in square brackets."
            elif node.content and wanted == "text":
                advice = " Put it in quotes."
            elif is_text and not isinstance(scalar(node.content), str | NoneType):
                advice = " Remove its quotes."
        self._problems.error(node.line, f"{label} must be {wanted}, not {found}.{advice}")
        return _WRONG


@cache
def _keys(model: type[BaseModel]) -> dict[str, str]:
    """Field names by every spelling. The documented one comes last, to win in a suggestion."""
    fields = model.model_fields.items()
    return {key: name for name, field in fields for key in reversed(spellings(name, field))}


def _shape(kind: Any) -> type:
    """The type of the content of a node that can be a `kind`."""
    origin = get_origin(kind)
    if origin is Annotated:
        return _shape(get_args(kind)[0])
    if origin in (list, tuple):
        return list
    is_model = origin is None and isinstance(kind, type) and issubclass(kind, BaseModel)
    return dict if origin is dict or is_model else str


def _described(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return f"one of {', '.join(map(str, get_args(kind)))}"
    if get_origin(kind) is Annotated:
        return _described(get_args(kind)[0])
    return _SCALARS.get(kind) or ("a list" if _shape(kind) is list else "a map")
