"""`chaosline run`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gate.cli import options
from gate.cli.common import Format, Output, show, show_json
from gate.core.errors import UsageError


def run(
    agent: options.Agent = None,
    scenario: options.Scenarios = None,
    tag: options.Tags = None,
    world: options.Worlds = None,
    tier: Annotated[
        Literal["smoke", "full", "critical"] | None,
        typer.Option(help="The tag to run when nothing else is selected. smoke means 3 trials."),
    ] = None,
    scenarios_dir: options.ScenariosDir = None,
    scenarios_module: Annotated[
        Path | None, typer.Option(help="A JavaScript module that exports an array of scenarios.")
    ] = None,
    trials: options.Trials = None,
    pass_rate: options.PassRate = 0.8,
    critical_tolerance: Annotated[
        int, typer.Option(help="Critical trials that a scenario may have.")
    ] = 0,
    no_baseline: Annotated[
        bool, typer.Option("--no-baseline", help="Skip the trial with no faults.")
    ] = False,
    report_dir: options.ReportDir = None,
    jobs: options.Jobs = None,
    seed: options.Seed = "0",
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run part I of N of the scenarios.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the trials of a run that was cut short.")
    ] = False,
    isolation: options.Isolation = None,
    image: options.Image = None,
    dockerfile: options.Dockerfile = None,
    env: options.Env = None,
    mcp_config: options.McpConfig = "file",
    timeouts: options.Timeouts = None,
    wall_clock: options.WallClock = None,
    model_upstream: options.ModelUpstream = None,
    prices: options.Prices = None,
    budget_usd: options.Budget = 1.0,
    total_budget_usd: options.TotalBudget = None,
    judge: options.Judge = None,
    output: Output = Format.TEXT,
) -> None:
    """Run an agent through scenarios. Exits 0 if it passed, 1 if it failed, 2 if unjudged."""
    from gate.runner.settings import parse_shard
    from gate.scenario.module import select_from_module
    from gate.scenario.select import select_scenarios

    settings = options.run_settings(
        agent,
        trials=3 if trials is None and tier == "smoke" else trials,
        pass_rate=pass_rate,
        critical_tolerance=critical_tolerance,
        baseline=not no_baseline,
        jobs=jobs,
        seed=seed,
        shard=None if shard is None else parse_shard(shard),
        resume=resume,
        isolation=isolation,
        image=image,
        dockerfile=dockerfile,
        env=env,
        mcp_config=mcp_config,
        timeouts=timeouts,
        wall_clock_s=wall_clock,
        model_upstream=model_upstream,
        prices=prices,
        budget_usd=budget_usd,
        total_budget_usd=total_budget_usd,
        judge=judge,
    )
    tags = tag or ([tier] if tier and not scenario else [])
    if not (scenario or tags or world or scenarios_dir or scenarios_module):
        raise UsageError(
            "No scenario is selected. Give --tag smoke, --world NAME or --scenario ID; "
            "`chaosline list` shows them."
        )
    wanted = {"ids": scenario or [], "tags": tags, "worlds": world or []}
    if scenarios_module:
        scenarios = select_from_module(scenarios_module, **wanted)
    else:
        scenarios = select_scenarios(**wanted, scenarios_dir=scenarios_dir, cwd=None)

    from gate.api.run import run_scenarios
    from gate.cli.progress import progress
    from gate.report.terminal import summary

    report = run_scenarios(scenarios, settings, report_dir=report_dir, observer=progress())
    if output is Format.JSON:
        show_json(report.to_json())
    else:
        show(summary(report))
    raise typer.Exit(report.exit_code)
