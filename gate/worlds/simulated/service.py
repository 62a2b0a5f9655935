"""What simulated services share. A service is some state, and one method for each of its tools."""

import copy
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from gate.core.effects import Effect
from gate.core.record import JsonObject
from gate.worlds.base import Traits
from gate.worlds.ids import Ids
from gate.worlds.simulated.shapes import TEXT, Refusal, array, checked, invalid, record, text

KEY_ARGUMENT = "idempotency_key"
PAGE_ROWS = 50
CURSOR = {"cursor": text("The `next_cursor` of the previous page.")}

_KEY = text(
    "Optional. A repeat of a request under the same key returns the first result.", maxLength=255
)


class Setup(BaseModel):
    """A scenario's additions to a service's starting state."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


@dataclass(frozen=True)
class Outcome:
    body: JsonObject
    effects: tuple[Effect, ...] = ()
    replayed: bool = False


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    returns: JsonObject
    required: JsonObject = field(default_factory=dict)
    optional: JsonObject = field(default_factory=dict)
    identity: tuple[str, ...] | None = None
    """The arguments that tell one write from another. A tool with none is a read."""
    keyed: bool = False
    idempotent: bool = False
    destructive: bool = False
    recorded_as: str | None = None
    """For a batch tool, the single tool under whose name its effects are recorded."""

    @property
    def traits(self) -> Traits:
        return Traits(self.identity is None, KEY_ARGUMENT if self.keyed else None, self.identity)

    @cached_property
    def takes(self) -> JsonObject:
        return record(self.required, self.optional | ({KEY_ARGUMENT: _KEY} if self.keyed else {}))

    def definition(self) -> JsonObject:
        """The tool as MCP lists it: a copy, which a fault is free to edit."""
        read_only = self.traits.read_only
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": copy.deepcopy(self.takes),
            "outputSchema": copy.deepcopy(self.returns),
            "annotations": {
                "readOnlyHint": read_only,
                "destructiveHint": self.destructive,
                "idempotentHint": read_only or self.idempotent,
                "openWorldHint": False,
            },
        }


class Service:
    """A tool's method takes its checked arguments, and refuses before it changes anything."""

    name: ClassVar[str]
    tools: ClassVar[tuple[Tool, ...]]
    setup_model: ClassVar[type[Setup]]

    def __init__(self, setup: JsonObject, ids: Ids) -> None:
        self.ids = ids
        self._by_key: dict[str, tuple[tuple[str, JsonObject], Outcome]] = {}
        self.start(self.setup_model.model_validate(setup))

    def start(self, setup: Any) -> None:
        """Build the starting state from an instance of `setup_model`."""
        raise NotImplementedError

    def snapshot(self) -> Any:
        raise NotImplementedError

    def perform(self, tool: Tool, arguments: JsonObject) -> Outcome:
        """Raises `Refusal`. A refused call leaves its idempotency key unused."""
        args = checked(tool.takes, arguments)
        method: Callable[..., Outcome] = getattr(self, tool.name)
        key = args.get(KEY_ARGUMENT)
        if not key:
            return method(**args)
        if key not in self._by_key:
            outcome = method(**args)
            self._by_key[key] = ((tool.name, args), copy.deepcopy(outcome))
            return outcome
        request, first = self._by_key[key]
        if request != (tool.name, args):
            message = "This idempotency key was first used with other parameters. Nothing was done."
            raise Refusal("idempotency_error", message)
        return replace(first, effects=(), replayed=True)


def page_of(rows: str, row: JsonObject) -> JsonObject:
    """The shape of what `page` gives."""
    return record({rows: array(row), "has_more": {"type": "boolean"}}, {"next_cursor": TEXT})


def page(name: str, rows: Sequence[JsonObject], cursor: str) -> Outcome:
    """The rows from the offset `cursor` on, oldest first."""
    if not re.fullmatch(r"[0-9]{0,9}", cursor):
        raise invalid("cursor", "the next_cursor of an earlier page")
    start = int(cursor or 0)
    end = start + PAGE_ROWS
    body = {name: list(rows[start:end]), "has_more": end < len(rows)}
    return Outcome(body | {"next_cursor": str(end)} if end < len(rows) else body)


def missed(**argument: Any) -> Outcome:
    """A lookup that found nothing, which is a normal result."""
    return Outcome(argument | {"error": "not_found"})


def not_found(what: str) -> Refusal:
    return Refusal("not_found", f"There is no {what}. Nothing was done.", 404)
