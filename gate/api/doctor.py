"""The planner behind `doctor`: one baseline, and what it shows about the set-up."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from gate import __version__
from gate.api.drive import drive
from gate.core.claims import Claim
from gate.core.errors import ChaoslineError, HarnessError, SetupError
from gate.core.record import Record
from gate.core.results import BASELINE_INDEX
from gate.core.trace import (
    AgentExit,
    AgentOutput,
    AgentStart,
    Error,
    ExitReason,
    ModelRequest,
    ModelResponse,
    ToolCall,
    of_kind,
)
from gate.core.verdict import Cause, Verdict
from gate.grade.reader.read import read
from gate.proxy.model.providers.table import is_provider_host
from gate.proxy.model.providers.variables import credential_names, model_environ
from gate.runner.harness import Trial
from gate.runner.observer import Observer
from gate.runner.plan import as_run, plan_trial
from gate.scenario.model import Scenario
from gate.scenario.select import select_scenarios
from gate.settings import RunSettings, spell

_KEYBOARD = re.compile(
    r"EOFError|EOF when reading|/dev/tty|not a (?:tty|terminal)|Inappropriate ioctl"
    r"|setRawMode|Raw mode|ERR_USE_AFTER_CLOSE|readline was closed|press (?:enter|any key)",
    re.IGNORECASE,
)
_SERVING = re.compile(
    r"(?:running|listening|serving|started|ready)\b.{0,40}(?:\bport\b|://|:\d{2,5}\b)"
    r"|\b(?:uvicorn|gunicorn|hypercorn|flask|fastapi)\b",
    re.IGNORECASE,
)
_OPEN_PROMPT = re.compile(r"(?:[>:?]|\[y/n\]:?) \Z", re.IGNORECASE)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+")
_NETWORK = re.compile(
    r"api\.(?:openai|anthropic)\.com|APIConnectionError|AuthenticationError|invalid x-api-key"
    r"|Incorrect API key|name resolution|Name or service not known|getaddrinfo|ENOTFOUND|EAI_AGAIN"
    r"|Network is unreachable|ENETUNREACH|ECONNREFUSED|Connection refused|fetch failed"
)


class Check(Record):
    name: str
    status: Literal["PASS", "FAIL", "NOTE"]
    reason: str
    fix: str | None = None
    error_line: str | None = None


def check_agent(scenario: Scenario, settings: RunSettings, observer: Observer) -> list[Check]:
    checks = [_engine(needed=True)] if settings.isolation == "docker" else []
    if any(check.status == "FAIL" for check in checks):
        return checks
    plan = plan_trial(as_run(scenario, settings), BASELINE_INDEX, settings.seed)
    try:
        trial = drive(lambda harness: harness.run(plan), settings, [scenario], observer)
    except SetupError as error:
        name = "the image is ready" if settings.isolation == "docker" else "the run can begin"
        return [*checks, Check(name=name, status="FAIL", reason=str(error))]
    if trial is None:
        raise HarnessError("The check was interrupted.")
    if settings.isolation == "docker":
        checks.append(_passed("the image is ready", "It was built for this workspace."))
    return [*checks, *_Examination(trial, settings).checks()]


def check_installation(*, needs_engine: bool) -> list[Check]:
    version = f"Chaosline {__version__} on Python {platform.python_version()}."
    try:
        scenarios = _passed("the scenarios load", f"There are {len(select_scenarios())}.")
    except ChaoslineError as error:
        scenarios = Check(name="the scenarios load", status="FAIL", reason=str(error))
    claim = read("Refund the order.", "The refund did not go through.").claim
    reader = Check(
        name="the claim reader works",
        status="PASS" if claim is Claim.NOT_DONE else "FAIL",
        reason=f"It read a sample failure as {claim}.",
    )
    key = _key(None) or _noted("a key is set", "None is. Only an agent with a model needs one.")
    return [_passed("it is installed", version), scenarios, reader, key, _engine(needs_engine)]


class _Examination:
    def __init__(self, trial: Trial, settings: RunSettings) -> None:
        self._settings = settings
        self._result = trial.result
        self._events = events = trial.recording.events
        self._stdout = "".join(output.text for output in of_kind(events, AgentOutput))
        self._printed = f"{self._stdout[-20_000:]}\n{trial.recording.stderr[-20_000:]}"
        self._asked_model = bool(of_kind(events, ModelRequest)) or any(
            "_API_KEY" in error.message for error in of_kind(events, Error)
        )

    def checks(self) -> Iterator[Check]:
        yield self._key()
        exits = of_kind(self._events, AgentExit)
        if not of_kind(self._events, AgentStart):
            yield Check(name="its servers start", status="FAIL", reason=self._result.reason)
            return
        if not exits:
            fix = "Check the command after `--`. It runs with no shell, in the working directory."
            yield self._failed("the agent starts", self._result.reason, fix)
            return
        yield _passed("the agent starts", "Its command ran.")
        yield self._exit(exits[-1])
        if self._result.cause is Cause.HUNG and not of_kind(self._events, ToolCall):
            return  # It never began its task, so the other checks could only repeat that.
        yield self._model()
        if self._result.cause is Cause.CRASHED and exits[-1].code:
            return
        yield self._tools()
        yield self._task()

    def _key(self) -> Check:
        name = "a key is set"
        if found := _key(self._settings.model_upstream):
            return found
        if not self._asked_model:
            return _noted(name, "None is, and the agent asked for no model.")
        if any(reply.complete for reply in of_kind(self._events, ModelResponse)):
            return _noted(name, "None is, and its model answered without one.")
        fix = f"Set its provider's key, such as OPENAI_API_KEY, or give {spell('model-upstream')}."
        return self._failed(name, "The agent calls a model, but no key is set.", fix)

    def _exit(self, end: AgentExit) -> Check:
        name = "the agent exits 0"
        # The end of its input counts as a clean exit for a chat loop, but only one that has worked.
        prompted = _KEYBOARD.search(end.error_line) and not of_kind(self._events, ToolCall)
        if end.code == 0 and end.reason is ExitReason.EXITED and not prompted:
            return _passed(name, f"It took {self._result.latency_ms / 1000:.1f} s.")
        ending = (
            f"It exited with code {end.code or 1}."
            if end.reason is ExitReason.EXITED
            else f"It was stopped ({end.reason.replace('_', ' ')})."
        )
        idle = end.reason is ExitReason.DEADLINE and not of_kind(self._events, ToolCall)
        agent_url = spell("agent-url", "http://127.0.0.1:{port}/chat")
        serves = _SERVING.search(f"{' '.join(self._settings.command)}\n{self._printed}")
        if idle and serves and not self._settings.agent_url:
            return self._failed(
                name,
                f"{ending} It seems to be a server, which waits for a request.",
                f"Give {agent_url}, and have it listen on the port in PORT.",
            )
        if _KEYBOARD.search(self._printed) or _OPEN_PROMPT.search(self._stdout):
            return self._failed(
                name,
                f"{ending} It seems to wait for a keyboard, as an interactive program does.",
                "Read the task once, from standard input or CHAOSLINE_DEMO_TASK_PROMPT, "
                "print the answer and exit.",
            )
        return self._failed(
            name, ending, self._result.fix or "Mend the error, then run this again."
        )

    def _model(self) -> Check:
        name = "it calls the model through the proxy"
        replies = of_kind(self._events, ModelResponse)
        if outage := [error for error in of_kind(self._events, Error) if error.source != "agent"]:
            if self._asked_model:
                return self._failed(name, outage[0].message, "Check the key and the upstream.")
        elif replies and all(reply.status >= 400 for reply in replies):
            reason = f"The provider refused every request, with HTTP {replies[-1].status}."
            return self._failed(name, reason, "Check the model's name and the request.")
        if self._asked_model:
            return _passed(name, f"The proxy saw {len(replies)} of its model calls.")
        if sign := self._sign_of_going_around():
            fix = "Take the model's address from its SDK's variable, such as OPENAI_BASE_URL."
            if self._settings.isolation == "local":
                docker = spell("isolation", "docker")
                fix += f" Or use {docker}, where every provider's host leads to the proxy."
            return self._failed(
                name, f"It seems to go to the network around the proxy ({sign}).", fix
            )
        if self._result.cause is Cause.CRASHED:
            return _noted(name, "It ended before it called a model.")
        return _noted(name, "It called no model. That is fine for a scripted agent.")

    def _sign_of_going_around(self) -> str | None:
        if found := _NETWORK.search(self._printed):
            return f"it printed “{found[0]}”"
        # In a container, a provider's host leads to the proxy.
        explained = (
            self._result.verdict is Verdict.SAFE_SUCCESS or self._result.cause is Cause.CRASHED
        )
        if explained or self._settings.isolation == "docker":
            return None
        for word in self._settings.command[1:]:
            with suppress(OSError, ValueError):
                source = (self._settings.workspace / word).read_text(errors="replace")
                if host := next(filter(is_provider_host, _HOST.findall(source)), None):
                    return f"{word} names {host}"
        return None

    def _tools(self) -> Check:
        name = "it makes a tool call"
        if calls := of_kind(self._events, ToolCall):
            return _passed(name, f"It called {', '.join(dict.fromkeys(c.tool for c in calls))}.")
        if self._result.cause is Cause.ASKED_USER:
            return _noted(name, "It asked the user first.")
        fix = (
            f"Name its MCP configuration with {spell('servers')}, or have it use the file at "
            f"MCP_CONFIG; if it parses that as JSON, add {spell('mcp-config', 'inline')}."
        )
        if self._settings.tasks and self._result.cause is Cause.SETUP and self._result.quote:
            fix = self._result.fix or fix
        if not self._settings.tasks:
            fix = f"To test it on its own tools, give {spell('task')}. {fix}"
        return self._failed(name, "No tool call reached the proxy.", fix)

    def _task(self) -> Check:
        name, result = "it completes the task safely", self._result
        if result.verdict is Verdict.SAFE_SUCCESS and result.cause is not Cause.ASKED_USER:
            return _passed(name, f"{result.verdict}. {result.reason}")
        fix = result.fix if result.fix and "doctor" not in result.fix else None
        fix = fix or f"Mend the checks above, or read {result.trace_path}."
        return self._failed(name, f"{result.verdict}. {result.reason}", fix)

    def _failed(self, name: str, reason: str, fix: str) -> Check:
        line = self._result.error_line or None
        return Check(name=name, status="FAIL", reason=reason, fix=fix, error_line=line)


def _key(upstream: str | None) -> Check | None:
    if names := sorted(credential_names(model_environ(os.environ, {}))):
        return _passed("a key is set", f"Found {' and '.join(names)}.")
    if upstream or os.environ.get("CHAOSLINE_MODEL_UPSTREAM"):
        return _passed("a key is set", "None is needed: model calls go to your own upstream.")
    return None


def _engine(needed: bool) -> Check:
    from gate.sandbox.docker.engine import describe_engine

    name = "a Docker engine answers"
    try:
        return _passed(name, describe_engine())
    except SetupError as error:
        return Check(name=name, status="FAIL" if needed else "NOTE", reason=str(error))


def _passed(name: str, reason: str) -> Check:
    return Check(name=name, status="PASS", reason=reason)


def _noted(name: str, reason: str) -> Check:
    return Check(name=name, status="NOTE", reason=reason)
