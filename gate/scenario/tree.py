"""YAML as a tree that keeps its lines, built from the parser's events so that limits bite early.

Scalars follow YAML 1.2, as editors do: `no`, `on` and `2026-01-01` are text.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.scenario.problems import Problems, quoted

MAX_BYTES = 2**20
MAX_LEVELS = 50
MAX_NODES = 100_000
MAX_EXPANDED_CHARACTERS = 10 * 2**20

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT = re.compile(
    r"[-+]?(([0-9]{1,30}\.[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?|[0-9]e[-+]?[0-9]{1,2})"
)
_STRING_TAG = "tag:yaml.org,2002:str"
_HARMLESS_TAGS = {None, "!", _STRING_TAG} | {
    f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null", "seq", "map")
}


@dataclass(slots=True)
class Node:
    content: "str | list[Node] | dict[str, Node]"
    line: int
    """For a map's member, the line of its key."""
    bare: bool = False
    """A scalar with no quotes, which may be a number, a truth value or null."""

    def plain(self) -> Any:
        """The node as JSON data."""
        if isinstance(self.content, dict):
            return {key: member.plain() for key, member in self.content.items()}
        if isinstance(self.content, list):
            return [item.plain() for item in self.content]
        return scalar(self.content) if self.bare else self.content


def scalar(text: str) -> Any:
    """What `text` means when it stands with no quotes."""
    lower = text.lower()
    if lower in _CONSTANTS:
        return _CONSTANTS[lower]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(lower) else text


def read_tree(path: Path, problems: Problems) -> Node:
    """Raises `Unreadable` for a file that is missing, is not YAML or is past a limit."""
    try:
        text = read_text(path, limit_bytes=MAX_BYTES)
    except UsageError as error:
        raise problems.fatal(None, str(error)) from error
    return parse_tree(text, problems)


def parse_tree(text: str, problems: Problems) -> Node:
    builder = _Builder(problems)
    try:
        for event in yaml.parse(text, _PARSER):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        raise problems.fatal(*_syntax_error(error, text)) from error
    except yaml.reader.ReaderError as error:
        code = error.character
        line = text.count("\n", 0, max(text.find(chr(code)), 0)) + 1
        message = f"YAML does not allow the character U+{code:04X}. Remove it."
        raise problems.fatal(line, message) from error
    documents = [node for node in builder.documents if node.content != ""]
    if len(documents) > 1:
        problems.error(documents[1].line, "a file holds one scenario. Move this one to its own.")
    return documents[0] if documents else Node("", 1, bare=True)


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    lines = text.removesuffix("\n").split("\n")
    at = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    message = f"this is not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line != at:
        message += f" ({error.context} on line {error.context_mark.line + 1})"
    if re.match(r" *\t", lines[at]):
        message += ". Indent with spaces, not tabs"
    elif re.search(r":\s+\*", lines[at]) or "mapping values" in str(error.problem):
        message += ". Check the indentation, and put a value that holds `*` or `: ` in quotes"
    return at + 1, f"{message}."


@dataclass(slots=True)
class _Size:
    nodes: int = 0
    characters: int = 0
    levels: int = 0


@dataclass(slots=True)
class _Open:
    """A list or map whose end has not come yet."""

    start: Any
    before: _Size
    levels: int = 0
    children: list[Node] = field(default_factory=list)


class _Builder:
    """An alias shares its anchor's nodes and adds their size, so a bomb is never expanded."""

    def __init__(self, problems: Problems) -> None:
        self.documents: list[Node] = []
        self._problems = problems
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Node, _Size]] = {}
        self._total = _Size()

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            size = _Size(1, len(event.value))
            self._grow(event, size)
            bare = not event.style and event.tag != _STRING_TAG
            self._finish(event, Node(event.value, _line(event), bare), size)
        elif isinstance(event, yaml.CollectionStartEvent):
            before = _Size(self._total.nodes, self._total.characters)
            self._grow(event, _Size(1, 0, 1))
            self._open.append(_Open(event, before))
        elif isinstance(event, yaml.CollectionEndEvent):
            self._close(self._open.pop())
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                message = f"the alias *{event.anchor} refers to no finished anchor above it."
                raise self._problems.fatal(_line(event), message)
            node, size = self._anchors[str(event.anchor)]
            self._grow(event, size)
            self._attach(node, size)

    def _grow(self, event: Any, size: _Size) -> None:
        self._total.nodes += size.nodes
        self._total.characters += size.characters
        if len(self._open) + size.levels > MAX_LEVELS:
            limit = f"{MAX_LEVELS} levels of nesting"
        elif self._total.nodes > MAX_NODES:
            limit = f"{MAX_NODES:,} nodes, once aliases are expanded"
        elif self._total.characters > MAX_EXPANDED_CHARACTERS:
            limit = f"{MAX_EXPANDED_CHARACTERS // 2**20} MB of text, once aliases are expanded"
        else:
            return
        raise self._problems.fatal(_line(event), f"the file is over the limit of {limit}.")

    def _close(self, done: _Open) -> None:
        is_map = isinstance(done.start, yaml.MappingStartEvent)
        node = Node(self._members(done.children) if is_map else done.children, _line(done.start))
        nodes = self._total.nodes - done.before.nodes
        characters = self._total.characters - done.before.characters
        self._finish(done.start, node, _Size(nodes, characters, done.levels + 1))

    def _finish(self, event: Any, node: Node, size: _Size) -> None:
        if event.tag not in _HARMLESS_TAGS:
            self._problems.error(node.line, f"the YAML tag {quoted(event.tag)} is not allowed.")
        if event.anchor:
            self._anchors[event.anchor] = (node, size)
        self._attach(node, size)

    def _attach(self, node: Node, size: _Size) -> None:
        if not self._open:
            self.documents.append(node)
            return
        parent = self._open[-1]
        parent.children.append(node)
        if size.levels > parent.levels:
            parent.levels = size.levels

    def _members(self, children: list[Node]) -> dict[str, Node]:
        members: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.content, str):
                self._problems.error(key.line, "a key must be text. Put it in quotes.")
            elif key.content == "<<" and key.bare:
                merged = self._merged(value) | merged
            elif first := members.get(key.content):
                message = f"duplicate key {quoted(key.content)}, first on line {first.line}."
                self._problems.error(key.line, f"{message} Keep one.")
            else:
                members[key.content] = Node(value.content, key.line, value.bare)
        return merged | members

    def _merged(self, value: Node) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        for source in value.content if isinstance(value.content, list) else [value]:
            if isinstance(source.content, dict):
                merged = source.content | merged
            else:
                self._problems.error(source.line, "`<<` merges only maps.")
        return merged


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
