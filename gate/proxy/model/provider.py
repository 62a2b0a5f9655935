"""The real model's side: where requests go, with which key, and what to do when it fails."""

import asyncio
import contextlib
import os
import random
import re
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from pathlib import Path

import aiohttp

from gate.core.loose import as_object, as_text, parse
from gate.core.redact import Redactor
from gate.proxy.model.ask import Ask, Refusal
from gate.proxy.model.destination import Destination, find_destinations
from gate.proxy.model.keys import KEY_VARIABLES
from gate.proxy.model.prices import Prices, load_prices
from gate.proxy.model.routes import MESSAGES

_THROTTLED_WAITS_S = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_FAILED_WAITS_S = (0.25, 0.5, 1.0)
_UNREACHED_WAITS_S = (0.0, 0.1)
_LONGEST_WAIT_S = 60.0
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=600)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|specified API usage limits")
_MASKED_KEY = re.compile(r"\S*\*{3}\S*")


class Delay:
    """The time for which at least one of a trial's requests was waiting to be tried again."""

    def __init__(self) -> None:
        self._past_s = 0.0
        self._given_up = False
        self._since = 0.0
        self._waiting = 0

    @property
    def total_s(self) -> float:
        counts = self._waiting and not self._given_up
        return self._past_s + (time.monotonic() - self._since if counts else 0.0)

    def give_up(self) -> None:
        """Count no more, or an agent that retries a dead provider would never meet its deadline."""
        self._past_s, self._given_up = self.total_s, True

    @contextlib.contextmanager
    def counting(self) -> Iterator[None]:
        self._step(+1)
        try:
            yield
        finally:
            self._step(-1)

    def _step(self, change: int) -> None:
        self._past_s, self._since = self.total_s, time.monotonic()
        self._waiting += change


class Provider:
    """Shared by a run's trials. It holds connections and no replies."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        destinations: tuple[Destination, Destination],
        prices: Prices,
        secrets: Mapping[str, str],
        on_throttle: Callable[[], None],
    ) -> None:
        self.prices = prices
        self.secrets = secrets
        """The real keys."""
        self.redactor = Redactor(secrets)
        self._session = session
        self._anthropic, self._openai = destinations
        self._on_throttle = on_throttle

    async def send(
        self, ask: Ask, body: bytes, delay: Delay, on_retry: Callable[[str], None]
    ) -> aiohttp.ClientResponse:
        """A success, or an error that is the agent's own. Raises `Refusal` for all else.

        `on_retry` is told what went wrong before each wait. The caller releases the response.
        """
        to = self._anthropic if ask.api is MESSAGES else self._openai
        headers = to.headers(ask.headers)
        throttled, failed, unreached = map(
            iter, (_THROTTLED_WAITS_S, _FAILED_WAITS_S, _UNREACHED_WAITS_S)
        )
        while True:
            try:
                response = await self._session.request(
                    ask.route.method,
                    to.url(ask.route.path, ask.query),
                    data=body or None,
                    headers=headers,
                    proxy=to.proxy,
                    allow_redirects=False,
                )
                if response.status // 100 == 2:
                    return response
                text = (await response.read()).decode(errors="replace")
            except (aiohttp.ClientError, TimeoutError) as error:
                cause = self.redactor.text(to.explain(error))
                trouble = Refusal(502, f"Cannot reach the model at {to.host}: {cause}.", "provider")
                wait_s = next(unreached, None)
            else:
                status, said = response.status, self._summary(text)
                _check_setup(to, status, text, said)
                if status < 500 and status not in (408, 429):
                    return response
                message = f"The model at {to.host} keeps answering HTTP {status}: {said}"
                trouble = Refusal(status, message, "provider")
                if status == 429:
                    self._on_throttle()
                wait_s = _wait_s(
                    response.headers, next(throttled if status == 429 else failed, None)
                )
            if wait_s is None:
                delay.give_up()
                raise trouble
            on_retry(str(trouble))
            with delay.counting():
                await asyncio.sleep(wait_s)

    def _summary(self, body: str) -> str:
        error = as_object(parse(body)).get("error")
        said = as_text(as_object(error).get("message")) or as_text(error) or body
        # Redacted before it is shortened, so that no half of a key is left.
        return _MASKED_KEY.sub("…", " ".join(self.redactor.text(said).split())[:300])


def _check_setup(to: Destination, status: int, body: str, said: str) -> None:
    """Raises `Refusal` for an answer that neither a retry nor the agent can mend."""
    if status in (401, 403):
        raise Refusal(status, to.rejection(f"HTTP {status}: {said}"), "setup")
    if status == 402 or (status in (400, 429) and _NO_CREDIT.search(body)):
        message = f"The account at {to.host} has no credit left (HTTP {status}: {said})."
        raise Refusal(status, message, "setup")
    if status < 400:
        message = f"{to.host} redirects (HTTP {status}). Give --model-upstream the final address."
        raise Refusal(502, message, "setup")


def _wait_s(headers: Mapping[str, str], usual_s: float | None) -> float | None:
    """None to give up. The spread keeps a run's trials from all coming back at once."""
    if usual_s is None:
        return None
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            if (asked_s := float(headers[name]) * unit_s) >= 0:
                return asked_s * random.uniform(1, 1.2) if asked_s <= _LONGEST_WAIT_S else None
    return usual_s * random.uniform(0.75, 1.25)


@contextlib.asynccontextmanager
async def open_provider(
    *,
    upstream: str | None,
    prices: Path | None,
    on_throttle: Callable[[], None],
    environ: Mapping[str, str] = os.environ,
) -> AsyncIterator[Provider]:
    """One for each run. Raises `UsageError` on entry for a bad upstream or price file.

    A missing key is no error here, since an agent needs no model.
    """
    destinations = find_destinations(upstream, environ)
    named = environ.get("CHAOSLINE_PRICES", "").strip()
    table = load_prices(prices or (Path(named) if named else None))
    secrets = {name: key for name in KEY_VARIABLES if (key := environ.get(name, "").strip())}
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=_TIMEOUT,
        cookie_jar=aiohttp.DummyCookieJar(),  # Trials share nothing.
    ) as session:
        yield Provider(session, destinations, table, secrets, on_throttle)
