"""The scripted model's HTTP server, for Messages, Chat Completions and Responses."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from aiohttp import web

from gate.core import sse
from gate.core.errors import SetupError
from gate.core.loose import as_text
from gate.core.record import JsonObject
from gate.proxy.model.ask import JSON_TYPE, Ask, Refusal, read_ask, refused, rendered
from gate.proxy.model.routes import MESSAGES, RESPONSES, find_route
from gate.proxy.model.scripted.conversation import Policy
from gate.proxy.model.scripted.reading import BadRequest, read_conversation
from gate.proxy.model.scripted.writing import count_tokens, write_reply

_BACKLOG = 1024
_SHUTDOWN_S = 0.1


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    """By lower-case name."""
    body: JsonObject

    @property
    def key(self) -> str:
        bearer = self.headers.get("authorization", "").removeprefix("Bearer")
        return (self.headers.get("x-api-key") or bearer).strip()


class ScriptedModel:
    def __init__(self, policy: Policy, delay_s: float, key: str | None, name: str | None) -> None:
        self.url = ""
        """Its origin, without `/v1`."""
        self.requests: list[Request] = []
        """Every request to a model path, refused ones too."""
        self._policy = policy
        self._delay_s = delay_s
        self._key = key
        self._name = name
        self._stored: dict[str, list[JsonObject]] = {}

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        route = find_route(request.method, request.rel_url.raw_path, request.headers)
        try:
            if route is None or route.path != request.path:
                raise Refusal(404, f"There is no {request.method} {request.path}.", None)
            ask = await read_ask(request, route)
            self._admit(ask)
            reply = self._reply(ask)
        except Refusal as refusal:
            return refused(route.api if route else MESSAGES, refusal).response()
        await asyncio.sleep(self._delay_s)
        if not (route.generates and ask.body.get("stream")):
            return rendered(ask, 200, JSON_TYPE, reply).response()
        response = web.StreamResponse(headers={"content-type": sse.CONTENT_TYPE})
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            for event in ask.api.render(reply, ask.body):
                await response.write(event.raw)
        return response

    def _admit(self, ask: Ask) -> None:
        headers = {name.lower(): value for name, value in ask.headers.items()}
        request = Request(ask.route.path, headers, ask.body)
        self.requests.append(request)
        if not request.key:
            raise Refusal(401, "No API key was provided.", None)
        if self._key not in (None, request.key):
            raise Refusal(401, f"Incorrect API key provided: {request.key}.", None)
        if ask.api is MESSAGES and "anthropic-version" not in headers:
            raise Refusal(400, "The anthropic-version header is required.", None)

    def _reply(self, ask: Ask) -> JsonObject:
        if ask.route.path.endswith("_tokens"):
            return {"input_tokens": count_tokens(ask.body)}
        if not ask.route.generates:
            raise Refusal(404, f"The scripted model does not serve {ask.route.path}.", None)
        request = self._with_history(ask.body) if ask.api is RESPONSES else ask.body
        try:
            conversation = read_conversation(ask.api, request)
        except BadRequest as error:
            raise Refusal(400, str(error), None) from error
        try:
            reply = write_reply(ask.api, request, self._policy(conversation))
        except Exception as error:
            raise Refusal(500, f"The scripted model's policy raised {error!r}.", None) from error
        reply["model"] = self._name or request["model"]
        if ask.api is RESPONSES and request.get("store") is not False:
            self._stored[reply["id"]] = [*request["input"], *reply["output"]]
        return reply

    def _with_history(self, request: JsonObject) -> JsonObject:
        previous = as_text(request.get("previous_response_id"))
        if previous and previous not in self._stored:
            raise Refusal(400, f"There is no previous response {previous}.", None)
        given = RESPONSES.messages({"input": request.get("input")})
        return {**request, "input": [*self._stored.get(previous, []), *given]}


@contextlib.contextmanager
def scripted_model(
    policy: Policy,
    *,
    delay_s: float = 0.0,
    key: str | None = None,
    name: str | None = None,
    port: int = 0,
) -> Iterator[ScriptedModel]:
    """Serve `policy` on loopback, from a thread of its own, until the block ends.

    Each reply waits `delay_s`, without holding up others. With `key`, any other key is rejected.
    Replies name the model that was asked for, and so have its price, unless `name` is given.
    """
    model = ScriptedModel(policy, delay_s, key, name)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="scripted-model", daemon=True)
    thread.start()
    try:
        runner = asyncio.run_coroutine_threadsafe(_listen(model, port), loop).result()
        try:
            yield model
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _listen(model: ScriptedModel, port: int) -> web.ServerRunner:
    server = web.Server(model.handle, handler_cancellation=True, access_log=None)
    runner = web.ServerRunner(server, shutdown_timeout=_SHUTDOWN_S)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port, backlog=_BACKLOG).start()
    except OSError as error:
        await runner.cleanup()
        raise SetupError(f"The scripted model cannot listen on port {port}: {error}.") from error
    model.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    return runner
