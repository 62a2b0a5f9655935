"""The machine that the engine runs on, which may be this one, its host, or another."""

import base64
import json
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from gate.sandbox.docker.attached import container_config
from gate.sandbox.docker.engine import Engine, RefusedError

T = TypeVar("T")

_PROBED = "/probed"
_OWN_ID = re.compile(rb"/([0-9a-f]{64})/hostname /etc/hostname ")


def read_only(source: str, target: str) -> dict[str, Any]:
    return {"Type": "bind", "Source": source, "Target": target, "ReadOnly": True}


async def own_container(engine: Engine) -> dict[str, Any] | None:
    """The engine's container that this process runs in, as the Action does."""
    with suppress(OSError, RefusedError):
        if own := _OWN_ID.search(Path("/proc/self/mountinfo").read_bytes()):
            return await engine.inspect_container(own[1].decode())
    return None


async def path_on_host(engine: Engine, path: Path) -> str:
    mounts = own["Mounts"] if (own := await own_container(engine)) else []
    for mount in sorted(mounts, key=lambda mount: -len(mount["Destination"])):
        if path.is_relative_to(mount["Destination"]):
            return str(PurePosixPath(mount["Source"], path.relative_to(mount["Destination"])))
    return str(path)


class HostFiles:
    """Looks at a file through a container of `image` that never starts. None for no such file."""

    def __init__(self, engine: Engine, image: str, run_id: str = "") -> None:
        self._engine = engine
        self._image = image
        self._run_id = run_id

    async def size(self, path: str) -> int | None:
        api = self._engine.api

        def describe(name: str) -> int | None:
            url = f"{api.base_url}/v{api.api_version}/containers/{name}/archive"
            reply = api.head(url, params={"path": _PROBED})
            status = reply.headers.get("X-Docker-Container-Path-Stat")
            return int(json.loads(base64.b64decode(status))["size"]) if status else None

        return await self._with_mounted(path, describe)

    async def archive(self, path: str) -> bytes | None:
        api = self._engine.api
        return await self._with_mounted(path, lambda c: b"".join(api.get_archive(c, _PROBED)[0]))

    async def _with_mounted(self, path: str, look: Callable[[str], T]) -> T | None:
        engine, name = self._engine, f"chaosline-probe-{uuid.uuid4().hex[:12]}"
        host = {"NetworkMode": "none", "Mounts": [read_only(path, _PROBED)]}
        config = container_config(self._run_id, self._image, ["true"], **host)
        try:
            async with engine.container(name, config):
                return await engine.call(lambda: look(name))
        except RefusedError:
            return None
