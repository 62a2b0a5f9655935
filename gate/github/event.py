"""What started the job, from the runner's variables and the event's payload."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gate.core.errors import UsageError
from gate.core.files import read_text
from gate.core.loose import as_object
from gate.core.record import JsonObject
from gate.github.api.client import dig


@dataclass(frozen=True, order=True)
class RunId:
    """Later runs sort higher. To run an old one again does not make it new."""

    id: int
    attempt: int = 1


@dataclass(frozen=True)
class Event:
    name: str
    payload: JsonObject
    repository: str
    sha: str
    """The commit under test. For a pull request, that is GitHub's trial merge."""
    ref: str
    run: RunId
    api_url: str
    server_url: str
    workspace: Path

    @property
    def pull_number(self) -> int | None:
        """None where there is no pull request to comment on, as in a merge queue."""
        pull = dig(self.payload, "pull_request")
        return whole_number(dig(pull, "number") or (pull and self.payload.get("number")))

    @property
    def head_sha(self) -> str:
        """The commit as its author knows it."""
        return commit_id(dig(self.payload, "pull_request", "head", "sha")) or self.sha

    @property
    def from_fork(self) -> bool:
        """Whether the change comes from another repository. A deleted one counts as another."""
        if pull := self.payload.get("pull_request"):
            return not self.is_ours(dig(pull, "head", "repo"))
        if run := self.payload.get("workflow_run"):
            return not self.is_ours(dig(run, "head_repository"))
        return False

    @property
    def restricted(self) -> bool:
        """Whether GitHub gives this job a read-only token and none of the usual secrets."""
        by_dependabot = dig(self.payload, "sender", "login") == "dependabot[bot]"
        return self.name == "pull_request" and (self.from_fork or by_dependabot)

    @property
    def branch(self) -> str | None:
        return branch_name(self.ref) if self.ref.startswith("refs/heads/") else None

    @property
    def default_branch(self) -> str | None:
        return branch_name(dig(self.payload, "repository", "default_branch"))

    def is_ours(self, repository: Any) -> bool:
        if name := dig(repository, "full_name"):
            return str(name).lower() == self.repository.lower()
        ours = dig(self.payload, "repository", "id")
        return ours is not None and dig(repository, "id") == ours

    def from_root(self, path: Path) -> str:
        """`path` within the workspace. Empty for the workspace itself."""
        return "/".join(path.relative_to(self.workspace).parts)

    def run_url(self, run: RunId) -> str:
        return f"{self.server_url}/{self.repository}/actions/runs/{run.id}"


def read_event(env: Mapping[str, str]) -> Event:
    """Raises `UsageError` when the payload cannot be read."""
    return Event(
        name=env.get("GITHUB_EVENT_NAME", ""),
        payload=_read_payload(env.get("GITHUB_EVENT_PATH")),
        repository=env.get("GITHUB_REPOSITORY", ""),
        sha=commit_id(env.get("GITHUB_SHA")) or "",
        ref=env.get("GITHUB_REF", ""),
        run=run_id(env.get("GITHUB_RUN_ID"), env.get("GITHUB_RUN_ATTEMPT")),
        api_url=(env.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/"),
        server_url=(env.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/"),
        workspace=Path(env.get("GITHUB_WORKSPACE") or ".").resolve(),
    )


def run_id(number: Any, attempt: Any) -> RunId:
    return RunId(whole_number(number) or 0, whole_number(attempt) or 1)


def whole_number(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[0-9]{1,19}", str(value)) else None


def commit_id(value: Any) -> str | None:
    """`value` if it names a commit. GitHub writes zeros where there is none."""
    fits = isinstance(value, str) and re.fullmatch(r"[0-9a-f]{7,64}", value) and value.strip("0")
    return value if fits else None


def branch_name(ref: Any) -> str | None:
    return ref.removeprefix("refs/heads/") if isinstance(ref, str) and ref else None


def _read_payload(path: str | None) -> JsonObject:
    if not path:
        return {}
    try:
        payload = json.loads(read_text(Path(path)).strip() or "{}")
    except ValueError as error:
        raise UsageError(f"The event in {path} is not JSON: {error}.") from error
    return as_object(payload)
