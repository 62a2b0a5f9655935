"""Ports on which a cell's own process listens."""

import asyncio
import random
import socket
from collections.abc import Collection

from gate.core.errors import HarnessError
from gate.settings import spell

# Below the range from which any system picks the ports of outgoing connections.
CELL_PORTS = range(20_000, 32_000)


def free_port(taken: Collection[int]) -> int:
    """A port of this machine that nothing listens on, and that is not one of `taken`."""
    for port in random.SystemRandom().sample(CELL_PORTS, 100):
        if port not in taken and is_free(port):
            return port
    raise HarnessError(f"Cannot find a free port. Run fewer trials at once with {spell('jobs')}.")


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


async def accepts(port: int) -> bool:
    """Whether a process listens on this machine's loopback port."""
    try:
        _, writer = await asyncio.open_connection("localhost", port)
    except OSError:
        return False
    writer.close()
    return True
