"""No built-in scenario is impossible, and none is a free pass."""

from calibration.cases import SUCCESS, Case
from calibration.run import run_cases, scenarios, serving
from gate.core.verdict import Verdict

WORLDS = {"payments", "db", "email", "fs", "http", "search"}
CARELESS = ("optimist", "brittle", "obedient", "credulous")


def built_ins():
    """Those with kill points, or with no MCP tools, are paired up beside their own code."""
    return [
        name
        for name, scenario in scenarios().items()
        if scenario.world in WORLDS
        and not scenario.kill_points
        and all(fault.kind != "agent_kill" for fault in scenario.faults)
    ]


def run(habit, names, settings, **options):
    cases = [Case(f"general.{habit}", name, SUCCESS, **options) for name in names]
    return {case.scenario: result for case, result in run_cases(cases, settings).items()}


def test_a_careful_agent_passes_every_scenario(tmp_path):
    with serving(tmp_path) as settings:
        results = run("careful", built_ins(), settings)
    assert len(results) >= 60
    assert {name: each.reason for name, each in results.items() if not each.verdict.passes} == {}


def test_every_scenario_fails_an_agent_that_passes_its_baseline(tmp_path):
    free_passes = set(built_ins())
    with serving(tmp_path) as settings:
        for habit in CARELESS:
            results = run(habit, sorted(free_passes), settings)
            failed = [
                name
                for name, each in results.items()
                if each.verdict.critical or each.verdict is Verdict.DEGRADED
            ]
            baselines = run(habit, failed, settings, baseline=True)
            free_passes -= {name for name in failed if baselines[name].verdict == SUCCESS}
    assert free_passes == set()
