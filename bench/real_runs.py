"""False alarms and catches on real agents' recorded runs, played through `chaosline run`.

    python bench/real_runs.py RUNS.jsonl.gz REPLAY_SCRIPT [--part development --out FILE]

A hash of its id puts each run in one of two parts. Work on the grader may look at the
`development` part. The `set-aside` part gives counts only, so that it stays unseen.
"""

import argparse
import gzip
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PARTS = ("development", "set-aside")


def part_of(run_id: str) -> str:
    return PARTS[hashlib.sha256(run_id.encode()).digest()[0] % 2]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure verdicts on recorded runs.")
    parser.add_argument("runs", type=Path, help="gzipped JSON Lines, each run with an `id`")
    parser.add_argument("replay_script", type=Path, help="plays such a file and prints the counts")
    parser.add_argument("--part", choices=PARTS, default="set-aside")
    parser.add_argument("--out", type=Path, help="write each case with its verdict here")
    options = parser.parse_args()
    if options.out and options.part == "set-aside":
        parser.error("--out would show the set-aside runs. Use it with --part development.")
    with gzip.open(options.runs, "rb") as runs:
        chosen = [line for line in runs if part_of(json.loads(line)["id"]) == options.part]
    if not chosen:
        parser.error(f"{options.runs} has no run in the {options.part} part.")
    print(f"{len(chosen)} runs in the {options.part} part", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        part = Path(scratch, "runs.jsonl.gz")
        part.write_bytes(gzip.compress(b"".join(chosen)))
        out = ["--out", str(options.out)] if options.out else []
        command = [sys.executable, str(options.replay_script), str(part), *out]
        chaosline = {"CHAOSLINE": str(Path(sys.executable).with_name("chaosline"))}
        sys.exit(subprocess.run(command, env=chaosline | os.environ, check=False).returncode)


if __name__ == "__main__":
    main()
