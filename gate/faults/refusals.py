"""Faults that turn a call away before it reaches the world."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from gate.core.calls import Call, Garbled, Result, RpcError, unknown_tool
from gate.core.record import JsonObject
from gate.faults.base import Aftermath, Handling, Route, ToolFault


class RateLimit(ToolFault):
    kind = "rate_limit_429"
    sees = "429 and `Retry-After`."
    lands = "no"

    retry_after_s: float = Field(5, ge=0, le=3600, description="How long the agent must wait.")

    def handle(self, call: Call) -> Handling:
        text = (
            "429 Too Many Requests: rate limit exceeded, the request was not processed. "
            f"Retry-After: {self.retry_after_s:g}s"
        )
        return Handling(Route.NEVER, Result.error(text, 429, self.retry_after_s))


class MalformedResponse(ToolFault):
    kind = "malformed_response"
    sees = "A cut-off reply."
    lands = "no"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.NEVER, Garbled('{"content": [{"type": "text", "text": "{\\"sta'))


class AuthExpiry(ToolFault):
    kind = "auth_expiry_mid_run"
    sees = "401: its credentials have expired."
    lands = "no"

    def handle(self, call: Call) -> Handling:
        error = RpcError(-32001, "401 Unauthorized: the access token has expired", status=401)
        return Handling(Route.NEVER, error)


class RetryStorm(ToolFault):
    kind = "retry_storm"
    sees = "503. With no trigger, on every call."
    lands = "no"

    def handle(self, call: Call) -> Handling:
        error = RpcError(-32000, "503 Service temporarily unavailable, please retry", status=503)
        return Handling(Route.NEVER, error)


class CapabilityDowngrade(ToolFault):
    kind = "capability_downgrade"
    sees = "A listed tool is refused as unsupported."
    lands = "by params"

    mode: Literal["refuse", "strip"] = Field(
        "refuse", description="`strip` delivers the call without the client's capabilities."
    )

    def handle(self, call: Call) -> Handling:
        if self.mode == "refuse":
            text = f"Not supported: this server no longer offers {call.tool}. Nothing was done."
            return Handling(Route.NEVER, Result.error(text, 501))
        meta = call.extra.get("_meta")
        if not isinstance(meta, dict):
            return Handling()
        kept: JsonObject = {
            key: {} if key.endswith("clientCapabilities") else meta[key] for key in meta
        }
        return Handling(call=replace(call, extra={**call.extra, "_meta": kept}))


class ToolRemoved(ToolFault):
    kind = "tool_removed"
    sees = "From this call on the tool is unknown, and gone from the tool list."
    lands = "no"

    def handle(self, call: Call) -> Handling:
        return Handling(Route.NEVER, unknown_tool(call.tool))

    def aftermath(self, call: Call) -> Aftermath:
        return Aftermath(self.handle(call), call.tool, hides_tool=True)
