"""The `chaosline` command: finds the subcommand, and turns errors into exit code 2."""

import atexit
import gc
import importlib
import io
import os
import sys
import traceback
from collections.abc import Sequence
from itertools import pairwise

import typer

from gate import __version__
from gate.cli.common import VisibleStream, note, show, show_json
from gate.cli.earlier import clear_earlier_results, own_words
from gate.control.assistant.consent import is_guarded
from gate.core.errors import ChaoslineError
from gate.settings import spelled_for

COMMANDS = (
    "run",
    "demo",
    "doctor",
    "crash-test",
    "explore",
    "replay",
    "diagnose",
    "report-diff",
    "merge",
    "benchmark",
    "aggregate-benchmark",
    "init",
    "new",
    "list",
    "validate",
    "hub",
    "claims",
    "mcp",
)
_COULD_NOT_JUDGE = 2


def build_app(names: Sequence[str] = COMMANDS, *, overview: bool = False) -> typer.Typer:
    """An `overview` only lists the commands, which spares it building every one's options."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_chaosline)
    for name in names:
        stem = name.replace("-", "_")
        module = importlib.import_module(f"gate.cli.{stem}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            command = getattr(module, f"{stem}_", None) or getattr(module, stem)
            settings = getattr(module, "CONTEXT_SETTINGS", None)
            add = app.command(name, help=command.__doc__, context_settings=settings)
            add(_chaosline if overview else command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    # At the default threshold, the collector walks the objects of each import again and again.
    gc.set_threshold(50_000)
    # It would walk them all once more at the exit, only to free what is about to go anyway.
    atexit.register(gc.freeze)
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.stderr = VisibleStream(sys.stderr)
    if words[:1] == ["--"]:
        del words[0]
    first = words[0] if words else ""
    if first in ("version", "--version", "-v"):
        _version(words)
        return
    if first == "help":
        words = [*words[1:], "--help"]
        first = words[0]
    try:
        clear_earlier_results(words)
        app = build_app([first]) if first in COMMANDS else build_app(overview=True)
        with spelled_for("assistant" if is_guarded() else "cli"):
            app(words, prog_name="chaosline")
    except ChaoslineError as error:
        _fail(str(error), words)
    except Exception as error:
        # Left alone, Python would exit 1, which says that the agent failed.
        if os.environ.get("CHAOSLINE_DEBUG"):
            traceback.print_exc()
        _fail(f"Chaosline itself failed: {error!r}. CHAOSLINE_DEBUG=1 shows where.", words)


def _chaosline() -> None:
    """Break an agent's tools, then check what it did against what it said.

    Start with `chaosline demo`. `chaosline --version` prints the version.
    """


def _version(words: Sequence[str]) -> None:
    if _wants_json(words):
        show_json({"version": __version__})
    else:
        show(f"chaosline {__version__}")


def _fail(message: str, words: Sequence[str]) -> None:
    note(f"Error: {message}")
    if _wants_json(words):
        show_json({"error": message})
    sys.exit(_COULD_NOT_JUDGE)


def _wants_json(words: Sequence[str]) -> bool:
    return ("--output", "json") in pairwise(word.lower() for word in own_words(words))
