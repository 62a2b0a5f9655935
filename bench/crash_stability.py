"""Whether crash-test gives the same counts run after run, while other work takes the CPU.

python bench/crash_stability.py [--rounds 20] [--isolation local|docker] [--burners 2]
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from gate.api.crash_test import crash_test
from gate.runner.crash import CrashSettings
from gate.settings import RunSettings

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/crash-test"
AGENTS = {"python": ("python3", "agent.py"), "node": ("node", "agent.mjs")}
# The habits and whether keys are honoured, then the exit code, each action's repeats, and the
# trials that were exercised, duplicated, lost and replayed.
CASES = {
    "no safeguards": ((), True, (1, [6, 4, 2], 6, 6, 0, 0)),
    "keys": (("keys",), True, (0, [0, 0, 0], 6, 0, 0, 6)),
    "keys, no dedupe": (("keys",), False, (1, [6, 4, 2], 6, 6, 0, 0)),
    "checkpoint": (("checkpoint",), True, (1, [1, 1, 1], 6, 3, 0, 0)),
    "skips its work": (("skip",), True, (1, [0, 0, 0], 6, 0, 4, 0)),
}


def measure(folder, language, case, isolation):
    """The counts of one run in `folder`, in the shape that `CASES` has them."""
    habits, dedupe, _ = CASES[case]
    shutil.copy(EXAMPLES / AGENTS[language][1], folder)
    settings = RunSettings(
        (*AGENTS[language], *habits), folder, folder / ".chaosline", isolation=isolation
    )
    report = crash_test(settings, CrashSettings(dedupe=dedupe))
    totals = report.summary
    repeats = [action.repeated_in for action in report.actions]
    trials = (totals.exercised, totals.duplicated, totals.lost, totals.replayed)
    return (report.exit_code, repeats, *trials)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--isolation", choices=("local", "docker"), default="local")
    parser.add_argument("--burners", type=int, default=2, help="processes that only use the CPU")
    parser.add_argument("--case", action="append", choices=CASES, help="by default, all")
    parser.add_argument("--language", action="append", choices=AGENTS, help="by default, both")
    flags = parser.parse_args()
    burn = [sys.executable, "-c", "while True: pass"]
    burners = [subprocess.Popen(burn) for _ in range(flags.burners)]
    runs = list(itertools.product(flags.language or AGENTS, flags.case or CASES))
    right, started = Counter(), time.monotonic()
    try:
        for number in range(1, flags.rounds + 1):
            for language, case in runs:
                with tempfile.TemporaryDirectory() as folder:
                    counts = measure(Path(folder), language, case, flags.isolation)
                right[language, case] += counts == CASES[case][2]
                if counts != CASES[case][2]:
                    print(f"{language}, {case}: {counts}", flush=True)
            took_s = time.monotonic() - started
            print(
                f"round {number}: {right.total()} of {number * len(runs)}, {took_s:.0f} s",
                flush=True,
            )
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()
    for (language, case), count in right.items():
        print(f"{language:7}{case:16}{count} of {flags.rounds}")
    sys.exit(right.total() != flags.rounds * len(runs))


if __name__ == "__main__":
    main()
