"""Which run owns what on an engine, and clearing away what no living run owns.

A run's containers and volumes carry its id as a label, and its images as a tag. It holds one small
container, its lease, which the engine removes as soon as the run's process is gone. So any run can
tell the living from the dead, from any machine, with no clock or process id involved.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from typing import Any

from gate.core.errors import HarnessError
from gate.sandbox.docker.attached import RUN_LABEL, Attached, confined, container_config
from gate.sandbox.docker.engine import CALL_TIMEOUT_S, Engine, RefusedError
from gate.sandbox.tasks import finish

RUN_REPOSITORY = "chaosline-run"
_LEASE_LABEL = "chaosline.lease"


class Lease:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.run_id = uuid.uuid4().hex[:12]
        self._count = 0

    def container_name(self, role: str) -> str:
        self._count += 1
        return f"chaosline-{self.run_id}-{role}-{self._count}"

    def image_name(self) -> str:
        """A tag that is removed when the run ends."""
        self._count += 1
        return f"{RUN_REPOSITORY}:{self.run_id}-{self._count}"

    @asynccontextmanager
    async def volume(self) -> AsyncIterator[str]:
        """The name of an empty volume."""
        engine, name = self.engine, self.container_name("volume")
        labels = {RUN_LABEL: self.run_id}
        try:
            await finish(engine.call(lambda: engine.api.create_volume(name, labels=labels)))
            yield name
        finally:
            await finish(_remove_volume(engine, name))


@asynccontextmanager
async def hold_lease(
    engine: Engine, image: str, note: Callable[[str], None]
) -> AsyncIterator[Lease]:
    """Clears what dead runs left on the way in, and all that this run made on the way out."""
    lease = Lease(engine)
    holder = Attached(engine, lease.container_name("lease"))
    config = container_config(lease.run_id, image, ["cat"], NetworkMode="none")
    config["Labels"][_LEASE_LABEL] = "true"
    config["NetworkDisabled"] = True
    try:
        await holder.start(confined(config, "65534:65534", memory_mb=64, processes=16))
        with suppress(RefusedError):  # Listing can trip over what another run is removing.
            await _sweep(engine)
        yield lease
    finally:
        try:
            await finish(_release(holder, lease))
        except HarnessError as error:
            note(f"{error} The next run will clear what this one left.")


async def _release(holder: Attached, lease: Lease) -> None:
    try:
        await _sweep(lease.engine, ending=lease.run_id)
    finally:
        await holder.remove()


async def _sweep(engine: Engine, ending: str | None = None) -> None:
    api = engine.api
    # Leases are listed last: whatever was listed before has its lease by then, if its run lives.
    images = await engine.call(lambda: api.images(RUN_REPOSITORY))
    volumes = await engine.call(lambda: api.volumes({"label": RUN_LABEL})["Volumes"] or ())
    containers = await engine.call(lambda: api.containers(all=True, filters={"label": RUN_LABEL}))
    leases = await engine.call(lambda: api.containers(all=True, filters={"label": _LEASE_LABEL}))
    began = datetime.fromisoformat(engine.info["SystemTime"]).timestamp()
    living = {_owner(lease) for lease in leases if _is_held(lease, began)} - {ending}
    await asyncio.gather(
        *(_remove(engine, found["Id"]) for found in containers if _owner(found) not in living)
    )
    for volume in volumes:
        if _owner(volume) not in living:
            await _remove_volume(engine, volume["Name"])
    for tag in (tag for image in images for tag in image["RepoTags"] or ()):
        repository, _, version = tag.rpartition(":")
        if repository.endswith(RUN_REPOSITORY) and version.partition("-")[0] not in living:
            await engine.remove_image(tag)


def _owner(described: dict[str, Any]) -> str:
    return str(described["Labels"][RUN_LABEL])


def _is_held(lease: dict[str, Any], now: float) -> bool:
    starting = lease["State"] == "created" and lease["Created"] > now - CALL_TIMEOUT_S
    return starting or lease["State"] in ("running", "paused")


async def _remove(engine: Engine, container: str) -> None:
    with suppress(HarnessError):  # One that resists must not stop this run; the next tries again.
        await engine.remove_container(container)


async def _remove_volume(engine: Engine, name: str) -> None:
    with suppress(HarnessError):
        await engine.call(lambda: engine.api.remove_volume(name))
