"""`chaosline crash-test`."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from gate.cli.common import Format, Output, note, show, show_json
from gate.cli.options import Agent, Given, takes_settings
from gate.core.errors import UsageError
from gate.core.files import write_whole
from gate.core.inert import inert_json
from gate.settings import RunSettings

if TYPE_CHECKING:
    from gate.faults.kill import Moment

_STANDARD_OUTPUT = Path("-")


@takes_settings("crash-test")
def crash_test(
    *,
    agent: Agent = None,
    scenario: Annotated[
        str | None, Option(help="Give the agent this scenario's task and MCP tools too.")
    ] = None,
    json_file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write the report as JSON; - prints it.")
    ] = None,
    md: Annotated[Path | None, Option(metavar="FILE", help="Write the report as Markdown.")] = None,
    no_dedupe: Annotated[
        bool, Option("--no-dedupe", help="Count a repeated Idempotency-Key as a second effect.")
    ] = False,
    cwd: Annotated[Path | None, Option(help="The agent's working directory.")] = None,
    upstream: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=URL", help="Proxy a model as CRASHTEST_UPSTREAM_NAME_URL. Repeatable."
        ),
    ] = None,
    upstream_rpm: Annotated[
        float, Option(min=0, help="The most upstream requests a minute. 0 is no limit.")
    ] = 0,
    samples: Annotated[int, Option(help="Clean runs to measure against.")] = 1,
    intent: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="Tell actions apart by this field too. Repeatable, or A,B."),
    ] = None,
    identity: Annotated[
        Literal["route", "body"], Option(help="With body, each body is an action of its own.")
    ] = "route",
    kill_at: Annotated[str, Option(help="Only at these calls, such as 1,3.")] = "all",
    when: Annotated[str, Option(help="Only at these moments.")] = "mid,done,upstream",
    timeout: Annotated[
        float | None, Option(help="Seconds for each life of the agent. [default: 120]")
    ] = None,
    verbose: Annotated[bool, Option("--verbose", help="Show what the agent prints.")] = False,
    given: Given,
    # Other tools' scripts pass these. Here the folder is always copied, and traces are kept.
    ignored: Annotated[bool, Option("--copy-cwd", "--keep", "--no-promo", hidden=True)] = False,
    output: Output = Format.TEXT,
) -> None:
    """Kill an agent at every effect, restart it, and count what repeats.

    Exits 0 if nothing landed twice or never, 1 if something did, and 2 if it could not judge.
    """
    from gate.api.crash_test import crash_test as run
    from gate.cli.crash_progress import CrashProgress
    from gate.proxy.model.passthrough import Upstreams
    from gate.report.crash.render import as_markdown, as_text
    from gate.runner.crash import CrashSettings
    from gate.scenario.filters import split
    from gate.scenario.select import select_one

    if timeout is not None and not 0 < timeout < float("inf"):
        raise UsageError(f"--timeout must be more than 0, not {timeout:g}.")
    settings = RunSettings.of(
        _command(agent or [], cwd), workspace=cwd and cwd.resolve(), wall_clock_s=timeout, **given
    )
    crash = CrashSettings(
        dedupe=not no_dedupe,
        samples=samples,
        intent=tuple(dict.fromkeys(split(intent or []))),
        by_body=identity == "body",
        upstreams=Upstreams(upstream or [], upstream_rpm),
        moments=_moments(split([when])),
        only_calls=_numbers(split([kill_at])),
    )
    prints_json = output is Format.JSON or json_file == _STANDARD_OUTPUT
    json_file = None if json_file == _STANDARD_OUTPUT else json_file
    _check_target("--json", json_file)
    _check_target("--md", md)

    base = None if scenario is None else select_one(scenario)
    report = run(settings, crash, scenario=base, observer=CrashProgress(verbose))
    (note if prints_json else show)(as_text(report))
    if prints_json:
        show_json(report.to_json())
    if json_file:
        write_whole(json_file, inert_json(report.to_json(), indent=2) + "\n")
    if md:
        write_whole(md, as_markdown(report))
    raise typer.Exit(report.exit_code)


def _command(words: list[str], cwd: Path | None) -> list[str]:
    """A whole command line in one word is run by the shell."""
    if len(words) != 1 or " " not in words[0].strip():
        return words
    is_program = shutil.which(words[0]) or os.access((cwd or Path()) / words[0], os.F_OK)
    return words if is_program else ["sh", "-c", words[0]]


def _moments(names: list[str]) -> "tuple[Moment, ...]":
    from gate.report.crash.model import WHEN

    if unknown := [name for name in names if name not in WHEN.values()]:
        raise UsageError(f"--when takes mid, done and upstream, not {unknown[0]!r}.")
    return tuple(moment for moment, name in WHEN.items() if name in names)


def _numbers(words: list[str]) -> tuple[int, ...]:
    if words == ["all"]:
        return ()
    if not words or not all(word.isdecimal() for word in words):
        raise UsageError(f"--kill-at takes all, or numbers such as 1,3, not {','.join(words)!r}.")
    return tuple(map(int, words))


def _check_target(flag: str, path: Path | None) -> None:
    if path is None:
        return
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UsageError(f"{flag}: cannot write a file at {path}.")
