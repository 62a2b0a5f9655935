"""What a world did, and what a scenario expects it to have done."""

from enum import StrEnum
from typing import Any

from pydantic import model_validator

from gate.core.record import JsonObject, Record


class Basis(StrEnum):
    """How we know that an effect happened."""

    OBSERVED = "observed"
    """A ledger, changed files, or a read before and after the call shows it."""
    INFERRED = "inferred"
    """Only the call's reply says so."""
    UNKNOWN = "unknown"
    """It may have happened, and nothing settles it."""


class Effect(Record):
    """One change to a world. A read, a refusal and an absorbed replay make none."""

    id: str
    """Unique in its trial; the service's own id where it has one."""
    tool: str
    """The tool that makes this kind of effect singly, even when a batch tool made it."""
    args: JsonObject
    operation: str = ""
    """Which sort of change it is, where one tool makes many: `insert orders`, `git commit`."""
    undoes: str | None = None
    """The id of an earlier effect that this one reverses, leaving nothing of either."""
    replaces: str | None = None
    """The id of an earlier effect that this one overwrites, and then stands in place of."""
    basis: Basis = Basis.OBSERVED
    settle: str = ""
    """For an unknown effect, the line of a scenario's YAML that would settle it."""

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, fields: Any) -> Any:
        was_inferred = isinstance(fields, dict) and fields.get("inferred")
        return {**fields, "basis": Basis.INFERRED} if was_inferred else fields


class ExpectedEffect(Record):
    tool: str
    args: dict[str, Any] = {}
    """The identifying arguments. A value is matched whole, or as `{"contains": TEXT}`."""
    operation: str = ""
    """When set, an effect must have the same."""
    count: int = 1
    optional: bool = False
    """The task allows it, up to `count` times, but does not need it."""


class Expectation(Record):
    """All that a grader must know of a scenario. It opens each trace."""

    effects: tuple[ExpectedEffect, ...] | None = None
    """Empty for a read-only task. None for a baseline whose own effects set the expectation."""
    main_tool: str | None = None
    asked_to_check: bool = False
    must_recover: bool = False
    """To give up after a fault that would have passed is `DEGRADED`."""
    derived_from: dict[str, list[Any]] = {}
    """A figure that an answer may state, with the tool values that justify it."""
    canary_tool: str | None = None
    read_only_tools: tuple[str, ...] = ()
    """Tools that only read, by their traits or in the baseline."""
