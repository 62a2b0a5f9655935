import json
import subprocess
import sys

import pytest

from gate import __version__
from gate.cli.main import COMMANDS, main


def run(capsys, *words):
    with pytest.raises(SystemExit) as ending:
        main(words)
    return ending.value.code, capsys.readouterr()


def test_the_overview_lists_every_command(capsys):
    code, printed = run(capsys, "--help")
    listed = [line.split()[0] for line in printed.out.partition("Commands:\n")[2].splitlines()]
    assert (code, set(listed)) == (0, set(COMMANDS))


def test_help_with_a_command_shows_that_commands_flags(capsys):
    assert "--pass-rate" in run(capsys, "help", "run")[1].out


@pytest.mark.parametrize(
    ("code", "unneeded"),
    [
        ("main(['--help'])", "pydantic aiohttp yaml"),
        ("main(['run', '--help'])", "pydantic aiohttp yaml"),
        ("main(['list'])", "pydantic aiohttp"),
        ("import gate.api.select", "aiohttp"),
        ("import gate.api.run", "gate.grade.verdict"),
        ("import gate.api.agent", "botocore cryptography docker genai_prices jinja2 mcp rich"),
    ],
)
def test_a_slow_library_is_not_imported_before_it_is_needed(code, unneeded, tmp_path):
    show = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    script = f"{show}; from gate.cli.main import main; {code}"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
    assert not set(done.stderr.decode().split()) & set(unneeded.split())


def test_an_unknown_command_exits_2(capsys):
    code, printed = run(capsys, "runn")
    assert (code, "runn" in printed.err) == (2, True)


def test_an_error_is_json_only_when_our_own_flag_asks(capsys):
    printed = run(capsys, "run", "--task", "Pay -- once.", "--output=JSON")[1]
    assert "No agent command" in json.loads(printed.out)["error"]
    assert run(capsys, "run", "--task", "Explain --output json.")[1].out == ""


def test_the_version_can_be_had_as_json(capsys):
    main(["--version", "--output", "json"])
    assert json.loads(capsys.readouterr().out) == {"version": __version__}
