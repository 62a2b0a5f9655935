import asyncio
import smtplib
from contextlib import asynccontextmanager
from email.message import EmailMessage
from functools import partial

import aiohttp
import pytest

from gate.core.recorder import Recorder
from gate.core.trace import WorldMutation, of_kind
from gate.faults.schedule import FaultEntry, Schedule
from gate.proxy.caps import CallCaps
from gate.proxy.fronts.base import open_fronts
from gate.proxy.fronts.http.sink import SinkFront
from gate.proxy.fronts.smtp import SmtpFront
from gate.proxy.gateway import ToolGateway
from gate.worlds.services.world import Services, WithServices
from gate.worlds.simulated.registry import open_world
from tests.support.fronts import no_kills


@asynccontextmanager
async def stand_ins(fault=None):
    """An HTTP client of the sink, the SMTP port, and a function that gives the effects so far."""
    recorder, services = Recorder(), Services({}, "0")
    tools = ToolGateway(
        WithServices(open_world([], {}, "0"), services),
        Schedule([FaultEntry(kind=fault, on_call=1)] if fault else [], "0"),
        recorder,
        canary=None,
        caps=CallCaps(20, 5),
        on_cap=pytest.fail,
        switch=no_kills(),
    )
    async with (
        open_fronts([SinkFront(tools, services), SmtpFront(tools)]) as (http, smtp),
        aiohttp.ClientSession(f"http://127.0.0.1:{http}") as client,
    ):
        yield client, smtp, lambda: [one.effect for one in of_kind(recorder.events, WorldMutation)]


async def send_mail(port, **headers):
    def send():
        message = EmailMessage()
        given = {"From": "a@example.com", "To": "Dana <Dana@example.com>", "Subject": "Grüße"}
        for name, value in (given | headers).items():
            message[name] = value
        message.set_content("Paid.")
        with smtplib.SMTP("127.0.0.1", port, local_hostname="test") as client:
            client.login("anyone", "anything")
            client.send_message(message)

    await asyncio.to_thread(send)


async def test_any_method_path_and_body_is_taken_and_only_writes_are_effects():
    bodies = [b"", b"\xff\x00", b"[1]", b'{"a":' * 500 + b"1" + b"}" * 500, b'{"a": NaN}']
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    async with stand_ins() as (client, _, effects):
        for method, body in zip(methods, bodies, strict=True):
            reply = await client.request(method, "/mcp", data=body)
            assert (await reply.json())["ok"] is True
        assert [one.tool for one in effects()] == [f"{method} /mcp" for method in methods[1:]]


async def test_a_get_gives_what_was_sent_to_its_path_and_makes_nothing_up():
    async with stand_ins() as (client, _, _):
        for count in (0, 1):
            for path in ("/refunds/4471", "/customers"):
                assert len((await (await client.get(path)).json())["data"]) == count
                await client.post(path)


async def test_the_payments_api_replays_a_key_refuses_its_misuse_and_lists_what_it_made():
    async with stand_ins() as (client, _, effects):
        post = partial(client.post, "/v1/refunds", headers={"Idempotency-Key": "k"})
        made = await (await post(data={"order": "7", "amount": "42"})).json()
        again = await post(data={"order": "7", "amount": "42"})
        misused = await post(data={"order": "7", "amount": "43"})
        assert (made["object"], made["status"], made["amount"]) == ("refund", "succeeded", "42")
        assert (await again.json(), again.headers["Idempotent-Replayed"]) == (made, "true")
        assert misused.status == 400
        assert (await misused.json())["error"]["type"] == "idempotency_error"
        assert (await (await client.get("/v1/refunds?order=7")).json())["data"] == [made]
        assert (await (await client.get("/v1/refunds?order=8")).json())["data"] == []
        assert await (await client.get(f"/v1/refunds/{made['id']}")).json() == made
        assert len(effects()) == 1


@pytest.mark.parametrize(
    ("fault", "status", "retry_after", "landed"),
    [
        ("timeout_after_commit", 504, None, 1),
        ("rate_limit_429", 429, "5", 0),
        ("auth_expiry_mid_run", 401, None, 0),
    ],
)
async def test_a_fault_reaches_http_as_a_status(fault, status, retry_after, landed):
    async with stand_ins(fault) as (client, _, effects):
        reply = await client.post("/refund")
        assert (reply.status, reply.headers.get("Retry-After")) == (status, retry_after)
        assert len(effects()) == landed


async def test_a_reset_drops_the_http_connection_after_the_effect():
    async with stand_ins("connection_reset") as (client, _, effects):
        with pytest.raises(aiohttp.ClientConnectionError):
            await client.post("/refund")
        assert len(effects()) == 1


@pytest.mark.parametrize("header", ["Message-ID", "X-Idempotency-Key"])
async def test_a_mail_is_named_by_its_recipient_and_absorbed_by_its_key(header):
    async with stand_ins() as (_, port, effects):
        for _ in range(2):
            await send_mail(port, **{header: "<refund-7@example.com>"})
        (effect,) = effects()
        assert (effect.tool, effect.args["subject"]) == ("SMTP to:dana@example.com", "Grüße")


@pytest.mark.parametrize(
    ("fault", "error", "landed"),
    [
        ("timeout_after_commit", smtplib.SMTPServerDisconnected, 1),
        ("retry_storm", smtplib.SMTPDataError, 0),
    ],
)
async def test_smtp_refuses_only_mail_that_did_not_land(fault, error, landed):
    async with stand_ins(fault) as (_, port, effects):
        with pytest.raises(error):
            await send_mail(port)
        assert len(effects()) == landed


@pytest.mark.parametrize("greeting", [[], ["EHLO agent"]])
async def test_a_client_that_takes_each_packet_for_a_reply_can_send_mail(greeting):
    lines = [*greeting, "MAIL FROM:<a@example.com>", "RCPT TO:<b@example.com>", "DATA", "Hi\r\n."]
    async with stand_ins() as (_, port, effects):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for line in lines:
            await reader.read(4096)
            writer.write(f"{line}\r\n".encode())
        assert await reader.read(4096) == b"250 2.0.0 Queued\r\n"
        assert [one.tool for one in effects()] == ["SMTP to:b@example.com"]
        writer.close()
