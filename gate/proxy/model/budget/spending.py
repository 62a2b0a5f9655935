"""Holding calls to a budget.

A call reserves the most that it can cost, and starts only while what is charged and reserved is
under the limit. So when the last call starts, all the others together cannot reach the limit, and
a budget is passed by that one call at most.
"""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from gate.core.loose import as_text, compact
from gate.core.record import JsonObject
from gate.proxy.model.call import ModelCall
from gate.proxy.model.price_list import FREE, HIGH_RATE, Price, Prices, tokens, usage_in

_MOST_OUTPUT_TOKENS = 128_000
"""For a request that states no limit."""
_BYTES_PER_TOKEN = 3
_LEAST_GUESSED_TOKENS = 256


class Budget:
    def __init__(self, limit_usd: float | None) -> None:
        self.limit_usd = limit_usd
        self.charged_usd = 0.0
        self.known_usd = 0.0
        """The part of that which replies are known to have cost."""
        self.guessed_model = ""
        """The last that was charged at the high rate."""
        self.reserved: dict[Bill, float] = {}

    @property
    def spent(self) -> bool:
        return self.limit_usd is not None and self.charged_usd >= self.limit_usd

    @property
    def full(self) -> bool:
        promised = self.charged_usd + sum(self.reserved.values())
        return self.limit_usd is not None and promised >= self.limit_usd


class Spent(Exception):
    def __init__(self, budget: Budget) -> None:
        self.budget = budget


@dataclass(eq=False)
class Bill:
    """What a call costs. Whoever makes the call keeps `due` and `reply` up to date."""

    call: ModelCall
    free: bool = False
    due: bool = False
    """Whether the provider has the request, and has not refused it."""
    reply: JsonObject = field(default_factory=dict)
    cost_usd: float | None = 0.0
    """Once it is settled. None when it is unknown."""


@dataclass(frozen=True)
class _Seen:
    price: Price | None
    dearest_usd: float


class Spending:
    """A run's spending, and its total budget."""

    def __init__(
        self, prices: Prices, total_usd: float | None, on_spent: Callable[[], None]
    ) -> None:
        """`on_spent` is called when the total keeps a call from being made."""
        self.total = Budget(total_usd)
        self._prices = prices
        self._on_spent = on_spent
        self._seen: dict[tuple[str, str], _Seen] = {}
        self._settled = asyncio.Event()

    async def reserve(self, bill: Bill, own: Budget) -> None:
        """Wait for room in `own` and in the total. Raises `Spent` when none can come."""
        budgets = (own, self.total)
        while any(budget.full for budget in budgets):
            if own.spent:
                raise Spent(own)
            if self.total.spent:
                self._on_spent()
                raise Spent(self.total)
            await self._settled.wait()
        most_usd = self._most(bill)
        for budget in budgets:
            budget.reserved[bill] = most_usd

    def settle(self, bill: Bill, own: Budget) -> None:
        for budget in (own, self.total):
            del budget.reserved[bill]
        self._settled.set()
        self._settled = asyncio.Event()
        if not bill.due:
            return
        charged_usd = self._charge(bill)
        for budget in (own, self.total):
            budget.charged_usd += charged_usd
            budget.known_usd += bill.cost_usd or 0
            if bill.cost_usd is None:
                budget.guessed_model = bill.call.model

    def _most(self, bill: Bill) -> float:
        """Only a reply tells which model a name stands for, so the first call to each goes alone.

        A token is a byte at least. The dearest call so far stands for what the request does not
        hold: a conversation that the provider stores, an image by its address, a hosted tool.
        """
        call, seen = bill.call, self._seen.get(_key(bill.call))
        if bill.free or (seen and seen.price == FREE):
            return 0
        if seen is None:
            return math.inf
        made = call.api.max_tokens(call.body) or _MOST_OUTPUT_TOKENS
        most = tokens(len(call.raw), made * call.route.generates)
        return seen.dearest_usd + (seen.price or HIGH_RATE).of(most)

    def _charge(self, bill: Bill) -> float:
        call, reply = bill.call, bill.reply
        provider, served = call.route.provider.name, as_text(reply.get(call.api.model_key))
        before = self._seen.get(_key(call))
        if bill.free:
            price: Price | None = FREE
        elif before and not served:
            price = before.price
        else:
            price = self._prices.find(provider, served, call.model)
        counted = 0.0 if price == FREE else self._count(bill, price or HIGH_RATE)
        bill.cost_usd = counted if price else None
        if counted is None:
            made = max(_LEAST_GUESSED_TOKENS, len(compact(reply)) // _BYTES_PER_TOKEN)
            guess = tokens(len(call.raw) // _BYTES_PER_TOKEN, made * call.route.generates)
            counted = max(each.of(guess) for each in (HIGH_RATE, price or HIGH_RATE))
        dearest_usd = max(counted, before.dearest_usd if before else 0)
        self._seen[_key(call)] = _Seen(price, dearest_usd)
        return counted

    def _count(self, bill: Bill, price: Price) -> float | None:
        """None when the reply has no usage that adds up."""
        api, provider = bill.call.api, bill.call.route.provider.name
        tier = as_text(bill.reply.get("service_tier"))
        amounts: list[float] = []
        for part in api.bills(bill.reply):
            if usage := usage_in(part, api, provider):
                other = self._prices.find(provider, as_text(part.get("model"))) if amounts else None
                try:
                    amounts.append((other or price).of(usage, tier))
                except ValueError:
                    return None
        return sum(amounts) if amounts else None


def _key(call: ModelCall) -> tuple[str, str]:
    return call.route.provider.name, call.model
