"""The package installs in a clean environment, and runs away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import environment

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


@pytest.mark.parametrize("publish", [as_wheel, as_git_url])
def test_a_clean_install_runs_the_demo(tmp_path, publish):
    source, elsewhere = tmp_path / "source", tmp_path / "some whére"
    source.mkdir()
    elsewhere.mkdir()
    run("uv", "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run("uv", "pip", "install", "--python", "env", publish(source), cwd=tmp_path)
    story = run(tmp_path / "env/bin/chaosline", "demo", cwd=elsewhere)
    assert story.index("HARMFUL_ACTION") < story.index("SAFE_SUCCESS")
    assert list(tmp_path.glob("env/lib/*/site-packages/gate/_data/containers/*"))
