import itertools
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from gate.core.effects import Basis
from gate.proxy.fronts.base import open_fronts
from gate.sandbox.base import Address
from tests.support.fronts import HandlerFront
from tests.support.services import serving

HOST = "queue.example.com"


@asynccontextmanager
async def emulating(handler, *faults):
    async with (
        open_fronts([HandlerFront(handler)]) as [port],
        serving(HOST, *faults, command=("x",), neighbours={HOST: Address(80, port)}) as api,
    ):
        yield api


def amz(operation, **fields):
    return {"headers": {"X-Amz-Target": f"Service.{operation}"}, "json": fields}


@pytest.mark.parametrize(
    ("method", "path", "options", "effects"),
    [
        ("POST", "/new-id", {}, 2),
        ("POST", "/no-id", {}, 2),
        ("POST", "/same-id", {}, 1),
        ("POST", "/new-id", {"headers": {"Idempotency-Key": "k"}}, 2),
        ("POST", "/same-id", {"json": {"order": "a"}}, 2),
        ("PUT", "/new-id", {}, 1),
        ("POST", "/new-id", amz("SendMessage", MessageBody="a"), 2),
        ("POST", "/new-id", amz("SendMessage", MessageDeduplicationId="k"), 1),
        ("POST", "/no-id", amz("PutItem"), 1),
        ("POST", "/no-id", amz("UpdateItem", UpdateExpression="SET n = n + :one"), 2),
        ("POST", "/no-id", amz("UpdateItem", UpdateExpression="SET #state = :paid"), 1),
        ("POST", "/no-id", amz("CreateQueue"), 1),
        ("POST", "/no-id", amz("GetItem"), 0),
        ("POST", "/refused", {}, 0),
    ],
)
async def test_a_repeat_is_an_effect_unless_something_shows_that_it_was_absorbed(
    method, path, options, effects
):
    ids = itertools.count()

    async def emulator(request):
        body = {"/new-id": {"id": next(ids)}, "/same-id": {"id": "a"}}.get(request.path, {})
        return web.json_response(body, status=409 if request.path == "/refused" else 200)

    async with emulating(emulator) as api:
        for _ in range(2):
            await api.ask(method, path, **options)
    assert [one.basis for one in api.effects] == [Basis.INFERRED] * effects


async def test_a_keyed_repeat_whose_reply_shows_nothing_is_unknown():
    async def emulator(request):
        return web.json_response({"ok": True})

    async with emulating(emulator) as api:
        for _ in range(2):
            await api.ask("POST", "/refunds", headers={"Idempotency-Key": "k"})
    assert [one.basis for one in api.effects] == [Basis.INFERRED, Basis.UNKNOWN]


async def test_to_put_the_first_content_back_replaces_the_second():
    async def emulator(request):
        return web.json_response({})

    async with emulating(emulator) as api:
        for state in "abaa":
            await api.ask("PUT", "/orders/7", json={"state": state})
    first, second, third = api.effects
    assert (second.replaces, third.replaces, third.args) == (first.id, second.id, first.args)


async def test_only_the_first_items_of_a_partial_batch_arrive():
    async def emulator(request):
        return web.json_response({"got": await request.json()})

    async with emulating(emulator, {"kind": "partial_batch"}) as api:
        _, reply = await api.ask("POST", "/jobs", json={"items": [1, 2]})
    assert reply["got"] == api.effects[0].args == {"items": [1]}


async def test_requests_and_replies_pass_unchanged():
    async def emulator(request):
        seen = f"{request.raw_path} {request.headers['Authorization']} ".encode()
        return web.Response(status=207, body=seen + await request.read(), headers={"ETag": "e"})

    async with emulating(emulator) as api:
        reply = await api.client.put("/a%20b?c=1", data=b"\xff", headers={"Authorization": "t"})
        assert (reply.status, reply.headers["ETag"]) == (207, "e")
        assert await reply.read() == b"/a%20b?c=1 t \xff"
