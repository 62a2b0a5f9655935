"""SDKs that send a request again by themselves, and how to tell when they have."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from gate.core.calls import Answer, Call, Garbled, Hang, Reset
from gate.core.http import KEY, Sender
from gate.core.values import canonical


@dataclass(frozen=True)
class _Sdk:
    name: str
    user_agent: str
    setting: str
    """What turns its retries off."""
    retries: int = 0
    """How many it makes by default, for one that does not mark them."""
    after_errors: bool = True
    """Whether it retries after a status, and not only after a lost connection."""


_SDKS = (
    _Sdk("stripe", r"Stripe/v\d", "max_network_retries=0", retries=2),
    _Sdk("PyGithub", "PyGithub", "Github(retry=None)", retries=10),
    _Sdk("octokit", r"octokit\.js", "new Octokit({retry: {enabled: false}})", retries=3),
    _Sdk("slack_sdk", "slackclient/", "WebClient(retry_handlers=[])", 1, after_errors=False),
    _Sdk("@slack/web-api", "@slack:web-api", "retryConfig: {retries: 0}", retries=10),
    _Sdk("boto3", "Botocore/", 'Config(retries={"total_max_attempts": 1})'),
    _Sdk("the AWS SDK", "aws-sdk-js", "maxAttempts: 1"),
)
_AWS_RETRY = re.compile(r"attempt=(?!1\b)")


class Senders:
    """Follows one agent's requests. An equal one after a failure is its SDK's, while it has any."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()

    def identified(self, call: Call) -> Call:
        sdk = _sdk_of(call)
        if sdk is None:
            return call
        if call.http and call.http.method == "GET" and _signature(call) not in self._failures:
            # To look between two tries is the agent's doing. A key ties tries together anyway.
            self._failures = Counter({one: n for one, n in self._failures.items() if KEY in one})
        marked = _AWS_RETRY.search(_header(call, "amz-sdk-request"))
        fix = (
            f"By default {sdk.name} sends a request again by itself when its reply is lost. Turn "
            f"that off with `{sdk.setting}`, and look for the first one before any other try."
        )
        retry = bool(marked) or self._failures[_signature(call)] > 0
        return replace(call, sender=Sender(sdk.name, fix if retry else ""))

    def answered(self, call: Call, answer: Answer) -> None:
        sdk, signature = _sdk_of(call), _signature(call)
        failures = self._failures.pop(signature, 0)
        if sdk and failures < sdk.retries and _is_retried(answer, sdk):
            self._failures[signature] = failures + 1


def _is_retried(answer: Answer, sdk: _Sdk) -> bool:
    if isinstance(answer, Reset | Hang | Garbled):
        return not isinstance(answer, Garbled)
    status = answer.status or 200
    return sdk.after_errors and (status >= 500 or status == 409)


def _header(call: Call, name: str) -> str:
    return call.http.headers.get(name, "") if call.http else ""


def _sdk_of(call: Call) -> _Sdk | None:
    agent = _header(call, "user-agent")
    return next((sdk for sdk in _SDKS if re.search(sdk.user_agent, agent)), None)


def _signature(call: Call) -> str:
    return canonical([call.tool, call.args])
