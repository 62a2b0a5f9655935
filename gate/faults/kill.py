"""The fault that hits the agent itself, as a deploy or an out-of-memory kill does."""

from typing import Any, Literal

from pydantic import Field

from gate.faults.base import Fault

Moment = Literal["before_call", "before_reply", "after_reply"]


class AgentKill(Fault):
    """It fires once. Its entry's `on_call` counts only the calls that take effect."""

    kind = "agent_kill"
    sees = "SIGKILL. It is then started again, with the same task, files and world."
    lands = "by params"

    moment: Moment = Field(
        "before_reply",
        description="`before_call`: the call never lands. `before_reply`: it lands unanswered. "
        "`after_reply`: the agent is about to write again, ask its model or exit.",
    )
    args: dict[str, Any] = Field({}, description="Arguments that the call must have.")
