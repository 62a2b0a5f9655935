"""A run's HTTP listeners, and who may use them."""

import hmac
import logging
import os
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from gate.control.live.options import CONTROL_TOKEN, Address, is_loopback, token
from gate.core.errors import SetupError

_BODY_BYTES = 2**20
_SHUTDOWN_S = 1.0
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}

# A malformed request gets its error in the reply, and puts no traceback in the run's log.
_SILENT = logging.Logger("chaosline.live", logging.CRITICAL)


@asynccontextmanager
async def listening(address: Address, routes: Iterable[web.RouteDef]) -> AsyncIterator[str]:
    """Serve `routes`, and give their origin. Raises `SetupError` when the address is not free."""
    app = web.Application(client_max_size=_BODY_BYTES, middlewares=[_guard(address)])
    app.add_routes(routes)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_SILENT,
        shutdown_timeout=_SHUTDOWN_S,
        handler_cancellation=True,
    )
    with _bind(address) as bound:
        port = bound.getsockname()[1]
        await runner.setup()
        try:
            await web.SockSite(runner, bound).start()
            yield f"http://{Address(_EVERY_INTERFACE.get(address.host, address.host), port)}"
        finally:
            await runner.cleanup()


def refusal(status: int, message: str) -> web.Response:
    """In JSON-RPC's shape, so that an MCP client can show it too."""
    error = {"code": -32600, "message": message}
    return web.json_response({"jsonrpc": "2.0", "id": None, "error": error}, status=status)


def _bind(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        code = error.errno or 0
        why = os.strerror(code) if code > 0 else "there is no such host"
        raise SetupError(f"cannot listen on {address}: {why.lower()}") from error


def _guard(address: Address) -> Middleware:
    secret = token(CONTROL_TOKEN)

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        # Off loopback the machine's names are unknown, and the token is what stops a rebound one.
        if is_loopback(address.host) and not _names_loopback(f"//{host}"):
            return refusal(421, "The Host header is not a loopback address.")
        own = (None, f"http://{host}", f"https://{host}")
        if origin not in own and not _names_loopback(origin or ""):
            return refusal(403, "The Origin header names another site.")
        if secret and not hmac.compare_digest(_offered(request), secret.encode()):
            how = "`Authorization: Bearer TOKEN`, or as ?token=TOKEN in a browser"
            return refusal(401, f"Send the token from {CONTROL_TOKEN} as {how}.")
        try:
            return await handler(request)
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, f"The request is over the limit of {_BODY_BYTES // 2**20} MB.")
        except web.RequestPayloadError:
            return refusal(400, "The body's encoding is broken.")

    return guard


def _names_loopback(url: str) -> bool:
    try:
        return "@" not in url and is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False


def _offered(request: web.Request) -> bytes:
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    offered = value.strip() if scheme.lower() == "bearer" else request.query.get("token", "")
    return offered.encode(errors="replace")
