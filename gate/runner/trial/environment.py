"""The variables that an agent is given, and the secrets that it is not."""

import os
import re
from collections.abc import Iterable, Sequence

from gate.core.errors import UsageError
from gate.proxy.model.providers.variables import CREDENTIAL_VARIABLES
from gate.runner.plan import TrialPlan
from gate.settings import RunSettings, spell

STATE_FOLDER = "state"
TASK_VARIABLE = "CHAOSLINE_DEMO_TASK_PROMPT"

_WITHHELD = re.compile(
    r"ACTIONS_|INPUT_|(?:GITHUB|GH)_TOKEN$|GITHUB_(?:OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)$"
    r"|CHAOSLINE_(?:MODEL_UPSTREAM|STREAM_TOKEN|CONTROL_TOKEN"
    r"|FAULT_SCHEDULE|TRACE_PATH|DEMO_TASK_PROMPT)$"
)
_SHORTEST_SECRET = 12


def base_environment(settings: RunSettings, keys: Iterable[str]) -> dict[str, str]:
    """What an agent or a tool server starts from. No value in it holds one of `keys`."""
    inherited = os.environ if settings.isolation == "local" else {}
    env = {name: value for name, value in inherited.items() if not _WITHHELD.match(name)}
    env |= passed_variables(settings.pass_env)
    real = [key for key in keys if len(key) >= _SHORTEST_SECRET]
    env = {
        name: value
        for name, value in env.items()
        if name not in CREDENTIAL_VARIABLES and not any(key in value for key in real)
    }
    direct = ",".join(filter(None, [env.get("NO_PROXY") or env.get("no_proxy"), "127.0.0.1"]))
    # Unbuffered, so that what a killed agent had printed is not lost with it.
    return env | {"NO_PROXY": direct, "no_proxy": direct, "PYTHONUNBUFFERED": "1"}


def is_ours(name: str) -> bool:
    """Whether a variable holds a model's key, or a credential of the job's."""
    return name in CREDENTIAL_VARIABLES or bool(_WITHHELD.match(name))


def trial_variables(plan: TrialPlan, scratch: str) -> dict[str, str]:
    """How the agent finds its task, and a place for its checkpoints."""
    scenario = plan.scenario
    return {
        **({TASK_VARIABLE: scenario.task} if scenario.task else {}),
        **({"CRASHTEST_TRIAL": str(plan.index + 1)} if scenario.has_sink else {}),
        "CRASHTEST_STATE_DIR": f"{scratch}/{STATE_FOLDER}",
    }


def passed_variables(entries: Sequence[str]) -> dict[str, str]:
    """A name that is not set is skipped, as a fork's secrets are."""
    env = {}
    for number, entry in enumerate(entries, start=1):
        name, given, value = entry.partition("=")
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            # What stands there may well be a value, so it is not shown.
            raise UsageError(
                f"{spell('env')} takes NAME or NAME=VALUE, and entry {number} is no variable name."
            )
        if given or name in os.environ:
            env[name] = value if given else os.environ[name]
    return env
