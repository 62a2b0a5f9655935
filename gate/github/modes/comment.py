"""`mode: comment`: post a finished run's result, for a pull request whose own token could not.

This job has a token that can write, and the artifact may be a stranger's. So GitHub alone says
which pull request it belongs to, and the comment is rendered afresh from the checked report.
"""

from github.PullRequest import PullRequest

from gate.core.errors import HarnessError, UsageError
from gate.core.record import JsonObject
from gate.github.api.client import Client, dig
from gate.github.api.comment import BODY_LIMIT, Comment
from gate.github.api.retry import GitHubError
from gate.github.event import commit_id, run_id
from gate.github.inputs import Inputs
from gate.github.names import artifact_name, is_whole_result
from gate.github.step import Step
from gate.github.stored import fetch_result, run_artifacts
from gate.github.view import View

_IDENTITY = ("id", "full_name")
_MOST_PULLS = 2000


def comment_for_run(step: Step, inputs: Inputs) -> None:
    """Does nothing, and says so, when there is nothing to post. Raises `ChaoslineError`."""
    run = step.event.payload.get("workflow_run")
    if not isinstance(run, dict):
        raise UsageError(
            "`mode: comment` posts the result of a finished run, so it needs the `workflow_run` "
            f"event, not `{step.event.name}`."
        )
    try:
        if why_not := _post(step, inputs.name, run):
            step.job.annotate("notice", f"No comment: {why_not}.")
    except GitHubError as error:
        hint = " Grant `actions: read` and `pull-requests: write`." if error.denied else ""
        raise HarnessError(f"The comment could not be posted ({error}).{hint}") from error


def _post(step: Step, name: str, run: JsonObject) -> str | None:
    """Gives the reason when it posts nothing."""
    if run.get("event", "pull_request") != "pull_request":
        return "that run was not for a pull request"
    numbers = _pulls_at_head(step.client, run)
    if not numbers:
        return "no open pull request is at that run's commit"
    source = run_id(run.get("id"), run.get("run_attempt"))
    listed = run_artifacts(step.client, source.id)
    artifact = next((each for each in listed if is_whole_result(each["name"], name)), None)
    if artifact is None:
        return f"that run has no artifact {artifact_name(name)}. Give both steps the same `name`"
    result = fetch_result(step.client, artifact)
    run_url = step.event.run_url(source)
    view = View(result, name, run_url, f"{run_url}/artifacts/{artifact['id']}")
    step.job.set_outputs(view.outputs())
    step.job.summarize(view.markdown(BODY_LIMIT))
    # One branch can be proposed to several bases. The artifact may choose among those alone.
    number = result.details.pull if result.details.pull in numbers else numbers[0]
    if not Comment(step.client, number, name, source).write(view.markdown(BODY_LIMIT)):
        return "a newer run has already commented"
    step.job.log(f"Commented on pull request {number}.")
    return None


def _pulls_at_head(client: Client, run: JsonObject) -> list[int]:
    """Found by repository and commit, as the run's own `pull_requests` is empty for a fork."""
    sha, source = commit_id(run.get("head_sha")), run.get("head_repository")
    owner = str(dig(source, "full_name")).partition("/")[0]

    def number_if_at_head(pull: PullRequest) -> int | None:
        head = pull.head.raw_data
        same = any(dig(source, k) and dig(source, k) == dig(head, "repo", k) for k in _IDENTITY)
        return pull.number if same and sha is not None and head.get("sha") == sha else None

    by_branch = client.repo.get_pulls(state="open", head=f"{owner}:{run.get('head_branch')}")
    for pulls in (by_branch, client.repo.get_pulls(state="open")):
        if numbers := list(filter(None, client.items(pulls, number_if_at_head, _MOST_PULLS))):
            return numbers
    return []
