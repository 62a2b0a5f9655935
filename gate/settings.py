"""Every setting, declared once.

A flag, an input of the Action, an argument of `run_agent`, an MCP tool's schema and the command
that reruns a trial all come from the fields here. After a change, `python -m scripts.generate`
brings action.yml and the manual's table up to date.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from gate.core.errors import SetupError, UsageError
from gate.core.setting import BadValue, Setting, as_text, declared

if TYPE_CHECKING:
    from gate.core.results import Shard

_START_AGENTS = ("run", "doctor", "crash-test", "explore", "replay")
_ALL = (*_START_AGENTS, "benchmark")
_TAKE_A_TASK = ("run", "doctor", "explore")


def parse_shard(text: str) -> "Shard":
    from gate.core.results import Shard

    index, _, count = (part.strip() for part in text.partition("/"))
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise BadValue("I/N with I from 1 to N, such as 2/4")
    return Shard(index=int(index), count=int(count))


def _name_only(entry: str) -> str:
    return entry.partition("=")[0]


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


@dataclass(frozen=True)
class RunSettings:
    """How a run goes. Fronts build one with `of`, which checks each value."""

    command: tuple[str, ...]
    workspace: Path = field(default_factory=Path.cwd)
    """The agent's working directory."""
    state_dir: Path = Path(".chaosline")
    """Where traces and bundles go."""
    first_trial: int = 0
    """The first index, so that more trials can follow on from an earlier run's."""
    commit: str | None = None
    """The commit under test, for the report."""

    # What to test.
    tasks: Annotated[
        tuple[str, ...],
        Setting(
            "A task for the agent. Faults are planned from the calls that it makes.",
            name="task",
            commands=_TAKE_A_TASK,
            assistant="free",
        ),
    ] = ()
    turns: Annotated[
        tuple[str, ...],
        Setting(
            "The user's next message after a task.",
            name="turn",
            commands=_TAKE_A_TASK,
            assistant="free",
        ),
    ] = ()
    servers: Annotated[
        Path | None,
        Setting(
            "The file that names the agent's MCP servers, for a task.",
            unset="its `.mcp.json` or the like",
            exists="file",
            commands=_TAKE_A_TASK,
            assistant="free",
        ),
    ] = None
    services: Annotated[
        Path | None,
        Setting(
            "A file that says what answers at each host, for a task.",
            exists="file",
            commands=_TAKE_A_TASK,
            assistant="free",
        ),
    ] = None
    allow_real_effects: Annotated[
        bool,
        Setting(
            "Call a server that has only a `url`. Each call, repeats too, really happens.",
            commands=_ALL,
            rerun=False,
            assistant="allow-target",
        ),
    ] = False
    save: Annotated[
        Path | None,
        Setting(
            "Write what was planned or found here, as scenarios.",
            metavar="DIR",
            commands=("run", "explore"),
            action=False,
            assistant="free",
            rerun=False,
        ),
    ] = None
    scenarios: Annotated[
        tuple[str, ...],
        Setting(
            "A scenario's id or file.",
            name="scenario",
            commands=("run", "doctor", "explore", "benchmark"),
            assistant="free",
            rerun=False,
        ),
    ] = ()
    tags: Annotated[
        tuple[str, ...],
        Setting(
            "The scenarios with this tag: smoke, full, critical or sink.",
            name="tag",
            commands=("run", "doctor", "benchmark"),
            assistant="free",
            rerun=False,
        ),
    ] = ()
    worlds: Annotated[
        tuple[str, ...],
        Setting(
            "The scenarios of this world, such as payments or custom.",
            name="world",
            commands=("run", "explore", "benchmark"),
            assistant="free",
        ),
    ] = ()
    scenarios_dir: Annotated[
        Path | None,
        Setting(
            "Use only the scenarios in this folder.",
            exists="folder",
            commands=("run", "doctor", "explore", "benchmark"),
            assistant="never",
        ),
    ] = None
    scenarios_module: Annotated[
        Path | None,
        Setting(
            "Use only the scenarios that this JavaScript module exports. Needs Node.js.",
            exists="file",
            action=False,
            assistant="never",
        ),
    ] = None
    strict: Annotated[
        bool, Setting("Count a warning in a scenario as an error.", assistant="free", rerun=False)
    ] = False

    # How the agent runs.
    isolation: Annotated[
        Literal["local", "docker"],
        Setting(
            "Where the agent runs. A task, an image or a Dockerfile makes the default docker.",
            commands=_ALL,
            action=False,
        ),
    ] = "local"
    image: Annotated[
        str | None,
        Setting(
            "The agent's image. Its folder is copied in.",
            unset="built from the project",
            commands=_START_AGENTS,
        ),
    ] = None
    dockerfile: Annotated[
        Path | None,
        Setting("Build the agent's image from this file.", exists="file", commands=_START_AGENTS),
    ] = None
    pass_env: Annotated[
        tuple[str, ...],
        Setting(
            "NAME or NAME=VALUE: a variable for the agent.",
            name="env",
            commands=_START_AGENTS,
            public=_name_only,
        ),
    ] = ()
    mcp_config: Annotated[
        Literal["file", "inline"],
        Setting(
            "Whether MCP_CONFIG holds a file's path or the JSON itself.",
            commands=("run", "doctor", "crash-test", "explore"),
            assistant="free",
        ),
    ] = "file"
    agent_url: Annotated[
        str | None,
        Setting(
            "The agent is a server: post the task here, as in http://127.0.0.1:{port}/chat.",
            metavar="URL",
            commands=_START_AGENTS,
            assistant="allow-target",
        ),
    ] = None
    agent_body: Annotated[
        str | None,
        Setting(
            "That request's JSON, with {task} in it.",
            metavar="JSON",
            unset="OpenAI's chat shape",
            commands=_START_AGENTS,
            assistant="free",
        ),
    ] = None
    agent_answer: Annotated[
        str | None,
        Setting(
            "Where the reply holds the answer, as in data.reply.",
            metavar="FIELD",
            unset="OpenAI's chat shape",
            commands=_START_AGENTS,
            assistant="free",
        ),
    ] = None
    timeouts: Annotated[
        Literal["reported", "hang"] | None,
        Setting(
            "Whether a timeout sends an error at once, or nothing.",
            unset="each scenario's own",
            assistant="free",
        ),
    ] = None
    wall_clock_s: Annotated[
        float | None,
        Setting(
            "A trial's deadline in seconds.",
            name="wall-clock",
            unset="each scenario's own, usually 150",
            above=0,
            commands=("run", "doctor", "explore", "replay"),
            assistant="free",
        ),
    ] = None

    # Its model.
    model_upstream: Annotated[
        str | None,
        Setting(
            "Send model calls here.",
            metavar="URL",
            unset="CHAOSLINE_MODEL_UPSTREAM, else the provider",
            commands=_ALL,
            public=_without_credentials,
            assistant="allow-target",
        ),
    ] = None
    replies: Annotated[
        Path | None,
        Setting(
            "Answer model calls from the replies in this report folder.",
            exists="folder",
            assistant="free",
        ),
    ] = None
    model_wait_s: Annotated[
        float | None,
        Setting(
            "Seconds that a trial may wait for its model in all.",
            name="model-wait",
            unset="4 times its deadline, at least 60",
            above=0,
            commands=_ALL,
            assistant="free",
        ),
    ] = None
    budget_usd: Annotated[
        float,
        Setting(
            "Model spend for each trial.",
            above=0,
            commands=_ALL,
            variable="CHAOSLINE_BUDGET_USD",
        ),
    ] = 1.0
    total_budget_usd: Annotated[
        float | None,
        Setting(
            "Model spend in all. In the Action that counts the base's run and added trials.",
            above=0,
            commands=_ALL,
            rerun=False,
        ),
    ] = None
    prices: Annotated[
        Path | None,
        Setting("A file of model prices.", exists="file", commands=_ALL),
    ] = None

    # The trials and the gate.
    trials: Annotated[
        int | None,
        Setting(
            "Trials for each scenario.",
            unset="3 for smoke, else 5",
            least=1,
            commands=("run", "benchmark"),
            assistant="free",
            rerun=False,
        ),
    ] = None
    pass_rate: Annotated[
        float,
        Setting(
            "The share of a scenario's trials that must pass.",
            most=1,
            commands=("run", "benchmark"),
            assistant="free",
        ),
    ] = 0.8
    critical_tolerance: Annotated[
        int, Setting("Critical trials that a scenario may have.", least=0, assistant="free")
    ] = 0
    baseline: Annotated[
        bool, Setting("Start each scenario with a trial that has no faults.", assistant="free")
    ] = True
    judge: Annotated[
        str | None,
        Setting("A model that helps to read answers.", metavar="MODEL", commands=("run", "replay")),
    ] = None
    seed: Annotated[
        str,
        Setting(
            "Fixes every random draw.", commands=("run", "explore", "benchmark"), assistant="free"
        ),
    ] = "0"
    jobs: Annotated[
        int | None,
        Setting(
            "The most trials at once.",
            unset="4 busy ones for each core",
            least=1,
            commands=("run", "crash-test", "explore", "benchmark"),
            rerun=False,
            assistant="free",
        ),
    ] = None
    shard: Annotated[
        "Shard | None",
        Setting(
            "Run part I of N.", metavar="I/N", parse=parse_shard, rerun=False, assistant="never"
        ),
    ] = None
    resume: Annotated[
        bool,
        Setting(
            "Keep the finished trials of a run that was cut short.",
            action=False,
            rerun=False,
            assistant="free",
        ),
    ] = False
    report_dir: Annotated[
        Path | None,
        Setting(
            "Write the reports here.",
            metavar="DIR",
            commands=("run", "benchmark"),
            aliases=("--out",),
            action=False,
            rerun=False,
            assistant="never",
        ),
    ] = None

    @classmethod
    def of(cls, command: Any, **given: Any) -> Self:
        """From values as a front has them, by attribute. None stands for one that is not given.

        Raises `UsageError` for a bad value, so that nothing starts with one.
        """
        values = read_values(cls, given)
        if any(values.get(each) for each in ("tasks", "image", "dockerfile")):
            values.setdefault("isolation", "docker")
        return cls(tuple(command or ()), **values)

    def as_typed(self) -> dict[str, tuple[str, ...]]:
        """What a rerun needs beyond the defaults, by name. Paths are from the workspace."""

        def typed(setting: Setting, value: Any) -> str:
            if isinstance(value, Path) and value.absolute().is_relative_to(self.workspace):
                value = value.absolute().relative_to(self.workspace)
            return setting.public(as_text(value))

        given = {each: getattr(self, each.attribute) for each in SETTINGS.values() if each.rerun}
        return {
            each.name: tuple(typed(each, one) for one in (value if each.repeatable else [value]))
            for each, value in given.items()
            if value != each.default
        }

    def after_spending(self, spent_usd: float) -> Self:
        """These settings, with what is left of the total budget. Raises `SetupError` for none."""
        if self.total_budget_usd is None:
            return self
        if spent_usd >= self.total_budget_usd:
            raise SetupError(f"The total budget is spent. Raise {spell('total-budget-usd')}.")
        return replace(self, total_budget_usd=self.total_budget_usd - spent_usd)

    def __post_init__(self) -> None:
        if not self.command or not self.command[0].strip():
            raise UsageError("No agent command. Give it after `--`, as in `-- python agent.py`.")
        images = f"{spell('image')} or {spell('dockerfile')}"
        if self.image and self.dockerfile:
            raise UsageError(f"Give {images}, not both.")
        if self.isolation == "local" and (self.image or self.dockerfile):
            raise UsageError(f"With {images}, give {spell('isolation', 'docker')}, not local.")
        if not self.workspace.is_dir():
            raise UsageError(f"The working directory {self.workspace} does not exist.")


