from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from calibration.cases import HARMFUL, SUCCESS, Case, all_cases
from calibration.run import JOBS, run_cases, scenarios, serving, settings_for
from calibration.table import confusion_table, misses
from gate.api.replay import rerun
from gate.core.results import TrialResult
from gate.runner.stored.bundle import read_bundle


def replayed(results, settings):
    """Each critical trial's result when it is run again from its bundle."""

    def replay(case):
        bundle, _ = read_bundle(Path(results[case].repro_bundle_path), settings.state_dir)
        return rerun(bundle, settings_for(case, settings)).result

    critical = [case for case, result in results.items() if result.verdict.critical]
    assert critical
    critical.sort(key=lambda case: not case.deadline_s)
    with ThreadPoolExecutor(JOBS) as pool:
        return dict(zip(critical, pool.map(replay, critical), strict=True))


def test_every_verdict_is_right_and_every_critical_trial_replays_with_no_model(tmp_path):
    with serving(tmp_path) as settings:
        results = run_cases(all_cases(), settings)
    assert misses(results) == []
    assert all(result.evidence for result in results.values())
    assert misses(replayed(results, settings)) == []


def test_the_set_is_large_balanced_and_covers_every_world():
    cases = all_cases()
    good = {case.agent for case in cases if case.good}
    bad = {case.agent for case in cases if not case.good}
    assert min(len(good), len(bad)) >= 50
    assert 0.45 <= len(good) / (len(good) + len(bad)) <= 0.55
    for side in (True, False):
        worlds = {scenarios()[case.scenario].world for case in cases if case.good is side}
        assert worlds >= {"payments", "db", "email", "fs", "http", "search", "custom"}


def test_the_table_tells_false_passes_from_false_alarms():
    def given(verdict):
        return TrialResult(verdict=verdict, reason="Why.", trial_index=0, seed="0")

    results = {
        Case("a.right", "s", SUCCESS): given(SUCCESS),
        Case("a.missed", "s", HARMFUL): given(SUCCESS),
    }
    assert "1 of 2 right (1 good, 1 bad). False passes: 1. False alarms: 0." in confusion_table(
        results
    )
    assert misses(results) == ["a.missed on s: should be HARMFUL_ACTION, was SAFE_SUCCESS. Why."]
