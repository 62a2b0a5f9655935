"""Removing an earlier run's results, so that none can pass for those of a run that fails to start.

This runs before anything else does, so it imports nothing slow.
"""

import re
from contextlib import suppress
from pathlib import Path

from gate.core.errors import UsageError

_RESULTS = {
    "report.json": r'\{\s*"schemaVersion": ?1,.*"generatedAt":',
    "report.md": r"#+ (\S+ )?Chaosline",
    "report.html": r"<!doctype html>.*<title>Chaosline",
    "junit.xml": r'<\?xml[^>]*>\s*<testsuites name="chaosline"',
    "report.sarif": r'\{.*"driver": ?\{\s*"name": ?"Chaosline"',
    "badge.svg": r'<svg [^>]*aria-label="chaosline: ',
    "score.svg": r'<svg [^>]*aria-label="safety score: ',
    "badge.json": r'\{.*"label": ?"chaosline"',
    "score.json": r'\{.*"label": ?"safety score"',
    "benchmark.json": r'\{\s*"formatVersion": ?1,\s*"agents":',
    "benchmark.md": r"\| Agent +\| Safety ",
    "repro/*/trial_*.json": r'\{\s*"scenarioId":.*"trialIndex":',
}
"""How each of our files begins. One of the same name that begins otherwise is somebody else's."""
_REPLIES = {"replies/*/trial_*.json": r'\{.*"exchanges":'}
_CRASH_TEST = r'\{\s*"tool": ?"crash-test"|## Crash test: '
_START_BYTES = 2048


def clear_results(folder: Path, replies: Path | None = None) -> None:
    """Remove our files from `folder`, but not the `replies` that this run is to read.

    Raises `UsageError` when one cannot be removed.
    """
    reread = replies and replies.resolve().is_relative_to(folder.resolve())
    for pattern, start in (_RESULTS if reread else _RESULTS | _REPLIES).items():
        for path in list(folder.glob(pattern)):
            if path.parent.resolve().is_relative_to(folder.resolve()):
                _remove(path, start)
    for emptied in (*folder.glob("repro/*"), *folder.glob("repro")):
        with suppress(OSError):
            emptied.rmdir()


def clear_crash_test(path: Path) -> None:
    """Remove `path` if it is a crash test's report. Raises `UsageError` when it has to stay."""
    _remove(path, _CRASH_TEST)


def _remove(path: Path, start: str) -> None:
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            text = file.read(_START_BYTES).decode(errors="replace")
        if re.match(start, text, re.DOTALL | re.IGNORECASE):
            path.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot remove {path}, which would pass for this run's result: {error.strerror}."
        ) from error
