"""A task with one write, beside its floor from the same run.

python -m bench.task [docker | local]

The plan needs the baseline, so its trials start after it. The floor is the baseline, and then those
trials spread over the jobs, as for a suite in `bench.speed`. With jobs and cores for them all, only
the longest would count. Each trial is timed alone, in a run with one job. A model reply takes 1 s.
"""

import sys

from bench.timing import keyed_refund, timed_run, workspace
from gate import scripted_model
from gate.runner.scheduler import Scheduler

TASK = ("--task", "Refund order #4471 for $84.00.")


def main(isolation: str = "docker") -> None:
    with workspace() as folder, scripted_model(keyed_refund, delay_s=1) as model:
        flags = (*TASK, "--isolation", isolation, "--model-upstream", model.url)
        agent = ("--", "python3", "-S", "looping.py")
        alone = timed_run(folder, *flags, "--jobs", 1, "--trials", 1, *agent)
        run = timed_run(folder, *flags, *agent)
    assert len(run.trials) == 3 * len(alone.trials) > 15, run.report["gate"]
    baseline_s = alone.report["scenarios"][0]["baseline"]["latencyMs"] / 1000
    faulted_s = [trial["latencyMs"] / 1000 for trial in alone.trials if trial["faultsFired"]]
    jobs, longest_s = Scheduler(None).jobs, max(faulted_s)
    print(f"{len(run.trials)} trials, {isolation}: {run.seconds:.1f} s")
    for name, after_s in (
        (f"the floor over {jobs} jobs", max(longest_s, 3 * sum(faulted_s) / jobs)),
        ("the baseline and the longest trial", longest_s),
    ):
        floor_s = baseline_s + after_s
        print(f"{run.seconds / floor_s:.2f}x {name}, {floor_s:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
