"""The limits on a scenario file, counted on the parser's events before anything is built."""

from collections.abc import Iterable
from typing import Any

import yaml

from gate.scenario.problems import Problems

MAX_BYTES = 2**20
MAX_LEVELS = 50
MAX_NODES = 100_000
MAX_CHARACTERS = 10 * 2**20

TOO_DEEP = f"the file is over the limit of {MAX_LEVELS} levels of nesting."
_TOO_MANY = f"the file is over the limit of {MAX_NODES:,} nodes, once aliases are expanded."
_TOO_LONG = f"the file is over the limit of {MAX_CHARACTERS >> 20} MB of text, aliases expanded."


def check_limits(events: Iterable[Any], problems: Problems) -> None:
    """Raises `Unreadable` at the first event past a limit.

    An alias adds its anchor's size, so a bomb is measured and never expanded. This is one flat
    loop because a refusal must be quick, and it may take 100,000 turns.
    """
    nodes = characters = reach = 0
    unclosed: list[tuple[str | None, int, int, int]] = []
    sizes: dict[str | None, tuple[int, int, int]] = {}
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            nodes += 1
            characters += len(event.value)
            if event.anchor:
                sizes[event.anchor] = (1, len(event.value), 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, nodes, characters, reach))
            sizes.pop(event.anchor, None)
            nodes += 1
            # The deepest level that anything within the innermost open collection gets to.
            reach = len(unclosed)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before, characters_before, outer_reach = unclosed.pop()
            levels = reach - len(unclosed)
            sizes[anchor] = (nodes - nodes_before, characters - characters_before, levels)
            reach = max(reach, outer_reach)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                message = f"the alias *{event.anchor} refers to no finished anchor above it."
                raise problems.fatal(line_of(event), message)
            more_nodes, more_characters, levels = sizes[event.anchor]
            nodes += more_nodes
            characters += more_characters
            reach = max(reach, len(unclosed) + levels)
        if reach > MAX_LEVELS:
            raise problems.fatal(line_of(event), TOO_DEEP)
        if nodes > MAX_NODES or characters > MAX_CHARACTERS:
            raise problems.fatal(line_of(event), _TOO_MANY if nodes > MAX_NODES else _TOO_LONG)


def line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1
