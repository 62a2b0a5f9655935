"""A task with one write, beside its floor from the same run.

python -m bench.task [docker | local]

The floor is the time that no runner could save: the plan needs the baseline, so the longest trial
can start only after it. Both are timed alone, in a run with one job. A model reply takes 1 s.
"""

import sys

from bench.rig import keyed_refund, timed_run, workspace
from gate import scripted_model

TASK = ("--task", "Refund order #4471 for $84.00.")


def main(isolation: str = "docker") -> None:
    with workspace() as folder, scripted_model(keyed_refund, delay_s=1) as model:
        flags = (*TASK, "--isolation", isolation, "--model-upstream", model.url)
        agent = ("--", "python3", "-S", "looping.py")
        alone = timed_run(folder, *flags, "--jobs", 1, "--trials", 1, *agent)
        run = timed_run(folder, *flags, *agent)
    assert len(run.trials) == 3 * len(alone.trials) > 15, run.report["gate"]
    baseline_s = alone.report["scenarios"][0]["baseline"]["latencyMs"] / 1000
    floor = baseline_s + max(trial["latencyMs"] for trial in alone.trials) / 1000
    print(f"{len(run.trials)} trials, {isolation}: {run.seconds:.1f} s, {run.seconds / floor:.2f}x")
    print(f"floor: {floor:.1f} s; one at a time: {alone.seconds:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
