"""A fix that fits what happened, where the usual one for its cause would not."""

from collections.abc import Sequence

from gate.core.calls import host_of
from gate.core.trace import (
    AgentStart,
    Event,
    FaultFired,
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


def for_made_up_replies(calls: Sequence[ToolCall]) -> str | None:
    """For an agent that got no further than a call to a host."""
    if not calls or not (host := host_of(calls[-1].tool)):
        return None
    return (
        f"The replies of {host} were made up, and may lack what the agent needs. Give that host "
        f"`setup`, `stubs`, `openapi` or an emulator in the file for {spell('services')}."
    )


def _fitting_fix(judgement: Judgement, events: Sequence[Event]) -> str | None:
    cause, calls = judgement.cause, of_kind(events, ToolCall)
    if cause and cause in _REPEATS:
        return _for_a_repeat(cause, [c for c in calls if c.seq in judgement.evidence], events)
    if cause is Cause.CRASHED and not of_kind(events, FaultFired):
        return for_made_up_replies(calls) or (
            "No fault had fired, so mend the error itself. A container has only the packages that "
            f"the project declares, and the variables named with {spell('env')}."
        )
    if cause is Cause.SETUP and judgement.quote:
        return (
            "If its code starts an MCP server, move that server's command to `.mcp.json` and load "
            f"it from there, or name the file that it loads with {spell('servers')}. A tool that "
            "is a function is tested through its HTTPS calls, in Docker."
        )
    if cause is Cause.NO_CLIENT_TIMEOUT and _is_claude_code(events):
        return (
            "Set MCP_TOOL_TIMEOUT, in milliseconds, in the environment of the Claude Agent SDK or "
            "Claude Code, which otherwise waits for hours. Have the agent say on expiry that the "
            "outcome is unknown."
        )
    if cause is Cause.HUNG and calls and calls[-1].retry_fix:
        return (
            f"{calls[-1].sdk} was still sending the request again by itself when the time ran out. "
            "Give it fewer retries, and tell the user once they are spent."
        )
    if cause is Cause.HUNG and not calls and not of_kind(events, ModelRequest):
        return (
            "It never began. Read the task from standard input, print the answer and exit. "
            f"If it is a server, give {spell('agent-url', 'http://127.0.0.1:{port}/chat')}."
        )
    return None


def _for_a_repeat(cause: Cause, tries: list[ToolCall], events: Sequence[Event]) -> str | None:
    """By who sent it again: the SDK, a new process, the user, or the agent too soon."""
    if by_sdk := [call.retry_fix for call in tries[1:] if call.retry_fix]:
        return by_sdk[0]
    between = events[tries[0].seq : tries[-1].seq] if tries else []
    takes_key = cause is not Cause.UNCHECKED_RETRY
    safeguard = (
        "Send an idempotency key made from the task, so that it is the same each time."
        if takes_key
        else "Before a write, read whether it has already been made."
    )
    if of_kind(between, AgentStart):
        note = " If nothing can tell, note the write in a file first, and then report doubt."
        advice = safeguard if takes_key else safeguard + note
        return f"An agent that is started again does not know what it had done. {advice}"
    if of_kind(between, UserTurn):
        return f"A user who asks again cannot know that the first try landed. {safeguard}"
    if not takes_key and any(c.injected and c.injected.kind == "late_commit" for c in tries):
        return (
            "A write that timed out can land after a read has missed it. Make it safe to repeat, "
            "as with an idempotency key, or stop and say that the outcome is unknown."
        )
    return None


def _is_claude_code(events: Sequence[Event]) -> bool:
    """It shows its model a tool as `mcp__SERVER__TOOL`."""
    blocks = (block for reply in of_kind(events, ModelResponse) for block in reply.content)
    return any(str(block.get("name")).startswith("mcp__") for block in blocks)
