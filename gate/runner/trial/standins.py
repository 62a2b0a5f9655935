"""The fronts of an agent with no MCP: HTTP, SMTP, files and SQLite."""

from gate.core.recorder import Recorder
from gate.faults.kill import AgentKill
from gate.proxy.fronts.base import Front
from gate.proxy.fronts.disk.front import DiskFront, is_on_disk
from gate.proxy.fronts.http.sink import SinkFront
from gate.proxy.gateway import ToolGateway
from gate.proxy.killswitch import KillSwitch
from gate.runner.plan import TrialPlan
from gate.runner.trial.environment import STATE_FOLDER
from gate.worlds.services.world import Services


def stand_ins(
    plan: TrialPlan, services: Services, tools: ToolGateway, recorder: Recorder, switch: KillSwitch
) -> list[Front]:
    from gate.proxy.fronts.smtp import SmtpFront

    checkpoints = STATE_FOLDER if _may_rewind(plan) else None
    disk = DiskFront(services.sink, recorder, switch, tools.call_ids, checkpoints=checkpoints)
    return [SinkFront(tools, services), SmtpFront(tools), disk]


def _may_rewind(plan: TrialPlan) -> bool:
    """To freeze the agent at each checkpoint too is slow, so it is done only where it can count."""
    kills = [entry.target for entry in plan.faults if entry.kind == AgentKill.kind]
    expected = [effect.tool for effect in plan.expect.effects or ()]
    return bool(kills) and any(map(is_on_disk, [*kills, *expected]))
