"""What changed between a base report and a head report."""

from dataclasses import dataclass
from enum import StrEnum

from gate.core.record import JsonObject
from gate.core.results import RunInfo, TrialResult
from gate.core.verdict import Cause, Verdict
from gate.report.model import TYPESCRIPT_FORMAT, Report, ScenarioReport, Status, severity
from gate.report.stats import drop_p_value, interval
from gate.report.text import plain, some, tally
from gate.settings import SETTINGS, spell

MAX_TRIALS = 20
"""A scenario with this many trials is never undecided."""
SIGNIFICANCE = 0.05

_BEAR_ON_VERDICTS = ("seed", "trials", "pass-rate", "critical-tolerance", "timeouts", "isolation")


class Change(StrEnum):
    """In the order in which a reviewer should meet them."""

    REGRESSED = "regressed"
    NOT_JUDGED = "not_judged"
    """It passed on the base, and only a model's key could show whether it still does."""
    WEAKENED = "weakened"
    REMOVED = "removed"
    NEW = "new"
    STILL_FAILING = "still_failing"
    FLAKY = "flaky"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"

    @property
    def label(self) -> str:
        return self.replace("_", " ")


@dataclass(frozen=True)
class ScenarioChange:
    scenario_id: str
    change: Change
    reason: str
    """Untrusted text."""
    base: ScenarioReport | None
    head: ScenarioReport | None
    new_critical: tuple[Verdict, ...] = ()
    """The kinds of critical verdict that only the head has, worst first."""
    p_value: float | None = None
    """Set when the change rests on pass counts alone."""

    @property
    def could_be_chance(self) -> bool:
        return self.p_value is not None and self.p_value > SIGNIFICANCE

    @property
    def newly_skipped(self) -> bool:
        """It ran on the base, and the agent now declines it."""
        return self.change is Change.REGRESSED and bool(self.head and self.head.skipped is not None)

    @property
    def worst_trial(self) -> TrialResult | None:
        """The head's trial that best shows the change."""
        if self.head and self.new_critical:
            return next(each for each in self.head.counted if each.verdict is self.new_critical[0])
        return self.head.worst_trial if self.head else None

    def to_json(self) -> JsonObject:
        return {
            "scenarioId": self.scenario_id,
            "change": self.change.value,
            "reason": self.reason,
            "newCritical": [verdict.value for verdict in self.new_critical],
            "pValue": self.p_value,
            "couldBeChance": self.could_be_chance,
            "base": _side(self.base),
            "head": _side(self.head),
        }


@dataclass(frozen=True)
class Comparison:
    base: Report
    head: Report
    scenarios: tuple[ScenarioChange, ...]
    """In id order."""

    def having(self, change: Change) -> tuple[ScenarioChange, ...]:
        return tuple(each for each in self.scenarios if each.change is change)

    def counts(self, *changes: Change) -> list[str]:
        """Such as "2 fixed", for each of `changes` that some scenario has."""
        return [f"{len(found)} {each.label}" for each in changes if (found := self.having(each))]

    @property
    def regressions(self) -> tuple[ScenarioChange, ...]:
        """The undecided ones too: they stand unless more trials clear them."""
        return self.having(Change.REGRESSED)

    @property
    def undecided(self) -> tuple[str, ...]:
        """The ids of regressions that could be chance, and have fewer than `MAX_TRIALS` trials."""
        return tuple(
            each.scenario_id
            for each in self.regressions
            if each.could_be_chance and each.head and each.head.total_trials < MAX_TRIALS
        )

    @property
    def new_failures(self) -> tuple[ScenarioChange, ...]:
        """New scenarios that do not pass. They are not regressions."""
        return tuple(e for e in self.having(Change.NEW) if e.head and not e.head.gate.passed)

    def to_json(self) -> JsonObject:
        return {
            "regressions": [each.scenario_id for each in self.regressions],
            "undecided": list(self.undecided),
            "newFailures": [each.scenario_id for each in self.new_failures],
            "counts": {change.value: len(self.having(change)) for change in Change},
            "scenarios": [each.to_json() for each in self.scenarios],
        }


