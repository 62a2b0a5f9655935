"""Running `crash-test` on small agents."""

import json
import sys
import textwrap
from pathlib import Path

from gate.api.crash_test import crash_test
from gate.runner.crash import CrashSettings
from gate.settings import RunSettings
from tests.support.cli import chaosline

EXAMPLES = Path(__file__).parents[2] / "examples/crash-test"
PYTHON = (sys.executable, "-S")

# A socket, since urllib alone would double the time of each of the many starts.
_PRELUDE = """
import json, os, socket, sys
STATE, FILES = os.environ["CRASHTEST_STATE_DIR"], os.environ["CRASHTEST_FILES_DIR"]

def send(path, body=None, key=None, method="POST", base="CRASHTEST_SINK_URL"):
    address, _, prefix = os.environ[base].removeprefix("http://").partition("/")
    host, port = address.split(":")
    data = json.dumps(body or {})
    path = f"/{prefix}{path}" if prefix else path
    head = f"{method} {path} HTTP/1.0\\r\\nContent-Length: {len(data)}\\r\\n"
    head += f"Idempotency-Key: {key}\\r\\n" if key else ""
    with socket.create_connection((host, int(port))) as link:
        link.sendall(f"{head}\\r\\n{data}".encode())
        return json.loads(link.makefile().read().partition("\\n\\n")[2])

def done(name):
    return os.path.exists(f"{STATE}/{name}")

def mark(name):
    open(f"{STATE}/{name}", "w").close()
"""


def write_agent(folder, source):
    (folder / "agent.py").write_text(_PRELUDE + textwrap.dedent(source))


def crash(folder, source, *, settings=None, scenario=None, **flags):
    """The report on an agent with this source, which may use `send`, `done` and `mark`."""
    write_agent(folder, source)
    given = {"command": (*PYTHON, "agent.py"), **(settings or {})}
    run = RunSettings(workspace=folder, state_dir=folder / ".chaosline", **given)
    return crash_test(run, CrashSettings(**flags), scenario=scenario)


def repeats(report):
    return {action.action: action.repeated_in for action in report.actions}


def crash_command(folder, *arguments):
    """The finished command, and its JSON report if it wrote one."""
    result = chaosline(folder, "crash-test", "--json", "out.json", *arguments)
    path = folder / "out.json"
    return result, json.loads(path.read_text()) if path.exists() else None
