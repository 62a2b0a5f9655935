"""Credential files, from the user's folder to the last byte of an image."""

import io
import json
import tarfile
import uuid

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.sandbox.docker import layers
from gate.sandbox.workspace.credentials import settings_in
from tests.support import engine
from tests.support.cells import in_docker, output, write_tree
from tests.support.cli import chaosline, install_agent

SCENARIO = ("--scenario", "payments/timeout-after-commit", "--trials", "1")


@pytest.fixture
def token():
    return f"npm_{uuid.uuid4().hex}"


@pytest.fixture
async def registry(token, monkeypatch):
    """A private npm registry on loopback, with one package."""
    manifest = json.dumps({"name": "@shop/kit", "version": "1.0.0"}).encode()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(manifest)
        tar.addfile(entry, io.BytesIO(manifest))

    async def answer(request):
        if request.headers.get("Authorization") != f"Bearer {token}":
            return web.Response(status=401)
        if request.path.endswith(".tgz"):
            return web.Response(body=packed.getvalue())
        release = {**json.loads(manifest), "dist": {"tarball": f"http://{request.host}/kit.tgz"}}
        return web.json_response({"name": "@shop/kit", "versions": {"1.0.0": release}})

    async def host_network(_):
        return "host"

    monkeypatch.setattr(layers, "build_network", host_network)
    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    place = f"//127.0.0.1:{runner.addresses[0][1]}/"
    yield f"@shop:registry=http:{place}\n{place}:_authToken={token}\n"
    await runner.cleanup()


def layers_hold(image, text):
    """Whether any layer has the text, even in a file that a later layer deletes."""
    with engine.client() as api:
        last = b""
        for chunk in api.get_image(image):
            if text.encode() in last + chunk:
                return True
            last = chunk[-100:]
    return False


@pytest.mark.docker
@pytest.mark.parametrize("login", [".npmrc", pytest.param("setup-node", marks=pytest.mark.slow)])
async def test_a_private_registry_installs_and_no_layer_keeps_its_token(
    tmp_path, monkeypatch, registry, token, login
):
    package = {"dependencies": {"@shop/kit": "1.0.0"}}
    files = {".gitignore": ".npmrc\n.env\n.aws", ".env": f"A={token}", ".aws/config": token}
    root = write_tree(tmp_path / "project", files)
    if login == "setup-node":
        package["scripts"] = {"postinstall": "true"}
        monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / ".npmrc"))
    write_tree(root if login == ".npmrc" else tmp_path, {".npmrc": registry})
    write_tree(root, {"package.json": json.dumps(package)})
    async with in_docker(root) as sandbox, sandbox.cell() as cell:
        assert "1.0.0" in await output(cell, ["cat", "node_modules/@shop/kit/package.json"])
        assert not layers_hold(sandbox.image.id, token)


@pytest.mark.docker
async def test_a_dockerfile_that_copies_everything_copies_no_credential(tmp_path, token):
    files = {".env": token, ".git/config": token, "gha-creds-1.json": token}
    files |= {".gitignore": ".env\nlocal.ini", "local.ini": f"password = {token[:18]}"}
    text = f"FROM {engine.base_image()}\nWORKDIR /app\nCOPY . .\nRUN ! grep -rs npm_[0-9a-f] ."
    write_tree(tmp_path, {**files, "Dockerfile": text})
    async with (
        in_docker(tmp_path, dockerfile=tmp_path / "Dockerfile") as sandbox,
        sandbox.cell() as cell,
    ):
        assert await output(cell, ["ls", "-A"]) == ".gitignore\nDockerfile\nlocal.ini"


@pytest.mark.docker
async def test_a_named_image_loses_the_users_credential_and_keeps_its_own(tmp_path, token):
    write_tree(tmp_path, {".gitignore": ".env*", ".env": token, ".env.local": token})
    script = f"mkdir /app; printf {token} > /app/.env; echo own > /app/.env.local"
    with engine.image_after(script, "WORKDIR /app") as image:
        async with in_docker(tmp_path, image=image) as sandbox, sandbox.cell() as cell:
            assert await output(cell, ["sh", "-c", "cat .env*"]) == "own"


@pytest.mark.docker
def test_an_agent_that_loads_env_is_told_what_to_pass(tmp_path, token):
    write_tree(tmp_path, {".gitignore": ".env", ".env": f"SHOP_KEY={token}"})
    agent = install_agent(tmp_path, "raise SystemExit(open('.env').read())")
    ran = chaosline(tmp_path, "run", *SCENARIO, "--isolation", "docker", "--", "python", agent)
    assert ran.returncode == 2
    assert "--env SHOP_KEY" in " ".join(ran.stdout.split())
    assert token not in ran.stdout + ran.stderr


def test_a_local_agent_still_reads_env_and_no_output_holds_its_secrets(tmp_path, token):
    write_tree(tmp_path, {".env": f"SHOP_KEY={token}"})
    agent = install_agent(tmp_path, "raise SystemExit(open('.env').read())")
    ran = chaosline(tmp_path, "run", *SCENARIO, "--report-dir", "out", "--", "python3", agent)
    written = [p for name in ("out", ".chaosline") for p in (tmp_path / name).rglob("*.*")]
    assert "[REDACTED SHOP_KEY]" in (tmp_path / "out/report.json").read_text()
    assert token not in ran.stdout + "".join(p.read_text() for p in written if p.is_file())


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.dictionaries(
        st.from_regex(r"[A-Z_]{1,9}", fullmatch=True), st.text("ab1:/@= #", min_size=1)
    ),
    st.sampled_from(["{}='{}'\n", 'export {} = "{}" # why\r\n', '  "{}": "{}",\n']),
)
def test_settings_are_read_as_they_were_written(tmp_path_factory, values, line):
    path = tmp_path_factory.getbasetemp() / "settings"
    path.write_text("".join(line.format(*pair) for pair in values.items()))
    assert settings_in(path) == values
