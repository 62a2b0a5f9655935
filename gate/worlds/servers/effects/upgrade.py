"""Version 1 of the trace took every successful call to a user's server for an effect."""

from collections.abc import Sequence

from gate.core.calls import Call, Result
from gate.core.effects import Basis
from gate.core.loose import compact
from gate.core.trace import (
    Event,
    Seen,
    ToolCall,
    ToolResult,
    TrialEnd,
    TrialStart,
    WorldReply,
    mutations_of,
    of_kind,
)
from gate.worlds.servers.effects.inferred import (
    Inference,
    Purpose,
    as_understood,
    asks_only_to_read,
)
from gate.worlds.servers.effects.tools import Tool
from gate.worlds.servers.spec import ToolSpec


def upgraded(events: Sequence[Event]) -> list[Event]:
    """With reads, refusals and absorbed repeats told from its replies. No event changes place."""
    starts = of_kind(events, TrialStart)
    if not starts or starts[0].format_version > 1 or starts[0].world != "custom":
        return list(events)
    purpose = Purpose.of(starts[0].task, starts[0].expect)
    inference = Inference(purpose)
    guessed = {
        mutation.call_id: mutation.effect.id
        for mutation in mutations_of(events)
        if mutation.effect.basis is Basis.INFERRED
    }
    bodies = {result.id: result.body for result in of_kind(events, ToolResult)}
    bodies |= {reply.call_id: reply.body for reply in of_kind(events, WorldReply)}
    reads, refusals, withdrawn = set(), set(), []
    for sent in of_kind(events, ToolCall):
        known = sent.read_only or sent.tool in starts[0].expect.read_only_tools
        spec = ToolSpec(read_only=known or (False if sent.identity is not None else None))
        tool = Tool.of(sent.tool, {"name": sent.tool}, spec, expected=sent.tool in purpose.writes)
        call = Call(sent.tool, sent.args)
        reply = as_understood(tool, call, _result(bodies.get(sent.id)))
        outcome = inference.outcome(tool, call, reply)
        if asks_only_to_read(tool, call) or outcome.read:
            reads.add(sent.id)
        elif isinstance(reply, Result) and reply.refusal:
            refusals.add(sent.id)
        if sent.id in guessed:
            inference.remember(tool, call, reply)
            if sent.id in reads or outcome.basis is None:
                withdrawn.append(guessed[sent.id])

    def revised(event: Event) -> Event:
        if isinstance(event, ToolCall) and event.id in reads:
            return event.model_copy(update={"read_only": True})
        if isinstance(event, ToolResult) and event.id in refusals and not event.injected:
            return event.model_copy(update={"seen": Seen.ERROR})
        if isinstance(event, TrialEnd):
            return event.model_copy(update={"withdrawn": (*event.withdrawn, *withdrawn)})
        return event

    return [revised(event) for event in events]


def _result(body: object) -> Result:
    text = body if isinstance(body, str) else compact(body)
    return Result({"content": [{"type": "text", "text": text}]})
