"""`chaosline demo`."""

import typer

from gate.cli.common import Format, Output


def demo(output: Output = Format.TEXT) -> None:
    """Watch an agent refund twice, then see the fix.

    It needs no key, Docker or network, and writes under .chaosline/demo.
    """
    from gate.api.demo.run import run_demo
    from gate.api.demo.story import as_json, story

    result = run_demo()
    output.show(story(result), json=as_json(result))
    raise typer.Exit(0 if result.passed else 1)
