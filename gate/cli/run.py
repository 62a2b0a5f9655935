"""`chaosline run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gate.cli import options, watch
from gate.cli.common import Format, Output, show, show_json
from gate.core.errors import UsageError

if TYPE_CHECKING:
    from gate.scenario.model import Scenario


def run(
    agent: options.Agent = None,
    scenario: options.Scenarios = None,
    file: Annotated[list[Path] | None, typer.Option(help="A scenario's file. Repeatable.")] = None,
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
    strict: Annotated[
        bool, typer.Option("--strict", help="Count a warning in a scenario as an error.")
    ] = False,
    trials: options.Trials = None,
    pass_rate: options.PassRate = 0.8,
    critical_tolerance: Annotated[
        int, typer.Option(help="Critical trials that a scenario may have.")
    ] = 0,
    no_baseline: Annotated[
        bool, typer.Option("--no-baseline", help="Skip the trial with no faults.")
    ] = False,
    report_dir: Annotated[
        Path | None, typer.Option("--report-dir", "--out", help="Write the reports here.")
    ] = None,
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
    web: watch.Web = None,
    live: watch.Live = None,
    no_open: watch.NoOpen = False,
    mcp: watch.Mcp = None,
    ai_help: watch.AiHelp = False,
    stream_file: watch.StreamFile = None,
    stream_push: watch.StreamPush = None,
    stream_pull: watch.StreamPull = None,
    run_id: watch.RunId = None,
    labels: watch.Labels = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Under `mcp serve`: run commands that are not configured.")
    ] = False,
    allow_target: Annotated[
        bool, typer.Option("--allow-target", help="Under `mcp serve`: aim at others' servers.")
    ] = False,
    output: Output = Format.TEXT,
) -> None:
    """Run an agent through scenarios. Exits 0 if it passed, 1 if it failed, 2 if unjudged."""
    from gate.control.assistant.consent import check_guard
    from gate.scenario.module import select_from_module
    from gate.scenario.select import select_scenarios
    from gate.settings import parse_shard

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
    watching = watch.watch_options(
        web=web,
        live=live,
        no_open=no_open,
        mcp=mcp,
        stream_file=stream_file,
        stream_push=stream_push,
        stream_pull=stream_pull,
        run_id=run_id,
        labels=labels,
    )
    scenario = [*(scenario or ()), *map(_scenario_file, file or ())]
    tags = tag or ([tier] if tier and not scenario else [])
    if not (scenario or tags or world or scenarios_dir or scenarios_module):
        raise UsageError(
            "No scenario is selected. Give --tag smoke, --world NAME or --scenario ID; "
            "`chaosline list` shows them."
        )
    wanted = {"ids": scenario, "tags": tags, "worlds": world or []}
    if scenarios_module:
        scenarios = select_from_module(scenarios_module, **wanted)
    else:
        scenarios = select_scenarios(**wanted, scenarios_dir=scenarios_dir, cwd=None)
    if strict:
        _refuse_warnings(scenarios)
    check_guard(settings.command, scenarios, yes=yes, allow_target=allow_target)

    from gate.api.run import run_scenarios
    from gate.report.terminal import summary

    observer = watch.observer(watching, scenarios, settings)
    report = run_scenarios(scenarios, settings, report_dir=report_dir, observer=observer)
    if output is Format.JSON:
        show_json(report.to_json())
    else:
        show(summary(report))
    raise typer.Exit(report.exit_code)


def _scenario_file(path: Path) -> str:
    if not path.is_file():
        raise UsageError(f"--file: there is no file {path}. For an id, use --scenario.")
    return str(path)


def _refuse_warnings(scenarios: "list[Scenario]") -> None:
    from gate.scenario.review import review

    paths = [Path(scenario.source) for scenario in scenarios if scenario.source]
    if paths and (warnings := review(paths, strict=True).warnings):
        raise UsageError("\n".join(["With --strict, a warning is an error.", *map(str, warnings)]))
