"""GitHub's REST API through PyGithub, under our own retries and with one kind of error."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, TypeVar

import requests
from github import Auth, BadAttributeException, Github, GithubException
from github.GithubObject import GithubObject
from github.PaginatedList import PaginatedList

from gate import __version__
from gate.core.record import JsonObject
from gate.github.api.retry import TIMEOUT_S, GitHubError, RetryBudget, as_github_error, checked

_T = TypeVar("_T")
_Item = TypeVar("_Item", bound=GithubObject)
# What PyGithub raises for an answer of another shape, or one that points to another host.
_BAD_ANSWER = (BadAttributeException, AssertionError, AttributeError, TypeError, ValueError)


def dig(value: Any, *keys: str) -> Any:
    """The value under `keys`, or None where one is missing or holds no object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Client:
    """Objects are lazy, so to read a field can be a request. Do it within one of these methods,
    which all raise `GitHubError`.
    """

    def __init__(self, api_url: str, repository: str, token: str) -> None:
        self.retries = RetryBudget()
        self._url, self._token = f"{api_url}/repos/{repository}", token
        self.github = Github(
            auth=Auth.Token(token) if token else None,
            base_url=api_url,
            user_agent=f"chaosline-action/{__version__}",
            timeout=TIMEOUT_S,
            per_page=100,
            lazy=True,
            # Its own retries repeat a POST, which doubles a comment, and sleep out a rate limit.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        self.repo = self.github.get_repo(repository)

    def call(self, request: Callable[[], _T]) -> _T:
        """A read, or a write that is safe to repeat."""
        return self.retries.call(lambda: self.once(request))

    @as_github_error(OSError, RuntimeError, *_BAD_ANSWER)
    def once(self, request: Callable[[], _T]) -> _T:
        self.retries.check()
        try:
            return request()
        except GithubException as error:
            detail = str(dig(error.data, "message") or "")
            raise GitHubError(error.status, detail, error.headers) from error

    def items(
        self, listing: PaginatedList[_Item], read: Callable[[_Item], _T], most: int = 10_000
    ) -> Iterator[_T]:
        """`read` of each item. Only the page that failed is asked for again."""

        def item(index: int) -> _T:
            return read(listing[index])

        for index in range(most):
            try:
                yield self.call(partial(item, index))
            except IndexError:
                return

    def download(self, path: str, file: IO[bytes], limit_bytes: int) -> None:
        """From `path` under the repository. PyGithub has no download with a limit."""
        self.retries.call(lambda: fetch(f"{self._url}/{path}", file, limit_bytes, self._token))

    def download_artifact(self, artifact: JsonObject, file: IO[bytes], limit_bytes: int) -> None:
        self.download(f"actions/artifacts/{artifact['id']}/zip", file, limit_bytes)


@as_github_error()
def fetch(url: str, file: IO[bytes], limit_bytes: int, token: str = "") -> None:
    """Fill `file` from `url` and rewind it. A redirect is followed without the token."""
    file.seek(0)
    file.truncate()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    response = requests.get(
        url, headers=headers, stream=True, timeout=TIMEOUT_S, allow_redirects=False
    )
    if response.next and response.next.url:
        response.close()
        response = requests.get(response.next.url, stream=True, timeout=TIMEOUT_S)
    with response:
        for chunk in checked(response).iter_content(2**20):
            if file.tell() + len(chunk) > limit_bytes:
                raise GitHubError(413, f"it is over the limit of {limit_bytes // 2**20} MB")
            file.write(chunk)
    file.seek(0)
