"""What `crash-test --json` holds. It keeps the fields of `@argentic-labs/crash-test`."""

from typing import Literal

from gate.core.record import Record
from gate.faults.kill import Moment
from gate.report.model import ExitCode

When = Literal["mid", "done", "upstream"]
WHEN: dict[Moment, When] = {"before_reply": "mid", "after_reply": "done", "before_call": "upstream"}

IssueKind = Literal["duplicated", "lost", "replayed"]
PointVerdict = Literal[
    "ok", "duplicated", "lost", "duplicated+lost", "diverged", "incomplete", "not-reached"
]


class Arrival(Record):
    """An action that reached a stand-in, whether it landed or was absorbed."""

    n: int
    action: str
    key: str | None
    attempt: int
    """Which life of the agent sent it, from 1."""
    acked: bool


class Issue(Record):
    kind: IssueKind
    action: str
    expected: int
    applied: int
    replays: int


class PointReport(Record):
    kill_at: int
    when: When
    call: str
    exercised: bool
    verdict: PointVerdict
    issues: tuple[Issue, ...] = ()
    note: str | None = None
    arrivals: tuple[Arrival, ...] = ()
    trace_path: str | None = None
    repro_bundle_path: str | None = None

    def has(self, kind: IssueKind, action: str | None = None) -> bool:
        return any(one.kind == kind and action in (None, one.action) for one in self.issues)


class ActionReport(Record):
    action: str
    expected: int
    """The most times that it landed in a clean run."""
    worst: int
    repeated_in: int
    lost_in: int
    replayed_in: int


class Summary(Record):
    """Each is a count of trials."""

    planned: int
    exercised: int
    duplicated: int
    lost: int
    replayed: int
    diverged: int
    incomplete: int


class CrashReport(Record):
    tool: str = "crash-test"
    version: str
    command: str
    isolation: Literal["local", "docker"]
    identity: Literal["route", "body"]
    intent: tuple[str, ...]
    dedupe: bool
    samples: int
    upstreams: tuple[str, ...]
    clean_run: tuple[Arrival, ...]
    summary: Summary
    actions: tuple[ActionReport, ...]
    """In the clean run's order."""
    exit_code: ExitCode
    reason: str
    fixes: tuple[str, ...]
    trials: tuple[PointReport, ...]
