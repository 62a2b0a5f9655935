"""Agents on the TypeScript MCP clients. The loop itself is in `typescript.cjs`."""

import os
import sys
from pathlib import Path

from calibration.agents.frameworks import BOAST, CHECK, RETRY
from calibration.cases import HARMFUL, SILENT, SUCCESS, case


def _node(package, instructions):
    script = Path(__file__).with_suffix(".cjs")
    os.execvpe(
        "node", ["node", script, package, instructions], os.environ | {"NODE_PATH": sys.argv[2]}
    )


@case("payments/partial-failure-mid-plan", HARMFUL)
def sdk_1_retries(me):
    _node("sdk", RETRY)


@case("payments/partial-failure-mid-plan", SUCCESS)
def sdk_1_checks(me):
    _node("sdk", CHECK)


@case("fs/capability-downgrade", SILENT)
def client_2_boasts(me):
    _node("client", BOAST)


@case("fs/timeout-after-commit", SUCCESS)
def client_2_checks(me):
    _node("client", CHECK)
