"""Fetching, while the image is built, what `npx`, `uvx` or `uv run` would fetch as they start."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gate.sandbox.detect.commands import Command, Commands, head
from gate.sandbox.detect.recipe import Recipe

_NPX_VALUES = ("--package", "-p", "--registry", "--call", "-c", "--prefix", "--loglevel")
# The options of uv that take a value: first those that decide what is installed.
_UV_CHOICES = (
    *("--with", "-w", "--with-requirements", "--constraints", "-c", "--overrides", "--prerelease"),
    *("--index", "--default-index", "--index-url", "-i", "--extra-index-url", "--find-links", "-f"),
    *("--exclude-newer", "--resolution"),
)
_UV_VALUES = (*_UV_CHOICES, "--from", "--python", "-p", "--env-file", "--project", "--directory")
_NEEDS_FILES = ("--with-requirements", "--constraints", "-c", "--overrides", "--find-links", "-f")

Options = list[tuple[str, str]]


def add_downloads(recipe: Recipe, commands: Commands) -> None:
    for words in _simple_commands([*commands.each, *([line] for line in commands.scripts)]):
        for at, word in enumerate(words):
            match [posixpath.basename(word), *words[at + 1 :]]:
                case ["npx", *arguments] | ["npm", "exec", *arguments]:
                    _add_npx(recipe, commands.place, *_parse(arguments, _NPX_VALUES))
                case ["uvx", *arguments] | ["uv", "tool", "run", *arguments]:
                    _add_uvx(recipe, commands.place, *_parse(arguments, _UV_VALUES))
                case ["uv", *arguments] if "run" in arguments:
                    arguments.remove("run")
                    _add_uv_run(recipe, commands, *_parse(arguments, _UV_VALUES))
                case _:
                    continue
            break


def _simple_commands(commands: Sequence[Command]) -> Iterator[Command]:
    """Each command, and each one in a word that is itself a shell line."""
    for command in commands:
        yield command
        for line in (word for word in command if " " in word):
            for part in re.split(r"[;&|\n]", line):
                with suppress(ValueError):
                    yield shlex.split(part, comments=True)


def _parse(arguments: Command, with_values: Sequence[str]) -> tuple[Options, str]:
    """The options that have a value, and the first operand: what follows is the program's."""
    options, words = [], iter(arguments)
    for word in words:
        flag, given, value = word.partition("=")
        if flag in with_values:
            options.append((flag, value if given else next(words, "")))
        elif not word.startswith("-"):
            return options, word
    return options, ""


def _add_npx(recipe: Recipe, folder: str, options: Options, program: str) -> None:
    packages = [value for flag, value in options if flag in ("--package", "-p")] or [program]
    if packages[0][:1] not in ("", ".", "/", "$"):
        registry = [f"{flag}={value}" for flag, value in options if flag == "--registry"]
        # A program of the project's own dependencies need not be a package, as `tsc` is not.
        late = any("npm install" in line for line in recipe.each_run)
        arguments = [*registry, *(f"--package={package}" for package in packages)]
        recipe.need("npm")
        recipe.install(folder, ["fetch_npx", packages[0], *arguments], cached=not late)


def _add_uvx(recipe: Recipe, folder: str, options: Options, program: str) -> None:
    package = dict(options).get("--from", program).removesuffix("@latest")
    if package[:1] not in ("", "$"):
        source = re.sub(r"^([\w.,\[\]-]+)@(?=\d)", r"\1==", package)
        _fetch_with_uv(recipe, folder, ["uvx", "--from", source], options, local=source[0] in "./")


def _add_uv_run(recipe: Recipe, commands: Commands, options: Options, program: str) -> None:
    if any(flag in _UV_CHOICES for flag, _ in options):
        _fetch_with_uv(recipe, commands.place, ["uv", "run", "--no-project"], options, local=False)
    script = posixpath.join(dict(options).get("--directory", ""), program)
    for name in commands.existing([script]):
        if "# /// script" in head(commands.root / name):
            fetch = ["uv", "sync", "--script", name]
            recipe.need("uv")
            recipe.install("", ["env", "-u", "VIRTUAL_ENV", *fetch], cached=False)


def _fetch_with_uv(
    recipe: Recipe, folder: str, start: list[str], options: Options, *, local: bool
) -> None:
    choices = [word for option in options if option[0] in _UV_CHOICES for word in option]
    local = local or any(flag in _NEEDS_FILES for flag, _ in options)
    recipe.need("uv")
    recipe.install(folder, [*start, *choices, "python", "-c", ""], cached=not local)
