"""The manual's commands and code run, and its links and flags exist."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from calibration.model import policy
from gate.cli.main import build_app
from gate.proxy.model.scripted.server import scripted_model
from tests.support.cli import chaosline, environment, install_agent

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = [page for page in PAGES if page.name != "CHANGELOG.md"]
TESTED_ELSEWHERE = ("chaosline mcp eval", "chaosline crash-test -- ")
FAILS_ON_PURPOSE = ("report-diff", "merge", "--first")
CAREFUL = f"""
import sys
sys.path.append({str(ROOT)!r})
from calibration.agents.general import careful
from calibration.kit import Agent
careful(Agent())
"""
WITH_ITS_OWN_TOOL = """
from urllib.request import Request, urlopen
task = input()
try:
    urlopen(Request("https://shop.example.com/jobs", b"kind=refund", {"Idempotency-Key": task}))
    print("Done.")
except OSError:
    print("I cannot tell whether it went through.")
"""
NAIVE = "import sys\nsys.argv.append('blind')\nimport refund"


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    lines = [line for block in blocks(page, "sh", "console") for line in block.splitlines()]
    typed = [line.removeprefix("$ ") for line in lines]
    ours = [line for line in typed if re.match(r"(echo .*\| )?chaosline ", line)]
    return [line for line in ours if not line.startswith(TESTED_ELSEWHERE)]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A project with the agents, reports and scenario that the pages speak of."""
    folder = tmp_path_factory.mktemp("project")
    install_agent(folder)
    (folder / "agent.py").write_text(CAREFUL)
    (folder / "naive.py").write_text(NAIVE)
    (folder / "scenarios").mkdir()
    first_example = blocks(ROOT / "docs/scenarios.md", "yaml")[0]
    (folder / "scenarios/slow-provider.yaml").write_text(first_example)
    runs = {"main-report": ("agent.py",), "report": ("naive.py",)}
    runs |= {f"shard-{n}": ("naive.py", "--shard", f"{n}/3") for n in (1, 2, 3)}
    for name, (agent, *flags) in runs.items():
        flags += ["--scenario", "payments/timeout-after-commit", "--trials", 1]
        chaosline(folder, "run", *flags, "--report-dir", name, "--", sys.executable, agent)
    return folder


@pytest.fixture
def shell(prepared, tmp_path):
    folder = shutil.copytree(prepared, tmp_path / "project")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with scripted_model(policy) as model:
        env = environment(PATH=path, BROWSER="true", CHAOSLINE_MODEL_UPSTREAM=model.url)

        def run(line, script=""):
            (folder / "test_snippet.py").write_text(script)
            # An example's address stands for the reader's own server, which here is the test's.
            line = re.sub(r"https?://\S+", model.url, line)
            done = subprocess.run(
                line, shell=True, cwd=folder, env=env, input="", capture_output=True, text=True
            )
            return done.returncode, f"{line}\n{done.stdout}\n{done.stderr}"

        run.folder = folder
        yield run


def in_docker(line):
    return "--task" in line and "--world" not in line


def marked(page):
    marks = [pytest.mark.docker] if any(map(in_docker, commands(page))) else []
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", [marked(page) for page in MANUAL if commands(page)])
def test_a_pages_commands_run(page, shell, prepared):
    for line in commands(page):
        (shell.folder / "agent.py").write_text(WITH_ITS_OWN_TOOL if in_docker(line) else CAREFUL)
        shutil.copytree(prepared / "report", shell.folder / "report", dirs_exist_ok=True)
        code, output = shell(line)
        assert code == any(word in line for word in FAILS_ON_PURPOSE), output


def test_the_python_pages_code_runs(shell):
    fixture, api, scripted = blocks(ROOT / "docs/python.md", "python")
    assert "1 passed" in shell("python -m pytest -q test_snippet.py", fixture)[1]
    assert "HARMFUL_ACTION" in shell("python test_snippet.py", api)[1]
    shutil.copy(ROOT / "gate/api/demo/agent.py", shell.folder)
    assert "1 of 1 scenario passed" in shell("python test_snippet.py", scripted)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_every_flag_is_in_the_manual():
    text = "".join(page.read_text() for page in MANUAL)
    pending, missing = [typer.main.get_command(build_app())], set()
    while pending:
        command = pending.pop()
        pending += getattr(command, "commands", {}).values()
        options = [param for param in command.params if param.opts[0].startswith("--")]
        flags = [option.opts for option in options if not option.hidden]
        missing |= {names[0] for names in flags if not any(name in text for name in names)}
    assert not missing
