"""A record of finished trials, from which `--resume` goes on after a run was cut short."""

import hashlib
import time
import uuid
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from gate.core.record import Record
from gate.core.results import TrialResult
from gate.runner.trial.environment import passed_variables
from gate.sandbox.workspace.digest import changed_around, workspace_digest
from gate.settings import RunSettings

_NAMED_FILE_BYTES = 16 << 20
# Which trials run, how fast, and where their results go. A setting that is not here starts afresh.
_SHAPE_NO_TRIAL = frozenset(
    {"scenarios", "tags", "worlds", "trials", "first_trial", "shard", "strict", "save"}
    | {"jobs", "resume", "total_budget_usd", "model_wait_s", "pass_rate", "critical_tolerance"}
    | {"state_dir", "report_dir", "model_upstream"}
)


class Entry(Record):
    fingerprint: str
    """The scenario's, so that an edited scenario runs afresh."""
    result: TrialResult


class Journal:
    """Each run appends to a file of its own, in a folder named for the workspace and settings."""

    def __init__(self, settings: RunSettings, named_image: str = "") -> None:
        """`named_image` is the id behind `settings.image`, whose name may have been given anew."""
        folder = settings.state_dir / "journal" / _digest(settings, named_image)
        self._path = folder / f"{time.time_ns()}-{uuid.uuid4().hex}.jsonl"
        self._entries: dict[tuple[str, int], Entry] = {}
        if settings.resume and (earlier := list(folder.glob("*-*.jsonl"))):
            latest = max(earlier, key=lambda path: path.stat().st_mtime_ns)
            began_ns = int(latest.name.partition("-")[0])
            if not changed_around(settings.workspace, _outputs(settings), began_ns):
                self._path = latest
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


def _outputs(settings: RunSettings) -> list[Path]:
    return [Path(each) for each in (settings.state_dir, settings.report_dir, settings.save) if each]


def _digest(settings: RunSettings, named_image: str) -> str:
    """Changes with the workspace's contents, and with whatever else can change a trial."""
    shape = {name: value for name, value in vars(settings).items() if name not in _SHAPE_NO_TRIAL}
    workspace = workspace_digest(settings.workspace, _outputs(settings))
    facts = (shape, passed_variables(settings.pass_env), workspace, named_image)
    digest = hashlib.sha256(repr(facts).encode())
    # These may lie outside the workspace.
    for named in (*settings.command[1:], settings.dockerfile, settings.servers, settings.services):
        with suppress(OSError, ValueError):
            if named and (path := settings.workspace / named).is_file():
                with path.open("rb") as file:
                    digest.update(file.read(_NAMED_FILE_BYTES))
    return digest.hexdigest()[:16]
