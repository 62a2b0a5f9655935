"""Where a trial's files go. Two runs in one folder never write to the same trial's."""

import itertools
import json
import time
from pathlib import Path

from gate.core.errors import HarnessError
from gate.core.files import write_whole
from gate.core.recorder import write_trace
from gate.core.results import TrialResult, bundle_name
from gate.core.verdict import Verdict
from gate.runner.plan import TrialPlan
from gate.runner.replies import replies_text
from gate.runner.stored.bundle import bundle_text
from gate.runner.stored.origin import make_key
from gate.runner.trial.run import Recording
from gate.settings import RunSettings

REPLIES_FILE = "replies.json"


def prepare(state_dir: Path) -> None:
    """Make the folder, and keep it out of the user's commits."""
    if not (state_dir / ".gitignore").exists():
        write_whole(state_dir / ".gitignore", "*\n")
    make_key(state_dir)


def store(
    plan: TrialPlan, settings: RunSettings, recording: Recording, result: TrialResult
) -> TrialResult:
    """Write a trial's files, and give its result with their paths. Raises `HarnessError`."""
    folder = _new_folder(settings.state_dir / "runs", plan)
    write_trace(folder / "trace.jsonl", recording.events)
    write_whole(folder / "agent.stderr.log", recording.stderr)
    write_whole(folder / "mcp-config.json", json.dumps(recording.mcp_config, indent=2))
    write_whole(folder / "world-snapshot.json", json.dumps(recording.snapshot, indent=2))
    if recording.exchanges:
        write_whole(folder / REPLIES_FILE, replies_text(recording.exchanges))
    stored = {"trace_path": str(folder / "trace.jsonl"), "replayed": recording.replayed}
    result = result.model_copy(update=stored)
    if result.verdict.passes or result.verdict is Verdict.INVALID:
        return result
    bundle = bundle_text(plan, settings, recording, result)
    write_whole(folder / "bundle.json", bundle)
    # The latest of each also lies at a name that people can predict.
    write_whole(settings.state_dir / bundle_name(plan.scenario.id, plan.index), bundle)
    return result.model_copy(update={"repro_bundle_path": str(folder / "bundle.json")})


def _new_folder(runs: Path, plan: TrialPlan) -> Path:
    stamps = itertools.count(int(time.time() * 1000))
    while True:
        folder = runs / f"{plan.scenario.id.replace('/', '_')}_t{plan.index}_{next(stamps)}"
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise HarnessError(f"Cannot make {folder}: {error.strerror}.") from error
        return folder
