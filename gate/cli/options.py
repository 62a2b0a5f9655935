"""Flags that come from the declarations in `gate.settings`."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gate.core.setting import Setting, as_text, declared
from gate.settings import RunSettings

Agent = Annotated[
    list[str] | None,
    Argument(metavar="-- AGENT...", help="The agent's command.", show_default=False),
]
Given = dict[str, Any]
"""The settings that were given, by attribute and as typed. `RunSettings.of` reads them."""

_Command = Callable[..., None]


def takes_settings(
    command: str, *, holder: type = RunSettings, into: str = "given", **defaults: Any
) -> Callable[[_Command], _Command]:
    """Put the flags that `holder` declares for `command` in place of the parameter `into`.

    `defaults` are this command's own, by attribute.
    """
    settings = [each for each in declared(holder) if command in each.commands]

    def decorate(function: _Command) -> _Command:
        @functools.wraps(function)
        def with_flags(**arguments: Any) -> None:
            given = dict(defaults)
            for setting in settings:
                if (value := arguments.pop(f"{into}_{setting.attribute}")) not in (None, False, []):
                    given[setting.attribute] = not setting.default if value is True else value
            function(**{into: given}, **arguments)

        parameters: list[inspect.Parameter] = []
        for own in inspect.signature(function).parameters.values():
            flags = (_flag(each, into, defaults.get(each.attribute)) for each in settings)
            parameters += flags if own.name == into else [own.replace(kind=own.KEYWORD_ONLY)]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate


def _flag(setting: Setting, into: str, own_default: Any) -> inspect.Parameter:
    """Values stay text, so that one piece of code checks them for every front."""
    is_switch = setting.type is bool
    default = setting.shown_default if own_default is None else as_text(own_default)
    notes = [setting.flag_help, "Repeatable." * setting.repeatable]
    notes += [f"[default: {default}]"] if default and not is_switch else []
    option = Option(
        setting.flag,
        *setting.aliases,
        help=" ".join(filter(None, notes)),
        metavar=None if is_switch else _metavar(setting),
        envvar=setting.variable,
    )
    kind = bool if is_switch else list[str] if setting.repeatable else str
    return inspect.Parameter(
        f"{into}_{setting.attribute}",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _metavar(setting: Setting) -> str:
    path = "DIR" if setting.exists == "folder" else "FILE"
    by_type = {int: "N", float: "NUMBER", Path: path}.get(setting.type, "TEXT")
    return setting.metavar or "|".join(setting.choices) or by_type
