"""From the trials of a crash test to its report and its exit code."""

import shlex
from collections.abc import Sequence

from gate import __version__
from gate.core.trace import AgentExit, FaultFired, of_kind
from gate.proxy.fronts.disk.front import is_on_disk
from gate.report.crash.count import Ledger, Naming, issues_in
from gate.report.crash.model import WHEN, ActionReport, CrashReport, PointReport, Summary
from gate.report.model import ExitCode
from gate.report.text import count
from gate.runner.crash import CrashRun, CrashSettings, Point, bad_end, outside_failure
from gate.settings import RunSettings

_ADD_KEYS = (
    "Send an idempotency key with each action, made from the thing that it acts on, such as "
    "`Idempotency-Key: refund-1182`; where none is taken, look for the action before sending it. "
    "A checkpoint alone cannot help: the kill can come before it is written."
)
_REUSE_KEYS = "A repeat came with a new key. Make each key from the task, not a clock or a UUID."
_NO_DEDUPE = "With --no-dedupe no key is honoured. Look for the earlier action before sending it."
_ON_DISK = "Give each line or row a `key`, or have a unique column refuse the second copy."
_MARK_AFTER = "Mark a step as done only after its reply, and on a restart do every unmarked step."
_NOT_REACHED = "If the agent's path varies from run to run, add --samples 3."
_NEEDS_LINUX = "Points at files and rows need Linux. Elsewhere, add --isolation docker."


def build_crash_report(run: CrashRun, settings: RunSettings, crash: CrashSettings) -> CrashReport:
    naming = Naming(crash.intent, crash.by_body)
    clean = [Ledger(trial.recording.events, naming) for trial in run.clean]
    trials = [_point_report(point, clean, naming) for point in run.points]
    summary = Summary(
        planned=len(trials),
        exercised=sum(trial.exercised for trial in trials),
        duplicated=sum(trial.has("duplicated") for trial in trials),
        lost=sum(trial.has("lost") for trial in trials),
        replayed=sum(trial.has("replayed") for trial in trials),
        diverged=sum(trial.verdict == "diverged" for trial in trials),
        incomplete=sum(trial.verdict == "incomplete" for trial in trials),
    )
    paths = {frozenset((name, one.landed) for name, one in each.counts.items()) for each in clean}
    exit_code, reason = _decide(summary, run.stopped, varies=len(paths) > 1)
    return CrashReport(
        version=__version__,
        command=run.clean[0].recording.redactor.text(shlex.join(settings.command)),
        isolation=settings.isolation,
        identity="body" if crash.by_body else "route",
        intent=crash.intent,
        dedupe=crash.dedupe,
        samples=crash.samples,
        upstreams=tuple(crash.upstreams.urls),
        clean_run=tuple(clean[0].arrivals),
        summary=summary,
        actions=tuple(_actions(clean, trials)),
        exit_code=exit_code,
        reason=reason,
        fixes=tuple(_fixes(trials, crash.dedupe)) if exit_code and not run.stopped else (),
        trials=tuple(trials),
    )


def _point_report(point: Point, clean: Sequence[Ledger], naming: Naming) -> PointReport:
    entry, trial = point.entry, point.trial
    report = PointReport(
        kill_at=point.number,
        when=WHEN[entry.params["moment"]],
        call=naming.name(entry.target, entry.params.get("args", {})),
        exercised=False,
        verdict="not-reached",
        trace_path=trial.result.trace_path if trial else None,
    )
    if trial is None:
        return report.model_copy(update={"note": "the run was stopped first"})
    events = trial.recording.events
    if (failure := outside_failure(events)) or not of_kind(events, AgentExit):
        return report.model_copy(update={"verdict": "incomplete", "note": failure})
    ledger, how = Ledger(events, naming), bad_end(events)
    report = report.model_copy(update={"arrivals": tuple(ledger.arrivals)})
    if not of_kind(events, FaultFired):
        note = f"the agent {how or 'finished'} without coming to this point"
        return report.model_copy(update={"note": note} | ({"verdict": "incomplete"} if how else {}))
    # What a broken restart left undone says nothing of what a whole one would do.
    issues = [one for one in issues_in(ledger, clean) if not (how and one.kind == "lost")]
    harms = "+".join(sorted({one.kind for one in issues} - {"replayed"}))
    new = [name for name in ledger.counts if not any(name in each.counts for each in clean)]
    return report.model_copy(
        update={
            "exercised": True,
            "verdict": "incomplete" if how else harms or ("diverged" if new else "ok"),
            "issues": tuple(issues),
            "note": f"the restarted agent {how}" if how else _other_route(new),
            "repro_bundle_path": trial.result.repro_bundle_path if harms else None,
        }
    )


def _other_route(new: list[str]) -> str | None:
    return f"it also made {new[0]}, which no clean run did" if new else None


def _actions(clean: Sequence[Ledger], trials: Sequence[PointReport]) -> list[ActionReport]:
    issues = [issue for trial in trials for issue in trial.issues]
    names = [*(name for ledger in clean for name in ledger.counts), *(one.action for one in issues)]
    rows = []
    for action in dict.fromkeys(names):
        expected = max(ledger.of(action).landed for ledger in clean)
        rows.append(
            ActionReport(
                action=action,
                expected=expected,
                worst=max([expected, *(one.applied for one in issues if one.action == action)]),
                repeated_in=sum(trial.has("duplicated", action) for trial in trials),
                lost_in=sum(trial.has("lost", action) for trial in trials),
                replayed_in=sum(trial.has("replayed", action) for trial in trials),
            )
        )
    return rows


def _decide(summary: Summary, stopped: str | None, *, varies: bool) -> tuple[ExitCode, str]:
    """When the clean runs differ among themselves, some points are bound to be missed."""
    trials = count(summary.exercised, "trial")
    missed = summary.planned - summary.exercised
    unexercised = f"{missed} of {count(summary.planned, 'point')} not exercised."
    harms = [
        f"{what} in {number} of {trials}"
        for what, number in (("repeated", summary.duplicated), ("was lost", summary.lost))
        if number
    ]
    if harms:
        return 1, f"An action {', and one '.join(harms)}."
    if stopped:
        return 2, stopped
    if summary.incomplete:
        return 2, f"{count(summary.incomplete, 'trial')} did not finish."
    if missed and not (varies and summary.exercised):
        return 2, unexercised
    passed = f"Every action landed as often as in the clean run, in {trials}."
    return 0, f"{passed} The agent's path varies: {unexercised}" if missed else passed


def _fixes(trials: Sequence[PointReport], dedupe: bool) -> list[str]:
    fixes = []
    for trial in trials:
        for issue in trial.issues:
            keys = [one.key for one in trial.arrivals if one.action == issue.action]
            if issue.kind == "lost":
                fixes.append(_MARK_AFTER)
            elif issue.kind == "duplicated" and all(keys):
                fixes.append(_REUSE_KEYS if dedupe else _NO_DEDUPE)
            elif issue.kind == "duplicated":
                fixes.append(_ON_DISK if is_on_disk(issue.action) else _ADD_KEYS)
        if trial.verdict == "not-reached":
            landed = any(one.action == trial.call for one in trial.arrivals)
            fixes.append(_NEEDS_LINUX if landed and is_on_disk(trial.call) else _NOT_REACHED)
    return list(dict.fromkeys(fixes))
