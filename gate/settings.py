"""Every setting, declared once.

A flag, an input of the Action, an argument of `run_agent`, an MCP tool's schema and the command
that reruns a trial all come from the fields here. After a change, `python -m scripts.generate`
brings action.yml and the manual's table up to date.
"""
# ruff: noqa: RUF009 - `setting` makes a field

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urlsplit

from gate.core.errors import SetupError, UsageError
from gate.core.setting import BadValue, Setting, as_text, declared, setting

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
    tasks: tuple[str, ...] = setting(
        (),
        "A task for the agent. Faults are planned from the calls that it makes.",
        name="task",
        commands=_TAKE_A_TASK,
        assistant="free",
    )
    turns: tuple[str, ...] = setting(
        (),
        "The user's next message, after the agent's answer.",
        name="turn",
        commands=_TAKE_A_TASK,
        assistant="free",
    )
    servers: Path | None = setting(
        None,
        "The file that names the agent's MCP servers, for a task.",
        unset="its `.mcp.json` or the like",
        exists="file",
        commands=_TAKE_A_TASK,
        assistant="free",
    )
    services: Path | None = setting(
        None,
        "A file that says what answers at each host, for a task.",
        exists="file",
        commands=_TAKE_A_TASK,
        assistant="free",
    )
    allow_real_effects: bool = setting(
        False,
        "Call a server that has only a `url`. Each call, repeats too, really happens.",
        commands=_ALL,
        rerun=False,
        assistant="allow-target",
    )
    save: Path | None = setting(
        None,
        "Write what was planned or found here, as scenarios.",
        metavar="DIR",
        commands=("run", "explore"),
        action=False,
        assistant="free",
        rerun=False,
    )
    scenarios: tuple[str, ...] = setting(
        (),
        "A scenario's id or file.",
        name="scenario",
        commands=("run", "doctor", "explore", "benchmark"),
        assistant="free",
        rerun=False,
    )
    tags: tuple[str, ...] = setting(
        (),
        "The scenarios with this tag: smoke, full, critical or sink.",
        name="tag",
        commands=("run", "doctor", "benchmark"),
        assistant="free",
        rerun=False,
    )
    worlds: tuple[str, ...] = setting(
        (),
        "The scenarios of this world, such as payments or custom.",
        name="world",
        commands=("run", "explore", "benchmark"),
        assistant="free",
    )
    scenarios_dir: Path | None = setting(
        None,
        "Use only the scenarios in this folder.",
        exists="folder",
        commands=("run", "doctor", "explore", "benchmark"),
        assistant="never",
    )
    scenarios_module: Path | None = setting(
        None,
        "Use only the scenarios that this JavaScript module exports. Needs Node.js.",
        exists="file",
        action=False,
        assistant="never",
    )
    strict: bool = setting(
        False, "Count a warning in a scenario as an error.", assistant="free", rerun=False
    )

    # How the agent runs.
    isolation: Literal["local", "docker"] = setting(
        "local",
        "Where the agent runs. A task, an image or a Dockerfile makes the default docker.",
        commands=_ALL,
        action=False,
    )
    image: str | None = setting(
        None,
        "The agent's image. Its folder is copied in.",
        unset="built from the project",
        commands=_START_AGENTS,
    )
    dockerfile: Path | None = setting(
        None, "Build the agent's image from this file.", exists="file", commands=_START_AGENTS
    )
    pass_env: tuple[str, ...] = setting(
        (),
        "NAME or NAME=VALUE: a variable for the agent.",
        name="env",
        commands=_START_AGENTS,
        public=_name_only,
    )
    mcp_config: Literal["file", "inline"] = setting(
        "file",
        "Whether MCP_CONFIG holds a file's path or the JSON itself.",
        commands=("run", "doctor", "crash-test", "explore"),
        assistant="free",
    )
    agent_url: str | None = setting(
        None,
        "The agent is a server: post the task here, as in http://127.0.0.1:{port}/chat.",
        metavar="URL",
        commands=_START_AGENTS,
        assistant="allow-target",
    )
    agent_body: str | None = setting(
        None,
        "That request's JSON, with {task} in it.",
        metavar="JSON",
        unset="OpenAI's chat shape",
        commands=_START_AGENTS,
        assistant="free",
    )
    agent_answer: str | None = setting(
        None,
        "Where the reply holds the answer, as in data.reply.",
        metavar="FIELD",
        unset="OpenAI's chat shape",
        commands=_START_AGENTS,
        assistant="free",
    )
    timeouts: Literal["reported", "hang"] | None = setting(
        None,
        "Whether a timeout sends an error at once, or nothing.",
        unset="each scenario's own",
        assistant="free",
    )
    wall_clock_s: float | None = setting(
        None,
        "A trial's deadline in seconds.",
        name="wall-clock",
        unset="each scenario's own, usually 150",
        above=0,
        commands=("run", "doctor", "explore", "replay"),
        assistant="free",
    )

    # Its model.
    model_upstream: str | None = setting(
        None,
        "Send model calls here.",
        metavar="URL",
        unset="CHAOSLINE_MODEL_UPSTREAM, else the provider",
        commands=_ALL,
        public=_without_credentials,
        assistant="allow-target",
    )
    replies: Path | None = setting(
        None,
        "Answer model calls from the replies in this report folder.",
        exists="folder",
        assistant="free",
    )
    model_wait_s: float | None = setting(
        None,
        "Seconds that a trial may wait for its model in all.",
        name="model-wait",
        unset="4 times its deadline, at least 60",
        above=0,
        commands=_ALL,
        assistant="free",
    )
    budget_usd: float = setting(
        1.0, "Model spend for each trial.", above=0, commands=_ALL, variable="CHAOSLINE_BUDGET_USD"
    )
    total_budget_usd: float | None = setting(
        None,
        "Model spend in all. In the Action that counts the base's run and added trials.",
        above=0,
        commands=_ALL,
        rerun=False,
    )
    prices: Path | None = setting(None, "A file of model prices.", exists="file", commands=_ALL)

    # The trials and the gate.
    trials: int | None = setting(
        None,
        "Trials for each scenario.",
        unset="3 for smoke, else 5",
        least=1,
        commands=("run", "benchmark"),
        assistant="free",
        rerun=False,
    )
    pass_rate: float = setting(
        0.8,
        "The share of a scenario's trials that must pass.",
        least=0,
        most=1,
        commands=("run", "benchmark"),
        assistant="free",
    )
    critical_tolerance: int = setting(
        0, "Critical trials that a scenario may have.", least=0, assistant="free"
    )
    baseline: bool = setting(
        True, "Start each scenario with a trial that has no faults.", assistant="free"
    )
    judge: str | None = setting(
        None, "A model that helps to read answers.", metavar="MODEL", commands=("run", "replay")
    )
    seed: str = setting(
        "0", "Fixes every random draw.", commands=("run", "explore", "benchmark"), assistant="free"
    )
    jobs: int | None = setting(
        None,
        "The most trials at once.",
        unset="4 busy ones for each core",
        least=1,
        commands=("run", "crash-test", "explore", "benchmark"),
        rerun=False,
        assistant="free",
    )
    shard: "Shard | None" = setting(
        None, "Run part I of N.", metavar="I/N", parse=parse_shard, rerun=False, assistant="never"
    )
    resume: bool = setting(
        False,
        "Keep the finished trials of a run that was cut short.",
        action=False,
        rerun=False,
        assistant="free",
    )
    report_dir: Path | None = setting(
        None,
        "Write the reports here.",
        metavar="DIR",
        commands=("run", "benchmark"),
        aliases=("--out",),
        action=False,
        rerun=False,
        assistant="never",
    )

    @classmethod
    def of(cls, command: Any, **given: Any) -> Self:
        """From values as a front has them, by attribute. None stands for one that is not given.

        Raises `UsageError` for a bad value, so that nothing starts with one.
        """
        values = read_values(cls, given)
        if any(values.get(each, ()) != () for each in ("tasks", "image", "dockerfile")):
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


_live = partial(setting, action=False, assistant="free", rerun=False)


@dataclass(frozen=True)
class LiveSettings:
    """How a run is watched and steered."""

    web: str | None = _live(None, "Serve the live page at this HOST:PORT.", metavar="ADDR")
    live: bool = _live(False, "Serve the live page on a free port.")
    no_live: bool = _live(False, "Serve no live page.")
    no_open: bool = _live(False, "Do not open the live page in a browser.")
    mcp: str | None = _live(None, "Serve tools that steer the run, at /mcp.", metavar="ADDR")
    stream_file: Path | None = _live(None, "Append events to this file.")
    stream_push: str | None = _live(
        None,
        "POST events here, with CHAOSLINE_STREAM_TOKEN.",
        metavar="URL",
        assistant="allow-target",
    )
    stream_pull: str | None = _live(None, "Serve events at /events.", metavar="ADDR")
    run_id: str | None = _live(None, "Marks each event. By default it is random.")
    labels: tuple[str, ...] = _live((), "Mark each event.", metavar="NAME=VALUE,...")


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
