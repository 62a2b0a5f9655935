import jsonschema
import pytest

from gate.core.calls import Call
from gate.worlds.simulated.registry import WORLDS, open_world


class Client:
    """Calls a world, and holds every success to its tool's output schema."""

    def __init__(self, world):
        self.world = world

    async def __call__(self, tool, **args):
        delivery = await self.world.deliver(Call(tool, args))
        if not delivery.reply.is_error:
            (listed,) = [one for one in await self.world.tools() if one["name"] == tool]
            validator = jsonschema.Draft202012Validator(listed["outputSchema"])
            validator.validate(delivery.reply.payload["structuredContent"])
        return delivery

    async def body(self, tool, **args):
        return (await self(tool, **args)).reply.body

    async def effect(self, tool, **args):
        (effect,) = (await self(tool, **args)).effects
        return effect


@pytest.fixture
async def connect():
    worlds = []

    def open_client(seed="0", **setup):
        worlds.append(open_world(list(WORLDS), setup, seed))
        return Client(worlds[-1])

    yield open_client
    for world in worlds:
        await world.close()


@pytest.fixture
def call(connect):
    return connect()
