"""Committing the badges to a branch, where a README can find them at a lasting address."""

import re
from collections.abc import Mapping

from github import InputGitTreeElement, UnknownObjectException
from github.GithubObject import NotSet
from github.GitRef import GitRef
from github.Repository import Repository

from gate.github.api.client import Client, dig
from gate.github.api.retry import GitHubError
from gate.github.event import Event

_ATTEMPTS = 4
_LOST_RACE = (409, 422)


def commit_badges(client: Client, event: Event, branch: str, files: Mapping[str, str]) -> None:
    """Add `files` to the branch, keep its others, and never force it. Raises `GitHubError`."""
    for left in reversed(range(_ATTEMPTS)):
        try:
            client.call(lambda: _commit(client.repo, event.run.id, branch, files))
            return
        except GitHubError as error:
            if error.status not in _LOST_RACE or not left:
                raise


def badge_url(event: Event, branch: str, path: str) -> str:
    public = dig(event.payload, "repository", "private") is False
    if public and event.server_url == "https://github.com":
        return f"https://raw.githubusercontent.com/{event.repository}/{branch}/{path}"
    return f"{event.server_url}/{event.repository}/raw/{branch}/{path}"


def _commit(repo: Repository, run_id: int, branch: str, files: Mapping[str, str]) -> None:
    """Safe to repeat: the branch moves last, and only when the badges differ."""
    subject = f"Update {', '.join(sorted(files))}"
    try:
        tip = repo.get_git_commit(repo.get_git_ref(f"heads/{branch}").object.sha)
    except UnknownObjectException:
        tip = None
    last_run = tip and re.fullmatch(rf"{re.escape(subject)}\s+Run (\d+)\s*", tip.message)
    if last_run and int(last_run[1]) > run_id:
        return
    entries = [InputGitTreeElement(path, "100644", "blob", files[path]) for path in sorted(files)]
    tree = repo.create_git_tree(entries, tip.tree if tip else NotSet)
    if tip and tree.sha == tip.tree.sha:
        return
    commit = repo.create_git_commit(f"{subject}\n\nRun {run_id}", tree, [tip] if tip else [])
    if tip:
        # A ref is read at `git/ref`, and written at `git/refs`.
        ref = GitRef(repo.requester, url=f"{repo.url}/git/refs/heads/{branch}")
        ref.edit(commit.sha, force=False)
    else:
        repo.create_git_ref(f"refs/heads/{branch}", commit.sha)
