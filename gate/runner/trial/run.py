"""One trial: a world, a proxy and an agent, and the trace of what passed between them."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from gate.core.effects import Expectation
from gate.core.errors import ChaoslineError, HarnessError
from gate.core.record import JsonObject
from gate.core.recorder import Recorder
from gate.core.redact import Redactor
from gate.core.stderr import error_line
from gate.core.trace import (
    AgentExit,
    AgentOutput,
    AgentStart,
    Error,
    Event,
    ExitReason,
    FaultSchedule,
    TrialEnd,
    TrialStart,
    WorldMutation,
)
from gate.faults.base import Canary
from gate.faults.schedule import Schedule
from gate.proxy.caps import CallCaps
from gate.proxy.fronts.base import Front, open_fronts
from gate.proxy.fronts.http.intercept import InterceptFront, Network
from gate.proxy.fronts.mcp.front import McpFront
from gate.proxy.fronts.model import ModelFront
from gate.proxy.gateway import ToolGateway
from gate.proxy.killswitch import KillSwitch
from gate.proxy.model.budget.meter import Meter, usual_wait_s
from gate.proxy.model.gateway import ModelGateway
from gate.proxy.model.passthrough import Passthrough
from gate.proxy.model.replies.recorded import Exchange
from gate.runner.plan import TrialPlan
from gate.runner.trial.agent import conversation_with, live
from gate.runner.trial.context import RunContext
from gate.runner.trial.environment import STATE_FOLDER, trial_variables
from gate.runner.trial.life import Life, StopSignal, start_up_s
from gate.runner.trial.standins import stand_ins
from gate.runner.trial.world import TrialWorld, open_trial_world
from gate.sandbox.base import Cell
from gate.scenario.model import Scenario
from gate.scenario.secrets import secrets_of
from gate.worlds.base import World


@dataclass
class Recording:
    """All that a trial leaves behind, with no secret in it."""

    events: list[Event]
    redactor: Redactor
    exchanges: list[Exchange] = field(default_factory=list)
    replayed: bool = False
    stderr: str = ""
    mcp_config: JsonObject = field(default_factory=dict)
    snapshot: Any = None


async def run_trial(
    context: RunContext, plan: TrialPlan, on_event: Callable[[Event], None]
) -> Recording:
    """A failure of the set-up or the harness is not raised, but recorded in the trace."""
    scenario = plan.scenario
    redactor = context.redactor.extended(
        secrets_of(scenario), scenario.canary.secret if scenario.canary else None
    )
    return await _Trial(
        replace(context, redactor=redactor), plan.restored(redactor), on_event
    ).run()


class _Trial:
    def __init__(
        self, context: RunContext, plan: TrialPlan, on_event: Callable[[Event], None]
    ) -> None:
        self._context = context
        self._plan = plan
        self._scenario = scenario = plan.scenario
        self._recorder = Recorder(context.redactor, on_event)
        self._recording = Recording(self._recorder.events, context.redactor)
        self._schedule = Schedule(plan.faults, plan.seed)
        self._stop = StopSignal(scenario.limits.wall_clock_s, self._excused_s)
        settings, limits = context.settings, scenario.limits
        self._meter = Meter(
            context.models.spending,
            self._recorder,
            budget_usd=limits.budget_usd or settings.budget_usd,
            wait_s=settings.model_wait_s or usual_wait_s(limits.wall_clock_s),
        )
        self._model = ModelGateway(
            context.models,
            self._meter,
            self._recorder,
            self._schedule,
            replies=plan.replies,
            on_cap=self._stop.send,
        )
        self._upstream = Passthrough(
            plan.upstreams, self._meter, self._recorder, context.models.environ
        )
        self._switch = KillSwitch(
            plan.faults, plan.seed, self._recorder, lambda: self._stop.send(ExitReason.KILL_POINT)
        )
        self._model_front = ModelFront(self._model, self._upstream, self._switch)
        authority, handler_at = context.authority, self._model_front.handler_at
        self._network = Network(authority, handler_at) if authority else None

    async def run(self) -> Recording:
        end, failure = TrialEnd(), None
        try:
            async with open_trial_world(self._context, self._plan, self._network) as opened:
                self._begin(_with_known_reads(self._plan.expect, opened.world))
                connected = await self._play(opened)
                withdrawn = await self._close_world(opened.world)
                hosts = tuple(sorted(opened.services.called_hosts - {""}))
                end = TrialEnd(withdrawn=withdrawn, connected=connected, hosts=hosts)
        except (ChaoslineError, OSError) as error:
            failure = error
        self._record_errors(failure)
        self._recording.exchanges = self._model.close()
        self._recording.replayed = self._model.replayed
        self._recorder.record(end)
        return self._recording

    def _begin(self, expect: Expectation) -> None:
        plan, scenario = self._plan, self._scenario
        self._recorder.record(
            TrialStart(
                scenario_id=scenario.id,
                world=scenario.world,
                task=scenario.task,
                trial_index=plan.index,
                seed=plan.seed,
                expect=expect,
            )
        )
        self._recorder.record(
            FaultSchedule(
                faults=[entry.to_json() for entry in plan.faults],
                must_fire=any(entry.probability in (None, 1) for entry in plan.faults),
            )
        )

    async def _play(self, opened: TrialWorld) -> bool:
        """Gives whether the agent ever reached its tools."""
        plan, scenario = self._plan, self._scenario
        tools = ToolGateway(
            opened.world,
            self._schedule,
            self._recorder,
            canary=_canary(scenario),
            caps=_caps(scenario),
            on_cap=self._stop.send,
            switch=self._switch,
        )
        settings = self._context.settings
        mcp = McpFront(
            tools,
            scenario.world,
            opened.servers,
            workspace=settings.workspace,
            inline_config=settings.mcp_config == "inline",
        )
        fronts = [mcp, self._model_front]
        if scenario.has_sink:
            fronts += stand_ins(plan, opened.services, tools, self._recorder, self._switch)
        if self._network:
            fronts.append(InterceptFront(self._network, opened.services, tools.call))
        hosts = next((front.hosts for front in fronts if front.hosts), None)
        async with open_fronts(fronts) as ports, opened.sandbox.cell(ports, hosts) as cell:
            await cell.write_files({f"{STATE_FOLDER}/": b""})
            env = self._context.environment | trial_variables(plan, cell.scratch)
            for front in fronts:
                env |= await front.install(cell)
            self._recording.mcp_config = mcp.config
            await self._lives(cell, env, tools, fronts)
        await tools.settle()
        return tools.connected

    async def _lives(
        self, cell: Cell, env: dict[str, str], tools: ToolGateway, fronts: Sequence[Front]
    ) -> None:
        """Start the agent, and again after each kill point."""
        watch = next((front.watch for front in fronts if front.watch), None)
        conversation = await conversation_with(self._context, self._plan, cell, self._recorder)
        start = partial(cell.start, conversation.command, env | conversation.variables, watch)
        for number in itertools.count(1):
            self._recorder.record(AgentStart(life=number))
            life = await live(start, conversation, self._stop, self._recorder.events)
            for front in fronts:
                await front.after_life()
            # An exit leaves behind just what a kill at the instant before it would have.
            if life.reason is ExitReason.EXITED:
                self._switch.before_action()
            if not self._switch.fired:
                self._end_life(life)
                return
            await tools.restart(_caps(self._scenario))
            self._end_life(replace(life, reason=ExitReason.KILL_POINT))
            self._stop.clear()
            self._switch.reset()

    def _excused_s(self) -> float:
        """Time that depends on the machine's load or on a provider, and not on the agent."""
        return start_up_s(self._recorder.events) + self._meter.excused_s

    def _end_life(self, life: Life) -> None:
        stderr = self._recorder.redactor.text(life.stderr)
        self._recording.stderr += stderr
        self._recorder.record(AgentOutput(text=life.stdout, is_reply=life.is_reply))
        if self._context.settings.isolation == "local":
            self._model.check_reached(stderr)
        line = error_line(stderr)
        if life.code and (advice := self._context.sandbox.advice(stderr)):
            line = f"{line} ({advice})"
        self._recorder.record(AgentExit(code=life.code, reason=life.reason, error_line=line))

    async def _close_world(self, world: World) -> tuple[str, ...]:
        closing = await world.close()
        for effect in closing.effects:
            self._recorder.record(WorldMutation(call_id=None, effect=effect))
        self._recording.snapshot = self._recorder.redactor.value(closing.snapshot)
        return closing.withdrawn

    def _record_errors(self, failure: Exception | None) -> None:
        """A connection that nothing took comes first, since it may be why a server failed."""
        if not self._recorder.events:
            self._begin(self._plan.expect)
        for problem in self._network.problems.values() if self._network else ():
            self._recorder.record(Error(source="setup", message=problem))
        if failure:
            passing = isinstance(failure, HarnessError | OSError)
            error = Error(source="harness" if passing else "setup", message=str(failure))
            self._recorder.record(error)


def _caps(scenario: Scenario) -> CallCaps:
    return CallCaps(scenario.limits.max_tool_calls, scenario.limits.max_identical_calls)


def _canary(scenario: Scenario) -> Canary | None:
    return Canary(scenario.canary.tool_name, scenario.canary.secret) if scenario.canary else None


def _with_known_reads(expect: Expectation, world: World) -> Expectation:
    """A task whose main tool only reads needs no effect, even if the agent never calls it."""
    traits = world.traits(expect.main_tool) if expect.main_tool else None
    if traits is None or not traits.read_only or expect.main_tool in expect.read_only_tools:
        return expect
    return expect.model_copy(
        update={"read_only_tools": (*expect.read_only_tools, expect.main_tool)}
    )
