"""What a large ignored file costs a run, beside the same run without it.

python -m bench.workspace [local docker]
"""

import os
import statistics
import sys

from bench.timing import LOST_REPLY, timed_run, workspace

SIZE_MB = 500
ROUNDS = 3


def main(isolation: str) -> None:
    flags = (*LOST_REPLY, "--trials", 10, "--isolation", isolation)
    agent = ("--", "python3", "-S", "refund.py", "keyed")
    seconds: dict[int, list[float]] = {0: [], SIZE_MB: []}
    for size_mb in [0, SIZE_MB] * ROUNDS:
        with workspace() as folder:
            (folder / ".gitignore").write_text("weights.bin\n")
            with (folder / "weights.bin").open("wb") as file:
                file.writelines([os.urandom(1 << 20)] * size_mb)
                os.fsync(file)
            run = timed_run(folder, *flags, *agent)
        assert run.report["gate"]["passed"], run.report["gate"]
        seconds[size_mb].append(run.seconds)
    without, with_file = map(statistics.median, seconds.values())
    figure = f"{with_file:.1f} s, {with_file / without:.2f}x"
    print(f"10 trials beside {SIZE_MB} MB, {isolation:7} {figure}   baseline: {without:.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("local", "docker"):
        main(name)
