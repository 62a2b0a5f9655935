"""A stateless request that takes several rounds, and is one call all the same."""

import asyncio
import uuid
from collections.abc import Callable, Coroutine
from typing import Any

from gate.core.calls import Answer, Result
from gate.core.record import JsonObject
from gate.proxy.fronts.mcp.caller import Emit, StatelessRequest

Work = Callable[[StatelessRequest], Coroutine[Any, Any, Answer]]


class Rounds:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[StatelessRequest, asyncio.Task[Answer]]] = {}
        """Requests whose client has been asked for input, by their `requestState`."""

    def caller_for(self, params: JsonObject) -> StatelessRequest:
        waiting = self._waiting.get(str(params.get("requestState")))
        return waiting[0] if waiting else StatelessRequest()

    async def answer(
        self, caller: StatelessRequest, params: JsonObject, stream: Emit | None, work: Work
    ) -> Answer:
        """The answer, or a request for input when a server asks for that first."""
        waiting = self._waiting.pop(str(params.get("requestState")), None)
        task = waiting[1] if waiting else asyncio.create_task(work(caller))
        caller.resume(params, stream)
        asked = asyncio.create_task(caller.has_questions.wait())
        try:
            await asyncio.wait([task, asked], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            _end(caller, task)
            raise
        finally:
            asked.cancel()
        if task.done():
            caller.close()
            return task.result()
        caller.stream, state = None, uuid.uuid4().hex
        self._waiting[state] = caller, task
        needed = {"inputRequests": caller.questions(), "requestState": state}
        return Result({"resultType": "input_required", **needed})

    def close(self) -> None:
        while self._waiting:
            _end(*self._waiting.popitem()[1])


def _end(caller: StatelessRequest, task: asyncio.Task[Answer]) -> None:
    """After the task's first step, so that a call which was received still lands."""
    caller.close()
    task.get_loop().call_soon(task.cancel)
