"""GitHub's REST API, as plain JSON.

Every address is built from `GITHUB_API_URL` and none is taken from an answer, so the token goes
to that host alone. That is why this uses PyGithub's requester and not its objects.
"""

from collections.abc import Iterator
from typing import IO, Any

import requests
from github import Auth, Github, GithubException

from gate import __version__
from gate.core.record import JsonObject
from gate.github.api.retry import TIMEOUT_S, GitHubError, RetryBudget, checked, no_answer

_PAGE_SIZE = 100


def dig(value: Any, *keys: str) -> Any:
    """The value under `keys`, or None where one is missing or holds no object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Client:
    """Every method raises `GitHubError`. A path with no leading slash is under the repository."""

    def __init__(self, api_url: str, repository: str, token: str, retries: RetryBudget) -> None:
        self.retries = retries
        self._api_url = api_url
        self._repository = repository
        self._token = token
        self._requester = Github(
            auth=Auth.Token(token) if token else None,
            base_url=api_url,
            user_agent=f"chaosline-action/{__version__}",
            timeout=TIMEOUT_S,
            # Its own retries repeat a POST, which doubles a comment, and sleep out a rate limit.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def get(self, path: str, **query: str | int) -> Any:
        return self.retries.call(lambda: self._request("GET", path, query)[1])

    def send(self, verb: str, path: str, body: JsonObject | None = None) -> Any:
        """A write that is safe to repeat."""
        return self.retries.call(lambda: self.once(verb, path, body))

    def once(self, verb: str, path: str, body: JsonObject | None = None) -> Any:
        """One request with no retry."""
        self.retries.check()
        return self._request(verb, path, {}, body)[1]

    def items(
        self, path: str, key: str | None = None, *, pages: int = 100, **query: str
    ) -> Iterator[JsonObject]:
        """The objects of a listing, or of its field `key`, fetched a page at a time."""
        earlier = None
        for number in range(1, pages + 1):
            headers, listed = self._page(path, key, query, number)
            if listed == earlier:
                return
            yield from (item for item in listed if isinstance(item, dict))
            if 'rel="next"' not in headers.get("link", "") and len(listed) < _PAGE_SIZE:
                return
            earlier = listed

    def download(self, path: str, file: IO[bytes], limit_bytes: int) -> None:
        url = self._api_url + self._whole(path)
        self.retries.call(lambda: fetch(url, file, limit_bytes, token=self._token))

    def _page(
        self, path: str, key: str | None, query: JsonObject, number: int
    ) -> tuple[JsonObject, list[Any]]:
        query = {**query, "per_page": _PAGE_SIZE, "page": number}
        headers, answer = self.retries.call(lambda: self._request("GET", path, query))
        listed = dig(answer, key) if key else answer
        if not isinstance(listed, list):
            raise GitHubError(None, "the answer was not a list")
        return headers, listed

    def _whole(self, path: str) -> str:
        return path if path.startswith("/") else f"/repos/{self._repository}/{path}"

    def _request(
        self, verb: str, path: str, query: JsonObject, body: JsonObject | None = None
    ) -> tuple[JsonObject, Any]:
        try:
            return self._requester.requestJsonAndCheck(verb, self._whole(path), query, input=body)
        except GithubException as error:
            detail = str(dig(error.data, "message") or "")
            raise GitHubError(error.status, detail, error.headers) from error
        except (OSError, ValueError, RuntimeError) as error:
            raise no_answer(error) from error


def fetch(url: str, file: IO[bytes], limit_bytes: int, token: str = "") -> None:
    """Fill `file` from `url` and rewind it. A redirect is followed without the token."""
    file.seek(0)
    file.truncate()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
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
    except requests.RequestException as error:
        raise no_answer(error) from error
    file.seek(0)
