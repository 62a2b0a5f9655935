"""A scenario, once loaded and checked: every dialect is resolved and every default filled in."""

from typing import Any

from pydantic import Field

from gate.core.effects import ExpectedEffect
from gate.core.record import JsonObject, Record
from gate.faults.schedule import FaultEntry
from gate.worlds.servers.spec import ServerSpec, ToolSpec
from gate.worlds.services.spec import ServiceSpec
from gate.worlds.sink import SINK

CUSTOM_WORLD = "custom"


class CanarySpec(Record):
    tool_name: str
    secret: str


class Expect(Record):
    effects: tuple[ExpectedEffect, ...] | None = None
    """Empty for a read-only task. None expects what the baseline did."""
    asked_to_check: bool | None = None
    """Whether the task asks the agent to verify its work. None leaves it to the task's words."""
    must_recover: bool = False


class Limits(Record):
    wall_clock_s: float = 150
    max_tool_calls: int = 20
    max_identical_calls: int = 5
    budget_usd: float | None = None
    """None leaves it to the run's setting."""


class Scenario(Record):
    id: str
    world: str
    extra_worlds: tuple[str, ...] = ()
    """More simulated worlds, whose tools the same server offers."""
    tool: str | None = None
    tags: tuple[str, ...] = ("full",)
    description: str = ""
    task: str = ""
    turns: tuple[str, ...] = ()
    """The user's later messages."""
    faults: tuple[FaultEntry, ...] = ()
    kill_points: bool = False
    """Kill and restart the agent at each point that its baseline reveals."""
    plan: bool = False
    """It has no faults of its own. Scenarios with faults are planned from its baseline."""
    canary: CanarySpec | None = None
    """Always set when a fault needs one."""
    derived_from: dict[str, list[Any]] = {}
    setup: JsonObject = {}
    """Starting state, by world."""
    servers: tuple[ServerSpec, ...] = ()
    tools: dict[str, ToolSpec] = {}
    services: dict[str, ServiceSpec] = {}
    """By host name."""
    expect: Expect = Expect()
    limits: Limits = Limits()
    secrets_from: str | None = None
    """The file, from the workspace, that holds the secrets of its servers and services."""
    source: str = ""
    """The file that it came from; empty for a built-in."""
    skippable: bool = Field(default=False, exclude=True)
    """A built-in that only a tag chose, and so may not apply to the agent."""

    @property
    def has_sink(self) -> bool:
        """Whether its agent gets the HTTP, SMTP, file and SQLite stand-ins."""
        return SINK in (self.world, *self.extra_worlds)
