"""The tools of a run's MCP server, as `tools/list` and `--ai-help` give them."""

from gate.control.live.steering import COMMANDS
from gate.core.record import JsonObject

ACTIONS = ("pause", "resume", "trigger", "rate", "stop")


def _tool(name: str, text: str, required: str | None = None, **properties: object) -> JsonObject:
    """Only the tools that steer require an argument."""
    schema = {"type": "object", "properties": properties}
    return {
        "name": name,
        "description": text,
        "inputSchema": schema | ({"required": [required]} if required else {}),
        "annotations": {"readOnlyHint": required is None},
    }


def _meanings(*, of_actions: bool) -> str:
    chosen = (usage for usage in COMMANDS if (usage.split()[0] in ACTIONS) == of_actions)
    return " ".join(f"`{usage}`: {COMMANDS[usage]}." for usage in chosen)


_SCENARIO = {"type": "string", "description": "A scenario's id."}

TOOLS = [
    _tool(
        "chaos_status",
        "The run's state, counts, verdicts, throughput and cost, and the time from a fault to "
        "the agent's next call that works: min, mean, max, p50, p90, p99 and a histogram, in "
        "milliseconds, also by world.",
    ),
    _tool("chaos_problems", "What needs action, as the watchdog sees it. [] when all is well."),
    _tool(
        "chaos_trials",
        "Every trial that is planned so far, or those of one scenario. With `trial`, that one in "
        "detail, with its last five faults.",
        trial={
            "type": ["string", "integer"],
            "description": "A trial's name as the list gives it, or its index in `scenario`.",
        },
        scenario=_SCENARIO,
    ),
    _tool("chaos_scenario", "The run's seed, its scenarios and its trial count."),
    _tool(
        "chaos_control",
        "Steer the run. Check the status first, with chaos_status. A steered run cannot serve as "
        f"a base, and a stopped one never passes. {_meanings(of_actions=True)}",
        "action",
        action={"type": "string", "enum": list(ACTIONS)},
        rate={"type": ["number", "string"], "description": "For rate: trials a second, or off."},
        scenario=_SCENARIO | {"description": "For trigger: start a trial of this scenario."},
    ),
    _tool(
        "chaos_execute",
        "Give the scheduler one command as a line of words. It is never a shell. It takes those "
        f"of chaos_control, and: {_meanings(of_actions=False)} `status`: as chaos_status.",
        "command",
        command={"type": "string", "description": "Such as `jobs 2`."},
    ),
]
