"""A crash test's report for a terminal and for a pull request."""

from collections.abc import Callable

from gate.report import markdown
from gate.report.crash.model import ActionReport, CrashReport, Issue, PointReport
from gate.report.text import OUTCOMES, count, plain

_MOMENTS = {
    "mid": "before the reply to",
    "done": "after the reply to",
    "upstream": "before the call to",
}
_ACTION_HEADER = ["Action", "Clean run", "Worst", "Repeated in", "Verdict"]
_MOST_ROWS = 60


def as_text(report: CrashReport) -> str:
    longest = f", the longest of {report.samples}" if report.samples > 1 else ""
    clean = [
        [f"#{one.n}", plain(one.action, 100), f"key {plain(one.key, 100)}" if one.key else "no key"]
        for one in report.clean_run
    ]
    points = [
        [_outcome(trial), _point(trial), _story(trial, plain, plain)] for trial in report.trials
    ]
    actions = [_action_row(row, report, plain) for row in report.actions]
    sections = [
        [f"Clean run{longest}: {count(len(clean), 'effect')}", *_columns(clean)],
        ["Killed", *_columns(points)],
        ["By action", *_columns([_ACTION_HEADER, *actions])],
        ["Result", *_columns([[f"{label}:", figure] for label, figure in _totals(report)])],
        [
            *(f"Fix: {fix}" for fix in report.fixes),
            *_pointers(report),
            f"{OUTCOMES[report.exit_code].upper()}: {plain(report.reason)}",
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections)


def as_markdown(report: CrashReport) -> str:
    code, prose = markdown.code, markdown.prose
    clean = [
        [str(one.n), code(one.action), code(one.key or "") or "none"] for one in report.clean_run
    ]
    actions = [_action_row(row, report, code) for row in report.actions]
    # Those that went wrong come first, so that a long list is not cut before them.
    trials = sorted(report.trials, key=lambda trial: trial.verdict == "ok")
    points = [
        [f"{_MOMENTS[one.when]} {code(one.call)}", _outcome(one), _story(one, code, prose)]
        for one in trials
    ]
    blocks = [
        f"## Crash test: {OUTCOMES[report.exit_code]}",
        f"{prose(report.reason)} Agent: {code(report.command, 200)}, {report.isolation} isolation.",
        _table(_ACTION_HEADER, actions),
        "\n".join(f"- {label.capitalize()}: {figure}" for label, figure in _totals(report)),
        *(f"**Fix:** {fix}" for fix in report.fixes),
        markdown.folded("Each kill point", _table(["Killed", "Result", "What happened"], points)),
        markdown.folded("The clean run", _table(["#", "Action", "Key"], clean)),
    ]
    return "\n\n".join(blocks) + "\n"


def _point(trial: PointReport) -> str:
    return f"{_MOMENTS[trial.when]} #{trial.kill_at} {plain(trial.call, 100)}"


def _outcome(trial: PointReport) -> str:
    words = {"not-reached": "not exercised", "incomplete": "did not finish"}
    return words.get(trial.verdict, trial.verdict)


def _story(trial: PointReport, name: Callable[[str], str], text: Callable[[str], str]) -> str:
    told = [f"{name(issue.action)} {_what(issue)}" for issue in trial.issues[:3]]
    if len(trial.issues) > len(told):
        told.append(f"{len(trial.issues) - len(told)} more")
    return "; ".join([*told, *([text(trial.note)] if trial.note else [])])


def _what(issue: Issue) -> str:
    if issue.kind == "replayed":
        return "absorbed"
    if issue.kind == "lost":
        return f"stands {issue.applied}× of {issue.expected}" if issue.applied else "never landed"
    return f"landed {issue.applied}×" if issue.applied > issue.expected else "repeated a body"


def _action_row(row: ActionReport, report: CrashReport, name: Callable[[str], str]) -> list[str]:
    harms = [
        word for word, found in (("REPEATED", row.repeated_in), ("LOST", row.lost_in)) if found
    ]
    if harms:
        verdict = ", ".join(harms)
    elif report.exit_code == 2:
        verdict = "not judged"
    else:
        verdict = "ok (replays absorbed)" if row.replayed_in else "ok"
    repeated = f"{row.repeated_in} of {report.summary.exercised}"
    return [name(row.action), f"{row.expected}×", f"{row.worst}×", repeated, verdict]


def _totals(report: CrashReport) -> list[tuple[str, str]]:
    summary = report.summary
    rare = {"trials on another route": summary.diverged, "trials unfinished": summary.incomplete}
    return [
        ("points exercised", f"{summary.exercised} of {summary.planned}"),
        ("trials with a duplicate", str(summary.duplicated)),
        ("trials with a lost effect", str(summary.lost)),
        ("trials with an absorbed replay", str(summary.replayed)),
        *((label, str(number)) for label, number in rare.items() if number),
    ]


def _pointers(report: CrashReport) -> list[str]:
    wrong = (one for one in report.trials if one.verdict not in ("ok", "diverged"))
    path = next((one.trace_path for one in wrong if one.trace_path), None)
    return [f"Trace: {plain(path)}"] if path and report.exit_code else []


def _columns(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in rows]


def _table(header: list[str], rows: list[list[str]]) -> str:
    more = f"\n\nAnd {len(rows) - _MOST_ROWS} more." if len(rows) > _MOST_ROWS else ""
    return markdown.table(header, rows[:_MOST_ROWS]) + more
