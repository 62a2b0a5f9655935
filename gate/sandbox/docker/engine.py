"""The Docker engine, called from the event loop without blocking it and without ever hanging."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, closing, suppress
from contextvars import copy_context
from typing import Any, TypeVar

import docker
import requests
import urllib3
from docker.constants import DEFAULT_DOCKER_API_VERSION
from docker.errors import APIError, DockerException, TLSParameterError

from gate.core.errors import HarnessError, SetupError
from gate.sandbox.tasks import finish

T = TypeVar("T")

CALL_TIMEOUT_S = 120
HEARTBEAT_S = 2.0
SILENCE_LIMIT_S = 20.0
_LONGEST_STEP_S = 3600
_UNREACHABLE = (OSError, urllib3.exceptions.HTTPError)


class RefusedError(HarnessError):
    """The engine answered a call with an error."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        self.reason = " ".join(reason.split()).rstrip(".")
        self.status = status
        super().__init__(f"The Docker engine reported: {self.reason}.")


def describe_engine() -> str:
    """The engine's version and platform. Raises `SetupError` when there is none to use."""
    api, info = _connect()
    with closing(api):
        return f"Docker {info['ServerVersion']} ({info['OSType']}/{info['Architecture']})"


def _connect(instead: str = "") -> tuple[docker.APIClient, dict[str, Any]]:
    try:
        with closing(_client(DEFAULT_DOCKER_API_VERSION)) as probe:
            api = _client(probe.version(api_version=False)["ApiVersion"])
        info = api.info()
    except (DockerException, KeyError, ValueError, *_UNREACHABLE) as error:
        raise SetupError(_no_engine(error) + instead) from error
    if info.get("OSType") != "linux":
        api.close()
        raise SetupError("The Docker engine runs Windows containers; switch it to Linux ones.")
    api.timeout = _LONGEST_STEP_S
    return api, info


def _client(version: str) -> docker.APIClient:
    api = docker.from_env(version=version, timeout=int(SILENCE_LIMIT_S), max_pool_size=64).api
    # Otherwise REQUESTS_CA_BUNDLE and HTTPS_PROXY would override the engine's own settings.
    api.trust_env = False
    return api


def _no_engine(error: Exception) -> str:
    host = os.environ.get("DOCKER_HOST")
    place = f" at {host}" if host else ""
    if "Permission denied" in str(error):
        return f"This user may not use the Docker engine{place}; add it to the docker group."
    if isinstance(error, requests.exceptions.SSLError | TLSParameterError):
        return f"TLS with the Docker engine{place} failed; check the files in DOCKER_CERT_PATH."
    if "paramiko" in str(error):
        return f"Reaching the Docker engine{place} needs the paramiko package; install it."
    return f"No Docker engine answers{place}; start Docker, or point DOCKER_HOST at one that runs."


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Like `asyncio.to_thread`, but with no queue, and a stuck call cannot hold up the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return asyncio.wrap_future(future)


class Engine:
    def __init__(self, api: docker.APIClient, info: dict[str, Any]) -> None:
        self.api: Any = api
        """A `docker.APIClient`, much of which has no types."""
        self.info = info
        self.lost: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Done once the engine has stopped answering."""

    async def call(self, work: Callable[[], T], timeout_s: float | None = CALL_TIMEOUT_S) -> T:
        """Run a blocking call of `api`. Raises `RefusedError`, or `HarnessError` on silence."""
        if self.lost.done():
            raise self.silence()
        result = in_thread(work)
        try:
            either: list[asyncio.Future[Any]] = [result, self.lost]
            await asyncio.wait(either, timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
            if not result.done():
                raise self.silence()
            return result.result()
        except APIError as error:
            raise RefusedError(str(error.explanation or error), error.status_code) from error
        except DockerException as error:
            raise RefusedError(str(error)) from error
        except _UNREACHABLE as error:
            raise self.silence() from error
        finally:
            result.cancel()

    async def inspect_image(self, name: str) -> dict[str, Any]:
        return dict(await self.call(lambda: self.api.inspect_image(name)))

    async def find_image(self, name: str) -> dict[str, Any] | None:
        try:
            return await self.inspect_image(name)
        except RefusedError as error:
            if error.status == requests.codes.not_found:
                return None
            raise

    async def create_container(self, name: str, config: dict[str, Any]) -> None:
        # A container that the engine made after a cancellation would escape its removal.
        await finish(self.call(lambda: self.api.create_container_from_config(config, name)))

    @asynccontextmanager
    async def container(self, name: str, config: dict[str, Any]) -> AsyncIterator[None]:
        """Create a container for the block. One that resists removal is left to a later sweep."""
        try:
            await self.create_container(name, config)
            yield
        finally:
            with suppress(HarnessError):
                await finish(self.remove_container(name))

    async def inspect_container(self, name: str) -> dict[str, Any]:
        return dict(await self.call(lambda: self.api.inspect_container(name)))

    async def logs(self, container: str, lines: int) -> str:
        log: bytes = await self.call(lambda: self.api.logs(container, tail=lines))
        return log.decode(errors="replace")

    async def remove_container(self, name: str) -> None:
        """Kill and remove a container, with its volumes. Returns once it is gone."""
        try:
            await self.call(lambda: self.api.remove_container(name, v=True, force=True))
        except RefusedError as error:
            if error.status == requests.codes.conflict:  # The engine is removing it already.
                with suppress(RefusedError):
                    await self.call(lambda: self.api.wait(name, condition="removed"))
            elif error.status != requests.codes.not_found:
                raise

    async def remove_image(self, name: str) -> None:
        """Remove an image unless it is in use. Its parents stay, since one may be the user's."""
        with suppress(RefusedError):
            await self.call(lambda: self.api.remove_image(name, noprune=True))

    @staticmethod
    def silence() -> HarnessError:
        return HarnessError("The Docker engine stopped answering; restart it and run again.")

    async def watch(self) -> None:
        """A frozen engine closes no stream, so only a ping can tell."""
        misses = 0
        while misses < 2:
            await asyncio.sleep(HEARTBEAT_S)
            try:
                await in_thread(
                    lambda: self.api.get(f"{self.api.base_url}/_ping", timeout=SILENCE_LIMIT_S / 2)
                )
                misses = 0
            except _UNREACHABLE:
                misses += 1
        self.lost.set_result(None)


@asynccontextmanager
async def open_engine(instead: str = "") -> AsyncIterator[Engine]:
    """`instead` ends the message of the `SetupError` that says that there is no engine to use."""
    engine = Engine(*await in_thread(lambda: _connect(instead)))
    watching = asyncio.create_task(engine.watch())
    try:
        yield engine
    finally:
        watching.cancel()
        engine.api.close()
