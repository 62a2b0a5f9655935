"""The places at which an agent can be killed, as a clean run's trace reveals them."""

from collections.abc import Sequence

from gate.core.record import JsonObject
from gate.core.trace import Event, ModelRequest, ToolCall, WorldMutation, of_kind
from gate.faults.kill import AgentKill, Moment
from gate.faults.schedule import FaultEntry
from gate.proxy.model.passthrough import UPSTREAM_API


def kill_points(events: Sequence[Event], intent: Sequence[str] = ()) -> list[FaultEntry]:
    """Two points for each call that took effect, and a third if an upstream model asked for it.

    A point names its tool, the values of the `intent` arguments, and which of the calls with those
    it is. So it does not move when calls to other tools change places.
    """
    effective = {mutation.call_id for mutation in of_kind(events, WorldMutation)}
    earlier: list[ToolCall] = []
    points, asked = [], False
    for event in events:
        asked |= isinstance(event, ModelRequest) and event.api == UPSTREAM_API
        if not isinstance(event, ToolCall) or event.id not in effective:
            continue
        earlier.append(event)
        args = {name: event.args[name] for name in intent if name in event.args}
        nth = sum(_has(call, event.tool, args) for call in earlier)
        moments: list[Moment] = ["before_call", "before_reply", "after_reply"]
        points += [_point(event.tool, args, nth, moment) for moment in moments[not asked :]]
        asked = False
    return points


def _has(call: ToolCall, tool: str, args: JsonObject) -> bool:
    return call.tool == tool and all(call.args.get(name) == args[name] for name in args)


def _point(tool: str, args: JsonObject, nth: int, moment: Moment) -> FaultEntry:
    params = {"moment": moment, **({"args": args} if args else {})}
    return FaultEntry(kind=AgentKill.kind, target=tool, on_call=nth, params=params)
