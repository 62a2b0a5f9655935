"""What a model's tokens cost: the prices that come with `genai-prices`, under a user's own.

That package takes a fifth of a second to import, so a run with no model does without it. Its
modules are imported through the package, since two threads could otherwise wait for each other.
"""

import contextlib
import functools
import re
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from gate.core.record import JsonObject
from gate.proxy.model.apis.base import Api

if TYPE_CHECKING:
    from genai_prices import Usage
    from genai_prices.data_snapshot import DataSnapshot

SCRIPTED_MODEL = "chaosline-scripted"
_SNAPSHOT = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$")


@dataclass(frozen=True)
class OwnPrice:
    """Dollars for a million tokens. A cache price that is left out is the input price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None

    def of(self, usage: "Usage", tier: str = "") -> float:
        from genai_prices import types

        rates = {"cache_write": self.input} | {k: v for k, v in vars(self).items() if v is not None}
        price = types.ModelPrice(
            **{f"{key}_mtok": Decimal(str(rate)) for key, rate in rates.items()}
        )
        return float(price.calc_price(usage)["total_price"])


@dataclass(frozen=True)
class ListPrice:
    provider: str
    model: str

    def of(self, usage: "Usage", tier: str = "") -> float:
        context = {"service_tier": tier} if tier else None
        return float(
            listed().calc(usage, self.model, self.provider, None, None, context).total_price
        )


Price = OwnPrice | ListPrice
FREE = OwnPrice(0, 0)
HIGH_RATE = OwnPrice(15, 75)
"""What a budget is charged for a model with no price, and for a reply with no usage."""


class Prices:
    def __init__(self, own: Mapping[str, OwnPrice] | None = None) -> None:
        table = {SCRIPTED_MODEL: FREE, **(own or {})}
        self._own = {_plain(name): price for name, price in table.items()}

    def find(self, provider: str, *models: str) -> Price | None:
        """The price of the first of these names that has one. A user's price beats a listed one."""
        names = [form for model in filter(None, models) for form in _forms(model)]
        own = (self._own[name] for name in map(_plain, names) if name in self._own)
        return next(own, None) or next(
            filter(None, (_list_price(provider, n) for n in names)), None
        )


@functools.cache
def listed() -> "DataSnapshot":
    from genai_prices import data_snapshot

    return data_snapshot.get_snapshot()


@functools.cache
def read_ahead() -> None:
    """Load the list on a thread, once, so that the first reply need not wait for it."""
    threading.Thread(target=listed).start()


def tokens(sent: int, made: int) -> "Usage":
    from genai_prices import Usage

    return Usage(input_tokens=sent, output_tokens=made)


def usage_in(reply: JsonObject, api: Api, provider: str) -> "Usage | None":
    """None when the reply counts no token. The provider's own way of counting comes first."""
    vendor, *flavours = api.usage_format
    for name in (provider, vendor):
        for flavour in flavours:
            with contextlib.suppress(LookupError, ValueError):
                reader = listed().find_provider(None, name, None)
                _, usage = reader.extract_usage(reply, api_flavor=flavour)
                return usage if usage.input_tokens or usage.output_tokens else None
    return None


@functools.cache
def _list_price(provider: str, model: str) -> ListPrice | None:
    """An upstream may serve any vendor's model through this provider's API."""
    for name in (provider, None):
        with contextlib.suppress(LookupError):
            return ListPrice(listed().find_provider_model(model, None, name, None)[0].id, model)
    return None


def _plain(model: str) -> str:
    """Gateways write `claude-sonnet-4-5` as `claude-sonnet-4.5`."""
    return model.strip().lower().replace(".", "-")


def _forms(model: str) -> Iterator[str]:
    """A dated or prefixed name has its family's price."""
    for name in (model, model.rpartition("/")[2]):
        yield from (name, _SNAPSHOT.sub("", name))
