"""Making images one layer at a time: put files in a container, run a command, keep the result.

This needs no builder, no shell in the image and no path on the engine's host, and it works alike
on every engine.
"""

import hashlib
import os
import re
import shlex
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from docker.utils.config import load_general_config
from docker.utils.proxy import ProxyConfig

from gate.core.errors import SetupError
from gate.core.files import shipped
from gate.sandbox.docker import archive
from gate.sandbox.docker.attached import RUN_LABEL, container_config
from gate.sandbox.docker.engine import Engine, RefusedError
from gate.sandbox.docker.lease import Lease
from gate.sandbox.tasks import finish

CACHE_REPOSITORY = "chaosline-cache"
CACHE_LABEL = "chaosline.cache"
CACHED_IMAGES = 12
_SHOWN_LINES = 12
_SCRIPT = "/tmp/chaosline-step.sh"
_PACKAGE_SETTINGS = re.compile(
    r"(https?|no)_proxy|pip_(extra_)?index_url|pip_trusted_host|npm_config_registry"
    r"|uv_(default_index|(extra_)?index(_\w+)?)|poetry_http_basic_\w+|npm_token|node_auth_token",
    re.IGNORECASE | re.ASCII,
)

Upload = tuple[str, Callable[[], Awaitable[IO[bytes]]]]
"""A folder of the image, and how to get the archive to unpack in it."""


@dataclass(frozen=True)
class Step:
    purpose: str
    """What the step does, worded to follow "Could not"."""
    command: list[str]
    uploads: Sequence[Upload] = ()
    online: bool = False
    env: list[str] = field(default_factory=list)


def files_upload(files: Mapping[str, bytes]) -> Upload:
    async def make() -> IO[bytes]:
        return archive.of_files(files)

    return "/", make


def install_functions() -> str:
    return (shipped("containers") / "install.sh").read_text(encoding="utf-8")


def script_step(purpose: str, script: str, uploads: Sequence[Upload]) -> Step:
    """Runs shell lines, with the functions of install.sh and this machine's package settings.

    The settings may hold passwords, so they travel in a file that no layer keeps.
    """
    proxies = ProxyConfig.from_dict(load_general_config().get("proxies", {}).get("default", {}))
    settings: dict[str, Any] = {**proxies.get_environment(), **os.environ}
    exports = [
        f"export {name}={shlex.quote(value)}"
        for name, value in settings.items()
        if value and _PACKAGE_SETTINGS.fullmatch(name)
    ]
    text = "\n".join([f"rm {_SCRIPT}", *exports, install_functions(), script, ""])
    files = {_SCRIPT: os.fsencode(text)}
    if named := os.environ.get("NPM_CONFIG_USERCONFIG"):
        # actions/setup-node puts it in RUNNER_TEMP, which the Action sees elsewhere.
        for path in (Path(os.environ.get("RUNNER_TEMP", named), Path(named).name), Path(named)):
            with suppress(OSError):
                files["/root/.npmrc"] = path.read_bytes()
    upload = files_upload(files)
    return Step(purpose, ["/bin/sh", _SCRIPT], [*uploads, upload], online=True)


def cache_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def last_lines(output: str) -> str:
    """Each on a new line, indented."""
    plain = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output)
    plain = re.sub(r"://[^/\s]+@", "://***@", plain)
    lines = [line.rstrip()[:300] for line in plain.splitlines() if line.strip()]
    return "".join(f"\n  {line}" for line in lines[-_SHOWN_LINES:])


def failure(purpose: str, output: str) -> SetupError:
    return SetupError(f"Could not {purpose}; the build's last lines say why:{last_lines(output)}")


async def build_network(engine: Engine) -> str:
    """An engine that was started without a bridge can reach out only through its host."""
    networks = await engine.call(lambda: engine.api.networks())
    return "default" if any(n["Name"] in ("bridge", "podman") for n in networks) else "host"


