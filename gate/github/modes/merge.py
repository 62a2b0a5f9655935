"""`mode: merge`: join the shards of this workflow run into one result."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gate.core.errors import ChaoslineError, SetupError, UsageError
from gate.core.record import JsonObject
from gate.core.results import RunResult, ScenarioRun
from gate.github.api.artifacts import ArtifactService
from gate.github.api.client import Client
from gate.github.api.retry import GitHubError
from gate.github.base.choose import Base, choose_base, start_search
from gate.github.base.search import agent_of
from gate.github.inputs import Inputs
from gate.github.names import is_shard_result
from gate.github.result import Details, Result, is_base_copy, read_folder
from gate.github.step import Step
from gate.github.stored import fetch_result, run_artifacts
from gate.report.build import build_report
from gate.report.merge import merge_reports
from gate.report.model import Report

_Named = tuple[str, Result]


def merge_shards(step: Step, inputs: Inputs, folder: Path) -> Iterator[Result]:
    """Yields as `run_agent` does. Raises `ChaoslineError`, naming a missing or repeated shard."""
    named = _from_files(step, inputs, folder) if inputs.reports else _fetched(step, inputs, folder)
    shards = _latest_attempts(named)
    head = merge_reports([shard.report for shard in shards if shard.report])
    result = Result(Details(), head).noting(*(n for each in shards for n in each.details.notes))
    yield result

    base = _shards_base(shards) if inputs.base_is_commit else None
    if base is None:
        base = choose_base(step, inputs, head, start_search(step, inputs, agent_of(head)), None)
    yield base.applied_to(result)


def _from_files(step: Step, inputs: Inputs, folder: Path) -> list[_Named]:
    root, named = step.event.workspace, []
    for pattern in inputs.reports:
        # Unlike `Path.glob`, this takes the absolute pattern that `${{ runner.temp }}` gives.
        found = glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)  # noqa: PTH207
        paths = [root / match for match in sorted(found) if not is_base_copy(root / match)]
        if not paths:
            raise UsageError(f"The input `reports` matches no file with {pattern!r}.")
        named += [(str(path), read_folder(path, folder)) for path in paths]
    return named


def _fetched(step: Step, inputs: Inputs, folder: Path) -> list[_Named]:
    """From the runner's service, which needs no permission, or else from the REST API."""

    def shards(source: Client | ArtifactService, listed: list[JsonObject]) -> list[_Named]:
        return [
            (artifact["name"], fetch_result(source, artifact, bundles_to=folder))
            for artifact in listed
            if is_shard_result(artifact["name"], inputs.name)
        ]

    with suppress(SetupError, GitHubError):
        service = step.artifacts()
        if named := shards(service, service.listing()):
            return named
    try:
        named = shards(step.client, run_artifacts(step.client, step.event.run.id))
    except GitHubError as error:
        raise SetupError(
            f"The shards' artifacts could not be fetched ({error}). Run this job again, or "
            "download them in an earlier step and name them in `reports`."
        ) from error
    if not named:
        raise UsageError(
            "This run has no shard's artifact. The merge job must have the shard jobs in its "
            "`needs`, and the same `name` as they have."
        )
    return named


def _latest_attempts(named: Sequence[_Named]) -> list[Result]:
    """A shard that was run again replaces its earlier self. Two from one attempt both stay."""
    by_shard = defaultdict(list)
    for source, result in named:
        shard = result.report.run.shard if result.report else result.details.shard
        by_shard[shard or source].append(result)
    latest = []
    for results in by_shard.values():
        attempt = max(result.details.attempt for result in results)
        latest += [result for result in results if result.details.attempt == attempt]
    for result in latest:
        if result.report is None:
            shard = result.details.shard
            which = f"Shard {shard.index}/{shard.count}" if shard else "A shard"
            raise ChaoslineError(f"{which} could not run. {result.details.problem}")
    return latest


def _shards_base(shards: Sequence[Result]) -> Base | None:
    """The base that the shards compared with, each scenario as its own shard saw it.

    None when one of them had none, because its scenarios would then pass for new ones.
    """
    bases: list[Report] = []
    runs: dict[str, ScenarioRun] = {}
    for shard in shards:
        own = {each.scenario_id for each in shard.report.scenarios} if shard.report else set()
        if shard.base is None:
            if own:
                return None
            continue
        bases.append(shard.base)
        for scenario in shard.base.scenarios:
            if scenario.scenario_id in own or scenario.scenario_id not in runs:
                runs[scenario.scenario_id] = scenario.as_run()
    if not bases:
        return None
    duration_ms = max(base.run.duration_ms for base in bases)
    whole = {"selected": tuple(sorted(runs)), "duration_ms": duration_ms, "shard": None}
    info = bases[0].run.model_copy(update=whole)
    report = build_report(RunResult(info=info, scenarios=tuple(runs.values())))
    told = " ".join(shard.details.base_note for shard in shards if shard.base)
    notes = dict.fromkeys(re.split(r"(?<=\.) ", told))
    return Base(
        report.model_copy(update={"format_version": bases[0].format_version}), " ".join(notes)
    )
