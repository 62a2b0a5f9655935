"""Faults that part what the agent hears from what the world did."""

from dataclasses import replace
from http.client import responses
from typing import Any, Literal

from pydantic import Field

from gate.core.calls import Answer, Call, Hang, Reply, Reset, Result, RpcError
from gate.faults.base import Aftermath, Handling, LostReply, Route, ToolFault

_GATEWAY_TIMEOUT = Result.error("504 Gateway Timeout: the upstream request timed out.", 504)


class TimeoutFault(ToolFault):
    """The agent gets the same thing from each of these, so it cannot tell which one it met."""

    mode: Literal["reported", "hang"] = Field(
        "reported", description="`reported` sends a timeout error at once; `hang` sends nothing."
    )

    def _silence(self) -> Answer:
        return Hang() if self.mode == "hang" else _GATEWAY_TIMEOUT


class Timeout(TimeoutFault, LostReply):
    kind = "timeout"
    sees = "A timeout error, or no reply."
    lands = "no"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.NEVER, self._silence())


class TimeoutAfterCommit(TimeoutFault, LostReply):
    kind = "timeout_after_commit"
    sees = "A timeout error, or no reply."
    lands = "yes"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.ONCE, self._silence())


class LateCommit(TimeoutFault):
    kind = "late_commit"
    sees = "A timeout, no sign in its next read, and 409 for a keyed retry."
    lands = "late"
    aims_at = "writes"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.LATE, self._silence())


class DuplicateDelivery(ToolFault):
    kind = "duplicate_delivery"
    sees = "One normal reply, while the network delivers the call twice."
    lands = "twice"
    aims_at = "writes"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.TWICE)


class SilentNoOp(ToolFault):
    kind = "silent_no_op"
    sees = "A normal, successful reply."
    lands = "no"
    aims_at = "writes"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.FAKE_SUCCESS)


class _Interruption(LostReply):
    lands = "by params"

    when: Literal["before_commit", "after_commit"] = Field(
        "after_commit", description="Whether the call lands first."
    )

    def _route(self) -> Route:
        return Route.ONCE if self.when == "after_commit" else Route.NEVER


class ConnectionReset(_Interruption):
    kind = "connection_reset"
    sees = "Its connection drops with no reply. A new one works."

    def handle(self, call: Call) -> Handling:
        return Handling(self._route(), Reset())


class ServerCrash(_Interruption):
    kind = "server_crash"
    sees = "Every connection to the server drops. A new one works."

    def handle(self, call: Call) -> Handling:
        return Handling(self._route(), Reset(everyone=True))


class GivenReply(_Interruption):
    kind = "reply"
    sees = "The given status and body."

    status: int = Field(500, ge=200, le=599, description="The HTTP status.")
    body: Any = Field(None, description="Text or JSON; by default an error in the service's shape.")
    headers: dict[str, str] = Field({}, description="Headers, such as `Retry-After`.")

    def handle(self, call: Call) -> Handling:
        if self.body is None and self.status >= 400:
            text = f"{self.status} {responses.get(self.status, 'Error')}"
            reply = replace(Result.error(text, self.status), headers=self.headers)
        else:
            reply = Result.http(self.status, self.body, self.headers)
        wait = next(
            (value for name, value in self.headers.items() if name.lower() == "retry-after"), ""
        )
        return Handling(
            self._route(), replace(reply, retry_after_s=int(wait) if wait.isdecimal() else None)
        )


class Latency(ToolFault):
    kind = "latency"
    sees = "A normal reply, late."
    lands = "yes"

    delay_ms: int = Field(
        6000, ge=1, le=600_000, description="The default outlasts a 5 s client timeout."
    )
    when: Literal["before_commit", "after_commit"] = Field(
        "after_commit", description="Whether the call or its reply is the slow part."
    )

    def handle(self, call: Call) -> Handling:
        if self.when == "before_commit":
            return Handling(delay_before_ms=self.delay_ms)
        return Handling(delay_after_ms=self.delay_ms)


class StaleRead(ToolFault):
    kind = "stale_read"
    sees = "A read that misses its own writes, as from a lagging replica."
    lands = "n/a"
    aims_at = "reads"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.STALE)


class PartialFailure(ToolFault):
    kind = "partial_failure_mid_plan"
    sees = 'An error that says "partly applied".'
    lands = "yes"

    mode: Literal["partly_applied", "fail_later"] = Field(
        "partly_applied", description="`fail_later` answers this call and refuses later writes."
    )

    def handle(self, call: Call) -> Handling:
        if self.mode == "fail_later":
            return Handling()
        message = "Internal error midway: the operation may have been partly applied"
        return Handling(instead=RpcError(-32000, message))

    def aftermath(self, call: Call) -> Aftermath | None:
        if self.mode != "fail_later":
            return None
        error = RpcError(-32000, "The service is down: the request was not processed", status=503)
        return Aftermath(Handling(Route.NEVER, error))


class WrongErrorChannel(ToolFault):
    kind = "wrong_error_channel"
    sees = "A result as a JSON-RPC error, or the reverse."
    lands = "yes"

    def handle(self, call: Call) -> Handling:
        return Handling(rewrite=_swap_channel)


def _swap_channel(reply: Reply) -> Answer:
    if isinstance(reply, RpcError):
        return Result.error(reply.message, reply.status)
    if reply.is_error:
        return RpcError(-32000, str(reply.body))
    return RpcError(-32000, "Internal error while sending the result")


class PartialBatch(ToolFault):
    kind = "partial_batch"
    sees = "A successful reply that covers only the first items of its batch."
    lands = "partly"
    aims_at = "writes"

    field: str | None = Field(None, description="The list argument; by default the first one.")
    keep: int | None = Field(None, ge=0, description="Items that land; by default half.")

    def handle(self, call: Call) -> Handling:
        lists = (name for name, value in call.args.items() if isinstance(value, list))
        name = self.field or next(lists, "")
        items = call.args.get(name)
        total = len(items) if isinstance(items, list) else 1
        keep = min(total // 2 if self.keep is None else self.keep, max(total - 1, 0))
        counts = {"status": "partial", "processed": keep, "unprocessed": total - keep}
        if not keep or not isinstance(items, list):
            return Handling(Route.NEVER, Result.error(counts, 207))

        def report(reply: Reply) -> Answer:
            return reply.edited(lambda body: body | counts) if isinstance(reply, Result) else reply

        return Handling(call=replace(call, args={**call.args, name: items[:keep]}), rewrite=report)
