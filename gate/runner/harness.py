"""The one trial runner under every planner: it schedules, runs, grades, retries and stores."""

import asyncio
import resource
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from gate.core.errors import ChaoslineError, HarnessError
from gate.core.results import TrialResult
from gate.core.trace import (
    AgentExit,
    AgentOutput,
    AgentStart,
    Error,
    Event,
    FaultFired,
    ModelRequest,
    ToolCall,
    WorldMutation,
    WorldReply,
    of_kind,
)
from gate.core.verdict import Cause
from gate.proxy.model import price_list
from gate.proxy.model.budget.meter import total_spent
from gate.proxy.model.client import open_models
from gate.proxy.model.prompt import prompter
from gate.runner.conversation.request import AgentRequest
from gate.runner.observer import Observer
from gate.runner.plan import TrialPlan
from gate.runner.replies import KeptReplies
from gate.runner.scheduler import Scheduler
from gate.runner.secrets import graded, redacting_errors, run_redactor, with_scenarios
from gate.runner.stored import store
from gate.runner.trial.context import RunContext
from gate.runner.trial.environment import base_environment, passed_variables
from gate.runner.trial.network import neighbours_of, prepare_interception
from gate.runner.trial.run import Recording, run_trial
from gate.runner.trial.servers import check_real_effects, server_commands
from gate.sandbox.base import SandboxSettings
from gate.sandbox.open import open_sandbox
from gate.scenario.model import Scenario
from gate.settings import RunSettings

if TYPE_CHECKING:
    from gate.grade.judge import Ask
    from gate.grade.verdict import Quoted

_TRIES = 3
_BREAKDOWNS_IN_A_ROW = 4
_FILES_PER_TRIAL = 64


@dataclass(frozen=True)
class Trial:
    """A finished trial. Keep only `result` when there are many: a recording can be large."""

    plan: TrialPlan
    recording: Recording
    result: TrialResult


class Harness:
    def __init__(
        self, context: RunContext, judge: "Ask | None", scheduler: Scheduler, observer: Observer
    ) -> None:
        self.context = context
        self.settings = context.settings
        self.judge = judge
        self.scheduler = scheduler
        self.observer = observer
        self.budget = context.models.spending.total
        self._kept = KeptReplies(self.settings.replies) if self.settings.replies else None
        self._breakdowns = 0
        self._has_model = bool(context.models.secrets or self.settings.model_upstream)
        request = context.request
        shares_a_port = request and request.fixed_port and self.settings.isolation == "local"
        self._port = asyncio.Lock() if shares_a_port else nullcontext()

    async def run(self, plan: TrialPlan) -> Trial | None:
        """Run one trial when its turn comes. None when the run was stopped first."""
        async with self._port:
            # Trials that hang take longest, so they go first.
            return await self.scheduler.run(
                lambda: self._begin(plan), urgent=plan.hangs, label=plan.scenario.id
            )

    async def _begin(self, plan: TrialPlan) -> Trial | None:
        if self.budget.spent:
            self.scheduler.stop(total_spent(self.budget))
            return None
        self.observer.trial_started(plan)
        try:
            return await self._see_through(plan)
        except asyncio.CancelledError:
            self.observer.trial_abandoned(plan)
            raise
        finally:
            self.scheduler.set_waiting(id(plan), None)

    def _on_event(self, plan: TrialPlan, event: Event) -> None:
        if isinstance(event, AgentStart) and self._has_model:
            price_list.read_ahead()  # This process is idle while an agent starts.
        if isinstance(event, ModelRequest):
            self.scheduler.set_waiting(id(plan), "model")
        elif isinstance(event, FaultFired) and plan.hangs:
            self.scheduler.set_waiting(id(plan), "hang")
        elif not isinstance(event, WorldMutation | WorldReply):
            self.scheduler.set_waiting(id(plan), None)
        if plan.head_start:
            plan.head_start.notice(event)
        self.observer.event(plan, event)

    async def _record(self, plan: TrialPlan) -> Recording:
        """An agent that fails for want of a provider's key runs again, with a dummy for it."""
        variables, played = self.context.models.variables, plan
        if self._kept and not plan.replies:
            played = replace(plan, replies=self._kept.of(plan.scenario.id, plan.index))
        had = variables.asked_for
        recording = await run_trial(self.context, played, partial(self._on_event, plan))
        again = variables.offer_more(_failure_before_model(recording), had)
        return await self._record(plan) if again else recording

    async def _ask_judge(self, events: list[Event]) -> "Quoted":
        """It is sent the redacted trace. A run whose judge fails is stopped, and never passes."""
        if not self.judge:
            return {}
        from gate.grade.judge import quoted_claims

        try:
            return await quoted_claims(events, self.judge)
        except ChaoslineError as error:
            self.scheduler.stop(str(error))
            return {}

    async def _see_through(self, plan: TrialPlan) -> Trial:
        for _ in range(_TRIES):
            recording = await self._record(plan)
            if plan.head_start:
                await plan.head_start.complete(recording.events)
            quoted = await self._ask_judge(recording.events)
            result = await asyncio.to_thread(graded, recording.events, recording.redactor, quoted)
            if self.scheduler.stopped or not _worth_retrying(plan, recording, result):
                break
        try:
            result = await asyncio.to_thread(store.store, plan, self.settings, recording, result)
        except HarnessError as error:
            self.scheduler.stop(str(error))
        self._breakdowns = self._breakdowns + 1 if result.cause is Cause.HARNESS else 0
        if self._breakdowns >= _BREAKDOWNS_IN_A_ROW:
            self.scheduler.stop(f"Trial after trial broke down: {result.reason}")
        self.observer.trial_finished(plan, result)
        return Trial(plan, recording, result)


