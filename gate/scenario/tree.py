"""YAML as a tree that keeps its lines.

Scalars follow YAML 1.2, as editors do: `no`, `on` and `2026-01-01` are text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.scenario.limits import MAX_BYTES, TOO_DEEP, check_limits, line_of
from gate.scenario.problems import Problems, quoted

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT = re.compile(
    r"[-+]?(([0-9]{1,30}\.[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?|[0-9]e[-+]?[0-9]{1,2})"
)
_CUT_OFF = re.compile(r" #[0-9]")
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
    builder = _Builder(text, problems)
    try:
        check_limits(_events(text), problems)
        for event in _events(text):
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


def _events(text: str) -> Iterator[Any]:
    return iter(_PARSER(text).get_event, None)


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    lines = text.removesuffix("\n").split("\n")
    at = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if "nesting depth" in str(error.problem):
        # The scanner reads ahead, and can reach its own limit before ours is seen.
        return at + 1, TOO_DEEP
    message = f"this is not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line != at:
        message += f" ({error.context} on line {error.context_mark.line + 1})"
    if re.match(r" *\t", lines[at]):
        message += ". Indent with spaces, not tabs"
    elif any("\xa0" in line for line in lines[max(at - 1, 0) : at + 1]):
        message += ". Replace the no-break space on this line, or the one above, with a plain one"
    elif lines[at].startswith("```"):
        message += ". Remove the Markdown fence"
    elif re.search(r":\s+\*", lines[at]) or "mapping values" in str(error.problem):
        message += ". Check the indentation, and put a value that holds `*` or `: ` in quotes"
    return at + 1, f"{message}."


class _Builder:
    """An alias shares its anchor's nodes."""

    def __init__(self, text: str, problems: Problems) -> None:
        self.documents: list[Node] = []
        self._text = text
        self._problems = problems
        self._starts: list[Any] = []
        self._children = [self.documents]
        self._anchors: dict[str | None, Node] = {}

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            bare = not event.style and event.tag != _STRING_TAG
            self._add(event, Node(event.value, line_of(event), bare))
            end = event.end_mark.index if event.end_mark else 0
            if bare and " " in event.value and _CUT_OFF.match(self._text, end):
                message = f"the text ends at {quoted(event.value)}, since ` #` starts a comment."
                self._problems.warn(line_of(event), f"{message} Put all of it in quotes.")
        elif isinstance(event, yaml.CollectionStartEvent):
            self._starts.append(event)
            self._children.append([])
        elif isinstance(event, yaml.CollectionEndEvent):
            start, children = self._starts.pop(), self._children.pop()
            is_map = isinstance(start, yaml.MappingStartEvent)
            self._add(start, Node(self._members(children) if is_map else children, line_of(start)))
        elif isinstance(event, yaml.AliasEvent):
            self._children[-1].append(self._anchors[event.anchor])

    def _add(self, event: Any, node: Node) -> None:
        if event.tag not in _HARMLESS_TAGS:
            self._problems.error(node.line, f"the YAML tag {quoted(event.tag)} is not allowed.")
        self._anchors[event.anchor] = node
        self._children[-1].append(node)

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
