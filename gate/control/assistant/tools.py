"""The tools, each as a command and the flags that its arguments become."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gate.control.assistant.consent import ALLOW, ALLOW_TARGET, YES
from gate.core.record import JsonObject
from gate.core.setting import Setting, declared
from gate.settings import LiveSettings, RunSettings

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number"}


@dataclass(frozen=True)
class Argument(Setting):
    given_as: str | None = None
    """Its flag, where that is not its name. Empty for one that is given by position."""
    required: bool = False

    @property
    def is_path(self) -> bool:
        """Whether it must not lead out of the project."""
        return self.type is Path or self.name == "scenario"

    def schema(self) -> JsonObject:
        one: JsonObject = {"type": _JSON_TYPES.get(self.type, "string")}
        limits = {"minimum": self.least, "exclusiveMinimum": self.above, "maximum": self.most}
        one |= {key: limit for key, limit in limits.items() if limit is not None}
        one |= {"enum": list(self.choices)} if self.choices else {}
        if self is AGENT:
            one = {"type": "array", "items": one}
        elif self.name == "labels":
            one = {"type": ["object", "string"], "additionalProperties": one}
        elif self.repeatable:
            one = {"type": ["string", "array"], "items": one}
        notes = [self.help]
        notes += [f"Default: {self.shown_default}."] if self.shown_default else []
        notes += [f"It needs `{self.assistant}`."] if self.assistant != "free" else []
        return one | {"description": " ".join(notes)}


@dataclass(frozen=True)
class Tool:
    name: str
    command: tuple[str, ...]
    """Empty for the one tool that only reads a file."""
    help: str
    arguments: tuple[Argument, ...] = ()
    read_only: bool = False

    @property
    def starts_agent(self) -> bool:
        return AGENT in self.arguments

    def definition(self) -> JsonObject:
        properties = {one.name: one.schema() for one in self.arguments}
        if self.starts_agent:
            properties |= _CONSENTS
        required = [one.name for one in self.arguments if one.required]
        return {
            "name": self.name,
            "description": self.help,
            "inputSchema": {"type": "object", "properties": properties, "required": required},
            "annotations": {"readOnlyHint": self.read_only},
        }


_CONSENTS = {
    name: {"type": "boolean", "description": f"{what}. Refused unless {ALLOW} lists it."}
    for name, what in (
        (YES, "Run a command on the host that the owner has not configured"),
        (ALLOW_TARGET, "Aim at a server that the run did not start"),
    )
}


def _path(name: str, help: str, given_as: str | None = None, required: bool = False) -> Argument:
    return Argument(help, name, assistant="free", type=Path, given_as=given_as, required=required)


def _settings(command: str) -> Iterator[Argument]:
    for each in (*declared(RunSettings), *declared(LiveSettings)):
        if command in each.commands and each.assistant != "never":
            # The command looks for files. Here a path is only held to the project.
            yield Argument(**vars(replace(each, exists=None)))


AGENT = Argument(
    "The agent's program and arguments. Default: the owner's.", "command", assistant="free"
)
_BESIDE = _path("beside", "A folder or a file to write beside. Default: scenarios/.")
_NAME = _path("name", "The new scenario's name, such as late-reply.")
_STRICT = next(each for each in _settings("run") if each.name == "strict")
_REPORT = "A report.json or its folder"
_RUN = (
    _path("file", "A scenario's file."),
    _path("out", "The report's folder. Default: a new one, named in the notes."),
    *_settings("run"),
    AGENT,
)

_TOOLS = (
    Tool(
        "create_scenario",
        ("new",),
        "Write a scenario file to start from. Edit it, then validate it.",
        (_BESIDE, _NAME),
    ),
    Tool(
        "list_faults",
        ("hub", "list"),
        "Every fault: what the agent sees, whether the call lands, its params and its scenarios.",
        read_only=True,
    ),
    Tool(
        "hub_import",
        ("hub", "import"),
        "Copy a built-in scenario into the project. With no name, the copy overrides it.",
        (_path("id", "Its id, or a fault's kind.", "", True), _BESIDE, _NAME),
    ),
    Tool(
        "validate_scenario",
        ("validate",),
        "Check scenario files without running anything. Read `valid`, `errors` and `warnings`.",
        (_path("file", "A file or a folder. Default: scenarios/.", ""), _STRICT),
        read_only=True,
    ),
    Tool(
        "run_test",
        ("run",),
        "Test the agent on a `task`, or run it through a `scenario`, a `file`, or those of a `tag` "
        "and a `world`. An agent that fails is a normal result: read `gate`. The second item has "
        "the notes, such as the report's folder and `live view`.",
        _RUN,
    ),
    Tool(
        "get_results",
        (),
        "Read the report of an earlier run.",
        (_path("file", f"{_REPORT}.", "", True),),
        read_only=True,
    ),
    Tool(
        "diagnose_failure",
        ("diagnose",),
        "Group a run's findings by cause, each with its evidence and its fix.",
        (_path("file", f"{_REPORT}, or a bundle.", "", True),),
        read_only=True,
    ),
    Tool(
        "compare_reports",
        ("report-diff",),
        "Compare two runs: what regressed, and what was fixed.",
        (
            _path("baseline", f"{_REPORT}: the earlier.", "--base", True),
            _path("candidate", f"{_REPORT}: the later.", "--head", True),
        ),
        read_only=True,
    ),
    Tool(
        "doctor",
        ("doctor",),
        "Check that the agent is wired up, with one run and no faults. With no agent, check the "
        "installation.",
        (_path("file", "The scenario to try.", "--scenario"), *_settings("doctor"), AGENT),
    ),
)
TOOLS = {tool.name: tool for tool in _TOOLS}
