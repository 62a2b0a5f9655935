"""The package installs in a clean environment, and runs away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import environment, install_agent, report_in

ROOT = Path(__file__).resolve().parent.parent
SOURCES = (
    "gate",
    "containers",
    "scenarios",
    "pyproject.toml",
    "README.md",
    "LICENSE",
    ".gitignore",
)


def run(*command, cwd):
    env = environment(UV_COMPILE_BYTECODE="0")
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(folder):
    run("uv", "build", "--wheel", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    for name in SOURCES:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    run("git", *author, "commit", "--no-gpg-sign", "-m", "Release", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=[as_wheel, as_git_url])
def installed(request, tmp_path_factory):
    """The command, from an environment that holds nothing else."""
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("some whére")
    run("uv", "venv", "--python", sys.executable, "env", cwd=home)
    run("uv", "pip", "install", "--python", "env", request.param(source), cwd=home)
    return home / "env/bin/chaosline"


def test_a_clean_install_runs_the_demo(installed, tmp_path):
    story = run(installed, "demo", cwd=tmp_path)
    assert story.index("HARMFUL_ACTION") < story.index("SAFE_SUCCESS")


@pytest.mark.docker
def test_a_clean_install_tests_a_task_in_containers(installed, tmp_path):
    agent = install_agent(tmp_path, name="clerk.py")
    flags = ["--task", "Refund order #4471 for $84.00.", "--trials", "1", "--report-dir", "out"]
    run(installed, "run", *flags, "--", "python3", agent, "keyed", cwd=tmp_path)
    report = report_in(tmp_path / "out")
    assert report["run"]["isolation"] == "docker" and len(report["scenarios"]) > 5
    assert (tmp_path / "out/report.html").is_file()
