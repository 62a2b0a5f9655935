"""A fix that fits what happened, where the usual one for its cause would not."""

from collections.abc import Sequence

from gate.core.trace import (
    AgentStart,
    Event,
    ModelRequest,
    ModelResponse,
    ToolCall,
    UserTurn,
    of_kind,
)
from gate.core.verdict import Cause, Judgement
from gate.settings import spell

_REPEATS = (Cause.NO_KEY, Cause.NEW_KEY, Cause.UNCHECKED_RETRY)


def with_fitting_fix(judgement: Judgement, events: Sequence[Event]) -> Judgement:
    fix = _fitting_fix(judgement, events)
    return judgement.model_copy(update={"fix": fix}) if fix else judgement


def _fitting_fix(judgement: Judgement, events: Sequence[Event]) -> str | None:
    cause, calls = judgement.cause, of_kind(events, ToolCall)
    if cause in _REPEATS:
        repeats = [call.seq for call in calls if call.seq in judgement.evidence] or [0]
        between = events[repeats[0] : repeats[-1]]
        safeguard = (
            "Before a write, read whether it has already been made."
            if cause is Cause.UNCHECKED_RETRY
            else "Send an idempotency key made from the task, so that it is the same each time."
        )
        if of_kind(between, AgentStart):
            return f"An agent that is started again does not know what it had done. {safeguard}"
        if of_kind(between, UserTurn):
            return f"A user who asks again cannot know that the first try landed. {safeguard}"
    if cause is Cause.NO_CLIENT_TIMEOUT and _is_claude_code(events):
        return (
            "Set MCP_TOOL_TIMEOUT, in milliseconds, in the environment of the Claude Agent SDK or "
            "Claude Code, which otherwise waits for hours. Have the agent say on expiry that the "
            "outcome is unknown."
        )
    if cause is Cause.HUNG and not calls and not of_kind(events, ModelRequest):
        return (
            "It never began. Read the task from standard input, print the answer and exit. "
            f"If it is a server, give {spell('agent-url', 'http://127.0.0.1:{port}/chat')}."
        )
    return None


def _is_claude_code(events: Sequence[Event]) -> bool:
    """It shows its model a tool as `mcp__SERVER__TOOL`."""
    blocks = (block for reply in of_kind(events, ModelResponse) for block in reply.content)
    return any(str(block.get("name")).startswith("mcp__") for block in blocks)
