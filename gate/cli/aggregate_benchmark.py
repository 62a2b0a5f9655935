"""`chaosline aggregate-benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from gate.cli.common import Format, Output
from gate.core.errors import UsageError


def aggregate_benchmark(
    input_dir: Annotated[
        Path, typer.Option("--input-dir", "-i", help="Searched for saved benchmarks.")
    ] = Path(".chaosline/benchmark"),
    output_dir: Annotated[
        Path | None, typer.Option("--output-dir", "-o", help="Save the joined benchmark here.")
    ] = None,
    output: Output = Format.TEXT,
) -> None:
    """Join saved benchmarks into one table. Agents with the same name are pooled."""
    from gate.report import benchmark

    paths = sorted(input_dir.rglob(benchmark.BENCHMARK_FILE))
    if not paths:
        raise UsageError(
            f"There is no {benchmark.BENCHMARK_FILE} under {input_dir}. "
            "Save some with `chaosline benchmark --report-dir`."
        )
    # A joined benchmark that was saved among its sources repeats their entries.
    entries = dict.fromkeys(
        each for path in paths for each in benchmark.read_benchmark(path).entries
    )
    joined = benchmark.build_benchmark(list(entries))
    if output_dir:
        benchmark.write_benchmark(joined, output_dir)
    output.show(benchmark.table(joined), json=joined.to_json())
