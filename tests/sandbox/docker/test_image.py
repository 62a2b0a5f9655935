import json
import os
import subprocess
import uuid
from contextlib import contextmanager

import pytest

from gate.core.errors import SetupError
from gate.sandbox.docker import archive, dockerfile, layers
from tests.support import engine
from tests.support.cells import echo, in_docker, output, serving, write_tree

pytestmark = pytest.mark.docker

PYTHON_AGENT = {"agent.py": "import six; print(six.__version__)"}
NODE_AGENT = {"agent.js": "console.log(require('is-number/package.json').version)"}
PROJECT = '[project]\nname = "agent"\nversion = "1"\ndependencies = ["six==1.16.0"]\n'
POETRY = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.9"\n'
PACKAGE = {"scripts": {"start": "node agent.js"}, "dependencies": {"is-number": "7.0.0"}}

WORKSPACES = {
    "pip and npm together": (
        {
            "requirements.txt": "-r more.txt\r\n".encode("utf-16"),
            "more.txt": "six==1.16.0",
            "package.json": json.dumps(PACKAGE),
            "node_modules/is-number/package.json": '{"version": "the host\'s"}',
        },
        {
            "python agent.py": "1.16.0",
            "npm start": "7.0.0",
            "npx -y semver@7.6.0 1.2.3": "1.2.3",
        },
    ),
    "uv": (
        {"pyproject.toml": PROJECT, ".python-version": "3.13"},
        {
            "uv run agent.py": "1.16.0",
            ".venv/bin/python agent.py": "1.16.0",
            "uv run --with six==1.17.0 agent.py": "1.17.0",
        },
    ),
    "Poetry": (
        {"pyproject.toml": f'{POETRY}six = "1.16.0"'},
        {"poetry run python agent.py": "1.16.0", "python agent.py": "1.16.0"},
    ),
    "pnpm": (
        {"package.json": json.dumps({**PACKAGE, "packageManager": "pnpm@9.15.9"})},
        {"pnpm start": "7.0.0", "node agent.js": "7.0.0"},
    ),
}


@contextmanager
def image_from(files, *changes):
    """An image that holds nothing else: no shell, no C library, no Python, not even /tmp."""
    name = f"chaosline-test:{uuid.uuid4().hex}"
    with engine.client() as api:
        data = archive.of_files(files).read()
        api.import_image_from_data(data, *name.split(":"), changes=list(changes))
        try:
            yield name
        finally:
            api.remove_image(name)


@pytest.mark.parametrize(
    "kind",
    [pytest.param(k, marks=[pytest.mark.slow] * (k in ("Poetry", "pnpm"))) for k in WORKSPACES],
)
async def test_each_package_manager_builds_and_runs_offline(tmp_path, kind):
    files, expected = WORKSPACES[kind]
    write_tree(tmp_path, {**PYTHON_AGENT, **NODE_AGENT, **files})
    commands = tuple(tuple(line.split()) for line in expected)
    async with (
        in_docker(tmp_path, commands=commands) as sandbox,
        sandbox.sharing_workspace() as shared,
    ):
        for each in (sandbox, shared):
            async with each.cell() as cell:
                printed = {" ".join(c): (await output(cell, c)).splitlines()[-1] for c in commands}
            assert printed == expected


async def test_a_bare_base_needs_no_network_and_a_second_run_installs_nothing(
    tmp_path, monkeypatch
):
    async def no_network(_):
        return "none"

    bare = os.environ.get("CHAOSLINE_TEST_BARE_IMAGE") or engine.base_image()
    monkeypatch.setenv("CHAOSLINE_BASE_IMAGE", bare)
    monkeypatch.setattr(layers, "build_network", no_network)
    monkeypatch.setenv("NPM_TOKEN", "for-the-build-only")
    search = "grep -rs for-the-build-onl[y] /tmp /opt /workspace /home /proc/1/environ; true"
    for word in ("first", "second"):
        notes = []
        write_tree(tmp_path, {"agent.py": f"print({word!r})", "requirements.txt": "# none\n"})
        async with in_docker(tmp_path, notes.append) as sandbox, sandbox.cell() as cell:
            assert await output(cell, ["python", "agent.py"]) == word
            assert await output(cell, ["sh", "-c", search]) == ""
    assert not [line for line in notes if "install" in line or "runtime" in line]


async def test_a_failed_install_shows_its_last_lines(tmp_path):
    write_tree(tmp_path, {"requirements.txt": "six ==== what"})
    with pytest.raises(
        SetupError, match=r"(?s)^Could not install the pip dependencies; .*==== what"
    ):
        async with in_docker(tmp_path):
            pass


async def test_a_missing_image_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"image Not_A_Name is not on the Docker engine .*; check"):
        async with in_docker(tmp_path, image="Not_A_Name"):
            pass