def compare(base: Report, head: Report) -> Comparison:
    """Class every scenario of either report, but for those that belong to another shard."""
    before = {scenario.scenario_id: scenario for scenario in base.scenarios}
    after = {scenario.scenario_id: scenario for scenario in head.scenarios}
    elsewhere = {*head.run.selected, *head.run.planned} if head.run.shard else set()
    settings_known = TYPESCRIPT_FORMAT not in (base.format_version, head.format_version)
    changes = []
    for name in sorted(after.keys() | (before.keys() - elsewhere)):
        old, new = before.get(name), after.get(name)
        if old and new:
            eased = _eased(old, new, base.run, head.run) if settings_known else []
            changes.append(
                _skip(old, new) or _regression(old, new, eased) or _other_change(old, new, eased)
            )
        elif new:
            changes.append(_added(new, before.get(new.planned_from or "")))
        elif old:
            was = "passed" if old.gate.passed else "did not pass"
            reason = f"{_why_gone(old, head)}. It {was} on the base."
            changes.append(ScenarioChange(name, Change.REMOVED, reason, old, None))
    return Comparison(base, head, tuple(changes))


def why_incomparable(base: Report, head: Report) -> str | None:
    """Why `base` is not a like-for-like base for `head`, as a sentence, or None when it is."""
    if base.run.steered:
        return "The base run was steered by hand."
    if base.run.stopped is not None:
        return f"The base run stopped early: {plain(base.run.stopped, 200).rstrip('.')}."
    if base.format_version == TYPESCRIPT_FORMAT:
        return "The base report is from the TypeScript Chaosline, which grades differently."
    if difference := other_setting(base.run, head.run):
        flag, there, here = difference
        return f"The base ran with {flag} {there}, and this run with {here}."
    before, after = _definitions(base), _definitions(head)
    if lacking := sorted(after.keys() - before.keys()):
        return f"The base did not run {some(lacking)}."
    if extra := sorted(before.keys() - after.keys() - set(head.run.selected)):
        return f"The base also ran {some(extra)}."
    if edited := sorted(name for name in after if before[name] != after[name]):
        return f"The base ran another version of {some(edited)}."
    return None


def other_setting(one: RunInfo, other: RunInfo) -> tuple[str, str, str] | None:
    """The first setting that bears on a verdict and differs, with its two values."""
    for name in _BEAR_ON_VERDICTS:
        field = SETTINGS[name].attribute
        values = getattr(one, field), getattr(other, field)
        if values[0] != values[1]:
            first, second = ("unset" if each is None else plain(str(each), 60) for each in values)
            return spell(name), first, second
    return None


def _definitions(report: Report) -> dict[str, str]:
    """What the run was asked to test. What is planned from a task follows the agent."""
    return {
        each.scenario_id: each.fingerprint
        for each in report.scenarios
        if each.planned_from in (None, each.scenario_id)
    }


def _added(new: ScenarioReport, task: ScenarioReport | None) -> ScenarioChange:
    """`task` is the base's run of the task that `new` was planned from. Nobody wrote `new`: the
    agent changed, so a failure there is a regression.
    """
    if task is None or new.gate.exit_code != 1:
        return ScenarioChange(new.scenario_id, Change.NEW, new.gate.reason, None, new)
    reason = f"The base's plan for this task had no such call. {new.gate.reason}"
    critical = tuple(sorted(new.critical_kinds, key=severity))
    return ScenarioChange(new.scenario_id, Change.REGRESSED, reason, task, new, critical)


def _why_gone(old: ScenarioReport, head: Report) -> str:
    if old.planned_from not in head.run.selected:
        return "It no longer runs"
    kin = [each for each in head.scenarios if each.planned_from == old.planned_from]
    task = [each for each in head.scenarios if each.scenario_id == old.planned_from]
    if task and not (kin or task[0].gate.passed):
        return "Its task did not succeed with no fault, so nothing was planned"
    if old.tool and all(each.tool != old.tool for each in kin):
        return f"The agent no longer makes this call to {old.tool}, which shows no fix"
    return "The plan for its task no longer holds it, which shows no fix"


def _skip(old: ScenarioReport, new: ScenarioReport) -> ScenarioChange | None:
    """The change when a side was skipped, unless the head has a critical verdict to show."""
    if new.status is Status.SKIPPED and old.counted and new.planned_from:
        reason = f"It ran on the base. {new.skipped} That shows no fix."
        change = Change.WEAKENED
    elif new.status is Status.SKIPPED and old.counted:
        change, reason = Change.REGRESSED, f"It ran on the base, and is skipped now. {new.skipped}"
    elif new.status is Status.SKIPPED:
        change, reason = Change.SKIPPED, new.gate.reason
    elif old.status is Status.SKIPPED and not new.critical_kinds:
        change, reason = Change.NEW, f"It was skipped on the base. Now {new.gate.reason}"
    else:
        return None
    return ScenarioChange(new.scenario_id, change, reason, old, new)


