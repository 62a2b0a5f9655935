"""Asking `--judge` outside a run, as `claims` and a regraded bundle do."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from gate.grade.judge import Ask
from gate.proxy.model.client import open_models
from gate.proxy.model.prompt import prompter

_T = TypeVar("_T")


def with_judge(model: str, use: Callable[[Ask], Awaitable[_T]], upstream: str | None = None) -> _T:
    """Raises `UsageError` for a model of no known provider, and `SetupError` for a missing key."""

    async def run() -> _T:
        async with open_models(upstream=upstream) as models:
            return await use(prompter(models, model))

    return asyncio.run(run())
