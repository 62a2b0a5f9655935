"""The Action from start to finish. Whatever happens, it leaves a summary and an exit code."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, count
from os.path import lexists
from pathlib import Path

from gate.core.errors import SetupError, UsageError
from gate.core.results import Shard
from gate.github.api.client import Client
from gate.github.event import read_event
from gate.github.inputs import STATE, Inputs, raw_input, read_inputs, usable_inputs
from gate.github.job import Job
from gate.github.modes.comment import comment_for_run
from gate.github.modes.merge import merge_shards
from gate.github.modes.run import run_agent
from gate.github.names import result_name
from gate.github.ownership import give_to_workspace_owner
from gate.github.publish import Publisher
from gate.github.result import Details, Result
from gate.github.step import Step
from gate.settings import parse_shard, spelled_for

_NO_SECRETS = (
    "GitHub gives a fork's or Dependabot's pull request none of the repository's secrets, so a "
    "model key may be missing."
)


@spelled_for("action")
def main(env: Mapping[str, str]) -> int:
    """Gives 0 when the check passes, 1 when it fails and 2 when it could not judge."""
    job = Job(env)
    try:
        event = read_event(env)
    except UsageError as error:
        job.annotate("error", str(error))
        return 2
    inputs = usable_inputs(env, event)
    token = inputs.github_token or env.get("GITHUB_TOKEN", "")
    step = Step(env, event, job, Client(event.api_url, event.repository, token))
    try:
        return _comment(step) if inputs.mode == "comment" else _judge(step, inputs)
    except KeyboardInterrupt:
        job.annotate("error", "The job was cancelled.")
        return 2
    finally:
        give_to_workspace_owner(event.workspace / STATE, event.workspace)


def _comment(step: Step) -> int:
    try:
        comment_for_run(step, read_inputs(step.env, step.event))
    except Exception as error:
        step.job.annotate("error", step.job.explain(error))
        return 2
    return 0


def _judge(step: Step, inputs: Inputs) -> int:
    shard = _shard(step) if inputs.mode == "run" else None
    folder, result, cancelled = None, Result(Details()), False
    try:
        folder = _fresh_folder(step.event.workspace, result_name(inputs.name, shard))
        work = merge_shards if inputs.mode == "merge" else run_agent
        for latest in work(step, read_inputs(step.env, step.event), folder):
            result = latest
    except KeyboardInterrupt:
        result, cancelled = _with_trouble(result, "The job was cancelled."), True
    except Exception as error:  # Even a bug of ours must leave a summary, and keep a verdict.
        result = _with_trouble(result, step.job.explain(error))

    publisher = Publisher(step, inputs, folder, _stamped(step, inputs, shard, result))
    publisher.save()
    try:
        # A cancelled job has ten seconds, and usually a newer run that will comment.
        if not cancelled:
            publisher.send()
    finally:
        exit_code = publisher.finish()
    return exit_code or (2 if cancelled else 0)


def _with_trouble(result: Result, message: str) -> Result:
    return result.noting(message) if result.report else result.with_details(problem=message)


def _stamped(step: Step, inputs: Inputs, shard: Shard | None, result: Result) -> Result:
    event = step.event
    if event.restricted and (result.report is None or result.report.exit_code == 2):
        result = result.noting(_NO_SECRETS)
    return result.with_details(
        event=event.name,
        attempt=event.run.attempt,
        pull=event.pull_number,
        shard=shard,
        fail_on=inputs.fail_on,
    )


def _shard(step: Step) -> Shard | None:
    with suppress(ValueError):
        return parse_shard(raw_input(step.env, "shard"))
    return None


def _fresh_folder(workspace: Path, name: str) -> Path:
    """A new folder. One that an earlier step left stays, as it may be this step's `base`."""
    reports = workspace / STATE / "reports"
    # A pull request can commit a link there, and root would write through it.
    for path in (reports.parent, *reports.parent.glob("*")):
        if path.is_symlink():
            raise SetupError(f"{path.relative_to(workspace)} is a link. Remove it.")
    spares = (f"{name}.{number}" for number in count(2))
    folder = next(reports / each for each in chain([name], spares) if not lexists(reports / each))
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise SetupError(f"Cannot make {folder}: {error.strerror}.") from error
    return folder
