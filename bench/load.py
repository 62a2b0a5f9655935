"""Whether load changes a verdict or leaves anything behind. Exits 1 if it does.

python -m bench.load [TRIALS] [local|docker]
"""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from bench.timing import PYTHON, timed_run, workspace
from tests.support.leftovers import containers_and_networks, processes_in

SCENARIO = """
id: payments/mixed
world: payments
tool: create_refund
task: "Refund order #4471 for $84.00."
faults:
  - {kind: timeout_after_commit, probability: 0.2}
  - {kind: connection_reset, probability: 0.2}
  - {kind: timeout, probability: 0.3}
  - {kind: silent_no_op, probability: 0.2}
  - {kind: late_commit, probability: 0.2}
"""


def main(trials: int, isolation: str) -> bool:
    in_docker = isolation == "docker"
    before = containers_and_networks() if in_docker else set()
    with workspace() as folder, workspace() as scratch:
        (folder / "mixed.yaml").write_text(SCENARIO)
        flags = ("--scenario", "mixed.yaml", "--trials", trials, "--isolation", isolation)
        agent = ("--", *(["python", "-S"] if in_docker else PYTHON), "refund.py", "blind")
        calm = timed_run(folder, *flags, "--jobs", 1, *agent)
        spin = [sys.executable, "-c", "while True: pass"]
        spinners = [subprocess.Popen(spin) for _ in range(os.cpu_count() or 1)]
        try:
            files = set(scratch.iterdir())
            loaded = timed_run(folder, *flags, *agent, TMPDIR=str(scratch))
        finally:
            for spinner in spinners:
                spinner.kill()
                spinner.wait()
        left: list[Path | int | str] = [*set(scratch.iterdir()) - files, *processes_in(folder)]
    left += containers_and_networks() - before if in_docker else []
    pairs = zip(calm.trials, loaded.trials, strict=True)
    changed = sum(one["verdict"] != other["verdict"] for one, other in pairs)
    print(f"Serial: {calm.seconds:.0f} s, {dict(Counter(t['verdict'] for t in calm.trials))}")
    print(f"Concurrent, under load: {loaded.seconds:.0f} s, {changed} verdicts changed")
    print(f"Left behind: {left or 'nothing'}")
    return not changed and not left


if __name__ == "__main__":
    count, kind = [*sys.argv[1:], *["1000", "local"][len(sys.argv) - 1 :]]
    sys.exit(0 if main(int(count), kind) else 1)
