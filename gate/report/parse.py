"""Reading `report.json`, ours or the TypeScript program's, as untrusted data.

Only the trials and the settings are believed. Every status, total and decision is made again.
"""

import json
from collections import Counter
from typing import Annotated, Any

from pydantic import AliasChoices, Field, ValidationError

from gate.core.errors import UsageError
from gate.core.files import decode_text
from gate.core.record import JsonObject, Record
from gate.core.redact import Redactor
from gate.core.results import (
    BASELINE_INDEX,
    RunResult,
    ScenarioInfo,
    ScenarioRun,
    ScenarioTrials,
    TrialResult,
)
from gate.core.verdict import Cause, Verdict
from gate.report.build import build_report
from gate.report.model import FORMAT_VERSION, TYPESCRIPT_FORMAT, Cost, Gate, Report, RunReport
from gate.report.text import plain

LIMIT_BYTES = 100 * 2**20
_LARGEST_NUMBER = 2**53
_CAUSES = frozenset(Cause)
_AGAIN = "Write it again with `chaosline run --report-dir`."


class _StoredScenario(ScenarioTrials, ScenarioInfo):
    """The TypeScript format has no `plannedTrials`, and of a baseline only its verdict."""

    trials: Annotated[tuple[TrialResult, ...], Field(fail_fast=True)]
    planned_trials: int = Field(0, validation_alias=AliasChoices("plannedTrials", "totalTrials"))
    baseline_verdict: Verdict | None = None

    def as_run(self) -> ScenarioRun:
        fields = dict(self)
        if self.baseline is None and self.baseline_verdict:
            fields["baseline"] = TrialResult(
                verdict=self.baseline_verdict, reason="", trial_index=BASELINE_INDEX, seed=""
            )
        return ScenarioRun(info=ScenarioInfo(**fields), **fields)


class _StoredGate(Record):
    passed: bool
    reason: str = ""


class _Stored(Record):
    format_version: Annotated[int, Field(ge=0)] = TYPESCRIPT_FORMAT
    generated_at: int = 0
    gate: _StoredGate
    run: RunReport | None = None
    cost: Cost | None = None
    scenarios: Annotated[tuple[_StoredScenario, ...], Field(fail_fast=True)]


def parse_report(data: bytes, source: str) -> Report:
    """Raises `UsageError`, naming `source`, when `data` is corrupt, oversized or too new."""
    if len(data) > LIMIT_BYTES:
        raise UsageError(f"{source} is over the limit of {LIMIT_BYTES // 2**20} MB for a report.")
    if data.startswith(b"PK\x03\x04"):
        raise UsageError(f"{source} is a zip archive. Unpack it, and give the folder.")
    document = _load(decode_text(data, source), source)
    _check_version(document, source)
    try:
        stored = _Stored.model_validate(document)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        where = plain(".".join(map(str, first["loc"])), 100)
        raise UsageError(f"{source} is damaged at {where}: {first['msg']}. {_AGAIN}") from error
    if damage := _damage(stored):
        raise UsageError(f"{source} is damaged: {damage}. {_AGAIN}")
    return _judged(stored)


def _load(text: str, source: str) -> Any:
    if not text.strip():
        raise UsageError(f"{source} is empty. {_AGAIN}")
    try:
        document = json.loads(
            text,
            parse_constant=_real,
            parse_float=_real,
            parse_int=_whole,
            object_hook=_known_cause,
        )
        # JavaScript writes half of a surrogate pair when it cuts a string inside an emoji.
        return Redactor().value(document) if "\\ud" in text or "\\uD" in text else document
    except json.JSONDecodeError as error:
        problem = f"{source}:{error.lineno}: this is not whole JSON ({error.msg})."
        raise UsageError(f"{problem} Give a report.json, or the folder that holds one.") from error
    except ValueError as error:
        raise UsageError(f"{source} is damaged: {error}. {_AGAIN}") from error
    except RecursionError as error:
        raise UsageError(f"{source} is nested too deeply to be a report. {_AGAIN}") from error


def _known_cause(item: JsonObject) -> JsonObject:
    """A later release may name a new cause. It only groups findings, so the report still reads."""
    if isinstance(cause := item.get("cause"), str) and cause not in _CAUSES:
        del item["cause"]
    return item


def _real(text: str) -> float:
    number = float(text)
    if not abs(number) <= _LARGEST_NUMBER:
        raise ValueError(f"the number {plain(text, 24)} is out of range")
    return number


def _whole(text: str) -> int:
    _real(text)
    return int(text)


def _check_version(document: Any, source: str) -> None:
    if not isinstance(document, dict) or "schemaVersion" not in document:
        raise UsageError(f"{source} is not a Chaosline report: it has no schemaVersion.")
    for key, known in (("schemaVersion", 1), ("formatVersion", FORMAT_VERSION)):
        version = document.get(key, known)
        if isinstance(version, bool) or not isinstance(version, int | float):
            raise UsageError(f"{source} is damaged: {key} is not a number. {_AGAIN}")
        if version > known:
            raise UsageError(
                f"{source} is in a newer format ({key} {version}; this release reads {known}). "
                "Upgrade Chaosline to read it."
            )
    if document["schemaVersion"] != 1:
        raise UsageError(f"{source} is damaged: schemaVersion is not 1. {_AGAIN}")


def _damage(stored: _Stored) -> str | None:
    run = stored.run
    if run is None and stored.format_version != TYPESCRIPT_FORMAT:
        return "it has no run settings"
    if run and not (0 <= run.pass_rate <= 1 and run.critical_tolerance >= 0):
        return "its pass rate or critical tolerance is out of range"
    if run and run.shard and not 1 <= run.shard.index <= run.shard.count <= _LARGEST_NUMBER:
        return f"there is no shard {run.shard.index}/{run.shard.count}"
    numbers = [run.duration_ms, run.spent_usd, run.charged_usd, run.wall_clock_s] if run else []
    numbers += dict(stored.cost).values() if stored.cost else ()
    listed = Counter(scenario.scenario_id for scenario in stored.scenarios)
    for scenario in stored.scenarios:
        name = plain(scenario.scenario_id, 100)
        if listed[scenario.scenario_id] > 1:
            return f"it lists {name} twice"
        if len({trial.trial_index for trial in scenario.trials}) < len(scenario.trials):
            return f"it lists a trial of {name} twice"
        for trial in scenario.all_trials:
            numbers += [trial.cost_usd, trial.latency_ms, *(step.at_ms for step in trial.timeline)]
    # A number can also arrive as a string, such as "nan", which the JSON hooks never see.
    if not all(number is None or abs(number) <= _LARGEST_NUMBER for number in numbers):
        return "a cost or a time is out of range"
    return None


def _judged(stored: _Stored) -> Report:
    runs = tuple(scenario.as_run() for scenario in stored.scenarios)
    report = build_report(RunResult(info=stored.run or RunReport(), scenarios=runs))
    kept: dict[str, Any] = {"generated_at": stored.generated_at}
    if stored.format_version == TYPESCRIPT_FORMAT:
        # That format holds neither the cost of each baseline nor the pass rate that was asked for.
        kept |= {"format_version": TYPESCRIPT_FORMAT, "cost": stored.cost or report.cost}
        if report.gate.passed and not stored.gate.passed:
            kept["gate"] = Gate(passed=False, reason=stored.gate.reason, exit_code=1)
    return report.model_copy(update=kept)