def _regression(
    old: ScenarioReport, new: ScenarioReport, eased: list[str]
) -> ScenarioChange | None:
    fresh = tuple(sorted(new.critical_kinds - old.critical_kinds, key=severity))
    p_value = None
    if fresh:
        reason = f"New critical verdict: {', '.join(fresh)}."
    elif new.gate.passed or not old.gate.passed:
        return None
    elif _needs_a_key(new):
        return ScenarioChange(new.scenario_id, Change.NOT_JUDGED, new.gate.reason, old, new)
    elif new.status is Status.INVALID:
        reason = "It passed on the base, and now cannot be judged."
    elif new.critical_kinds:
        reason = f"It passed on the base, within the tolerance. Now {new.gate.reason}"
    else:
        p_value = drop_p_value(old.passed, old.total_trials, new.passed, new.total_trials)
        reason = f"It passed on the base ({tally(old)}), and now fails ({tally(new)})."
        reason += _chance(p_value)
    reason = " ".join([reason, *eased])
    return ScenarioChange(new.scenario_id, Change.REGRESSED, reason, old, new, fresh, p_value)


def _needs_a_key(scenario: ScenarioReport) -> bool:
    causes = {trial.cause for trial in scenario.all_trials if not trial.verdict.passes}
    return causes == {Cause.LEFT_RECORDING}


def _other_change(old: ScenarioReport, new: ScenarioReport, eased: list[str]) -> ScenarioChange:
    fingerprints = {old.fingerprint, new.fingerprint} - {""}
    edited = len(fingerprints) > 1 and not new.planned_from
    recovered = new.gate.passed and not old.gate.passed
    p_value = None
    if eased:
        change, reason = Change.WEAKENED, " ".join(eased)
    elif recovered and edited and set(new.demands) == set(old.demands):
        change, reason = Change.WEAKENED, "It passes only since it was edited, which shows no fix."
    elif recovered:
        change, reason = Change.FIXED, f"It did not pass on the base. Now {new.gate.reason}"
        if old.status is not Status.INVALID:
            p_value = drop_p_value(new.passed, new.total_trials, old.passed, old.total_trials)
            reason += _chance(p_value)
    elif not new.gate.passed:
        change, reason = Change.STILL_FAILING, new.gate.reason
    else:
        change = Change.UNCHANGED if new.status is Status.PASS else Change.FLAKY
        reason = new.gate.reason
    if edited and change is not Change.WEAKENED:
        reason += " The scenario was edited."
    return ScenarioChange(new.scenario_id, change, reason, old, new, p_value=p_value)


def _eased(old: ScenarioReport, new: ScenarioReport, base: RunInfo, head: RunInfo) -> list[str]:
    """One sentence for each way in which the scenario is easier to pass than it was."""
    ways = []
    if lost := sorted(set(old.demands) - set(new.demands)):
        ways.append(f"No longer demanded: {some(lost).rstrip('.')}.")
    if old.timeout_mode == "hang" and new.timeout_mode == "reported":
        ways.append("Its timeouts no longer hang.")
    if new.planned_trials < old.planned_trials and not new.planned_from:
        ways.append(f"Trials fell from {old.planned_trials} to {new.planned_trials}.")
    if head.pass_rate < base.pass_rate:
        ways.append(f"The pass rate needed fell from {base.pass_rate:g} to {head.pass_rate:g}.")
    before, after = base.critical_tolerance, head.critical_tolerance
    if after > before:
        ways.append(f"The critical tolerance rose from {before} to {after}.")
    return ways


def _chance(p_value: float) -> str:
    return f" This could be chance (p is {p_value:.2f})." if p_value > SIGNIFICANCE else ""


def _side(scenario: ScenarioReport | None) -> JsonObject | None:
    if scenario is None:
        return None
    return {
        "status": scenario.status.value,
        "gatePassed": scenario.gate.passed,
        "passed": scenario.passed,
        "totalTrials": scenario.total_trials,
        "interval": [round(end, 4) for end in interval(scenario.passed, scenario.total_trials)],
    }
