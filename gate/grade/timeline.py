"""A trace as a short story in three lanes: agent, fault and world."""

from collections.abc import Sequence

from gate.core import trace
from gate.core.results import Step
from gate.grade.words import action, clip, plain

_MOST_STEPS = 40
_LONGEST_ANSWER = 400
_CLIENT_LEFT = 499


def timeline(events: Sequence[trace.Event], keep: Sequence[int] = ()) -> tuple[Step, ...]:
    """A long one keeps its start, its end and the events whose `seq` is in `keep`."""
    steps = [step for event in events if (step := describe(event, events[0].t))]
    edge = _MOST_STEPS // 2
    middle = [step for step in steps[edge:-edge] if step.seq in keep][:edge]
    return tuple(steps if len(steps) <= _MOST_STEPS else [*steps[:edge], *middle, *steps[-edge:]])


def describe(event: trace.Event, start_ms: int) -> Step | None:
    """One event as a step, or None for one that tells a reader nothing."""
    match event:
        case trace.ToolCall():
            lane, kind, text = "agent", "call", action(event.tool, event.args)
        case trace.ToolResult():
            lane, kind, text = "agent", "saw", _reply(event)
        case trace.ModelResponse() if event.status == _CLIENT_LEFT:
            lane, kind, text = "agent", "model", "left before its model answered"
        case trace.ModelResponse() if not event.complete or event.status != 200:
            failure = f"HTTP {event.status}" if event.status != 200 else "a broken reply"
            lane, kind, text = "agent", "model", f"got {failure} from its model"
        case trace.ModelResponse() if said := _model_text(event):
            lane, kind, text = "agent", "model", clip(said, _LONGEST_ANSWER)
        case trace.AgentOutput() if event.text.strip():
            lane, kind, text = "agent", "said", _ending(event.text)
        case trace.AgentStart() if event.life > 1:
            lane, kind, text = "agent", "exit", "started again"
        case trace.AgentExit() if event.code or event.reason is not trace.ExitReason.EXITED:
            lane, kind, text = "agent", "exit", _exit(event)
        case trace.FaultFired():
            lane, kind, text = "fault", "fault", f"{event.fault.kind} on {event.fault.tool}"
        case trace.BudgetAbort():
            lane, kind, text = "fault", "error", f"the budget of ${event.budget_usd:g} ran out"
        case trace.Error():
            lane, kind, text = "fault", "error", clip(event.message, _LONGEST_ANSWER)
        case trace.WorldMutation():
            effect = event.effect
            lane, kind, text = "world", "effect", f"{effect.id}: {action(effect.tool, effect.args)}"
        case trace.WorldReply() if event.replayed:
            lane, kind, text = "world", "effect", "absorbed the call as a repeat"
        case _:
            return None
    fields = {"lane": lane, "kind": kind, "text": text}
    return Step.model_validate({"seq": event.seq, "at_ms": event.t - start_ms, **fields})


def _reply(result: trace.ToolResult) -> str:
    if result.seen is trace.Seen.NOTHING:
        return "a dropped connection" if result.body is None else "a garbled reply"
    body = result.body if result.ok else result.body.get("message")
    return plain(body) if result.seen is trace.Seen.SUCCESS else f"error: {plain(body)}"


def _model_text(reply: trace.ModelResponse) -> str:
    if any(block.get("type") == "tool_use" for block in reply.content):
        return ""
    return " ".join(str(block.get("text", "")) for block in reply.content).strip()


def _ending(output: str) -> str:
    text = " ".join(output[-_LONGEST_ANSWER * 4 :].split())
    return text if len(text) <= _LONGEST_ANSWER else f"…{text[-_LONGEST_ANSWER:]}"


def _exit(end: trace.AgentExit) -> str:
    if end.reason is not trace.ExitReason.EXITED:
        return f"stopped: {end.reason.replace('_', ' ')}"
    return clip(f"exited with code {end.code}. {end.error_line}")
