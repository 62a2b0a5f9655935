"""Delivering a result. What GitHub refuses becomes a warning, and never changes the verdict."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gate.github.api.badge_branch import badge_url, commit_badges
from gate.github.api.comment import BODY_LIMIT, Comment
from gate.github.api.retry import GitHubError
from gate.github.inputs import Inputs
from gate.github.job import SUMMARY_LIMIT_BYTES
from gate.github.names import artifact_name, artifact_names, slug
from gate.github.result import REPORT, Result, pack, write_details
from gate.github.step import Step
from gate.github.view import View
from gate.report.files import write_reports
from gate.report.markdown import fence
from gate.report.terminal import comparison_summary, summary

_BADGES = ("badge.svg", "score.svg", "badge.json", "score.json")
_SUMMARY_LIMIT = SUMMARY_LIMIT_BYTES - 20_000


class Publisher:
    def __init__(self, step: Step, inputs: Inputs, folder: Path | None, result: Result) -> None:
        """`folder` is None when none could be made."""
        self._step, self._inputs, self._folder = step, inputs, folder
        self._view = View(result, inputs.name, step.event.run_url(step.event.run))
        self._saved_in: Path | None = None
        self._badge_markdown = ""

    def save(self) -> None:
        if self._folder is None:
            return
        result = self._view.result
        with self._warning_on_failure("The reports could not be written"):
            write_details(result, self._folder)
            if result.report:
                write_reports(result.report, self._folder, result.comparison, self._view.context)
            self._saved_in = self._folder

    def send(self) -> None:
        """All that needs the network. The comment follows the upload, which it links to."""
        self._step.client.retries.renew()
        if self._saved_in:
            self._upload(self._saved_in)
        if self._view.result.details.shard is None:
            self._comment()
            if self._saved_in:
                self._commit_badges(self._saved_in)

    def finish(self) -> int:
        """The log, annotations, summary and outputs. Gives the step's exit code."""
        job, view, result = self._step.job, self._view, self._view.result
        with job.commands_paused():
            report, comparison, folder = result.report, result.comparison, view.context.folder
            texts = [summary(report, folder) if report else "", result.details.base_note]
            texts.append(comparison_summary(comparison, folder) if comparison else "")
            job.log("\n\n".join(filter(None, texts)))
        for annotation in view.annotations():
            job.annotate(*annotation)
        for note in result.details.notes:
            job.annotate("warning", note)
        job.summarize(view.markdown(_SUMMARY_LIMIT) + self._badge_markdown)
        path = ""
        if self._saved_in and result.report:
            path = self._step.event.from_root(self._saved_in / REPORT)
        job.set_outputs({**view.outputs(), "report-path": path})
        return result.check.exit_code if result.check else 2

    def _upload(self, folder: Path) -> None:
        event, name, result = self._step.event, self._inputs.name, self._view.result
        shard = result.details.shard
        # Only a later job has a use for a bare problem. A push would bury its re-run's report.
        if result.report is None and shard is None and event.name != "pull_request":
            return
        where = event.from_root(folder)
        with self._warning_on_failure(f"The reports are in {where}, but could not be uploaded"):
            with tempfile.TemporaryFile() as archive:
                pack(folder, archive)
                used, number = self._step.artifacts().upload(artifact_names(name, shard), archive)
            self._view = replace(
                self._view, artifact_url=f"{self._view.run_url}/artifacts/{number}"
            )
            self._step.job.log(f"Uploaded the artifact {used}.")
            if used != artifact_name(name, shard) and event.run.attempt == 1:
                self._note(
                    f"Another step of this run has the same `name`, so this artifact is {used}. "
                    "Give each its own, or they share one comment and one base."
                )

    def _comment(self) -> None:
        event, job = self._step.event, self._step.job
        if not self._inputs.comment or event.pull_number is None:
            return
        hint = "Grant `pull-requests: write`."
        if event.restricted:
            hint = (
                "A fork's or Dependabot's pull request has a read-only token. "
                "A `workflow_run` job with `mode: comment` can post for it."
            )
        with self._warning_on_failure("The comment could not be posted", hint):
            comment = Comment(self._step.client, event.pull_number, self._inputs.name, event.run)
            if comment.write(job.redact(self._view.markdown(BODY_LIMIT))):
                job.log(f"Commented on pull request {event.pull_number}.")
            else:
                job.log("A newer run has already commented, so its comment stays.")

    def _commit_badges(self, folder: Path) -> None:
        event, branch = self._step.event, self._inputs.badge_branch
        on_default = event.name == "push" and event.branch and event.branch == event.default_branch
        if not (branch and on_default and self._view.result.report):
            return
        prefix = f"{slug(self._inputs.name)}/" if self._inputs.name else ""
        with self._warning_on_failure(
            "The badges could not be committed", "Grant `contents: write`."
        ):
            files = {prefix + name: (folder / name).read_text("utf-8") for name in _BADGES}
            commit_badges(self._step.client, event, branch, files)
            images = [
                f"![{label}]({badge_url(event, branch, prefix + name)})"
                for label, name in (("Chaosline", "badge.svg"), ("Safety score", "score.svg"))
            ]
            self._badge_markdown = f"\n### Badges for the README\n\n{fence(images, 'markdown')}\n"

    @contextmanager
    def _warning_on_failure(self, failure: str, if_denied: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            hint = if_denied if isinstance(error, GitHubError) and error.denied else ""
            self._note(f"{failure} ({self._step.job.explain(error).rstrip('.')}). {hint}".strip())

    def _note(self, note: str) -> None:
        self._view = replace(self._view, result=self._view.result.noting(note))