@asynccontextmanager
async def open_harness(
    settings: RunSettings, scenarios: Sequence[Scenario], scheduler: Scheduler, observer: Observer
) -> AsyncIterator[Harness]:
    """Build the image and all else that trials share. Raises `UsageError` and `SetupError`."""
    request = AgentRequest.of(settings)
    check_real_effects(settings, scenarios)
    authority = prepare_interception(settings, scenarios, observer.note)
    sandbox_settings = SandboxSettings(
        settings.isolation,
        settings.workspace,
        settings.image,
        settings.dockerfile,
        commands=(settings.command, *server_commands(scenarios, settings.workspace)),
        authority=authority.certificate if authority else None,
        neighbours=tuple(one for each in scenarios for one in neighbours_of(each)),
    )
    _allow_open_files(scheduler.most_at_once * _FILES_PER_TRIAL)
    async with open_models(
        upstream=settings.model_upstream,
        prices=settings.prices,
        total_budget_usd=settings.total_budget_usd,
        passed=passed_variables(settings.pass_env),
        on_throttle=scheduler.throttle,
        on_spent=scheduler.stop,
    ) as models:
        judge = prompter(models, settings.judge) if settings.judge else None
        environment = base_environment(settings, models.secrets.values())
        redactor = run_redactor(settings, models.secrets)
        widest = with_scenarios(redactor, scenarios)
        store.prepare(settings.state_dir)
        async with (
            redacting_errors(widest),
            observer.watching(scheduler),
            open_sandbox(
                sandbox_settings, lambda text: observer.note(widest.text(text))
            ) as sandbox,
        ):
            context = RunContext(
                settings, sandbox, models, environment, redactor, authority, request
            )
            yield Harness(context, judge, scheduler, observer)


def _failure_before_model(recording: Recording) -> str:
    """What an agent printed that called no model, and crashed or did nothing. Else nothing."""
    events = recording.events
    crashed = any(end.code for end in of_kind(events, AgentExit)[-1:])
    kinds = set(map(type, events))
    if ModelRequest in kinds or (ToolCall in kinds and not crashed):
        return ""
    # A server that fails to start has its last lines in the error.
    said = [each.text for each in of_kind(events, AgentOutput)]
    return "\n".join([recording.stderr, *said, *(each.message for each in of_kind(events, Error))])


def _worth_retrying(plan: TrialPlan, recording: Recording, result: TrialResult) -> bool:
    """An agent with no model would only do the same again."""
    if plan.replies or recording.replayed:
        return False
    by_chance = result.cause in (Cause.FAULT_NOT_FIRED, Cause.UNREADABLE_ANSWER)
    return result.cause is Cause.HARNESS or (
        by_chance and bool(of_kind(recording.events, ModelRequest))
    )


def _allow_open_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < count:
        wanted = count if hard == resource.RLIM_INFINITY else min(count, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
