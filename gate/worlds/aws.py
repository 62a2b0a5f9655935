"""How AWS treats a request that is sent twice. Its SDKs send one again by default."""

import re

from gate.core.calls import Call
from gate.core.http import HttpRequest
from gate.core.values import canonical

_SETS_A_STATE = re.compile(
    r".*#(?:Delete|Set|Tag|Untag|Update|Modify|Change|Stop|Terminate|BatchWrite|CreateQueue"
    r"|CreateTopic|Subscribe|Put(?!Record|Events|Metric|LogEvents))\w*"
)
_ADDS_TO_A_STATE = re.compile(r"\bADD\b|[+-]|list_append", re.IGNORECASE)
_TOKENS = ("MessageDeduplicationId", "ClientToken", "ClientRequestToken", "IdempotencyToken")


def is_for(request: HttpRequest) -> bool:
    """One of AWS's own APIs, and not a team's behind its API Gateway."""
    return request.host.endswith(".amazonaws.com") and ".execute-api." not in request.host


def absorbs_a_repeat(call: Call) -> bool:
    change = str(call.args.get("UpdateExpression") or call.args.get("AttributeUpdates"))
    sets = _SETS_A_STATE.fullmatch(call.tool) and not _ADDS_TO_A_STATE.search(change)
    return bool(sets or _token(call))


def signature(call: Call) -> str:
    """The same for a request and its repeats."""
    return canonical([call.tool, _token(call) or call.args])


def _token(call: Call) -> object:
    """A FIFO queue that is sent no token takes the message's body for one."""
    by_content = "MessageGroupId" in call.args and call.args.get("MessageBody")
    return next(filter(None, map(call.args.get, _TOKENS)), by_content)
