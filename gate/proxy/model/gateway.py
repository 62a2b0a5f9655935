"""One trial's model endpoint. Each call gets a fault, a recorded reply or the real model."""

import asyncio
from collections.abc import Callable
from typing import Literal

from aiohttp import web

from gate.core.recorder import Recorder
from gate.core.trace import Error, ExitReason, FaultFired, ToolCall, of_kind
from gate.faults.schedule import MODEL_TARGET, FaultEntry, Schedule
from gate.proxy.caps import ModelCaps
from gate.proxy.listen import until_disconnected
from gate.proxy.model import faults
from gate.proxy.model.budget.meter import OVER_BUDGET, Meter
from gate.proxy.model.call import (
    ModelCall,
    ModelReply,
    Refusal,
    drop,
    read_call,
    refused,
    rendered,
    send_and_drop,
)
from gate.proxy.model.client import ModelClient
from gate.proxy.model.failures import went_past_the_proxy
from gate.proxy.model.forward import Forward, OnPart
from gate.proxy.model.providers.metadata import metadata_answer
from gate.proxy.model.providers.table import MESSAGES
from gate.proxy.model.providers.variables import credentials_set
from gate.proxy.model.replies.recorded import Exchange, RecordedReplies
from gate.proxy.model.routes import Route, find_route
from gate.proxy.model.transcript import AGENT_LEFT, Entry, Transcript
from gate.settings import spell


