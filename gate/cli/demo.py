"""`chaosline demo`."""

import typer

from gate.cli.common import Format, Output, show, show_json


def demo(output: Output = Format.TEXT) -> None:
    """Watch an agent refund twice, then see the fix.

    It needs no key, Docker or network, and writes under .chaosline/demo.
    """
    from gate.api.demo.run import run_demo
    from gate.api.demo.story import as_json, story

    result = run_demo()
    if output is Format.JSON:
        show_json(as_json(result))
    else:
        show(story(result))
    raise typer.Exit(0 if result.passed else 1)
