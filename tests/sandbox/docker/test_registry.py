"""Pulls from a registry of the test's own, on loopback."""

import base64
import json

import pytest
from aiohttp import web

from gate.core.errors import SetupError
from gate.sandbox.docker import host, registry
from gate.sandbox.docker.engine import RefusedError, open_engine
from tests.support.cells import write_tree
from tests.support.engine import base_image

LOGIN = base64.b64encode(b"runner:hunter2").decode()


class Registry:
    """Refuses every manifest with `status` and `code`, after a login if it `wants_login`."""

    status, code, wants_login = 404, "MANIFEST_UNKNOWN", False

    def __init__(self):
        self.logins = set()

    async def answer(self, request):
        self.logins.add(login := request.headers.get("Authorization"))
        if self.wants_login and not login:
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="test"'})
        if request.path == "/v2/":
            return web.json_response({})
        errors = [{"code": self.code, "message": self.code.lower().replace("_", " ")}]
        return web.json_response({"errors": errors}, status=self.status)


@pytest.fixture
async def served(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "RETRY_DELAYS_S", (0, 0))
    monkeypatch.setenv("HOME", str(tmp_path / "empty"))
    monkeypatch.delenv("DOCKER_CONFIG", raising=False)
    monkeypatch.delenv("RUNNER_WORKSPACE", raising=False)
    fake = Registry()
    runner = web.ServerRunner(web.Server(fake.answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    fake.place = f"127.0.0.1:{runner.addresses[0][1]}"
    yield fake
    await runner.cleanup()


@pytest.mark.docker
@pytest.mark.parametrize(
    ("status", "code", "retries", "message"),
    [
        (429, "TOOMANYREQUESTS", 2, "rate limit is reached .* Log in first"),
        (503, "UNAVAILABLE", 2, "cannot be pulled .*503"),
        (404, "MANIFEST_UNKNOWN", 0, "cannot be pulled .*unknown.*; the fix"),
    ],
)
async def test_only_a_passing_failure_is_tried_again(served, status, code, retries, message):
    served.status, served.code, notes = status, code, []
    async with open_engine() as engine:
        with pytest.raises(SetupError, match=message):
            await registry.obtain(engine, f"{served.place}/agent", "the fix", notes.append)
    assert len([note for note in notes if "again" in note]) == retries


@pytest.mark.docker
async def test_the_action_pulls_with_the_runners_login(served, tmp_path, monkeypatch):
    async def the_actions_container(_):
        return {"Image": base_image()}

    config = json.dumps({"auths": {served.place: {"auth": LOGIN}}})
    write_tree(tmp_path, {"runner/.docker/config.json": config})
    monkeypatch.setenv("RUNNER_WORKSPACE", str(tmp_path / "runner/work/repo"))
    monkeypatch.setattr(registry, "own_container", the_actions_container)
    served.wants_login = True
    async with open_engine() as engine:
        with pytest.raises(SetupError, match="manifest unknown"):
            await registry.obtain(engine, f"{served.place}/agent", "", print)
        assert await host.HostFiles(engine, base_image()).size(str(tmp_path / "absent")) is None
    assert f"Basic {LOGIN}" in served.logins


@pytest.mark.parametrize("event", [{"errorDetail": {"message": "no room"}}, {"error": "no room"}])
def test_a_failure_is_read_from_either_field(event):
    with pytest.raises(RefusedError, match="no room"):
        list(registry.check_progress([{"status": "Pulling"}, event]))
