"""The scripted model's HTTP server, for every API at its own path."""

import asyncio
import contextlib
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from aiohttp import web

from gate.core.errors import SetupError
from gate.core.loose import as_text, compact
from gate.core.record import JsonObject
from gate.proxy.model.apis.base import text_block, tool_block
from gate.proxy.model.apis.responses import Responses
from gate.proxy.model.call import JSON_TYPE, ModelCall, Refusal, read_call, refused, rendered
from gate.proxy.model.providers.table import MESSAGES, RESPONSES
from gate.proxy.model.routes import find_route
from gate.proxy.model.scripted.conversation import Policy
from gate.proxy.model.scripted.reading import BadRequest, read_conversation

_CHARS_PER_TOKEN = 4
_KEY_HEADERS = ("x-api-key", "x-goog-api-key", "api-key", "authorization")
_KEY = re.compile(r"(?:Bearer\b|AWS4-HMAC-SHA256 Credential=)?\s*(.*?)(?:/\d{8}/.*)?")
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
        """Of a request that is signed for AWS, the access key's id."""
        found = _KEY.fullmatch(next(filter(None, map(self.headers.get, _KEY_HEADERS)), ""))
        return found[1] if found else ""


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
            if route is None or route.path != request.rel_url.raw_path:
                raise Refusal(404, f"There is no {request.method} {request.path}.", None)
            call = await read_call(request, route)
            self._admit(call)
            reply = self._reply(call)
        except Refusal as refusal:
            return refused(route.api if route else MESSAGES, refusal).response()
        await asyncio.sleep(self._delay_s)
        if not (route.generates and call.streams):
            return rendered(call, 200, JSON_TYPE, reply).response()
        response = web.StreamResponse(headers={"content-type": call.api.framing.content_type})
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            for event in call.api.render(reply, call.body):
                await response.write(call.api.framing.encode(event))
        return response

    def _admit(self, call: ModelCall) -> None:
        headers = {name.lower(): value for name, value in call.headers.items()}
        request = Request(call.route.path, headers, call.body)
        self.requests.append(request)
        if not request.key:
            raise Refusal(401, "No API key was provided.", None)
        if self._key not in (None, request.key):
            raise Refusal(401, f"Incorrect API key provided: {request.key}.", None)
        if call.api is MESSAGES and "anthropic-version" not in headers:
            raise Refusal(400, "The anthropic-version header is required.", None)

    def _reply(self, call: ModelCall) -> JsonObject:
        if call.route.path.lower().endswith("tokens"):
            return dict.fromkeys(("input_tokens", "inputTokens", "totalTokens"), _tokens(call.body))
        if not call.route.generates:
            raise Refusal(404, f"The scripted model does not serve {call.route.path}.", None)
        api, stores = call.api, isinstance(call.api, Responses)
        request = self._with_history(call.body) if stores else call.body
        try:
            conversation = read_conversation(api, request, call.model)
        except BadRequest as error:
            raise Refusal(400, str(error), None) from error
        try:
            turn = self._policy(conversation)
            blocks = [text_block(turn.text)] if turn.text else []
            blocks += [tool_block("", made.tool, made.args) for made in turn.calls]
            reply = api.write(blocks, _tokens(api.messages(request)), _tokens(blocks))
        except Exception as error:
            raise Refusal(500, f"The scripted model's policy raised {error!r}.", None) from error
        reply[api.model_key] = self._name or call.model
        if stores and request.get("store") is not False:
            self._stored[reply["id"]] = [*request["input"], *reply["output"]]
        return reply

    def _with_history(self, request: JsonObject) -> JsonObject:
        previous = as_text(request.get("previous_response_id"))
        if previous and previous not in self._stored:
            raise Refusal(400, f"There is no previous response {previous}.", None)
        given = RESPONSES.messages({"input": request.get("input")})
        return {**request, "input": [*self._stored.get(previous, []), *given]}


def _tokens(value: object) -> int:
    return 1 + len(compact(value)) // _CHARS_PER_TOKEN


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