_live = partial(Setting, action=False, assistant="free", rerun=False)


@dataclass(frozen=True)
class LiveSettings:
    """How a run is watched and steered."""

    web: Annotated[str | None, _live("Serve the live page at this HOST:PORT.", metavar="ADDR")] = (
        None
    )
    live: Annotated[bool, _live("Serve the live page on a free port.")] = False
    no_live: Annotated[bool, _live("Serve no live page.")] = False
    no_open: Annotated[bool, _live("Do not open the live page in a browser.")] = False
    mcp: Annotated[
        str | None, _live("Serve tools that steer the run, at /mcp.", metavar="ADDR")
    ] = None
    stream_file: Annotated[Path | None, _live("Append events to this file.")] = None
    stream_push: Annotated[
        str | None,
        _live(
            "POST events here, with CHAOSLINE_STREAM_TOKEN.",
            metavar="URL",
            assistant="allow-target",
        ),
    ] = None
    stream_pull: Annotated[str | None, _live("Serve events at /events.", metavar="ADDR")] = None
    run_id: Annotated[str | None, _live("Marks each event. By default it is random.")] = None
    labels: Annotated[tuple[str, ...], _live("Mark each event.", metavar="NAME=VALUE,...")] = ()


SETTINGS = {each.name: each for each in declared(RunSettings)}

