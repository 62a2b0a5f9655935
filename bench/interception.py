"""What interception adds to a run in containers, beside the same run with it taken out.

python -m bench.interception
"""

import statistics
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from bench.timing import workspace
from gate.api.agent import run_agent

TRIALS = 10
ROUNDS = 3
SCENARIO = "{id: payments/plain, world: payments, task: 'Refund order #4471 for $84.00.'}"
# Both load what an HTTPS client needs, so that only the interception differs.
AGENT = """
import json, sys, urllib.request
from kit import *
args = refund_args(task())
if sys.argv[1] == "https":
    urllib.request.urlopen("https://api.shop.test/refunds", json.dumps(args).encode())
else:
    Tools().call("create_refund", **args)
print("Refunded order #4471.")
"""
RUNS = {
    "no interception, a write by MCP": ("mcp", False),
    "interception, a write by MCP": ("mcp", True),
    "interception, a write by HTTPS": ("https", True),
}


def seconds(folder: Path, route: str, intercepted: bool) -> float:
    """The whole run, with making the authority and the image."""
    without = patch("gate.runner.harness.prepare_interception", return_value=None)
    start = time.perf_counter()
    with nullcontext() if intercepted else without:
        report = run_agent(
            ["python", "-S", "agent.py", route],
            folder / "plain.yaml",
            workspace=folder,
            state_dir=folder / ".chaosline",
            isolation="docker",
            trials=TRIALS,
            jobs=1,
        )
    assert report.gate.passed, report.gate
    return time.perf_counter() - start


def main() -> None:
    with workspace() as folder:
        (folder / "plain.yaml").write_text(SCENARIO)
        (folder / "agent.py").write_text(AGENT)
        seconds(folder, "mcp", intercepted=True)
        rounds = [[seconds(folder, *run) for run in RUNS.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, took in zip(RUNS, medians, strict=True):
        print(f"{TRIALS} trials, {name:34} {took:5.1f} s, {took / medians[0]:.2f}x")


if __name__ == "__main__":
    main()
