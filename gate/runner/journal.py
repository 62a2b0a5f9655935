"""A record of finished trials, from which `--resume` goes on after a run was cut short."""

import hashlib
import json
import uuid
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from gate.core.effects import Expectation
from gate.core.record import Record
from gate.core.results import TrialResult
from gate.settings import RunSettings


class Entry(Record):
    fingerprint: str
    """The scenario's, so that an edited scenario runs afresh."""
    result: TrialResult
    expect: Expectation | None = None
    """What a baseline taught."""


class Journal:
    """Each run appends to a file of its own, in a folder named for the agent and settings."""

    def __init__(self, settings: RunSettings) -> None:
        folder = settings.state_dir / "journal" / _digest(settings)
        self._path = folder / f"{uuid.uuid4().hex}.jsonl"
        self._entries: dict[tuple[str, int], Entry] = {}
        if settings.resume and (earlier := list(folder.glob("*.jsonl"))):
            self._path = max(earlier, key=lambda path: path.stat().st_mtime_ns)
            self._load()

    def __len__(self) -> int:
        return len(self._entries)

    def find(self, fingerprint: str, index: int) -> Entry | None:
        return self._entries.get((fingerprint, index))

    def add(self, entry: Entry) -> None:
        """A full disk loses only the chance to resume; storing the trial reports it."""
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                # The leading newline parts this entry from one that was cut off.
                file.write(b"\n" + entry.model_dump_json().encode())

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _load(self) -> None:
        for line in self._path.read_bytes().splitlines():
            with suppress(ValidationError):
                entry = Entry.model_validate_json(line)
                self._entries[entry.fingerprint, entry.result.trial_index] = entry


def _digest(settings: RunSettings) -> str:
    """Changes with the command, the files that it names and the settings that shape a verdict."""
    shape = (settings.command, settings.seed, settings.isolation, settings.image, settings.commit)
    digest = hashlib.sha256(json.dumps([*shape, settings.pass_env, settings.budget_usd]).encode())
    for word in settings.command[1:]:
        with suppress(OSError, ValueError):
            if (path := settings.workspace / Path(word)).is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
