"""Which commit a run is compared with, and which commits lead up to it."""

from contextlib import suppress
from dataclasses import dataclass

from github.Commit import Commit
from github.GitCommit import GitCommit

from gate.github import clone
from gate.github.api.client import dig
from gate.github.api.retry import GitHubError
from gate.github.event import branch_name, commit_id
from gate.github.step import Step

_ANCESTORS = 100


@dataclass(frozen=True)
class BaseCommit:
    sha: str
    branch: str | None
    proposed: bool = False
    """Whether the run tests a change that is yet to be merged into it."""


def find_base_commit(step: Step) -> BaseCommit | None:
    """None when nothing came before, as on a repository's first push."""
    event = step.event
    if pull := event.payload.get("pull_request"):
        sha = _merged_onto(step) or commit_id(dig(pull, "base", "sha"))
        branch = branch_name(dig(pull, "base", "ref"))
    elif group := event.payload.get("merge_group"):
        sha = commit_id(dig(group, "base_sha")) or first_parent(step, event.sha)
        branch = branch_name(dig(group, "base_ref"))
    elif event.name == "push":
        sha = commit_id(event.payload.get("before")) or first_parent(step, event.sha)
        return BaseCommit(sha, event.branch) if sha else None
    else:
        # The code has not changed since it was pushed, but the model may have.
        return BaseCommit(event.sha, event.branch) if event.sha else None
    return BaseCommit(sha, branch, proposed=True) if sha else None


def first_parent(step: Step, sha: str) -> str | None:
    return next(iter(_parents(step, sha)), None)


def ancestry(step: Step, base: BaseCommit) -> tuple[list[str], bool]:
    """The base and the commits before it, nearest first, and whether GitHub confirmed them."""
    try:
        listed = step.client.repo.get_commits(sha=base.sha)
        history = dict(step.client.items(listed, lambda it: (it.sha, _shas(it)), _ANCESTORS))
    except GitHubError:
        history = {}
    # A merged branch's own commits lack what the base branch had by then, so they come last.
    line = [base.sha]
    while history.get(line[-1]) and len(line) <= len(history):
        line.append(history[line[-1]][0])
    line += [*clone.ancestors(step.event.workspace, base.sha, _ANCESTORS), *history]
    line += filter(None, [commit_id(dig(step.event.payload, "pull_request", "base", "sha"))])
    return list(dict.fromkeys(line)), bool(history)


def _merged_onto(step: Step) -> str | None:
    """The first parent of GitHub's trial merge. The payload's `base.sha` can lag behind it."""
    event = step.event
    if event.head_sha in (event.sha, clone.checked_out(event.workspace)):
        return None
    parents = _parents(step, event.sha)
    return parents[0] if parents[1:] == [event.head_sha] else None


def _parents(step: Step, sha: str) -> list[str]:
    known = clone.parents(step.event.workspace, sha)
    if sha and not known:
        with suppress(GitHubError):
            return step.client.call(lambda: _shas(step.client.repo.get_git_commit(sha)))
    return known


def _shas(commit: Commit | GitCommit) -> list[str]:
    """Those of its parents."""
    return [sha for parent in commit.parents or () if (sha := commit_id(parent.sha))]
