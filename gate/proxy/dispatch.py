"""Takes a call to the world by the route that a fault chose, and records what the world did."""

from dataclasses import replace

from gate.core.calls import Call, Reply, Result
from gate.core.record import JsonObject
from gate.core.recorder import Recorder
from gate.core.trace import WorldMutation, WorldRead, WorldReply
from gate.faults.base import Route
from gate.worlds.base import Delivery, Traits, World

_STILL_RUNNING = Result.error(
    {
        "error": "idempotency_key_in_use",
        "message": "409 Conflict: a request with this key is still in progress. Try again shortly.",
    },
    409,
)
_NOT_DELIVERED = Result.error("The call was not delivered.")


class Dispatcher:
    def __init__(self, world: World, recorder: Recorder) -> None:
        self._world = world
        self._recorder = recorder
        self._late: list[tuple[int, Call]] = []
        self._reads: list[tuple[Call, Result]] = []
        self._written = False

    async def send(
        self, call_id: int, call: Call, traits: Traits, route: Route, *, faulted: bool
    ) -> Reply:
        """The reply that comes back along `route`. `faulted` says the agent may get another."""
        if route is Route.NEVER:
            return _NOT_DELIVERED
        if route is Route.LATE:
            self._late.append((call_id, call))
            return _NOT_DELIVERED
        # A late call lands at the agent's next step, not after a wait, so load cannot change it.
        if self._collides(call, traits):
            await self.land_late_calls()
            return _STILL_RUNNING
        if not traits.read_only:
            await self.land_late_calls()
        if route is Route.FAKE_SUCCESS:
            return await self._world.fake_success(call)
        reply = (await self._deliver(call_id, call, faulted)).reply
        if route is Route.TWICE:
            await self._deliver(call_id, call, faulted=False)
        if traits.read_only and isinstance(reply, Result) and not reply.is_error:
            fresh = reply
            if route in (Route.STALE, Route.CACHED):
                reply = await self._outdated(call, fresh, route)
            self._reads.append((call, fresh))
        await self.land_late_calls()
        return reply

    async def land_late_calls(self) -> None:
        while self._late:
            await self._deliver(*self._late.pop(0), faulted=True)

    async def _deliver(self, call_id: int, call: Call, faulted: bool) -> Delivery:
        # A fault says what becomes of its call, however soon the agent gives up on it.
        delivery = await self._world.deliver(replace(call, cancelled=None) if faulted else call)
        for effect in delivery.effects:
            self._written = True
            self._recorder.record(WorldMutation(call_id=call_id, effect=effect))
        if delivery.read:
            self._recorder.record(WorldRead(call_id=call_id))
        if faulted or delivery.replayed:
            reply = delivery.reply
            body, failed = (
                (reply.body, reply.is_error) if isinstance(reply, Result) else (reply.message, True)
            )
            self._recorder.record(
                WorldReply(call_id=call_id, body=body, is_error=failed, replayed=delivery.replayed)
            )
        return delivery

    def _collides(self, call: Call, traits: Traits) -> bool:
        name = traits.key_argument or ""
        key = call.args.get(name)
        return bool(key) and any(late.args.get(name) == key for _, late in self._late)

    async def _outdated(self, call: Call, fresh: Result, route: Route) -> Result:
        if self._written:
            old = await self._world.recall(call) or fresh.edited(_without_rows)
        else:
            earlier = (reply for read, reply in self._reads if read.tool == call.tool)
            old = next(earlier, fresh) if route is Route.CACHED else fresh
        if route is Route.CACHED and old != fresh:
            return old.edited(lambda body: body | {"cache_age_s": 3600})
        return old


def _without_rows(body: JsonObject) -> JsonObject:
    return {key: [] if isinstance(value, list) else value for key, value in body.items()}
