"""JUnit XML: a suite for each world and a case for each scenario."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gate.report.commands import replay_command
from gate.report.decide import why_incomplete
from gate.report.model import Report, ScenarioReport, Status
from gate.report.steps import timeline_lines, trial_name
from gate.report.text import plain


def render_junit(report: Report, folder: Path = Path()) -> str:
    """A scenario that fails the gate is a failure; one that could not be judged is an error."""
    worlds = defaultdict(list)
    for scenario in report.scenarios:
        worlds[plain(scenario.world, 100)].append(_case(report, scenario, folder))
    if gap := why_incomplete(report.scenarios, report.run):
        case = Element("testcase", classname="chaosline", name="the run is complete", time="0")
        SubElement(case, "error", type="INVALID", message=plain(gap))
        worlds["run"].append(case)
    root = Element("testsuites", name="chaosline")
    for world, cases in worlds.items():
        suite = SubElement(root, "testsuite", name=f"chaosline.{world}")
        suite.extend(cases)
        _total(suite)
    _total(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _total(group: Element) -> None:
    cases = group.findall(".//testcase")
    group.set("tests", str(len(cases)))
    group.set("failures", str(len(group.findall(".//failure"))))
    group.set("errors", str(len(group.findall(".//error"))))
    group.set("skipped", str(len(group.findall(".//skipped"))))
    group.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")


def _case(report: Report, scenario: ScenarioReport, folder: Path) -> Element:
    case = Element(
        "testcase",
        classname=f"chaosline.{plain(scenario.world, 100)}",
        name=plain(scenario.scenario_id, 200),
        time=f"{sum(trial.latency_ms for trial in scenario.trials) / 1000:.3f}",
    )
    reason, trial = plain(scenario.gate.reason), scenario.worst_trial
    if scenario.status is Status.SKIPPED:
        SubElement(case, "skipped", message=reason)
        return case
    if scenario.gate.passed:
        SubElement(case, "system-out").text = f"{scenario.status}: {reason}"
        return case
    lines = [f"{scenario.status}: {reason}"]
    if trial:
        lines += [f"{trial_name(trial)}: {plain(trial.reason)}", *timeline_lines(trial, 12)]
        lines += [f"Fix: {plain(trial.fix)}"] if trial.fix else []
        lines += [f"Add: {plain(trial.settle)}"] if trial.settle else []
    if scenario.error_line:
        lines.append(f"Stderr: {plain(scenario.error_line)}")
    lines.append(f"Replay: {replay_command(report.run, scenario, trial, folder)}")
    if scenario.gate.exit_code == 1 and trial:
        outcome = SubElement(case, "failure", type=trial.verdict.value, message=reason)
    else:
        outcome = SubElement(case, "error", type="INVALID", message=reason)
    outcome.text = "\n".join(lines)
    return case
