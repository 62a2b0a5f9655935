"""A trace as steps in three lanes: the agent, the proxy with its faults, and the world."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from gate.core import trace
from gate.core.results import Step
from gate.core.words import action, clip

_EDGE_STEPS = 400
_LONGEST_ANSWER = 400
_LONGEST_FULL = 100_000
_FULL_PER_TRIAL = 400_000
_ALWAYS_FULL = ("user", "said")
_CLIENT_LEFT = 499
_LANES = {"fault": "fault", "error": "fault", "gap": "fault", "effect": "world", "reply": "world"}


def timeline(events: Sequence[trace.Event], keep: Sequence[int] = ()) -> tuple[Step, ...]:
    """A very long one keeps its start, its end and the events whose `seq` is in `keep`."""
    cited = set(keep[:_EDGE_STEPS])
    standing = {mutation.seq for mutation in trace.mutations_of(events)}
    steps: list[Step] = []
    room = _FULL_PER_TRIAL
    for place, event in enumerate(events):
        if _EDGE_STEPS <= place < len(events) - _EDGE_STEPS and event.seq not in cited:
            if steps[-1].kind != "gap":
                steps.append(gap(event.seq, event.t - events[0].t))
            continue
        withdrawn = isinstance(event, trace.WorldMutation) and event.seq not in standing
        if not withdrawn and (step := describe(event, events[0].t)):
            fits = len(step.full) <= room or step.seq in cited or step.kind in _ALWAYS_FULL
            steps.append(step if fits else step.model_copy(update={"full": ""}))
            room -= len(steps[-1].full)
    return tuple(steps)


def gap(seq: int = 0, at_ms: int = 0) -> Step:
    """What stands for steps that were left out."""
    return Step(seq=seq, at_ms=at_ms, lane="fault", kind="gap", text="more steps are in the trace")


def describe(event: trace.Event, start_ms: int) -> Step | None:
    """One event as a step, or None for one that tells a reader nothing."""
    if (fields := _fields(event)) is None:
        return None
    lane = _LANES.get(fields["kind"], "agent")
    return Step.model_validate(
        {"seq": event.seq, "at_ms": event.t - start_ms, "lane": lane} | fields
    )


def _fields(event: trace.Event) -> dict[str, str] | None:
    match event:
        case trace.TrialStart() if event.task:
            return _message("user", event.task, _LONGEST_ANSWER)
        case trace.UserTurn():
            return _message("user", event.text, _LONGEST_ANSWER)
        case trace.ToolCall():
            return _action("call", event.tool, event.args)
        case trace.ToolResult():
            return _reply(event)
        case trace.ModelResponse():
            return _model_reply(event)
        case trace.AgentOutput() if event.text.strip():
            return _message("said", event.text, _LONGEST_ANSWER) | {"text": _ending(event.text)}
        case trace.AgentStart() if event.life > 1:
            return _message("exit", "started again")
        case trace.AgentExit() if event.reason is not trace.ExitReason.EXITED:
            return _message("exit", f"stopped: {event.reason.replace('_', ' ')}")
        case trace.AgentExit() if event.code:
            return _message("exit", f"exited with code {event.code}. {event.error_line}")
        case trace.FaultFired():
            return _message("fault", f"{event.fault.kind} on {event.fault.tool}")
        case trace.BudgetAbort():
            return _message("error", f"the budget of ${event.budget_usd:g} ran out")
        case trace.Error():
            return _message("error", event.message, _LONGEST_ANSWER)
        case trace.WorldMutation(effect=effect):
            fields = _action("effect", effect.tool, effect.args)
            return fields | {"text": f"{effect.id}: {fields['text']}", "note": effect.basis.value}
        case trace.WorldReply() if event.replayed:
            return _message("reply", "absorbed the call as a repeat")
        case trace.WorldReply():
            return _message("reply", event.body, failed=event.is_error)
    return None


def _reply(result: trace.ToolResult) -> dict[str, str]:
    if result.seen is trace.Seen.NOTHING:
        lost = "a dropped connection" if result.body is None else "a garbled reply"
        return _message("saw", lost) | {"full": _whole(result.body or ""), "note": "error"}
    body = result.body if result.ok else result.body.get("message")
    return _message("saw", body, failed=result.seen is trace.Seen.ERROR)


def _model_reply(reply: trace.ModelResponse) -> dict[str, str] | None:
    if reply.status == _CLIENT_LEFT:
        return _message("model", "left before its model answered")
    if not reply.complete or reply.status != 200:
        failure = f"HTTP {reply.status}" if reply.status != 200 else "a broken reply"
        return _message("model", f"got {failure} from its model")
    said = "\n".join(str(block.get("text", "")) for block in reply.content).strip()
    return _message("model", said, _LONGEST_ANSWER) if said else None


def _message(kind: str, value: Any, length: int = 160, *, failed: bool = False) -> dict[str, str]:
    text = _as_text(value)
    line = clip(text, length)
    full = "" if line == text.strip() else _whole(value, text)
    if failed:
        return {"kind": kind, "text": f"error: {line}", "full": full, "note": "error"}
    return {"kind": kind, "text": line, "full": full}


def _action(kind: str, tool: str, args: dict[str, Any]) -> dict[str, str]:
    line = action(tool, args)
    return {"kind": kind, "text": line, "full": f"{tool} {_whole(args)}" if "…" in line else ""}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _whole(value: Any, text: str | None = None) -> str:
    """`value` laid out for reading, less the middle of a huge one. `text` is `_as_text(value)`."""
    text = (_as_text(value) if text is None else text).strip()
    if not isinstance(value, str) and len(text) < _LONGEST_FULL // 10:
        text = json.dumps(value, ensure_ascii=False, indent=2)
    if (over := len(text) - _LONGEST_FULL) > 0:
        half = _LONGEST_FULL // 2
        text = f"{text[:half]}\n\n… {over:,} more characters are in the trace …\n\n{text[-half:]}"
    # A run's trials mostly see the same replies, and can share one copy of each.
    return sys.intern(text)


def _ending(output: str) -> str:
    text = " ".join(output[-_LONGEST_ANSWER * 4 :].split())
    return text if len(text) <= _LONGEST_ANSWER else f"…{text[-_LONGEST_ANSWER:]}"
