"""A task with one write, beside its floor from the same run.

python -m bench.task [docker | local]

The floor is the time that no runner could save. The plan needs the baseline, so the longest trial
can start only after it. And all the trials must fit into the jobs that may run at once. Each trial
is timed alone for this, in a run with one job. The model takes 1 s for a reply.
"""

import sys

from bench.rig import keyed_refund, timed_run, workspace
from gate import scripted_model
from gate.runner.scheduler import Scheduler

TASK = ("--task", "Refund order #4471 for $84.00.")


def main(isolation: str = "docker") -> None:
    with workspace() as folder, scripted_model(keyed_refund, delay_s=1) as model:
        flags = (*TASK, "--isolation", isolation, "--model-upstream", model.url)
        agent = ("--", "python3", "-S", "looping.py")
        alone = timed_run(folder, *flags, "--jobs", 1, *agent)
        run = timed_run(folder, *flags, *agent)
    assert len(run.trials) == len(alone.trials) > 15, run.report["gate"]
    baseline_s = alone.report["scenarios"][0]["baseline"]["latencyMs"] / 1000
    planned_s = [
        trial["latencyMs"] / 1000
        for scenario in alone.report["scenarios"]
        for trial in scenario["trials"]
        if scenario["faults"]
    ]
    jobs = Scheduler(None).jobs
    floor = baseline_s + max(*planned_s, sum(planned_s) / jobs)
    print(f"{len(run.trials)} trials, {isolation}: {run.seconds:.1f} s, {run.seconds / floor:.2f}x")
    print(f"floor: {floor:.1f} s over {jobs} jobs; one at a time: {alone.seconds:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
