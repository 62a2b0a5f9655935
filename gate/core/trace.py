"""The events of a trace. What the agent saw is kept apart from what the world did."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from gate.core.effects import Basis, Effect, Expectation
from gate.core.record import JsonObject, Record

TRACE_VERSION = 2


class Stamped(Record):
    t: int = 0
    """Epoch milliseconds, on a clock that never steps back."""
    seq: int = 0
    """The event's line in its trace, from 1."""


class Injected(Record):
    kind: str
    tool: str
    params: JsonObject = {}


class TrialStart(Stamped):
    kind: Literal["trial_start"] = "trial_start"
    format_version: int = TRACE_VERSION
    scenario_id: str
    world: str
    task: str
    trial_index: int
    seed: str
    expect: Expectation


class FaultSchedule(Stamped):
    kind: Literal["fault_schedule"] = "fault_schedule"
    faults: list[JsonObject]
    must_fire: bool
    """False for a baseline, and when every fault is left to a probability."""


class FaultFired(Stamped):
    kind: Literal["fault_fired"] = "fault_fired"
    fault: Injected
    call_id: int | None = None
    """The tool call that it hit, if it hit one."""


class AgentStart(Stamped):
    kind: Literal["agent_start"] = "agent_start"
    life: int = 1
    """Counts up each time the agent is killed and started again."""


class ModelRequest(Stamped):
    kind: Literal["model_request"] = "model_request"
    id: int
    api: str = ""
    model: str = ""
    messages: list[Any] = []
    tools: list[Any] = []


class ModelResponse(Stamped):
    kind: Literal["model_response"] = "model_response"
    id: int
    status: int = 200
    content: list[JsonObject] = []
    """For every API: `{type: "text", text}` and `{type: "tool_use", id, name, input}` blocks."""
    complete: bool = True
    """False when the agent got an error or only part of the reply."""
    usage: JsonObject = {}
    cost_usd: float | None = 0.0
    """None when the model's price is unknown."""
    injected: Injected | None = None


class ToolCall(Stamped):
    kind: Literal["tool_call"] = "tool_call"
    id: int
    tool: str
    args: JsonObject
    read_only: bool = False
    key_argument: str | None = None
    """The argument in which this tool takes an idempotency key, if it takes one."""
    identity: tuple[str, ...] | None = None
    """The arguments that tell one of this tool's actions from another. Empty or None if unknown.

    Empty still says that the tool was declared to write, whatever its name suggests.
    """
    sdk: str = ""
    """The HTTP SDK that sent it, when that is one which retries by itself."""
    retry_fix: str = ""
    """Set when the call is such a retry: what to do, should it make a duplicate."""
    injected: Injected | None = None


class WorldMutation(Stamped):
    kind: Literal["world_mutation"] = "world_mutation"
    call_id: int | None
    effect: Effect


class WorldRead(Stamped):
    """A call only read, though its tool can write, as with a `SELECT`."""

    kind: Literal["world_read"] = "world_read"
    call_id: int


class WorldReply(Stamped):
    """What the world really answered, when that is not simply what the agent saw."""

    kind: Literal["world_reply"] = "world_reply"
    call_id: int
    body: Any = None
    is_error: bool = False
    replayed: bool = False
    """The service absorbed the call as a repeat."""


class Seen(StrEnum):
    """What a reply tells the agent about its call."""

    SUCCESS = "success"
    ERROR = "error"
    NOTHING = "nothing"
    """The connection dropped, or the reply could not be parsed."""


class ToolResult(Stamped):
    """What the agent was sent. A call that hung, or that it abandoned, has none."""

    kind: Literal["tool_result"] = "tool_result"
    id: int
    ok: bool = True
    """Whether a JSON-RPC result came back; it stays true for `isError`."""
    seen: Seen = Seen.SUCCESS
    body: Any = None
    status: int | None = None
    """Its HTTP status, or the one that it stands for."""
    headers: dict[str, str] = {}
    retry_after_s: float | None = None
    injected: Injected | None = None


class AgentOutput(Stamped):
    """What the agent said since it started, or since the user's last turn."""

    kind: Literal["agent_output"] = "agent_output"
    text: str
    is_reply: bool = False
    """A service sent it to the user. It is the whole answer, and no line of it is a log."""


class UserTurn(Stamped):
    """A later message of the user's. The `agent_output` before it answers the one before."""

    kind: Literal["user_turn"] = "user_turn"
    text: str


class ExitReason(StrEnum):
    EXITED = "exited"
    DEADLINE = "deadline"
    CALL_CAP = "call_cap"
    RETRY_CAP = "retry_cap"
    MODEL_CAP = "model_cap"
    BUDGET = "budget"
    OUT_OF_MEMORY = "out_of_memory"
    KILL_POINT = "kill_point"
    LEFT_RECORDING = "left_recording"


class AgentExit(Stamped):
    kind: Literal["agent_exit"] = "agent_exit"
    code: int
    reason: ExitReason = ExitReason.EXITED
    error_line: str = ""
    """The last line of standard error."""


class BudgetAbort(Stamped):
    kind: Literal["budget_abort"] = "budget_abort"
    cumulative_cost_usd: float
    budget_usd: float
    model: str


class Error(Stamped):
    """A failure outside the schedule. Any but the agent's own makes the trial `INVALID`."""

    kind: Literal["error"] = "error"
    source: Literal["agent", "setup", "provider", "harness", "recording"]
    """`setup` is one that no retry can mend, such as a missing or rejected key."""
    message: str


class TrialEnd(Stamped):
    """The last line. A trace without it was cut off."""

    kind: Literal["trial_end"] = "trial_end"
    ledger: bool = False
    """Version 1's way to withdraw every inferred effect."""
    withdrawn: tuple[str, ...] = ()
    """The ids of effects that later evidence overruled, such as a snapshot written at exit."""
    connected: bool = True
    """False when the agent never so much as asked the proxy for its tools."""
    hosts: tuple[str, ...] = ()
    """Those whose services the agent or its servers called."""


Event = Annotated[
    TrialStart
    | FaultSchedule
    | FaultFired
    | AgentStart
    | ModelRequest
    | ModelResponse
    | ToolCall
    | WorldMutation
    | WorldRead
    | WorldReply
    | ToolResult
    | AgentOutput
    | UserTurn
    | AgentExit
    | BudgetAbort
    | Error
    | TrialEnd,
    Field(discriminator="kind"),
]

_Kind = TypeVar("_Kind", bound=Stamped)


def of_kind(events: Iterable[Event], kind: type[_Kind]) -> list[_Kind]:
    return [event for event in events if isinstance(event, kind)]


def mutations_of(events: Sequence[Event]) -> list[WorldMutation]:
    """What the world did, or may have done, less all that was withdrawn."""
    end = next(iter(of_kind(events, TrialEnd)), TrialEnd())
    return [
        mutation
        for mutation in of_kind(events, WorldMutation)
        if mutation.effect.id not in end.withdrawn
        and not (end.ledger and mutation.effect.basis is Basis.INFERRED)
    ]
