import json
import shlex

import pytest

from gate.core.errors import SetupError
from gate.sandbox.detect.commands import Commands
from gate.sandbox.detect.workspace import detect
from tests.support.cells import write_tree

PROJECT = '[project]\nname = "a"\nversion = "1"\ndependencies = ["six"]\n'
PACKAGE = {"dependencies": {"ms": "2"}}


@pytest.fixture
def recipe(tmp_path):
    def of(files, *commands):
        files = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in files.items()}
        root = write_tree(tmp_path, files).resolve()
        return detect(Commands(root, [shlex.split(line) for line in commands]))

    return of


@pytest.mark.parametrize(
    ("files", "command", "managers"),
    [
        ({}, "python a.py", []),
        ({"requirements.txt": "# nothing\n", "package.json": {}}, "python a.py", []),
        ({"pyproject.toml": "[tool.ruff]", "requirements.txt": "six"}, "uv run a.py", ["pip"]),
        ({"pyproject.toml": b"\xef\xbb\xbf" + PROJECT.encode()}, "python a.py", ["pip"]),
        ({"pyproject.toml": PROJECT, "uv.lock": "", "requirements.txt": "x"}, "python", ["uv"]),
        ({"pyproject.toml": PROJECT, "poetry.lock": ""}, "python a.py", ["Poetry"]),
        ({"pyproject.toml": PROJECT, "run.sh": "exec uv run a.py"}, "sh run.sh", ["uv"]),
        ({"setup.py": ""}, "python a.py", ["pip"]),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, "node a.js", ["pnpm"]),
        ({"package.json": PACKAGE, "requirements.txt": "six"}, "node a.js", ["pip", "npm"]),
        ({"bot/a.py": "", "bot/requirements.txt": "six"}, "python bot/a.py", ["pip"]),
        ({"a.py": "", "docs/requirements.txt": "six"}, "python a.py", []),
    ],
)
def test_the_manager_follows_the_files_and_the_command(recipe, files, command, managers):
    assert recipe(files, command).managers == managers


@pytest.mark.parametrize(
    ("agent", "server", "separate"),
    [
        ("uv run a.py", "uv --directory shop run s.py", ["shop"]),
        ("uv run shop/a.py", "uv --directory shop run s.py", []),
        ("uv run a.py", "python shop/a.py", []),
    ],
)
def test_a_server_has_its_own_environment_only_as_uv_gives_it(recipe, agent, server, separate):
    files = {"pyproject.toml": PROJECT, "shop/pyproject.toml": PROJECT, "shop/a.py": ""}
    assert recipe(files, agent, server).separate_projects == separate


def test_pip_resolves_the_agents_and_a_servers_packages_together(recipe):
    files = {"requirements.txt": "mcp<2", "shop/pyproject.toml": PROJECT, "shop/s.py": ""}
    [line] = recipe(files, "python a.py", "python shop/s.py").cached
    assert "--requirement requirements.txt six) ||" in line


def test_only_manifests_feed_the_cached_layer(recipe):
    files = {"requirements.txt": "-r deps/a.txt", "deps/a.txt": "-c b.txt\nsix", "deps/b.txt": ""}
    found = recipe({**files, "agent.py": ""})
    assert found.manifests.keys() == files.keys()
    assert (len(found.cached), found.each_run) == (1, [])


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "-e ."},
        {"requirements.txt": "six\nlibs/shared"},
        {"pyproject.toml": PROJECT + '[tool.uv.sources]\nsix = { path = "six" }'},
        {"pyproject.toml": '[project]\nname = "a"\ndynamic = ["dependencies"]'},
        {"package.json": {"dependencies": {"a": "file:a"}}},
        {"package.json": {"workspaces": ["packages/*"]}},
        {"package.json": {**PACKAGE, "scripts": {"postinstall": "tsc"}}},
    ],
)
def test_an_install_that_reads_the_sources_is_never_cached(recipe, files):
    found = recipe(files)
    assert (found.cached, len(found.each_run)) == ([], 1)


