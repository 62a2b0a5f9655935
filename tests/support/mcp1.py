"""A side environment with `mcp` 1.x, which cannot share one with the project's 2.x."""

import fcntl
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

_REQUIREMENT = "mcp>=1.30,<2"


@functools.cache
def mcp1_python():
    """The path of its Python. It is built once for each machine, under a lock."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chaosline-tests"
    cache.mkdir(parents=True, exist_ok=True)
    home = cache / f"mcp1-{sys.implementation.cache_tag}"
    python, ready = home / "bin" / "python", home / "ready"
    with (cache / "mcp1.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (python.exists() and ready.exists() and ready.read_text() == _REQUIREMENT):
            shutil.rmtree(home, ignore_errors=True)
            _uv("venv", "--no-project", "--python", sys.executable, home)
            _uv("pip", "install", "--compile-bytecode", "--python", python, _REQUIREMENT)
            ready.write_text(_REQUIREMENT)
    return str(python)


def _uv(*arguments):
    uv = os.environ.get("UV") or shutil.which("uv")
    assert uv, "These tests need uv on PATH, to install mcp 1.x beside the project's environment."
    done = subprocess.run([uv, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
