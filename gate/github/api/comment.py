"""One comment for each name on a pull request, edited in place."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from github.IssueComment import IssueComment

from gate.github.api.client import Client
from gate.github.api.retry import GitHubError
from gate.github.event import RunId, run_id
from gate.github.names import slug

BODY_LIMIT = 65_536 - 200
"""GitHub's limit in characters, less room for the marker."""

_ACTIONS_BOT = "github-actions[bot]"
_MARKER = re.compile(r"<!-- chaosline:(\S+) --><!-- run:(\d+) attempt:(\d+) -->")


@dataclass(frozen=True)
class _Posted:
    id: int
    author: str
    run: RunId
    body: str


class Comment:
    """The comment of one name on one pull request, as one run wants to write it."""

    def __init__(self, client: Client, pull_number: int, name: str, run: RunId) -> None:
        self._client = client
        self._issue = client.repo.get_issue(pull_number)
        self._key = slug(name)
        self._run = run

    def write(self, markdown: str) -> bool:
        """Post or edit. False when a newer run has written already. Raises `GitHubError`."""
        marker = f"<!-- chaosline:{self._key} --><!-- run:{self._run.id} "
        body = f"{marker}attempt:{self._run.attempt} -->\n{markdown[:BODY_LIMIT]}"
        author = self._own_login()
        # A POST that failed may have landed, so every attempt begins by looking again.
        return self._client.retries.call(lambda: self._attempt(author, body))

    def _attempt(self, author: str, body: str) -> bool:
        marked = self._marked()
        # A team that moves to a token of its own keeps the comment that it had.
        ours = _by(author, marked) or _by(_ACTIONS_BOT, marked)
        if any(posted.run > self._run for posted in ours):
            return False
        if ours:
            try:
                self._client.once(lambda: self._issue.get_comment(ours[0].id).edit(body))
                return True
            except GitHubError as error:
                if error.status != 404 and not (error.denied and ours[0].author != author):
                    raise
        created = self._client.once(lambda: self._issue.create_comment(body))
        with suppress(GitHubError):
            self._remove_duplicates(self._client.once(lambda: created.user.login))
        return True

    def _remove_duplicates(self, author: str) -> None:
        """Leave only the first comment, with the newest run's text.

        Two runs can both find none and both post. And an app's token learns its own login only
        by posting, so it finds its earlier comment only now.
        """
        ours = _by(author, self._marked())
        if len(ours) < 2:
            return
        newest = max(ours, key=lambda posted: (posted.run, posted.id))
        if newest is not ours[0]:
            self._client.call(partial(self._issue.get_comment(ours[0].id).edit, newest.body))
        for extra in ours[1:]:
            self._client.call(self._issue.get_comment(extra.id).delete)

    def _marked(self) -> list[_Posted]:
        found = filter(None, self._client.items(self._issue.get_comments(), self._if_marked))
        return sorted(found, key=lambda posted: posted.id)

    def _if_marked(self, comment: IssueComment) -> _Posted | None:
        # Only at the very start: a reply that quotes the comment holds the marker too.
        marker = _MARKER.match(comment.body or "")
        if not (marker and marker[1] == self._key and comment.user):
            return None
        return _Posted(comment.id, comment.user.login, run_id(marker[2], marker[3]), comment.body)

    def _own_login(self) -> str:
        """The workflow's own token may not ask who it is, but its login is known."""
        try:
            return self._client.once(lambda: self._client.github.get_user().login) or _ACTIONS_BOT
        except GitHubError:
            return _ACTIONS_BOT


def _by(author: str, marked: list[_Posted]) -> list[_Posted]:
    return [posted for posted in marked if posted.author == author]