class ModelGateway:
    def __init__(
        self,
        client: ModelClient,
        meter: Meter,
        recorder: Recorder,
        schedule: Schedule,
        *,
        replies: RecordedReplies | None = None,
        on_cap: Callable[[ExitReason], None] = lambda _: None,
    ) -> None:
        """`on_cap` is called when the agent must be stopped."""
        self._client = client
        self._meter = meter
        self._recorder = recorder
        self._schedule = schedule
        self._replies = replies
        self._transcript = Transcript(recorder)
        self._caps = ModelCaps()
        self._on_cap = on_cap
        self._sources: set[Literal["recording", "model"]] = set()
        self._given_up: Refusal | None = None
        """Why the agent left a slow reply, until it has had a whole one."""

    @property
    def replayed(self) -> bool:
        """Whether the recording gave every reply."""
        return self._sources == {"recording"}

    def variables(self, origin: str) -> dict[str, str]:
        """Those that point an agent's model clients at this gateway, served on `origin`."""
        return self._client.variables.at(origin, self._replies.credentials if self._replies else ())

    def check_reached(self, stderr: str) -> None:
        """For a local agent that has ended. A host in its code is its provider's real one."""
        called = self._client.variables.settled or of_kind(self._recorder.events, ToolCall)
        if not called and went_past_the_proxy(stderr):
            message = (
                "The agent called its model's provider directly, with a dummy key. Its SDK has "
                f"the host built in, which needs {spell('isolation', 'docker')}."
            )
            self._meter.report(Refusal(401, message, "setup"))

    def close(self) -> list[Exchange]:
        """Once the agent has ended. Gives what it takes to replay the trial, already redacted."""
        if self._given_up:
            self._meter.report(self._given_up)
        return self._transcript.exchanges

    async def handle(
        self, request: web.BaseRequest, route: Route | None = None
    ) -> web.StreamResponse:
        """Answer any request: a path of no model API gets 404. Cancel it if the agent leaves."""
        route = route or find_route(request.method, request.rel_url.raw_path, request.headers)
        if route is None:
            where = f"{request.method} {request.rel_url.raw_path[:100]}"
            refusal = Refusal(404, f"Chaosline forwards only model API paths, not {where}.", None)
            token = metadata_answer(request)
            return refused(MESSAGES, refusal).response() if token is None else token
        try:
            call = await read_call(request, route)
        except Refusal as refusal:
            return refused(route.api, refusal).response()
        if cap := self._caps.admit(len(call.raw), budget_spent=self._meter.refusing):
            await self._stop_agent(cap)
        entry = self._transcript.open(call)
        self._client.variables.settled = True
        try:
            return await self._answer(request, entry)
        except Refusal as refusal:
            return self._refuse(entry, refusal)
        except ConnectionError:
            return web.Response(status=AGENT_LEFT)
        except Exception as error:
            message = f"The model proxy failed: {type(error).__name__}: {error}"
            return self._refuse(entry, Refusal(500, self._client.scrub(message), "harness"))
        finally:
            so_far = entry.bill.reply if entry.bill else None
            self._transcript.close(entry, AGENT_LEFT, so_far, complete=False)

    async def _answer(self, request: web.BaseRequest, entry: Entry) -> web.StreamResponse:
        call = entry.call
        due = self._schedule.for_model() if call.route.generates else None
        if due and (error := faults.error_for(due.fault, call.api)):
            self._fire(entry, due)
            if faults.hangs(due.fault):
                await until_disconnected()
            return self._give(entry, error)
        reply = await self._replay(call)
        # A fault that is due needs the whole reply before the agent gets any of it.
        if reply is None and call.streams and not due:
            return await self._relay(request, entry)
        reply = reply or await self._fetch(entry)
        if due and reply.good and (damage := faults.damage(due.fault, call, reply)):
            self._fire(entry, due)
            left = damage.reply
            self._transcript.close(entry, left.status, left.body, complete=damage.complete)
            return await send_and_drop(request, left) if damage.drop else left.response()
        return self._give(entry, reply)

    async def _relay(self, request: web.BaseRequest, entry: Entry) -> web.StreamResponse:
        """Pass a stream on as it comes, and its ending once the reply is in the trace."""
        response = web.StreamResponse()

        async def pass_on(part: ModelReply) -> None:
            if not response.prepared:
                response.headers.update({**part.headers, "content-type": part.content_type})
                await response.prepare(request)
            await response.write(part.wire)

        try:
            reply = await self._fetch(entry, pass_on)
        except Refusal as refusal:
            if not response.prepared or entry.bill is None:
                raise
            self._meter.report(refusal)
            self._transcript.close(entry, response.status, entry.bill.reply, complete=False)
            api = entry.call.api
            await response.write(api.framing.encode(api.error_event(str(refusal), 0)))
            drop(request)
            return response
        if not response.prepared:
            return self._give(entry, reply)
        self._transcript.close(entry, reply.status, reply.body, complete=reply.good)
        await response.write(reply.wire)
        return response

    async def _fetch(self, entry: Entry, on_part: OnPart | None = None) -> ModelReply:
        """The real model's reply, which is kept for a replay as far as it came."""
        call, forward = entry.call, Forward(self._client, self._meter, entry.call)
        entry.bill = forward.bill
        self._sources.add("model")
        try:
            reply = await forward.fetch(on_part)
        except Refusal as refusal:
            if refusal.source is None:
                self._transcript.keep(call, refused(call.api, refusal), forward.credential)
            raise
        except (asyncio.CancelledError, ConnectionError):
            if forward.so_far:
                self._transcript.keep(call, forward.so_far, forward.credential, whole=False)
            self._given_up = forward.blame() or self._given_up
            raise
        self._given_up = None
        self._transcript.keep(call, reply, forward.credential)
        return reply

    async def _replay(self, call: ModelCall) -> ModelReply | None:
        """The recorded reply, or None when the real model is to give one."""
        if self._replies is None:
            return None
        redactor = self._recorder.redactor
        found = self._replies.answer(call.route.path, call.api.comparable(call.body), redactor)
        if found is None:
            await self._depart(call, self._replies)
            return None
        self._sources.add("recording")
        reply = rendered(call, found.status, found.content_type, found.body)
        self._transcript.keep(call, reply, found.credential, whole=found.whole)
        if found.status == OVER_BUDGET:
            raise self._meter.over_budget(call.model)
        return reply

    async def _depart(self, call: ModelCall, replies: RecordedReplies) -> None:
        """Returns if the real model takes over. To refuse would be a fault that nobody planned."""
        provider = call.route.provider
        has_key = provider.free or credentials_set(provider, self._client.environ)
        if replies.live or (replies.live is None and has_key):
            return
        variable = min(replies.credentials, default=provider.credentials[0].variable)
        needs = f" It needs a key ({variable}) to be judged." if replies.live is None else ""
        message = f"This trial departs from the recorded replies.{needs} {replies.divergence}"
        self._recorder.record(Error(source="recording", message=message))
        await self._stop_agent(ExitReason.LEFT_RECORDING)

    async def _stop_agent(self, reason: ExitReason) -> None:
        self._on_cap(reason)
        await until_disconnected()

    def _fire(self, entry: Entry, due: FaultEntry) -> None:
        self._schedule.spend(due)
        entry.injected = due.injected(MODEL_TARGET)
        self._recorder.record(FaultFired(fault=entry.injected))

    def _refuse(self, entry: Entry, refusal: Refusal) -> web.Response:
        self._meter.report(refusal)
        return self._give(entry, refused(entry.call.api, refusal))

    def _give(self, entry: Entry, reply: ModelReply) -> web.Response:
        self._transcript.close(entry, reply.status, reply.body, complete=reply.good)
        return reply.response()
