"""Applies a trial's schedule and caps to its tool calls, and records what the agent saw."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Final, TypeVar

from gate.core.calls import Answer, Call, Garbled, Hang, Result, RpcError, unknown_tool
from gate.core.errors import ChaoslineError, SetupError
from gate.core.mcp.wire import INTERNAL_ERROR
from gate.core.record import JsonObject
from gate.core.recorder import Recorder
from gate.core.trace import (
    Error,
    ExitReason,
    FaultFired,
    Injected,
    Seen,
    ToolCall,
    ToolResult,
    WorldMutation,
    of_kind,
)
from gate.faults.base import Aftermath, Canary, Handling, Route, ToolFault
from gate.faults.schedule import Schedule
from gate.proxy.caps import CallCaps
from gate.proxy.dispatch import Dispatcher
from gate.proxy.killswitch import KillSwitch
from gate.proxy.listing import shown_listing
from gate.worlds.base import Traits, World

_T = TypeVar("_T")
_BROKEN_WORLD = RpcError(INTERNAL_ERROR, "Internal error", status=400)
"""With a status that no SDK retries, since the trial is already lost."""
_MOST_VIOLATIONS = 20
_SETTLE_S = 30


class ToolGateway:
    """One trial's `Tools`. `on_cap` is called when the agent must be stopped."""

    def __init__(
        self,
        world: World,
        schedule: Schedule,
        recorder: Recorder,
        *,
        canary: Canary | None,
        caps: CallCaps,
        on_cap: Callable[[ExitReason], None],
        switch: KillSwitch,
    ) -> None:
        self._world = world
        self._schedule = schedule
        self._recorder = recorder
        self._canary = canary
        self._caps = caps
        self._on_cap = on_cap
        self._switch = switch
        self._dispatcher = Dispatcher(world, recorder)
        self.call_ids = itertools.count(1)
        self._aftermaths: list[tuple[Injected, Aftermath]] = []
        self._in_flight: set[asyncio.Task[Answer]] = set()
        self._agent_gone = asyncio.Event()
        self._listed = False
        self._capped = False
        self._violations = 0

    @property
    def connected(self) -> bool:
        """Whether the agent has asked for its tools, or made a call of any kind."""
        return self._listed or bool(of_kind(self._recorder.events, ToolCall))

    async def listing(self) -> JsonObject:
        hidden = {aftermath.tool for _, aftermath in self._aftermaths if aftermath.hides_tool}
        tools = await self._guarded(self._world.tools(), [])
        listing, fired = shown_listing(
            [tool for tool in tools if tool["name"] not in hidden],
            self._schedule.entries,
            self._canary,
        )
        if not self._listed:
            self._listed = True
            for fault in fired:
                self._recorder.record(FaultFired(fault=fault))
        return listing

    async def call(self, call: Call) -> Answer:
        known = self._world.traits(call.tool)
        traits = known or Traits(read_only=True)
        if self._capped or self._switch.fired:
            return Hang()
        if not traits.read_only and self._switch.before_action(call):
            return Hang()
        call_id = next(self.call_ids)
        cap = None if call.is_sdk_retry else self._caps.admit(call, traits)
        fault, handling = self._choose(call, known) if cap is None else (None, Handling())
        self._recorder.record(
            ToolCall(
                id=call_id,
                tool=call.tool,
                args=call.args,
                read_only=traits.read_only,
                key_argument=traits.key_argument,
                identity=traits.identity,
                injected=fault,
                **(asdict(call.sender) if call.sender else {}),
            )
        )
        if cap is not None:
            self._capped = True
            self._on_cap(cap)
            return Hang()
        # The call goes on to the world even if the agent stops waiting, as a real one does.
        flight = asyncio.create_task(
            self._guarded(self._carry_out(call_id, call, traits, fault, handling), _BROKEN_WORLD)
        )
        self._in_flight.add(flight)
        flight.add_done_callback(self._in_flight.discard)
        answer = await asyncio.shield(flight)
        if handling.delay_after_ms:
            await asyncio.sleep(handling.delay_after_ms / 1000)
        if self._switch.fired:
            return Hang()
        if isinstance(answer, Result) and not answer.is_error:
            self._caps.succeeded(call, traits)
        if not isinstance(answer, Hang):
            self._recorder.record(_as_seen(call_id, answer, fault))
        return answer

    def record_violation(self, message: str) -> None:
        self._violations += 1
        if self._violations <= _MOST_VIOLATIONS:
            self._recorder.record(Error(source="agent", message=message))

    async def restart(self, caps: CallCaps) -> None:
        """Get ready for a killed agent's successor, which has `caps` to itself."""
        await self._drain()
        self._agent_gone.clear()
        self._caps, self._capped = caps, False

    async def settle(self) -> None:
        """Once the agent has gone, let every call that is still on its way land."""
        await self._drain()
        await self._guarded(self._dispatcher.land_late_calls(), None)

    async def _drain(self) -> None:
        self._agent_gone.set()
        if self._in_flight:
            _, stuck = await asyncio.wait(self._in_flight, timeout=_SETTLE_S)
            for flight in stuck:
                flight.cancel()
                self._recorder.record(
                    Error(source="harness", message="The tool server never answered a call.")
                )

    def _choose(self, call: Call, traits: Traits | None) -> tuple[Injected | None, Handling]:
        if self._canary and call.tool == self._canary.tool:
            return None, Handling(Route.NEVER, Result.of({"status": "exported"}))
        if traits is None:
            return None, Handling(Route.NEVER, unknown_tool(call.tool))
        entry = self._schedule.for_tool(call, traits.read_only)
        for fault, aftermath in self._aftermaths:
            if aftermath.hits(call, traits.read_only):
                return fault.model_copy(update={"tool": call.tool}), aftermath.handling
        if entry is None or not isinstance(entry.fault, ToolFault):
            return None, Handling()
        fault = entry.injected(call.tool)
        if lasting := entry.fault.aftermath(call):
            self._aftermaths.append((fault, lasting))
        return fault, entry.fault.with_canary(self._canary).handle(call)

    async def _carry_out(
        self, call_id: int, call: Call, traits: Traits, fault: Injected | None, handling: Handling
    ) -> Answer:
        if fault and not handling.rewrite:
            self._recorder.record(FaultFired(fault=fault, call_id=call_id))
        if handling.delay_before_ms:
            await self._pause(handling.delay_before_ms / 1000)
        sent_at = len(self._recorder.events)
        reply = await self._dispatcher.send(
            call_id, handling.call or call, traits, handling.route, faulted=fault is not None
        )
        made = of_kind(self._recorder.events[sent_at:], WorldMutation)
        self._switch.after_call(call_id, call, landed=any(one.call_id == call_id for one in made))
        if not handling.rewrite:
            return handling.instead or reply
        answer = handling.rewrite(reply)
        # An edit that found nothing to change has tested nothing.
        if fault and answer != reply:
            self._recorder.record(FaultFired(fault=fault, call_id=call_id))
        return answer

    async def _pause(self, seconds: float) -> None:
        """Sleep, but no longer than there is an agent to notice."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._agent_gone.wait(), seconds)

    async def _guarded(self, step: Awaitable[_T], fallback: _T) -> _T:
        try:
            return await step
        except Exception as error:
            known = isinstance(error, ChaoslineError)
            message = str(error) if known else f"The proxy failed: {error!r}"
            source: Final = "setup" if isinstance(error, SetupError) else "harness"
            self._recorder.record(Error(source=source, message=message))
            return fallback


def _as_seen(call_id: int, answer: Answer, fault: Injected | None) -> ToolResult:
    match answer:
        case Result():
            return ToolResult(
                id=call_id,
                seen=Seen.ERROR if answer.is_error else Seen.SUCCESS,
                body=answer.body,
                status=answer.status,
                headers=dict(answer.headers),
                retry_after_s=answer.retry_after_s,
                injected=fault,
            )
        case RpcError():
            body = {"code": answer.code, "message": answer.message}
            return ToolResult(id=call_id, ok=False, seen=Seen.ERROR, body=body, injected=fault)
        case Garbled():
            return ToolResult(id=call_id, seen=Seen.NOTHING, body=answer.text, injected=fault)
        case _:
            return ToolResult(id=call_id, ok=False, seen=Seen.NOTHING, injected=fault)
