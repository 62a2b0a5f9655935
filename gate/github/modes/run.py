"""`mode: run`: test the agent, and compare it with the base."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from gate.core.errors import UsageError
from gate.github import clone
from gate.github.base.choose import choose_base, start_search
from gate.github.base.replies import base_replies
from gate.github.event import Event
from gate.github.inputs import Inputs, read_settings
from gate.github.modes.more_trials import with_more_trials
from gate.github.modes.runs import Runs, unless_cancelled
from gate.github.result import Details, Result
from gate.github.step import Step


def run_agent(step: Step, inputs: Inputs, folder: Path) -> Iterator[Result]:
    """Yields the result as it grows, so that a cancelled step still has the latest to show.

    Raises `ChaoslineError` only before the first.
    """
    _refuse_unsafe_event(step.event)
    settings = read_settings(step.env, step.event)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        agent = step.event.from_root(settings.workspace), settings.command
        search = start_search(step, inputs, agent)
        if replies := base_replies(step.event, inputs, settings, search, Path(scratch)):
            step.job.log("This job has no model key, so the base's recorded replies answer.")
            # A judge is a model too.
            settings = replace(settings, replies=replies, judge=None)
        runs = Runs(step, settings, folder, Path(scratch))
        head = runs.run_head()
        result = Result(Details(), head)
        yield result
        whole = unless_cancelled(head).run.stopped is None

        run_commit = partial(runs.run_commit, head) if whole else None
        base = choose_base(step, inputs, head, search, run_commit)
        result = base.applied_to(result)
        yield result
        if whole:
            yield from with_more_trials(runs, result, base.runnable_sha, step.job.log)


def _refuse_unsafe_event(event: Event) -> None:
    """These two events have the repository's secrets, whoever wrote the code."""
    if event.name in ("pull_request_target", "workflow_run") and event.from_fork:
        raise UsageError(
            f"Chaosline will not run a fork's code under `{event.name}`, where it could reach "
            "this repository's secrets. Run it on `pull_request`, and post the comment from a "
            "`workflow_run` job with `mode: comment`."
        )
    on_base = clone.checked_out(event.workspace) == event.sha != event.head_sha
    if event.name == "pull_request_target" and on_base:
        raise UsageError(
            "Under `pull_request_target` the checkout holds the base branch, so this would not "
            "test the pull request. Run Chaosline on `pull_request`."
        )
