"""Looking among artifacts for the base's report. Only this repository's own pushes are trusted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gate.core.errors import UsageError
from gate.core.loose import object_at
from gate.core.record import JsonObject
from gate.github.api.client import dig
from gate.github.api.retry import GitHubError
from gate.github.base.commit import BaseCommit, ancestry
from gate.github.event import commit_id, whole_number
from gate.github.names import artifact_name, is_whole_result
from gate.github.step import Step
from gate.github.stored import fetch_result, is_available, run_artifacts
from gate.report.model import Report

# GitHub allows a repository 1,000 requests an hour, for all of its workflows together.
_LISTED = 1000
_RUNS = 10
_CANDIDATES = 20
_DOWNLOADS = 4

Agent = tuple[str, tuple[str, ...]]
"""Its working directory in the repository, and its command."""


@dataclass(frozen=True)
class Found:
    report: Report
    sha: str
    is_ancestor: bool = True
    """False for the branch's newest report, which is taken when the history is not known."""
    folder: Path | None = None
    """Where its bundles and replies are, if they were asked for."""


def unfit_as_base(report: Report) -> str | None:
    """Why a report cannot be a base at all, as the end of a sentence."""
    if report.run.steered:
        return "it was steered by hand"
    if report.run.stopped is not None:
        return f"it stopped early ({report.run.stopped.rstrip('.')})"
    if report.scenarios and not report.safety.judged_trials:
        return f"no trial of it could be judged. {report.scenarios[0].gate.reason.rstrip('.')}"
    return None


class BaseSearch:
    """One search. Whatever goes wrong becomes one of its `notes`, never an error."""

    def __init__(self, step: Step, name: str, base: BaseCommit, agent: Agent) -> None:
        self.notes: list[str] = []
        self.commit = base
        self._step, self._name, self._agent = step, name, agent
        self._tried: set[object] = set()
        self._downloads = 0
        self._exact: Found | None = None

    def find(self, files_to: Path | None = None) -> Found | None:
        """The report of the base commit, or else that of its nearest ancestor.

        Asked again, it looks again unless it has the base's own, which may have come since.
        """
        if self._exact:
            return self._exact
        self.notes, self._tried, self._downloads = [], set(), 0
        found = self._search(files_to)
        self._exact = found if found and found.sha == self.commit.sha else None
        return found

    def _search(self, files_to: Path | None) -> Found | None:
        found: list[Found] = []
        for artifact, is_ancestor in islice(self._candidates(), _CANDIDATES):
            sha = _origin(artifact)["head_sha"]
            if found and sha != found[0].sha:
                break
            folder = files_to and files_to / f"artifact-{self._downloads}"
            if report := self._open(artifact, sha, folder):
                found.append(Found(report, sha, is_ancestor, folder))
                if agent_of(report) == self._agent:
                    return found[-1]
            if self._downloads == _DOWNLOADS:
                break
        # One agent may have been renamed. Of several, another's failures would excuse the head's.
        if len({agent_of(each.report) for each in found}) > 1:
            self.notes.append("Other agents share this `name`. Give each step its own.")
            return None
        return next(iter(found), None)

    def _candidates(self) -> Iterator[tuple[JsonObject, bool]]:
        named = []
        for artifact in self._by_name():
            named.append(artifact)
            if _origin(artifact)["head_sha"] == self.commit.sha:
                yield artifact, True
        yield from ((artifact, True) for artifact in self._by_run())
        if not named:
            return
        line, confirmed = ancestry(self._step, self.commit)
        for sha in line[1:]:
            yield from ((each, True) for each in named if _origin(each)["head_sha"] == sha)
        if not confirmed:
            yield from ((each, False) for each in named if self._is_on_branch(each))

    def _by_name(self) -> Iterator[JsonObject]:
        """Newest first, without those that are plainly from a fork."""
        name, client = artifact_name(self._name), self._step.client
        try:
            for artifact in client.items(
                client.repo.get_artifacts(name), lambda it: it.raw_data, _LISTED
            ):
                origin = _origin(artifact)
                foreign = origin.get("head_repository_id") != origin.get("repository_id")
                fits = is_whole_result(str(artifact.get("name")), self._name) and not foreign
                if fits and commit_id(origin.get("head_sha")):
                    yield artifact
        except GitHubError as error:
            hint = " Grant `actions: read`." if error.denied else ""
            self.notes.append(f"Earlier reports could not be listed ({error}).{hint}")

    def _by_run(self) -> Iterator[JsonObject]:
        """Finds a report that lies too deep in the listing, or under a spare name."""
        client, sha = self._step.client, self.commit.sha
        with suppress(GitHubError):
            runs = client.repo.get_workflow_runs(head_sha=sha, event="push")
            for number, tested in client.items(runs, lambda run: (run.id, run.head_sha), _RUNS):
                if tested != sha:
                    continue
                for artifact in run_artifacts(client, number):
                    if is_whole_result(artifact["name"], self._name):
                        origin = {**_origin(artifact), "id": number, "head_sha": sha}
                        yield {**artifact, "workflow_run": origin}

    def _open(self, artifact: JsonObject, sha: str, folder: Path | None) -> Report | None:
        if artifact.get("id") in self._tried:
            return None
        self._tried.add(artifact.get("id"))
        from_push = self._is_own_push(artifact)
        if from_push is False:
            return None
        about = f"The report of {sha[:7]}"
        if not is_available(artifact):
            self.notes.append(f"{about} has expired.")
            return None
        self._downloads += 1
        try:
            result = fetch_result(self._step.client, artifact, bundles_to=folder)
        except (GitHubError, UsageError) as error:
            self.notes.append(f"{about} could not be read. {str(error).rstrip('.')}.")
            return None
        by_its_own_word = result.details.event in ("push", "")
        if result.report is None or not (from_push or by_its_own_word):
            return None
        if flaw := unfit_as_base(result.report):
            self.notes.append(f"{about} cannot be the base: {flaw}.")
            return None
        return result.report

    def _is_own_push(self, artifact: JsonObject) -> bool | None:
        """None when GitHub will not say, but the artifact is from our own base branch."""
        origin = _origin(artifact)
        ours = origin.get("repository_id")
        same_repository = ours is not None and origin.get("head_repository_id") == ours
        client, number = self._step.client, whole_number(origin.get("id")) or 0
        try:
            run = client.call(lambda: client.repo.get_workflow_run(number).raw_data)
        except GitHubError:
            run = {}
        if not run.get("event"):
            return None if same_repository and self._is_on_branch(artifact) else False
        if source := run.get("head_repository"):
            same_repository = self._step.event.is_ours(source) or (
                same_repository and dig(source, "id") == ours
            )
        return same_repository and run["event"] == "push"

    def _is_on_branch(self, artifact: JsonObject) -> bool:
        branch = self.commit.branch
        return branch is not None and _origin(artifact).get("head_branch") == branch


def agent_of(report: Report) -> Agent:
    return report.run.working_directory, report.run.agent_command


def _origin(artifact: JsonObject) -> JsonObject:
    return object_at(artifact, "workflow_run")