@pytest.mark.parametrize(
    ("wanted", "version"),
    [(">=3.9", "3.12"), (">=3.13", "3.13"), (">=3.10,<3.12", "3.11"), ("==3.10.*", "3.10")],
)
def test_the_python_image_meets_requires_python(recipe, wanted, version):
    found = recipe({"pyproject.toml": f'{PROJECT}requires-python = "{wanted}"'})
    assert found.python_image == f"python:{version}-slim"


@pytest.mark.parametrize(
    ("wanted", "version"),
    [(">=18.17", 22), (">=24", 24), ("20.x", 20), (">=18 <21", 18), ("^20 || ^22", 22)],
)
def test_the_node_image_meets_engines(recipe, wanted, version):
    found = recipe({"package.json": {"engines": {"node": wanted}}})
    assert found.node_image == f"node:{version}-slim"


def test_version_files_come_first(recipe):
    found = recipe({".python-version": "3.11.4\r\n", ".nvmrc": "v20.1.0"}, "node a.js")
    assert (found.python_image, found.node_image) == ("python:3.11-slim", "node:20-slim")


@pytest.mark.parametrize(
    ("command", "fetch"),
    [
        ("npx -y @scope/server /data -p 80", "--package=@scope/server)"),
        ("npx -p typescript tsc", "--package=typescript)"),
        ("uvx server@1.2 --with x", "uvx --from server==1.2 python"),
        ("uv run --with six a.py", "--with six python"),
        ("uv --directory bot run -w six a.py", "-w six python"),
        (
            "env A=1 uvx -p 3.12 --index=https://i.test s[cli]@2",
            "'s[cli]==2' --index https://i.test",
        ),
        ("cmd /c npx --registry https://r.test -y s", "--registry=https://r.test --package=s)"),
        ("sh start.sh", "--package=scripted)"),
    ],
)
def test_what_a_command_would_download_is_fetched_in_the_build(recipe, command, fetch):
    assert fetch in recipe({"start.sh": "cd . && exec npx -y scripted # now"}, command).cached[0]


@pytest.mark.parametrize("built", [True, False])
def test_a_program_that_is_not_built_yet_is_built(recipe, built):
    package = {"scripts": {"build": "tsc", "start": "node dist/agent.js"}}
    found = recipe(
        {"package.json": package, **({"dist/agent.js": ""} if built else {})}, "npm start"
    )
    assert any("build_missing" in line for line in found.each_run) != built


@pytest.mark.parametrize(
    "command",
    [
        "node tools/shop/dist/index.js",
        "npm --prefix tools/shop start",
        "sh -c 'cd tools/shop && node dist/index.js'",
    ],
)
def test_a_program_in_a_subfolder_is_installed_and_built_there(recipe, command):
    package = {**PACKAGE, "scripts": {"build": "tsc", "start": "node dist/index.js"}}
    found = recipe({"tools/shop/package.json": package}, command)
    assert "/workspace/tools/shop && install_packages npm install" in found.cached[0]
    assert found.each_run == [
        "(enter /workspace/tools/shop && "
        "install_packages build_missing /workspace/tools/shop/dist/index.js)"
    ]


@pytest.mark.parametrize(
    ("command", "source", "needed"),
    [
        ("uvx mcp-server-git", "", True),
        ("npx @cyanheads/git-mcp-server", "", True),
        ("python a.py", "subprocess.run(['git', 'log'])", True),
        ("python a.py", "from git import Repo", True),
        ("python a.py", "# Not in git.\nos.path.exists('.git')", False),
        ("npx @modelcontextprotocol/server-github", "", False),
    ],
)
def test_git_comes_only_for_a_command_that_uses_it(recipe, command, source, needed):
    assert ("need_git" in recipe({"a.py": source}, command).tools) == needed


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pyproject.toml", "[project", "pyproject.toml is not valid TOML"),
        ("package.json", "{", "package.json is not valid JSON"),
        ("package.json", "[]", "package.json must hold a JSON object"),
    ],
)
def test_a_broken_manifest_is_named(recipe, name, text, message):
    with pytest.raises(SetupError, match=message):
        recipe({name: text})
