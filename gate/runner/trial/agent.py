"""Running an agent: choose how to talk to it, and see each of its lives to the end."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from gate.core.recorder import Recorder
from gate.core.trace import Event, ExitReason
from gate.runner.conversation.base import Conversation
from gate.runner.conversation.service import ServiceConversation
from gate.runner.conversation.streams import StreamConversation
from gate.runner.plan import TrialPlan
from gate.runner.trial.context import RunContext
from gate.runner.trial.life import Life, Output, StopSignal
from gate.sandbox.base import Cell, Exit, Process


async def conversation_with(
    context: RunContext, plan: TrialPlan, cell: Cell, recorder: Recorder
) -> Conversation:
    command = context.settings.command
    if context.request:
        service = ServiceConversation(command, context.request, plan, cell, recorder)
        await service.check_port()
        return service
    return StreamConversation(command, plan.scenario.task, plan.scenario.turns, recorder)


async def live(
    start: Callable[[], Awaitable[Process]],
    conversation: Conversation,
    stop: StopSignal,
    events: Sequence[Event],
) -> Life:
    process = await start()
    stdout, stderr = Output(events), Output(events)
    draining = asyncio.gather(stdout.drain(process.stdout), stderr.drain(process.stderr))
    talking = asyncio.create_task(conversation.talk(process, stdout))
    stopping = asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([talking, stopping], return_when=asyncio.FIRST_COMPLETED)
        reason = stopping.result() if stopping.done() else ExitReason.EXITED
        if talking.done():
            talking.result()
        talking.cancel()
        await process.kill()
        end = await process.wait()
        await draining
        life = Life(end.code, _reason(end, reason), stdout.take(), stderr.take())
    finally:
        tasks = (draining, talking, stopping)
        for each in tasks:
            each.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return conversation.conclude(life) or await live(start, conversation, stop, events)


def _reason(end: Exit, reason: ExitReason) -> ExitReason:
    return ExitReason.OUT_OF_MEMORY if end.out_of_memory and end.code else reason
