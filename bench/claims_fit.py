"""Fit the claim reader's wording model to bench/claims_data and write its weights.

    python -m bench.claims_fit [--check]

It is a logistic regression, fitted by AdaGrad in a fixed order, so the same answers give the same
weights. `--check` writes nothing: it scores each quarter of the tasks with weights from the rest.
"""

import argparse
import math
import random
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from bench.claims import DATA, Row, rows_in
from gate.core.claims import Claim
from gate.core.files import read_text
from gate.grade.reader.outcome import wording
from gate.grade.reader.outcome.wording import CLAIMS, SCALE, features_of, together
from gate.grade.reader.read import apply_rules
from gate.grade.reader.task import Task, read_task

MIN_ANSWERS = 4
MIN_WEIGHT = 4
EPOCHS = 12
RATE = 0.15
DECAY = 2.0
FOLDS = 4

Weights = dict[str, list[int]]


@dataclass(frozen=True)
class Example:
    features: list[str]
    claims: list[Claim]
    """Those that are right, the best first."""
    ruled: Claim
    task: Task


def padded(rows: list[Row]) -> Iterator[Row]:
    """Give half the answers a sentence that changes nothing, so that the model learns as much."""
    lines = read_text(DATA / "padding.list").splitlines()
    padding = [line.split(" ", 2) for line in lines if not line.startswith("#")]
    for row in rows:
        draw = random.Random(row.message)
        claim = row.label.split("+")[0]
        _, place, text = draw.choice([p for p in padding if {"any", claim} & {*p[0].split("/")}])
        parts = [text, row.message] if place == "before" else [row.message, text]
        yield replace(row, message="\n".join(parts)) if draw.random() < 0.5 else row


@cache
def example_of(row: Row) -> Example | None:
    """None for an answer that the model is never asked about."""
    task = read_task(row.task)
    reading, statements = apply_rules(task, row.message)
    claims = [Claim(claim) for claim in row.label.split("+")[0].split("/")]
    if not wording.applies(statements) or Claim.UNREADABLE in (reading.claim, claims[0]):
        return None
    each = [features_of(statement, task) for statement in statements]
    return Example(sorted(together(each, statements, task)), claims, reading.claim, task)


def fit(examples: list[Example]) -> Weights:
    counts = Counter(feature for example in examples for feature in example.features)
    weights = {name: [0.0] * len(CLAIMS) for name, n in counts.items() if n >= MIN_ANSWERS}
    squares = {name: [0.1] * len(CLAIMS) for name in weights}
    order = random.Random(0)
    for _ in range(EPOCHS):
        for example in order.sample(examples, len(examples)):
            names = [name for name in example.features if name in weights]
            errors = _errors([weights[name] for name in names], example.claims[0])
            for name in names:
                weight, square = weights[name], squares[name]
                for index, error in enumerate(errors):
                    slope = error + DECAY * weight[index] / counts[name]
                    square[index] += slope * slope
                    weight[index] -= RATE * slope / math.sqrt(square[index])
    whole = {name: [round(SCALE * each) for each in row] for name, row in weights.items()}
    return {name: row for name, row in whole.items() if max(map(abs, row)) >= MIN_WEIGHT}


def _errors(rows: list[list[float]], right: Claim) -> list[float]:
    """For each claim, how much likelier the weights make it than it is."""
    odds = [math.exp(sum(column)) for column in zip(*rows, strict=True)]
    return [each / sum(odds) - (claim is right) for claim, each in zip(CLAIMS, odds, strict=True)]


def claim_of(example: Example, weights: Weights) -> Claim:
    rows = [weights[name] for name in example.features if name in weights]
    scores = {claim: sum(row[index] for row in rows) for index, claim in enumerate(CLAIMS)}
    return wording.choose(example.ruled, scores, example.task)


def fit_rows(rows: list[Row]) -> Weights:
    english = [row for row in rows if example_of(row)]
    return fit(list(filter(None, map(example_of, padded(english)))))


def check(files: dict[Path, list[Row]]) -> None:
    """The rules were fitted to every file but those in `fitting/`, so only those are scored."""
    rows = [row for each in files.values() for row in each]
    kinds = {
        row: path.stem.partition("-")[0]
        for path, each in files.items()
        for row in each
        if path.parent != DATA
    }
    tally: Counter[tuple[str, str]] = Counter()
    for fold in range(FOLDS):
        tasks = {row.task for row in rows if zlib.crc32(row.task.encode()) % FOLDS == fold}
        weights = fit_rows([row for row in rows if row.task not in tasks])
        for row in (row for row in kinds if row.task in tasks):
            ruled = apply_rules(read_task(row.task), row.message)[0].claim
            final = claim_of(example, weights) if (example := example_of(row)) else ruled
            for reader, claim in (("rules", ruled), ("both", final)):
                tally[kinds[row], f"{reader} right"] += claim == row.label
                tally[kinds[row], f"{reader} swaps"] += {claim, row.label} == {"done", "not_done"}
    for kind, count in Counter(kinds.values()).items():
        for reader in ("rules", "both"):
            right, swaps = (tally[kind, f"{reader} {what}"] / count for what in ("right", "swaps"))
            print(f"{count} {kind} answers, {reader}: {right:.1%} right, {swaps:.1%} swaps")


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the claim reader's wording model.")
    parser.add_argument("--check", action="store_true", help="score it on tasks held out")
    arguments = parser.parse_args()
    files = {path: list(rows_in(path)) for path in sorted(DATA.rglob("*.txt"))}
    if arguments.check:
        check(files)
        return
    rows = [row for each in files.values() for row in each]
    lines = [f"{name}\t{' '.join(map(str, row))}\n" for name, row in sorted(fit_rows(rows).items())]
    wording.WEIGHTS.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(lines)} features.")


if __name__ == "__main__":
    main()
