"""Takes a request to the gateway, and puts its answer on the wire as the host itself would."""

import json
import math

from aiohttp import web

from gate.core.calls import Answer, Garbled, Hang, Reset, Result, RpcError
from gate.proxy.fronts.http.request import read_call
from gate.proxy.fronts.http.sdks import Senders
from gate.proxy.listen import Connections, abort, until_disconnected
from gate.proxy.tools import Deliver
from gate.worlds.services.world import Services


class HostHandler:
    """The requests to one host."""

    def __init__(self, host: str, deliver: Deliver, services: Services) -> None:
        self.connections: Connections = set()
        self._host = host
        self._deliver = deliver
        self._services = services
        self._senders = Senders()

    def forget_failures(self) -> None:
        """What an agent sends after a restart is no retry of its SDK's."""
        self._senders = Senders()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        senders = self._senders
        call = senders.identified(self._services.receive(await read_call(request, self._host)))
        answer: Answer = Hang()
        try:
            answer = await self._deliver(call)
        finally:
            senders.answered(call, answer)
        match answer:
            case Result():
                return self._response(answer)
            case RpcError():
                return self._response(Result.error(answer.message, answer.status))
            case Garbled():
                return web.Response(text=answer.text, content_type="application/json")
            case Reset() if request.transport:
                abort(request.transport, self.connections, answer)
        return await until_disconnected()

    def _response(self, result: Result) -> web.Response:
        status = result.status or (400 if result.is_error else 200)
        raw = self._encoded(result, status) if result.raw is None else result.raw
        response = web.Response(status=status, body=raw, headers=result.headers)
        response.headers.setdefault("Content-Type", "application/json")
        if result.retry_after_s is not None:
            response.headers["Retry-After"] = str(math.ceil(result.retry_after_s))
        return response

    def _encoded(self, result: Result, status: int) -> bytes:
        """A reply that a fault has made or edited."""
        body = result.body
        if result.is_error:
            message = body.get("message", json.dumps(body)) if isinstance(body, dict) else body
            body = self._services.error_body(self._host, status, str(message))
        return json.dumps(body).encode()
