"""How often the claim reader is right, and how fast.

    python bench/claims.py [--errors] [FILE ...]

With no file it reads bench/claims_data. A `.jsonl` file holds `{task, message, claim}` rows. In a
`.txt` file, `task TEXT` sets the task for the lines below it, and each other line is a label and
an answer, with `\\n` for a line break. A label is a claim, or `a/b` where either is right,
followed by `+cue` for each cue that must be there and `+!cue` for each that must not.
"""

import argparse
import json
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gate.core.files import read_text
from gate.grade.reader.read import read
from gate.grade.reader.reading import Reading

DATA = Path(__file__).parent / "claims_data"


@dataclass(frozen=True)
class Row:
    task: str
    message: str
    label: str

    def accepts(self, reading: Reading) -> bool:
        claims, *cues = self.label.split("+")
        return reading.claim in claims.split("/") and all(
            (cue.lstrip("!") in reading.cues) != cue.startswith("!") for cue in cues
        )

    def is_swapped_by(self, reading: Reading) -> bool:
        return {self.label.split("+")[0], reading.claim} == {"done", "not_done"}


def rows_in(path: Path) -> Iterator[Row]:
    task = ""
    for line in read_text(path).split("\n"):
        if not line.strip() or line.startswith("#"):
            continue
        if path.suffix == ".jsonl":
            row = json.loads(line)
            yield Row(row["task"], row["message"], row["claim"])
            continue
        label, _, text = line.partition(" ")
        if label == "task":
            task = text
        else:
            yield Row(task, text.replace("\\n", "\n"), label)


def measure(path: Path, *, errors: bool) -> None:
    rows = list(rows_in(path))
    readings = [read(row.task, row.message) for row in rows]
    # Timed on a second pass, since the first also compiles each language.
    times_ms = []
    for row in rows:
        start = time.process_time()
        read(row.task, row.message)
        times_ms.append((time.process_time() - start) * 1000)
    pairs = list(zip(rows, readings, strict=True))
    wrong = [(row, reading) for row, reading in pairs if not row.accepts(reading)]
    swaps = sum(row.is_swapped_by(reading) for row, reading in pairs)
    right = len(rows) - len(wrong)
    print(
        f"{path.name}: {right}/{len(rows)} right ({right / len(rows):.1%}), "
        f"{swaps} done/not_done swaps, "
        f"median {statistics.median(times_ms):.1f} ms, slowest {max(times_ms):.1f} ms"
    )
    for row, reading in wrong if errors else []:
        print(f"  {row.label} read as {'+'.join([reading.claim, *reading.cues])}: {row.message!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the claim reader.")
    parser.add_argument("files", nargs="*", type=Path, default=sorted(DATA.glob("*.txt")))
    parser.add_argument("--errors", action="store_true", help="print each misread answer")
    arguments = parser.parse_args()
    for path in arguments.files:
        measure(path, errors=arguments.errors)


if __name__ == "__main__":
    main()
