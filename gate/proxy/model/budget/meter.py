"""What one trial's calls to a real model take: money, and time that is not the agent's."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator

from gate.core.recorder import Recorder
from gate.core.trace import BudgetAbort, Error
from gate.proxy.model.budget.spending import Bill, Budget, Spending, Spent
from gate.proxy.model.call import Refusal
from gate.proxy.model.price_list import HIGH_RATE
from gate.settings import spell

OVER_BUDGET = 402
_DEADLINES_OF_WAITING = 4
_LEAST_WAIT_S = 60.0


def usual_wait_s(deadline_s: float) -> float:
    """How long a trial with this deadline may wait for its model in all."""
    return max(_LEAST_WAIT_S, _DEADLINES_OF_WAITING * deadline_s)


class Stopwatch:
    """The time for which at least one of its users had it running."""

    def __init__(self) -> None:
        self._past_s = 0.0
        self._since = 0.0
        self._users = 0

    @property
    def total_s(self) -> float:
        return self._past_s + (time.monotonic() - self._since if self._users else 0.0)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self._step(+1)
        try:
            yield
        finally:
            self._step(-1)

    def _step(self, change: int) -> None:
        self._past_s, self._since = self.total_s, time.monotonic()
        self._users += change


class Meter:
    def __init__(
        self, spending: Spending, recorder: Recorder, *, budget_usd: float | None, wait_s: float
    ) -> None:
        self.refusing = False
        """Whether a limit has been reached, so that no further call can be made."""
        self.waiting = Stopwatch()
        self._working = Stopwatch()
        self._spending = spending
        self._recorder = recorder
        self._budget = Budget(budget_usd)
        self._wait_s = wait_s
        self._excused_until_s: float | None = None
        self._reported: set[str] = set()

    @property
    def excused_s(self) -> float:
        """The time that is kept off the agent's deadline, a wait in progress included."""
        return self.waiting.total_s if self._excused_until_s is None else self._excused_until_s

    @contextlib.asynccontextmanager
    async def metering(self, bill: Bill) -> AsyncIterator[None]:
        """Make a call within this, and `bill` is settled after it. Raises `Refusal` at a limit."""
        with self.waiting.running(), contextlib.ExitStack() as stack:
            if (left_s := self._wait_s - self._working.total_s) <= 0:
                raise self._too_slow()
            if bill.call.route.billed:
                try:
                    await self._spending.reserve(bill, self._budget)
                except Spent as spent:
                    raise self.over_budget(bill.call.model, spent.budget) from None
                stack.callback(self._spending.settle, bill, self._budget)
            try:
                with self._working.running():
                    async with asyncio.timeout(left_s):
                        yield
            except TimeoutError:
                raise self._too_slow() from None

    def report(self, refusal: Refusal) -> None:
        """Record a failure that is not the agent's, once however often the agent meets it."""
        if refusal.source and str(refusal) not in self._reported:
            self._reported.add(str(refusal))
            self._recorder.record(Error(source=refusal.source, message=str(refusal)))
            # The trial is lost, and an agent that retries for ever must still meet its deadline.
            self._excused_until_s = self.excused_s

    def over_budget(self, model: str, budget: Budget | None = None) -> Refusal:
        """Record that a budget, by default the trial's, stopped a call. Raise what this gives."""
        budget = budget or self._budget
        limit, own = budget.limit_usd or 0, budget is self._budget
        if own and not self.refusing:
            # A replay spends nothing, but stops where its recording had spent the budget.
            total = max(budget.charged_usd, limit)
            self._recorder.record(
                BudgetAbort(cumulative_cost_usd=total, budget_usd=limit, model=model)
            )
        self.refusing = True
        if not own:
            return Refusal(OVER_BUDGET, total_spent(budget), "setup")
        message = f"This trial has spent its model budget of ${limit:g} ({spell('budget-usd')})."
        # The agent is not to blame for a figure that is our guess.
        return Refusal(OVER_BUDGET, message + _guess(budget), "setup" if _guess(budget) else None)

    def _too_slow(self) -> Refusal:
        self.refusing = True
        message = (
            f"The model kept this trial waiting for over {self._wait_s:g} s. "
            f"Check the provider, or raise {spell('model-wait')}."
        )
        return Refusal(504, message, "setup")


def total_spent(total: Budget) -> str:
    return f"The run's total budget of ${total.limit_usd:g} is spent.{_guess(total)}"


def _guess(budget: Budget) -> str:
    if budget.charged_usd == budget.known_usd or budget.known_usd >= (budget.limit_usd or 0):
        return ""
    return (
        f" What {budget.guessed_model or 'the model'} costs is unknown, so it was charged "
        f"${HIGH_RATE.input:g} for a million tokens in and ${HIGH_RATE.output:g} out. "
        f"Give its price, or 0, with {spell('prices')}."
    )
