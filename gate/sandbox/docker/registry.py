"""Pulling images, with the login that this machine or its Actions runner has."""

import asyncio
import io
import json
import os
import re
import tarfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from docker import auth
from docker.errors import DockerException
from docker.utils import parse_repository_tag

from gate.core.errors import SetupError
from gate.sandbox.docker.engine import Engine, RefusedError
from gate.sandbox.docker.host import HostFiles, own_container

RETRY_DELAYS_S = (1.0, 4.0, 12.0)
_RATE_LIMIT = re.compile(r"too ?many ?requests|rate limit", re.IGNORECASE)
_LASTING = re.compile(
    r"not found|manifest unknown|denied|unauthorized|no basic auth|invalid reference"
    r"|no matching manifest|must be lowercase|no space left",
    re.IGNORECASE,
)


async def obtain(
    engine: Engine, name: str, fix: str, note: Callable[[str], None]
) -> dict[str, Any]:
    """Describe an image, pulling it if the engine lacks it. `fix` ends the error's sentence."""
    try:
        if found := await engine.find_image(name):
            return found
        note(f"Pulling {name}")
        await _pull(engine, name, note)
        return await engine.inspect_image(name)
    except RefusedError as error:
        if _RATE_LIMIT.search(error.reason):
            raise SetupError(
                f"The image {name} cannot be pulled: its registry's rate limit is reached "
                f"({error.reason[:200]}). Log in first, with `docker login` or "
                "docker/login-action, or wait and run again."
            ) from error
        raise SetupError(
            f"The image {name} is not on the Docker engine and cannot be pulled "
            f"({error.reason[:200]}); {fix}."
        ) from error


def check_progress(events: Iterable[dict[str, Any]]) -> Iterable[dict[str, Any]]:
    """The events of a pull or a build. Raises `RefusedError` at one that reports a failure."""
    for event in events:
        if "errorDetail" in event or "error" in event:
            detail = event.get("errorDetail") or {}
            raise RefusedError(detail.get("message") or event.get("error") or "it failed")
        yield event


async def _pull(engine: Engine, name: str, note: Callable[[str], None]) -> None:
    repository, tag = parse_repository_tag(name)
    login = await _runners_login(engine, repository)

    def pull() -> None:
        options = {"stream": True, "decode": True, "auth_config": login}
        for _ in check_progress(engine.api.pull(repository, tag or "latest", **options)):
            pass

    for delay_s in (*RETRY_DELAYS_S, None):
        try:
            await engine.call(pull, timeout_s=None)
            return
        except RefusedError as error:
            lasting = _LASTING.search(error.reason) and not _RATE_LIMIT.search(error.reason)
            if lasting or delay_s is None:
                raise
            note(f"Pulling {name} again in {delay_s:g} s: {error.reason[:200]}")
        await asyncio.sleep(delay_s)


async def _runners_login(engine: Engine, repository: str) -> dict[str, Any] | None:
    """None leaves it to the client, which reads this process's own Docker configuration.

    The Action's container is not given the runner's home, where `docker login` writes. That home
    lies above the runner's work folder.
    """
    work = os.environ.get("RUNNER_WORKSPACE")
    own = await own_container(engine) if work else None
    if not (work and own):
        return None
    chosen = os.environ.get("DOCKER_CONFIG")
    folders = [chosen] if chosen else [f"{up}/.docker" for up in PurePosixPath(work).parents[:-1]]
    for folder in folders:
        if packed := await HostFiles(engine, own["Image"]).archive(f"{folder}/config.json"):
            with suppress(DockerException, ValueError, tarfile.TarError):
                return _login_in(packed, repository)
    return None


def _login_in(packed: bytes, repository: str) -> dict[str, Any] | None:
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        file = tar.extractfile(tar.getmembers()[0])
        logins = json.load(file).get("auths", {}) if file else {}
    registry, _ = auth.resolve_repository_name(repository)
    found = auth.AuthConfig({"auths": auth.parse_auth(logins)}).resolve_authconfig(registry)
    return dict(found) if found else None
