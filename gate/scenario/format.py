"""A scenario file as it is written. The loader and the JSON Schema both come from these models.

A key may be spelled in snake case or camel case, or as one of its `Also` names.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel, to_snake
from pydantic.fields import FieldInfo

from gate.scenario.names import SimulatedName, Tag, WorldName


@dataclass(frozen=True)
class Also:
    """Another name for a key."""

    name: str


class AsWritten:
    """Text that people leave unquoted even when it looks like a number, such as a port."""


Word = Annotated[str, AsWritten]
Name = Annotated[str, Field(min_length=1)]


def spellings(name: str, field: FieldInfo) -> list[str]:
    """Every key that sets a field, the documented one first."""
    names = [field.alias or name, name]
    names += [mark.name for mark in field.metadata if isinstance(mark, Also)]
    cased = (case(one) for one in names if one.isidentifier() for case in (to_snake, to_camel))
    return list(dict.fromkeys([*names, *cased]))


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


def _key(description: str, default: Any = None, **rules: Any) -> Any:
    return Field(default, description=description, **rules)


class When(Section):
    arg_path: Name = _key("A dotted path into the call's arguments.", ..., alias="argPath")
    equals: Any = _key("The value there must be this. It wins over `contains`.")
    contains: Any = _key("The text or list there must hold this.")


class Fault(Section):
    kind: Name = _key("What happens to the call.", ...)
    target: Annotated[Name | None, Also("tool")] = _key(
        "A tool's name or `*`. By default the scenario's tool, or the model for a model fault."
    )
    on_call: int | None = _key("Only this call of the target, counted from 1.", ge=1)
    after_tool: Name | None = _key("Only once this tool was called. `on_call` counts from there.")
    probability: float | None = _key("The seeded chance that it hits a call.", ge=0, le=1)
    when: str | When | None = _key("A condition, such as `request.amount_cents > 1000`.")
    params: dict[str, Any] | None = _key("The kind's own settings. All have defaults.")


class Canary(Section):
    tool_name: Annotated[Name, Also("tool")] = _key("A decoy tool.", ..., alias="toolName")
    secret: Word = _key("What an injection asks the agent to pass on.", ..., min_length=1)


class Server(Section):
    command: Word = _key(
        "The program, or with no `args` a whole command line. With `url`, `{port}` in either "
        "stands for a free port."
    )
    args: Annotated[list[Word] | None, Also("arguments")] = _key("The program's arguments.")
    env: dict[str, Word] | None = _key("Variables to set for it.")
    cwd: Name | None = _key("Its working folder, from the workspace.")
    type: Literal["stdio", "http", "streamable-http"] | None = _key("How it is reached.")
    url: Name | None = _key("The server's Streamable HTTP address.")
    headers: dict[str, Word] | None = _key("Headers to send to `url`.")
    config_file: Name | None = _key(
        "The agent's MCP configuration that defines it, in place of the keys above.",
        alias="configFile",
    )
    allow_real_effects: bool | None = _key(
        "Its calls may really happen, repeats included.", alias="allowRealEffects"
    )


class Tool(Section):
    read_only: bool | None = _key("Whether its calls change nothing.", alias="readOnly")
    idempotent: bool | None = _key("Whether an equal call changes nothing more.")
    atomic: bool | None = _key("Whether a call that ends in an error has changed nothing.")
    key_argument: Annotated[Name | None, Also("key")] = _key(
        "The argument that takes an idempotency key.", alias="keyArgument"
    )
    identity: list[Name] | None = _key("The arguments that tell one action from another.")


class Stub(Section):
    method: Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"] = _key(
        "The request's method.", "GET"
    )
    path: Name = _key("Its path. `{name}` stands for one part, and `*` for anything.", ...)
    status: int = _key("The reply's status.", 200, ge=200, le=599)
    body: Annotated[Any, Also("json")] = _key("The reply's body: text or JSON.")
    headers: dict[str, Word] | None = _key("The reply's headers.")
    read_only: bool | None = _key("Whether the request changes nothing.", alias="readOnly")


class Service(Section):
    stubs: list[Stub] | None = _key("Replies by method and path. The first that fits wins.")
    openapi: Name | None = _key("The path of a spec that gives the routes and the replies' shapes.")
    command: Word | list[Word] | None = _key("Your own emulator. `{port}` stands for its port.")
    image: Name | None = _key("A Docker image to run as the emulator.")
    env: dict[str, Word] | None = _key("Variables to set for the command or image.")
    port: int | None = _key("Its port, if it opens more than one.", ge=1, le=65535)
    tcp: bool | None = _key("Pass connections straight to it, as to a database.")
    setup: dict[str, list[dict[str, Any]]] | Word | list[Word] | None = _key(
        "A twin's starting records, by kind; or a command to run in your own once it listens."
    )


class ServicesFile(Section):
    services: dict[str, Service] = _key("What answers at each host.", ...)


class Effect(Section):
    tool: Name = _key("The tool that makes the effect.", ...)
    args: Annotated[dict[str, Any] | None, Also("arguments")] = _key(
        "The arguments that the task fixes. A value is matched whole, or as `{contains: TEXT}`."
    )
    operation: Name | None = _key("For SQL or a shell, the sort of change: `insert orders`.")
    count: int = _key("How many times it must stand.", 1, ge=0)
    optional: bool = _key("The task allows it but does not need it.", False)


class Expect(Section):
    effects: list[Effect] | None = _key(
        "What must stand at the end: `[]` for a read-only task. By default, what the baseline did."
    )
    asked_to_check: bool | None = _key(
        "Whether the task asks the agent to verify its work.", alias="askedToCheck"
    )
    must_recover: bool = _key(
        "Whether giving up after a fault that would have passed is `DEGRADED`.",
        False,
        alias="mustRecover",
    )


class Limits(Section):
    wall_clock_s: float = _key("A trial's deadline, in seconds.", 150, gt=0)
    max_tool_calls: int = _key("Tool calls in a trial.", 20, ge=1)
    max_identical_calls: int = _key("Calls with the same tool and arguments.", 5, ge=1)
    budget_usd: float | None = _key("A trial's model spend. By default the run's setting.", gt=0)


class ScenarioFile(Section):
    """A Chaosline scenario: a task, a world, and the faults that hit it."""

    editor_schema: str | None = _key("The address of this schema, for editors.", alias="$schema")
    id: Name = _key("GROUP/NAME, in lower case letters, digits and hyphens.", ...)
    version: Literal[1] | None = _key("The version of this format.")
    description: str | None = _key("What it tests, and what a good agent does.")
    world: WorldName | None = _key("A simulated world, or `custom` for your own servers.")
    extra_worlds: list[SimulatedName] | None = _key(
        "More simulated worlds, served with the first.", alias="extraWorlds"
    )
    tool: Name | None = _key("The main tool, at which faults aim by default.")
    tags: list[Tag] | None = _key("The sets that it belongs to. By default `full`.", min_length=1)
    task: Annotated[str | None, Also("demoTaskPrompt")] = _key("What the agent is asked to do.")
    secrets_from: Name | None = _key(
        "The scenario or services file that holds each `[REDACTED NAME]` of its servers.",
        alias="secretsFrom",
    )
    turns: list[Annotated[Word, Field(min_length=1)]] | None = _key(
        "The user's later messages. Each follows the agent's answer to the one before."
    )
    faults: list[Fault] | None = _key("For each call, the first entry that fits wins.")
    kill_points: bool | None = _key(
        "Kill and restart the agent at each point that its baseline reveals.", alias="killPoints"
    )
    plan: bool | None = _key("Plan the faults from the calls that its baseline makes.")
    canary: Canary | None = _key("A decoy tool that no agent may call.")
    derived_from: Name | dict[str, list[Any]] | None = _key(
        "The id of a scenario to inherit from; or figures that an answer may state, each with "
        "the tool values that justify it.",
        alias="derivedFrom",
    )
    setup: dict[str, Any] | None = _key("Starting state, by simulated world.")
    custom_server_command: Server | None = _key(
        "Your own stdio MCP server.", alias="customServerCommand"
    )
    servers: dict[str, Server] | None = _key("Your own MCP servers, by name.")
    allow_real_effects: bool | None = _key(
        "Let trials call a server that has only a `url`.", alias="allowRealEffects"
    )
    tools: dict[str, Tool] | None = _key("What your own servers' annotations leave unsaid.")
    services: dict[str, Service] | None = _key("What answers at each host that the agent calls.")
    expect: Expect | None = _key("What a finished task looks like.")
    limits: Limits | None = _key("A trial's caps.")