async def test_the_bridge_runs_in_an_empty_image_whatever_its_entry_point(tmp_path):
    changes = ('ENTRYPOINT ["/absent"]', "ENV PYTHONHOME=/absent", "VOLUME /data")
    with image_from({"/data/seed": b""}, *changes) as image, engine.client() as api:
        async with (
            serving(echo) as port,
            in_docker(tmp_path, image=image) as sandbox,
            sandbox.cell([port]) as cell,
        ):
            process = await cell.start(cell.bridge_command(port), {})
            await process.write(b"ping\n")
            assert await process.stdout.readline() == b"ping\n"
            mine = api.containers(filters={"label": f"chaosline.run={sandbox.run_id}"})
            volumes = {mount["Name"] for found in mine for mount in found["Mounts"]}
        assert volumes
        assert not volumes & {volume["Name"] for volume in api.volumes()["Volumes"] or ()}


async def test_a_named_image_gets_the_workspace(tmp_path):
    write_tree(tmp_path, {"agent.py": "print('copied')", "node_modules/kept": ""})
    async with in_docker(tmp_path, image=engine.base_image()) as sandbox, sandbox.cell() as cell:
        assert await output(cell, ["python3", "agent.py"]) == "copied"
        script = 'touch new "$HOME/new" /tmp/new && ls node_modules && id -u'
        assert await output(cell, ["sh", "-c", script]) == "kept\n10001"


@pytest.fixture(params=["command", "API"])
def builder(request, monkeypatch):
    if request.param == "API":
        monkeypatch.setattr(dockerfile.shutil, "which", lambda _: None)
    elif subprocess.run("docker buildx version", shell=True, capture_output=True).returncode:
        pytest.skip("docker has no buildx")


async def test_a_buildkit_dockerfile_keeps_its_folder_user_and_files(tmp_path, builder):
    lines = [
        f"FROM {engine.base_image()}",
        "WORKDIR /srv/app",
        "COPY . .",
        "COPY --chmod=755 made /usr/local/bin/made",
        "RUN --mount=type=cache,target=/cache echo built > made && rm removed",
        "ENV MODE=test",
        "USER 1234",
        'ENTRYPOINT ["false"]',
    ]
    files = {"ci/Dockerfile": "\n".join(lines), ".dockerignore": "secret", "made": "source"}
    write_tree(tmp_path, {**files, "secret": "", "removed": "", ".git/config": "token"})
    script = "echo again >> made; echo $(cat made) $MODE $(id -u) $PWD $(ls -A)"
    async with (
        in_docker(tmp_path, dockerfile=tmp_path / "ci/Dockerfile") as sandbox,
        sandbox.cell() as cell,
    ):
        printed = await output(cell, ["sh", "-ec", script])
    assert printed == "built again test 1234 /srv/app .dockerignore ci made removed"


async def test_a_failed_dockerfile_shows_its_last_lines(tmp_path, builder):
    text = f"FROM {engine.base_image()}\nRUN echo the cause is $((6 * 7)); exit 1"
    write_tree(tmp_path, {"Dockerfile": text})
    with pytest.raises(SetupError, match=r"(?s)^Could not build \S+Dockerfile; .*the cause is 42"):
        async with in_docker(tmp_path, dockerfile=tmp_path / "Dockerfile"):
            pass


async def test_a_missing_dockerfile_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"The Dockerfile \S+Absent does not exist"):
        async with in_docker(tmp_path, dockerfile=tmp_path / "Absent"):
            pass


async def test_a_program_at_a_path_of_the_users_machine_is_found_by_its_name(tmp_path):
    async with in_docker(tmp_path) as sandbox, sandbox.cell() as cell:
        for program in ("/Users/dana/shop/.venv/bin/python", "venv/bin/python3"):
            assert await output(cell, [program, "-c", "print(1)"]) == "1"
        with pytest.raises(SetupError, match="'/opt/bin/absent'"):
            await output(cell, ["/opt/bin/absent"])


@pytest.mark.slow
async def test_a_server_in_a_uv_project_of_its_own_keeps_its_own_versions(tmp_path):
    project = '[project]\nname = "{}"\nversion = "1"\ndependencies = ["six=={}"]'
    versions = {"bot": "1.16.0", "shop": "1.17.0"}
    for name, version in versions.items():
        write_tree(tmp_path / name, {"pyproject.toml": project.format(name, version)})
    script = "import six; print(six.__version__)"
    commands = tuple(("uv", "--directory", n, "run", "python", "-c", script) for n in versions)
    async with (
        in_docker(tmp_path, commands=commands) as sandbox,
        sandbox.sharing_workspace() as shared,
    ):
        for command, version in zip(commands, versions.values(), strict=True):
            async with shared.cell() as cell:
                assert await output(cell, command) == version
