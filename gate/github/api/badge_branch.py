"""Committing the badges to a branch, where a README can find them at a lasting address."""

import re
from collections.abc import Mapping
from typing import Any

from gate.github.api.client import Client, dig
from gate.github.api.retry import GitHubError
from gate.github.event import Event

_ATTEMPTS = 4
_LOST_RACE = (409, 422)


def commit_badges(client: Client, event: Event, branch: str, files: Mapping[str, str]) -> None:
    """Add `files` to the branch, keep its others, and never force it. Raises `GitHubError`."""
    for left in reversed(range(_ATTEMPTS)):
        try:
            _commit(client, event, branch, files)
            return
        except GitHubError as error:
            if error.status not in _LOST_RACE or not left:
                raise


def badge_url(event: Event, branch: str, path: str) -> str:
    public = dig(event.payload, "repository", "private") is False
    if public and event.server_url == "https://github.com":
        return f"https://raw.githubusercontent.com/{event.repository}/{branch}/{path}"
    return f"{event.server_url}/{event.repository}/raw/{branch}/{path}"


def _commit(client: Client, event: Event, branch: str, files: Mapping[str, str]) -> None:
    subject = f"Update {', '.join(sorted(files))}"
    tip = _tip(client, branch)
    parent = client.get(f"git/commits/{tip}") if tip else None
    last_run = re.fullmatch(rf"{re.escape(subject)}\s+Run (\d+)\s*", str(dig(parent, "message")))
    if last_run and int(last_run[1]) > event.run.id:
        return
    old_tree = dig(parent, "tree", "sha")
    entries = [
        {"path": path, "mode": "100644", "type": "blob", "content": content}
        for path, content in sorted(files.items())
    ]
    on_top = {"base_tree": old_tree} if old_tree else {}
    tree = _sha(client.send("POST", "git/trees", {"tree": entries, **on_top}))
    if tree == old_tree:
        return
    message = f"{subject}\n\nRun {event.run.id}"
    commit = {"message": message, "tree": tree, "parents": [tip] if tip else []}
    sha = _sha(client.send("POST", "git/commits", commit))
    if tip:
        client.send("PATCH", f"git/refs/heads/{branch}", {"sha": sha, "force": False})
    else:
        client.send("POST", "git/refs", {"ref": f"refs/heads/{branch}", "sha": sha})


def _tip(client: Client, branch: str) -> str | None:
    try:
        return _sha(dig(client.get(f"git/ref/heads/{branch}"), "object"))
    except GitHubError as error:
        if error.status == 404:
            return None
        raise


def _sha(answer: Any) -> str:
    if not isinstance(sha := dig(answer, "sha"), str):
        raise GitHubError(None, "the answer named no commit or tree")
    return sha
