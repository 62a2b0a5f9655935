"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from gate.settings import RunSettings

Agent = Annotated[
    list[str] | None,
    Argument(metavar="-- AGENT...", help="The agent's command.", show_default=False),
]
Scenarios = Annotated[
    list[str] | None, Option("--scenario", help="A scenario's id or file. Repeatable.")
]
Tags = Annotated[
    list[str] | None, Option("--tag", help="smoke, full, critical or sink. Repeatable.")
]
Worlds = Annotated[list[str] | None, Option("--world", help="Only this world. Repeatable.")]
ScenariosDir = Annotated[
    Path | None, Option("--scenarios-dir", help="Use only the scenarios in this folder.")
]
Trials = Annotated[
    int | None, Option("--trials", help="For each scenario. [default: 3 for smoke, else 5]")
]
PassRate = Annotated[float, Option("--pass-rate", help="The share of trials that must pass.")]
ReportDir = Annotated[Path | None, Option("--report-dir", help="Write the reports here.")]
Jobs = Annotated[
    int | None, Option("--jobs", help="Trials at once. [default: 4 busy ones for each core]")
]
Seed = Annotated[str, Option("--seed", help="Fixes every random draw.")]
Isolation = Annotated[
    Literal["local", "docker"] | None,
    Option("--isolation", help="[default: local, or docker with --image or --dockerfile]"),
]
Image = Annotated[str | None, Option("--image", help="Run the agent in this image.")]
Dockerfile = Annotated[
    Path | None, Option("--dockerfile", help="Run the agent in an image built from this file.")
]
Env = Annotated[
    list[str] | None, Option("--env", help="NAME or NAME=VALUE for the agent. Repeatable.")
]
McpConfig = Annotated[
    Literal["file", "inline"], Option("--mcp-config", help="What MCP_CONFIG holds.")
]
Timeouts = Annotated[
    Literal["reported", "hang"] | None,
    Option("--timeouts", help="How every timeout behaves. [default: as its scenario says]"),
]
WallClock = Annotated[
    float | None, Option("--wall-clock", help="Each trial's deadline in seconds. [default: 150]")
]
ModelUpstream = Annotated[
    str | None,
    Option("--model-upstream", help="Send model calls here. [env: CHAOSLINE_MODEL_UPSTREAM]"),
]
Prices = Annotated[Path | None, Option("--prices", help="A file of model prices.")]
Budget = Annotated[
    float, Option("--budget-usd", envvar="CHAOSLINE_BUDGET_USD", help="Model cost for each trial.")
]
TotalBudget = Annotated[
    float | None, Option("--total-budget-usd", help="Model cost for the whole run.")
]
Judge = Annotated[
    str | None, Option("--judge", metavar="MODEL", help="Ask this model about unreadable answers.")
]


def run_settings(
    agent: list[str] | None,
    *,
    isolation: str | None = None,
    env: list[str] | None = None,
    **fields: Any,
) -> "RunSettings":
    """Settings from flags. `fields` are those of `RunSettings`, with None for a flag not given."""
    from gate.settings import RunSettings

    given = {name: value for name, value in fields.items() if value is not None}
    in_image = "image" in given or "dockerfile" in given
    given["isolation"] = isolation or ("docker" if in_image else "local")
    return RunSettings(command=tuple(agent or ()), pass_env=tuple(env or ()), **given)
