"""Whether the step's `image` may hold the change's own code.

A run of the base commit in such an image would fail as the change does, and so excuse it.
"""

import asyncio
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from gate.sandbox.docker.engine import open_engine
from gate.settings import RunSettings

_READ_THE_FOLDER = {"npm": "package.json", "pnpm": "package.json", "yarn": "package.json"}


def may_hold_change(settings: RunSettings, workspace: Path) -> bool:
    """It may if the command starts nothing in the agent's folder, or if this job built it."""
    if settings.image is None:
        return False
    if not _starts_own_file(settings.command, settings.workspace):
        return True
    checkout = next(each for each in (workspace / ".git/HEAD", workspace) if each.exists())
    return asyncio.run(_built_at(settings.image)) > checkout.stat().st_mtime


def _starts_own_file(command: Sequence[str], folder: Path) -> bool:
    words = [word for word in re.findall(r"[\w./-]+", " ".join(command)) if word[0] != "/"]
    modules = [word.replace(".", "/").lstrip("/") for word in words]
    names = [_READ_THE_FOLDER.get(word, word) for word in words]
    names += [f"{module}{end}" for module in modules if module for end in (".py", "/__main__.py")]
    return any(len(name) < 256 and (folder / name).is_file() for name in names)


async def _built_at(image: str) -> float:
    async with open_engine() as engine:
        created = (await engine.inspect_image(image)).get("Created")
    return datetime.fromisoformat(created).timestamp() if created else 0.0
