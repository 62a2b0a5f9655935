"""The real models' side of a run: its connections, its credentials and its spending."""

import asyncio
import contextlib
import os
import random
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import TypeVar

import aiohttp

from gate.core.redact import Redactor
from gate.proxy.model.budget.meter import total_spent
from gate.proxy.model.budget.price_file import load_prices
from gate.proxy.model.budget.spending import Bill, Spending
from gate.proxy.model.call import Refusal
from gate.proxy.model.failures import check_setup, summary
from gate.proxy.model.providers.credentials import BEARER, Environ
from gate.proxy.model.providers.destination import Destination, Destinations
from gate.proxy.model.providers.variables import AgentVariables, model_environ, real_credentials

_T = TypeVar("_T")
_THROTTLED_WAITS_S = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_FAILED_WAITS_S = (0.25, 0.5, 1.0)
_UNREACHED_WAITS_S = (0.0, 0.1)
_LONGEST_WAIT_S = 60.0
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10)
_SHORTEST_KEY = 8
"""A shorter one is a placeholder, such as `ollama` or `testing`, that replies may well hold."""


class ModelClient:
    """Shared by a run's trials. It holds connections and no replies."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        environ: Environ,
        destinations: Destinations,
        spending: Spending,
        on_throttle: Callable[[], None],
    ) -> None:
        self.environ = environ
        self.destinations = destinations
        self.spending = spending
        self.variables = AgentVariables(environ, has_upstream=destinations.upstream is not None)
        self.secrets = real_credentials(environ)
        """The real credentials, by variable."""
        self._withheld = {k: key for k, key in self.secrets.items() if len(key) >= _SHORTEST_KEY}
        self._redactor = Redactor(withheld=self._withheld)
        self._session = session
        self._on_throttle = on_throttle

    def scrub(self, value: _T) -> _T:
        """A provider's words without a credential that it echoes, and otherwise as they were."""
        return self._redactor.restore(self._redactor.value(value))

    async def send(
        self, to: Destination, bill: Bill, body: bytes, on_retry: Callable[[str], None]
    ) -> aiohttp.ClientResponse:
        """A success, or an error that is the agent's own. Raises `Refusal` for all else.

        `on_retry` is told what went wrong before each wait. The caller releases the response.
        """
        throttled, failed, unreached = map(
            iter, (_THROTTLED_WAITS_S, _FAILED_WAITS_S, _UNREACHED_WAITS_S)
        )
        while True:
            try:
                response = await self._request(to, bill, body)
                if response.status // 100 == 2:
                    return response
                bill.due = False
                text = self.scrub((await response.read()).decode(errors="replace"))
            except aiohttp.ClientError as error:
                bill.due = False
                cause = self._redactor.text(to.explain(error))
                trouble = Refusal(502, f"Cannot reach the model at {to.host}: {cause}.", "provider")
                wait_s = next(unreached, None)
            else:
                status = response.status
                check_setup(to, bill.call, status, text)
                if status < 500 and status not in (408, 424, 429):
                    return response
                message = f"The model at {to.host} keeps answering HTTP {status}: {summary(text)}"
                trouble = Refusal(status, message, "provider")
                if status == 429:
                    self._on_throttle()
                wait_s = _wait_s(
                    response.headers, next(throttled if status == 429 else failed, None)
                )
            if wait_s is None:
                raise trouble
            on_retry(str(trouble))
            await asyncio.sleep(wait_s)

    async def _request(self, to: Destination, bill: Bill, body: bytes) -> aiohttp.ClientResponse:
        headers = await to.headers(bill.call, body)
        if to.keyed and to.credential.variable not in self.secrets:
            # Its variable names a file, and the secret is the token that was made from that.
            self._withheld[to.credential.variable] = headers[BEARER].removeprefix("Bearer ")
            self._redactor = Redactor(withheld=self._withheld)
        bill.due = True
        return await self._session.request(
            bill.call.route.method,
            to.url,
            data=body or None,
            headers=headers,
            proxy=to.proxy,
            allow_redirects=False,
        )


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
async def open_models(
    *,
    upstream: str | None = None,
    prices: Path | None = None,
    total_budget_usd: float | None = None,
    passed: Environ | None = None,
    on_throttle: Callable[[], None] = lambda: None,
    on_spent: Callable[[str], None] = lambda _: None,
    environ: Environ = os.environ,
) -> AsyncIterator[ModelClient]:
    """One for each run. Raises `UsageError` on entry for a bad upstream or price file.

    `passed` are the variables that the user passes to the agent. A missing key is no error here,
    since an agent needs no model. `on_spent` is told why the run can make no more calls.
    """
    environ = model_environ(environ, passed or {})
    destinations = Destinations(upstream, environ)
    named = environ.get("CHAOSLINE_PRICES")
    table = load_prices(prices or (Path(named) if named else None))
    spending: Spending = Spending(
        table, total_budget_usd, lambda: on_spent(total_spent(spending.total))
    )
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=_TIMEOUT,
        cookie_jar=aiohttp.DummyCookieJar(),  # Trials share nothing.
    ) as session:
        yield ModelClient(session, environ, destinations, spending, on_throttle)
