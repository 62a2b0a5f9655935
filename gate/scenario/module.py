"""Scenarios that a JavaScript module exports, as the TypeScript Chaosline allows."""

import json
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from gate.core.errors import SetupError, UsageError
from gate.scenario.filters import Filter, split
from gate.scenario.load import load_text
from gate.scenario.model import Scenario

_TIMEOUT_S = 60
# The module may print, so its scenarios come back in a file.
_EXPORT = """
const [source, target] = process.argv.slice(1);
const loaded = await import(source);
const list = [loaded.default, loaded.scenarios, loaded.default?.scenarios].find(Array.isArray);
(await import("node:fs")).writeFileSync(target, JSON.stringify(list ?? null));
"""


def select_from_module(
    path: Path, *, ids: Iterable[str] = (), tags: Iterable[str] = (), worlds: Iterable[str] = ()
) -> list[Scenario]:
    """Runs the module with Node.js. Raises `UsageError` when none of its scenarios is selected."""
    scenarios = [
        load_text(json.dumps(fields, ensure_ascii=False), f"{path} (scenario {number})")
        for number, fields in enumerate(_exported(path), start=1)
    ]
    known = [scenario.id for scenario in scenarios]
    names, wanted = split(ids), Filter(tags, worlds)
    if repeated := next((name for name in known if known.count(name) > 1), None):
        raise UsageError(f"{path} exports two scenarios with the id {repeated!r}. Rename one.")
    if unknown := next((name for name in names if name not in known), None):
        raise UsageError(f"{path} exports no scenario {unknown!r}. It has: {', '.join(known)}.")
    chosen = [
        one
        for one in scenarios
        if one.id in names or ((wanted or not names) and wanted.admits(one.world, one.tags))
    ]
    if not chosen:
        raise wanted.nothing_found(path)
    return chosen


def _exported(path: Path) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "scenarios.json")
        command = ["node", "--input-type=module", "-e", _EXPORT, path.resolve().as_uri(), target]
        try:
            done = subprocess.run(
                list(map(str, command)), capture_output=True, text=True, timeout=_TIMEOUT_S
            )
        except FileNotFoundError as error:
            raise SetupError("--scenarios-module needs Node.js, and `node` is missing.") from error
        except subprocess.TimeoutExpired as error:
            raise UsageError(f"{path} did not finish loading in {_TIMEOUT_S} s.") from error
        if done.returncode or not target.exists():
            errors = [line for line in done.stderr.splitlines() if "Error" in line]
            raise UsageError(f"Node.js could not load {path}. {' '.join(errors[-1:])}")
        exported = json.loads(target.read_text(encoding="utf-8"))
    if not isinstance(exported, list):
        raise UsageError(f"{path} must export an array of scenarios, as default or `scenarios`.")
    return exported
