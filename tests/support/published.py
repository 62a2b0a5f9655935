"""Published MCP servers, installed once for each machine."""

import fcntl
import functools
import os
import subprocess
import sys
from pathlib import Path

_NPM = {
    "memory": "@modelcontextprotocol/server-memory",
    "filesystem": "@modelcontextprotocol/server-filesystem",
}
_PYPI = {"sqlite": ("mcp-server-sqlite", "mcp<2"), "git": ("mcp-server-git",)}


@functools.cache
def published(name):
    """The path of its program."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = cache / "chaosline-tests" / f"server-{name}"
    program = home / ("node_modules/.bin" if name in _NPM else "env/bin") / f"mcp-server-{name}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            for command in _steps(name, home):
                subprocess.run(command, check=True)
    return str(program)


def _steps(name, home):
    if name in _NPM:
        quiet = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--silent"]
        return [["npm", "install", "--prefix", home, *quiet, _NPM[name]]]
    uv, env = os.environ.get("UV", "uv"), home / "env"
    return [
        [uv, "venv", "--quiet", "--clear", "--no-project", "--python", sys.executable, env],
        [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", env, *_PYPI[name]],
    ]
