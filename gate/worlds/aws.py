"""How AWS treats a request that is sent twice. Its SDKs send one again by default."""

import re
from typing import Any

from gate.core.calls import Call
from gate.core.http import HttpRequest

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
    return bool(sets or token(call))


def token(call: Call) -> Any:
    """A FIFO queue that is sent no token takes the message's body for one."""
    by_content = "MessageGroupId" in call.args and call.args.get("MessageBody")
    return next(filter(None, map(call.args.get, _TOKENS)), by_content)
