import random

import pytest
from aiohttp import web

from gate.core import sse
from gate.core.trace import Error
from gate.proxy.model.apis.framing import AwsEventStream
from tests.support.model import REAL_KEY, model_proxy, serve

FRAMING = AwsEventStream(chunked=True)


def test_a_frame_with_any_byte_changed_gives_no_event():
    wire, source = FRAMING.encode(sse.named("message_stop")), random.Random(1)
    for position in range(len(wire)):
        damaged = bytearray(wire)
        damaged[position] ^= source.randrange(1, 256)
        with pytest.raises(ValueError, match=r"(?i)checksum|exceeded"):
            FRAMING.parser().feed(bytes(damaged))


async def test_a_key_inside_a_frame_is_taken_out_and_the_frame_stays_whole():
    async def upstream(request):
        events = [
            sse.named("content_block_delta", delta={"text": REAL_KEY}),
            sse.named("message_stop"),
        ]
        wire = b"".join(map(FRAMING.encode, events))
        return web.Response(body=wire, content_type=FRAMING.content_type)

    async with serve(upstream) as url, model_proxy(url) as proxy:
        response = await proxy.http.post(
            f"{proxy.url}/model/m/invoke-with-response-stream", json={}
        )
        first, _ = FRAMING.parser().feed(await response.read())
    assert "REDACTED" in first.data and REAL_KEY not in first.data and not proxy.events(Error)