class Layers:
    def __init__(self, lease: Lease, note: Callable[[str], None]) -> None:
        self.lease = lease
        self.note = note
        self._engine = lease.engine
        self._api = lease.engine.api

    async def add(self, parent: str, step: Step) -> tuple[str, str]:
        """The name of a new image, which lasts for this run, and the end of the step's output."""
        engine, api, name = self._engine, self._api, self.lease.container_name("build")
        config = container_config(
            self.lease.run_id,
            parent,
            step.command,
            NetworkMode=await build_network(engine) if step.online else "none",
            LogConfig={"Type": "json-file"},
        )
        config |= {"User": "0:0", "Env": step.env, "NetworkDisabled": not step.online}
        image = self.lease.image_name()
        labels = {"Labels": {RUN_LABEL: "", CACHE_LABEL: "true"}}
        try:
            async with engine.container(name, config):
                for folder, make in step.uploads:
                    await self._unpack(name, folder, await make())
                await engine.call(lambda: api.start(name))
                ending = await engine.call(lambda: api.wait(name), timeout_s=None)
                output = await engine.logs(name, lines=200)
                if ending["StatusCode"] != 0:
                    raise failure(step.purpose, output)
                commit = partial(api.commit, name, *image.split(":"), conf=labels)
                await finish(engine.call(commit, timeout_s=None))
        except RefusedError as error:
            raise SetupError(f"Could not {step.purpose}: {error.reason}.") from error
        return image, output

    async def cached(self, key: str, parent: str, step: Step) -> str:
        """The id of the image that `step` makes. `key` must cover all that the step depends on."""
        name = f"{CACHE_REPOSITORY}:{key}"
        found = await self._engine.find_image(name)
        if found is None:
            self.note(f"Preparing the image: {step.purpose}")
            draft, _ = await self.add(parent, step)
            # Another run may have made it meanwhile, and may be using its own.
            found = await self._engine.find_image(name)
            if found is None:
                return await self.keep(draft, key)
        await self._tag(found["Id"], key)
        return str(found["Id"])

    async def keep(self, image: str, key: str) -> str:
        """Put an image in the cache, and drop those that have gone unused the longest."""
        engine, api = self._engine, self._api
        image_id = str((await engine.inspect_image(image))["Id"])
        await self._tag(image_id, key)
        listed = await engine.call(lambda: api.images(CACHE_REPOSITORY))
        if len(listed) > CACHED_IMAGES:
            described = [await engine.find_image(entry["Id"]) for entry in listed]
            by_use = sorted(filter(None, described), key=_last_use)
            for tag in (tag for old in by_use[:-CACHED_IMAGES] for tag in old["RepoTags"]):
                if tag.startswith(f"{CACHE_REPOSITORY}:"):
                    await engine.remove_image(tag)
        with suppress(RefusedError):  # Another run is pruning.
            unused = {"dangling": True, "label": CACHE_LABEL, "until": "10m"}
            await engine.call(lambda: api.prune_images(unused))
        return image_id

    def folder_of(self, image: str, path: str, into: str) -> Upload:
        """Copies the folder `path` of another image, under its own name, to the folder `into`."""
        engine, api = self._engine, self._api

        def download(name: str) -> IO[bytes]:
            file = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
            file.writelines(api.get_archive(name, path)[0])
            file.seek(0)
            return file

        async def make() -> IO[bytes]:
            name = self.lease.container_name("source")
            config = container_config(self.lease.run_id, image, ["true"], NetworkMode="none")
            async with engine.container(name, config):
                return await engine.call(lambda: download(name), timeout_s=None)

        return into, make

    async def _unpack(self, container: str, folder: str, tar: IO[bytes]) -> None:
        with tar:
            if folder != "/":
                marker = archive.of_files({f"{folder}/.keep": b""})
                await self._engine.call(lambda: self._api.put_archive(container, "/", marker))
            await self._engine.call(lambda: self._api.put_archive(container, folder, tar), None)

    async def _tag(self, image_id: str, key: str) -> None:
        """Tagging again also records the use."""
        await self._engine.call(lambda: self._api.tag(image_id, CACHE_REPOSITORY, key, force=True))


def _last_use(image: dict[str, Any]) -> str:
    return str(image.get("Metadata", {}).get("LastTagTime") or image["Created"])
