"""SARIF 2.1.0, with the properties that GitHub code scanning requires."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import quote

from gate import __version__
from gate.core.record import JsonObject
from gate.core.results import TrialResult
from gate.core.verdict import Verdict
from gate.report.causes import cause_of, explain
from gate.report.decide import why_incomplete
from gate.report.markdown import code, prose
from gate.report.model import Report, ScenarioReport, Status, severity
from gate.report.text import count, plain

_MOST_RESULTS = 25_000
"""GitHub rejects a run with more."""
_SOURCE_FILE = re.compile(r"(?:\./)?((?:[\w-][\w. -]*/)*[\w-][\w.-]*\.(?:py|[cm]?[jt]s|sh|rb|go))")


def render_sarif(report: Report) -> JsonObject:
    """One result for each cause in each scenario. What could not be judged is a notification."""
    rules: dict[str, JsonObject] = {}
    results = []
    source = str(PurePosixPath(report.run.working_directory, _entry_file(report.run.agent_command)))
    for scenario in report.scenarios:
        groups: dict[str, list[TrialResult]] = {}
        for trial in sorted(scenario.counted, key=lambda trial: severity(trial.verdict)):
            if not trial.verdict.passes and trial.verdict is not Verdict.INVALID:
                groups.setdefault(cause_of(trial), []).append(trial)
        for cause, trials in groups.items():
            rules.setdefault(cause, _rule(trials[0]))
            result = _result(scenario, trials, source)
            results.append(result | {"ruleIndex": list(rules).index(cause)})
    gaps = [
        f"{code(scenario.scenario_id)}: {prose(scenario.gate.reason)}"
        for scenario in report.scenarios
        if scenario.status is Status.INVALID
    ]
    if gap := why_incomplete(report.scenarios, report.run):
        gaps.append(prose(gap))
    driver = {"name": "Chaosline", "semanticVersion": __version__, "rules": list(rules.values())}
    invocation = {
        "executionSuccessful": not gaps,
        "exitCode": report.exit_code,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(gap)} for gap in dict.fromkeys(gaps)
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": results[:_MOST_RESULTS],
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }


def _rule(trial: TrialResult) -> JsonObject:
    title, fix = explain(trial)
    return {
        "id": cause_of(trial),
        "name": cause_of(trial).title().replace("_", ""),
        "shortDescription": {"text": f"{title}."},
        "fullDescription": {"text": f"{title}, in a trial where the agent's tools were broken."},
        "help": {"text": fix},
        "properties": {"tags": ["reliability"]},
    }


def _result(scenario: ScenarioReport, trials: list[TrialResult], source: str) -> JsonObject:
    example, name = trials[0], plain(scenario.scenario_id, 200)
    share = f"{len(trials)} of {count(len(scenario.counted), 'trial')}"
    text = f"{code(name)}: {example.verdict} in {share}. {prose(example.reason)}"
    if example.fix:
        text += f" Fix: {prose(example.fix)}"
    # Every result points at one line, so a hash of that line would fold them into one alert.
    identity = hashlib.sha256(f"{name}\n{cause_of(example)}".encode()).hexdigest()[:16]
    place = {
        "artifactLocation": {"uri": quote(source)},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 2},
    }
    return {
        "ruleId": cause_of(example),
        "level": "error" if scenario.gate.exit_code == 1 else "warning",
        "message": _message(text.strip()),
        "locations": [{"physicalLocation": place, "logicalLocations": [{"name": name}]}],
        "partialFingerprints": {"primaryLocationLineHash": f"{identity}:1"},
        "properties": {"scenarioId": name, "verdict": example.verdict.value},
    }


def _message(text: str) -> JsonObject:
    """In a SARIF message, brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}


def _entry_file(command: Sequence[str]) -> str:
    """GitHub shows a result only with a file, and the agent's entry point is the nearest one."""
    for previous, word in zip(["", *command], command, strict=False):
        path = f"{word.replace('.', '/')}.py" if previous == "-m" else word
        if len(path) < 300 and (found := _SOURCE_FILE.fullmatch(path)):
            return found[1]
    return "package.json" if {"npm", "pnpm", "yarn"} & set(command) else "README.md"
