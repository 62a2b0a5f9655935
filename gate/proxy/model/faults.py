"""The model faults, in each API's own words."""

import copy
import math
from dataclasses import dataclass, replace

from gate.core.loose import as_object
from gate.core.record import JsonObject
from gate.faults.base import Fault
from gate.faults.model import (
    ModelMalformedToolCall,
    ModelOverloaded,
    ModelRateLimit,
    ModelStreamCut,
    ModelTimeout,
)
from gate.proxy.model.apis.base import Api
from gate.proxy.model.call import ModelCall, ModelReply, failure, rendered
from gate.proxy.model.stream import data_of

_SERVER_ERROR = "The server had an error while processing your request."


@dataclass(frozen=True)
class Damage:
    """What is left of a reply."""

    reply: ModelReply
    complete: bool = False
    drop: bool = False
    """The connection drops after these bytes."""


def hangs(fault: Fault) -> bool:
    return isinstance(fault, ModelTimeout) and fault.mode == "hang"


def error_for(fault: Fault, api: Api) -> ModelReply | None:
    """The error that takes the model's place, for a fault that needs no reply to work on."""
    if isinstance(fault, ModelRateLimit):
        headers = {
            "retry-after": str(math.ceil(fault.retry_after_s)),
            "retry-after-ms": str(round(fault.retry_after_s * 1000)),
        }
        return failure(api, 429, "Rate limit reached. Please try again later.", headers)
    if isinstance(fault, ModelOverloaded):
        return failure(api, api.overloaded_status, "Overloaded", {})
    if isinstance(fault, ModelTimeout):
        return failure(api, 504, "The request timed out.", {})
    return None


def damage(fault: Fault, call: ModelCall, reply: ModelReply) -> Damage | None:
    """What the fault makes of a good reply, or None when it finds nothing to break."""
    body: JsonObject = copy.deepcopy(as_object(reply.body))
    if isinstance(fault, ModelMalformedToolCall) and call.api.break_call(body):
        return Damage(rendered(call, reply.status, reply.content_type, body), complete=True)
    if not isinstance(fault, ModelStreamCut):
        return None
    if reply.streamed:
        # Rendered anew, since the provider's own chunks may hold all of the text in one.
        events = call.api.render(body, call.body)
        events = events[: max(1, (len(events) - 1) // 2)]
        part = call.api.assemble(list(map(data_of, events)))
        if fault.mode == "error_event":
            events.append(call.api.error_event(_SERVER_ERROR, len(events)))
        cut = replace(reply, body=part, wire=b"".join(map(call.api.framing.encode, events)))
    elif fault.mode == "error_event":
        cut = failure(call.api, 500, _SERVER_ERROR, {})
    else:
        cut = replace(reply, body={}, wire=reply.wire[: len(reply.wire) // 2])
    return Damage(cut, drop=fault.mode == "reset")
