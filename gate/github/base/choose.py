"""Choosing a base: a report that is at hand, or else a run of the base commit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from gate.core.errors import ChaoslineError
from gate.github.base.commit import BaseCommit, find_base_commit, first_parent
from gate.github.base.search import Agent, BaseSearch, Found, unfit_as_base
from gate.github.inputs import Inputs
from gate.github.result import Result
from gate.github.step import Step
from gate.report.compare import why_incomparable
from gate.report.files import read_report
from gate.report.model import Report

RunCommit = Callable[[str, Found | None], Report]
"""Runs a commit, given the stored report that would not do. Raises `ChaoslineError`."""

_NOTHING = "No base report, so there is nothing to compare with."


@dataclass(frozen=True)
class Base:
    report: Report | None
    note: str
    """Which base it is, or why there is none."""
    warnings: tuple[str, ...] = ()
    runnable_sha: str | None = None
    """The report's commit, where this job may run more trials of it."""

    def applied_to(self, result: Result) -> Result:
        noted = result.with_details(base_note=self.note).noting(*self.warnings)
        return replace(noted, base=self.report)


def start_search(step: Step, inputs: Inputs, agent: Agent) -> BaseSearch | None:
    """None when the base is no commit, or none is known."""
    commit = find_base_commit(step) if inputs.base_is_commit else None
    return BaseSearch(step, inputs.name, commit, agent) if commit else None


def choose_base(
    step: Step, inputs: Inputs, head: Report, search: BaseSearch | None, run: RunCommit | None
) -> Base:
    """Never raises for a base that cannot be had. With no `run`, only a stored report will do."""
    if inputs.base == "none":
        return Base(None, "")
    if inputs.base_path:
        return _from_file(inputs.base_path, head)
    if search is None:
        return Base(None, f"{_NOTHING} No earlier commit is known.")
    commit = search.commit
    found = search.find() if inputs.base != "run" else None
    mismatch = _mismatch(found, head) if found else None
    if run and (mismatch or not found) and _should_run(inputs, commit):
        why = mismatch or ("It had no usable report." if inputs.base == "auto" else "")
        try:
            return _by_running(step, commit, found, run, why, search.notes)
        except ChaoslineError as error:
            search.notes.append(f"Running the base commit gave no base. {error}")
    if found is None:
        branch = commit.branch or "the base branch"
        advice = f" Each push to {branch} that runs this workflow leaves one."
        return Base(None, _NOTHING + (advice if commit.proposed else ""), tuple(search.notes))
    note = f"{_describe(found, commit)} {mismatch or ''}".strip()
    runnable = not mismatch and _should_run(inputs, commit)
    return Base(found.report, note, tuple(search.notes), found.sha if runnable else None)


def _should_run(inputs: Inputs, commit: BaseCommit) -> bool:
    """It doubles the cost, which outside a review is worth it only if the check depends on it."""
    if inputs.base == "auto":
        return commit.proposed or inputs.fail_on == "regression"
    return inputs.base == "run"


def _by_running(
    step: Step, commit: BaseCommit, found: Found | None, run: RunCommit, why: str, notes: list[str]
) -> Base:
    sha = commit.sha
    if sha == step.event.sha and not commit.proposed:
        sha = first_parent(step, sha) or sha
    report = run(sha, found)
    if flaw := unfit_as_base(report):
        raise ChaoslineError(f"At {sha[:7]}, {flaw}.")
    note = f"Compared with the base commit {sha[:7]}, run in this job with the same seeds. {why}"
    return Base(report, note.strip(), tuple(notes), sha)


def _from_file(path: Path, head: Report) -> Base:
    try:
        report = read_report(path)
    except ChaoslineError as error:
        return Base(None, _NOTHING, (str(error),))
    if flaw := unfit_as_base(report):
        return Base(None, _NOTHING, (f"{path.name} cannot be the base: {flaw}.",))
    caveat = why_incomparable(report, head) or ""
    return Base(report, f"Compared with {path.name}. {caveat}".strip())


def _mismatch(found: Found, head: Report) -> str | None:
    if not found.is_ancestor:
        return "The newest report of its branch is not known to be an ancestor's."
    return why_incomparable(found.report, head)


def _describe(found: Found, commit: BaseCommit) -> str:
    base = f"the base commit {commit.sha[:7]}"
    if found.sha == commit.sha:
        return f"Compared with the report of {base}."
    relation = "the nearest ancestor" if found.is_ancestor else "in place"
    return f"Compared with the report of {found.sha[:7]}, {relation} of {base}."
