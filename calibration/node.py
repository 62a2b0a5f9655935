"""The npm packages of the TypeScript agents, installed once for each machine."""

import fcntl
import os
import subprocess
from pathlib import Path

_PACKAGES = ("@modelcontextprotocol/sdk@1", "@modelcontextprotocol/client@2")


def node_modules():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = cache / "chaosline-tests" / "calibration-npm"
    home.mkdir(parents=True, exist_ok=True)
    ready, wanted = home / "ready", " ".join(_PACKAGES)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not ready.exists() or ready.read_text() != wanted:
            flags = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--silent"]
            subprocess.run(["npm", "install", "--prefix", home, *flags, *_PACKAGES], check=True)
            ready.write_text(wanted)
    return home / "node_modules"
