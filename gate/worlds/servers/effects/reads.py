"""Looks at a server through its own read-only tools. The agent sees none of these calls."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from gate.core.calls import Call, Reply, Result
from gate.core.loose import compact, object_at
from gate.core.record import JsonObject
from gate.core.values import canonical, named_leaves, words
from gate.worlds.servers.effects.replies import size_of
from gate.worlds.servers.effects.state import Change, without_clocks, words_of
from gate.worlds.servers.effects.tools import Tool, plain

ALLOWANCE_BYTES = 2**21
"""What one tool may return in a trial. Without it a growing list makes the time quadratic."""

_MOST_READS = 8
_WAITS = {"wait", "poll", "watch", "listen", "stream", "sleep", "subscribe", "next"}
_A_NAME = re.compile(r"(?!.*://)\S{1,200}")

Readings = dict[str, tuple[Call, str]]
"""Each read and its reply, by its signature."""


class Reads:
    def __init__(self, send: Callable[[Call], Awaitable[Reply | None]], avoid: set[str]) -> None:
        """`send` gives None for no reply. `avoid` has the tools to leave alone, for a whole run."""
        self._send = send
        self._avoid = avoid
        self._agents_own: dict[str, Call] = {}
        self._spent: Counter[str] = Counter()
        self._latest: Readings = {}

    def note(self, read: Call, reply: Result) -> None:
        """A read that worked for the agent is one that we know how to make."""
        self._agents_own[read.tool] = Call(read.tool, read.args)
        if size_of(reply) > ALLOWANCE_BYTES:
            self._spent[read.tool] = ALLOWANCE_BYTES

    def forget(self) -> None:
        """A write went by unwatched."""
        self._latest = {}

    async def before(self, write: Call, tools: Mapping[str, Tool]) -> Readings:
        """What the last write left behind is not read again."""
        latest, self._latest = self._latest, {}
        readings: Readings = {}
        for key, read in dict(islice(self._choose(write, tools), _MOST_READS)).items():
            text = latest[key][1] if key in latest else await self._read(read)
            if text is not None:
                readings[key] = read, text
        return readings

    async def after(self, before: Readings) -> tuple[list[Change], set[str]]:
        """The changes, and the signatures of all the reads that could have shown one."""
        changes = []
        for key, (read, old) in before.items():
            new = await self._read(read)
            if new is None:
                continue
            if new != old and not await self._reads_the_same_again(read, new):
                self._spent[read.tool] = ALLOWANCE_BYTES
                continue
            self._latest[key] = read, new
            change = Change(key, (hash(old), hash(new)), words_of(old), words_of(new))
            if new != old and change.is_real:
                changes.append(change)
        return changes, set(self._latest)

    async def _reads_the_same_again(self, read: Call, text: str) -> bool:
        """A counter or a random figure changes with no write."""
        again = await self._read(read)
        return again is not None and without_clocks(again) == without_clocks(text)

    async def _read(self, read: Call) -> str | None:
        if read.tool in self._avoid or self._spent[read.tool] >= ALLOWANCE_BYTES:
            return None
        reply = await self._send(read)
        if reply is None:
            self._avoid.add(read.tool)
            return None
        body = reply.body if isinstance(reply, Result) else reply.message
        text = body if isinstance(body, str) else compact(body)
        self._spent[read.tool] += len(text)
        return text if self._spent[read.tool] < ALLOWANCE_BYTES else None

    def _choose(self, write: Call, tools: Mapping[str, Tool]) -> Iterator[tuple[str, Call]]:
        """Those that share most words with the write come first."""
        readers = [
            tool
            for tool in tools.values()
            if tool.known_to_read
            and _WAITS.isdisjoint(words(tool.name))
            and self._spent[tool.name] < ALLOWANCE_BYTES
        ]
        values, topic = _names_in(write), _stems(write.tool)
        for tool in sorted(readers, key=lambda tool: -len(topic & _stems(tool.name))):
            args = _arguments(tool, values)
            ours = None if args is None else Call(tool.name, args)
            for read in filter(None, [ours, self._agents_own.get(tool.name)]):
                yield canonical([read.tool, read.args]), read


def _stems(name: str) -> set[str]:
    return {word[:5] for word in words(name)}


def _names_in(write: Call) -> dict[str, Any]:
    """Its ids and paths. A statement or an address could make a careless read act."""
    return {
        plain(path.rpartition(".")[2]): value
        for path, value in named_leaves(write.args)
        if _A_NAME.fullmatch(str(value))
    }


def _arguments(tool: Tool, values: Mapping[str, Any]) -> JsonObject | None:
    """None when the write lacks one. A hand-written server may crash on a missing argument."""
    schema = object_at(tool.definition, "inputSchema")
    if "properties" not in schema and not tool.name.endswith("s") and "list" not in tool.name:
        return None
    needed = schema.get("required")
    if not isinstance(needed, list):
        needed = [name for name in tool.properties if "default" not in _property(tool, name)]
    scalars = (_property(tool, str(name)).get("type") not in ("array", "object") for name in needed)
    if all(scalars) and all(plain(str(name)) in values for name in needed):
        return {name: values[plain(name)] for name in needed}
    return None


def _property(tool: Tool, name: str) -> JsonObject:
    return object_at(tool.properties, name)