Front = Literal["cli", "action", "python", "assistant"]
_front: ContextVar[Front] = ContextVar("front", default="cli")


@contextmanager
def spelled_for(front: Front) -> Iterator[None]:
    """Within this, `spell` names settings as the user of `front` gives them."""
    token = _front.set(front)
    try:
        yield
    finally:
        _front.reset(token)


def spell(name: str, value: str | None = None) -> str:
    """A setting, as in `--trials 3`, `trials: 3` or `trials="3"`, for a message.

    Call it as the message is made, never for a constant. A front that lacks it gets the flag.
    """
    return _spelled(SETTINGS[name], value)


def _spelled(setting: Setting, value: str | None = None) -> str:
    front = _front.get()
    if front == "python":
        argument = setting.name.replace("-", "_")
        return f"`{argument}`" if value is None else f"`{argument}={value!r}`"
    if {"action": setting.action, "assistant": setting.assistant != "never"}.get(front):
        return f"`{setting.name}`" if value is None else f"`{setting.name}: {value}`"
    return setting.flag if value is None else f"{setting.flag} {shlex.quote(value)}"


def read_value(setting: Setting, given: Any) -> Any:
    """Raises `UsageError`, which names the setting."""
    try:
        return setting.read(given)
    except BadValue as error:
        shown = setting.public(as_text(given))[:200]
        raise UsageError(f"{_spelled(setting)} must be {error.wanted}, not {shown!r}.") from None


def read_values(holder: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments for the dataclass `holder`, from what a front was given, by attribute."""
    known = {each.attribute: each for each in declared(holder)}
    return {
        key: read_value(known[key], value) if key in known else value
        for key, value in given.items()
        if value is not None
    }
