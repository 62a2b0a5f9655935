import asyncio
import os
import shutil
import ssl
import subprocess
from contextlib import asynccontextmanager, suppress

import pytest

from gate.core.errors import HarnessError, SetupError
from gate.sandbox.docker import engine
from tests.support.cells import echo, in_docker, outcome, serving, start
from tests.support.engine import socket_path


class RemoteEngine:
    """The real engine, behind a TLS port that the test can cut or freeze."""

    def __init__(self):
        self.path = socket_path()
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.writers = []

    async def handle(self, reader, writer):
        far_reader, far_writer = await asyncio.open_unix_connection(self.path)
        self.writers += [writer, far_writer]
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                await self.flowing.wait()
                writer.write(data)
                await writer.drain()
        writer.close()

    def freeze(self):
        self.flowing.clear()

    def cut(self):
        self.server.close()
        for writer in self.writers:
            writer.transport.abort()


@asynccontextmanager
async def remote_engine(folder, monkeypatch):
    folder.mkdir()
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=engine"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", *request.split(), *names], cwd=folder, check=True, capture_output=True
    )
    shutil.copy(folder / "cert.pem", folder / "ca.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    tls.verify_mode = ssl.CERT_REQUIRED
    remote = RemoteEngine()
    remote.server = await asyncio.start_server(remote.handle, "127.0.0.1", 0, ssl=tls)
    port = remote.server.sockets[0].getsockname()[1]
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{port}")
    monkeypatch.setenv("DOCKER_CERT_PATH", str(folder))
    monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
    try:
        yield remote
    finally:
        remote.cut()
        remote.flowing.set()


async def test_no_engine_says_what_to_do_and_nothing_falls_back(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    message = r"^No Docker engine answers at unix://\S+none.sock; start Docker, [^.]+\."
    with pytest.raises(SetupError, match=f"{message}$"):
        engine.describe_engine()
    with pytest.raises(SetupError, match=f"{message} With --isolation local .* are real"):
        async with in_docker(tmp_path):
            pass


@pytest.mark.docker
def test_an_engine_is_described_by_version_and_platform():
    assert engine.describe_engine().startswith("Docker ")
    assert "(linux/" in engine.describe_engine()


@pytest.mark.docker
@pytest.mark.parametrize("fate", ["cut", "freeze"])
async def test_a_remote_engine_works_and_its_death_is_a_harness_error(tmp_path, monkeypatch, fate):
    data, notes = os.urandom(3_000_000), []
    (tmp_path / "work").mkdir()
    async with (
        remote_engine(tmp_path / "tls", monkeypatch) as remote,
        in_docker(tmp_path / "work", notes.append) as sandbox,
        serving(echo) as port,
    ):
        async with sandbox.cell([port]) as cell:
            assert (await outcome(await start(cell, ["cat"]), data))[1] == data
            process = await cell.start(cell.bridge_command(port), {})
            await process.write(b"ping\n")
            assert await process.stdout.readline() == b"ping\n"
            monkeypatch.setattr(engine, "SILENCE_LIMIT_S", 0.2)
            monkeypatch.setattr(engine, "HEARTBEAT_S", 0.1)
            getattr(remote, fate)()
            with pytest.raises(HarnessError, match="Docker engine stopped"):
                await process.wait()
            await process.stdout.read()
        with pytest.raises(HarnessError, match="Docker engine stopped"):
            async with sandbox.cell():
                pass
    assert "The next run will clear what this one left" in notes[-1]
