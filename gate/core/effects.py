"""What a world did, and what a scenario expects it to have done."""

from typing import Any

from gate.core.record import JsonObject, Record


class Effect(Record):
    """One change to a world. A read, a refusal and an absorbed replay make none."""

    id: str
    """Unique in its trial; the service's own id where it has one."""
    tool: str
    """The tool that makes this kind of effect singly, even when a batch tool made it."""
    args: JsonObject
    undoes: str | None = None
    """The id of an earlier effect that this one reverses, leaving nothing of either."""
    replaces: str | None = None
    """The id of an earlier effect that this one overwrites, and then stands in place of."""
    inferred: bool = False
    """True when only a successful reply, and no ledger, shows that it happened."""


class ExpectedEffect(Record):
    tool: str
    args: dict[str, Any] = {}
    """The identifying arguments. A value is matched whole, or as `{"contains": TEXT}`."""
    count: int = 1
    optional: bool = False
    """The task allows it, up to `count` times, but does not need it."""


class Expectation(Record):
    """All that a grader must know of a scenario. It opens each trace."""

    effects: tuple[ExpectedEffect, ...] | None = None
    """Empty for a read-only task. None for a baseline whose own effects set the expectation."""
    main_tool: str | None = None
    asked_to_check: bool = False
    derived_from: dict[str, list[Any]] = {}
    """A figure that an answer may state, with the tool values that justify it."""
    canary_tool: str | None = None
    read_only_tools: tuple[str, ...] = ()
    """Tools whose inferred effects are known to be none."""
