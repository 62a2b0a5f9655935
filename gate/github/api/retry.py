"""When to ask GitHub again, and when to stop. A verdict never waits long for an outage."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import requests

from gate.core.errors import HarnessError

T = TypeVar("T")

TIMEOUT_S = 15
"""For one request to connect, and for each read."""

_BACKOFF_S = (0.5, 1.0, 2.0, 4.0)
_BUDGET_S = 15.0
_UNSTATED_LIMIT_S = 60.0


class GitHubError(HarnessError):
    """A request failed. `status` is None when no usable answer came."""

    def __init__(
        self, status: int | None, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        detail = " ".join(detail.split())[:200].rstrip(".")
        super().__init__(f"HTTP {status}: {detail}".rstrip(": ") if status else detail)
        self.status = status
        self.limited_for_s = _limited_for_s(status, detail, headers or {})
        """How long a rate limit asks us to wait. None for any other failure."""

    @property
    def uncertain(self) -> bool:
        """Whether the request may have taken effect all the same."""
        return self.status is None or self.status >= 500

    @property
    def denied(self) -> bool:
        """Whether the token lacks a permission. GitHub says 404 of what a token may not see."""
        return self.status in (401, 403, 404) and self.limited_for_s is None


@contextmanager
def as_github_error(*kinds: type[Exception]) -> Iterator[None]:
    """For a request that fails, or raises one of `kinds`. Its own text can hold a signed URL."""
    kinds += (requests.RequestException,)
    try:
        yield
    except kinds as error:
        raise GitHubError(None, f"no usable answer ({type(error).__name__})") from error


def checked(response: requests.Response) -> requests.Response:
    if response.status_code < 400:
        return response
    try:
        body = response.json()
        detail = str(body.get("message") or body.get("msg") or "")
    except (ValueError, AttributeError):
        detail = ""
    raise GitHubError(response.status_code, detail or response.reason or "", response.headers)


@dataclass
class RetryBudget:
    """One allowance of lost time for all the requests to a service."""

    left_s: float = _BUDGET_S
    _limit: tuple[float, GitHubError] | None = None
    _timeout: GitHubError | None = None

    def renew(self) -> None:
        """Start a new allowance, for a stage that an earlier one's bad luck should not cost."""
        self.left_s, self._timeout = _BUDGET_S, None

    def check(self) -> None:
        """Raises the last `GitHubError` again during a long rate limit, or after a timeout."""
        if self._timeout:
            raise self._timeout
        if self._limit and time.monotonic() < self._limit[0]:
            raise self._limit[1]

    def call(self, attempt: Callable[[], T]) -> T:
        """Repeat `attempt` through outages and short rate limits. Raises its last `GitHubError`."""
        self.check()
        backoff = iter(_BACKOFF_S)
        while True:
            began = time.monotonic()
            try:
                return attempt()
            except GitHubError as error:
                if error.limited_for_s is None and not error.uncertain:
                    raise
                self.left_s -= time.monotonic() - began
                step = next(backoff, None)
                wait_s = max(step or 0, error.limited_for_s or 0)
                if step is None or wait_s > self.left_s:
                    if error.limited_for_s:
                        self._limit = (time.monotonic() + error.limited_for_s, error)
                    elif error.status is None and self.left_s <= 0:
                        self._timeout = error
                    raise
            self.left_s -= wait_s
            time.sleep(wait_s)


def _limited_for_s(status: int | None, detail: str, headers: Mapping[str, str]) -> float | None:
    if status not in (403, 429):
        return None
    named = {name.lower(): value for name, value in headers.items()}
    if named.get("retry-after", "").isdecimal():
        return float(named["retry-after"])
    reset = named.get("x-ratelimit-reset", "")
    if named.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0.0, int(reset) - time.time())
    return _UNSTATED_LIMIT_S if status == 429 or "rate limit" in detail.lower() else None
