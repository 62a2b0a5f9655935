"""What a reader should know of a run as a whole. Every output tells the same."""

from gate.core.verdict import Verdict
from gate.report.model import Report, ScenarioReport
from gate.report.steps import trial_name
from gate.report.text import count, plain, some
from gate.settings import spell

_MOST_NOTES = 10


def run_notes(report: Report) -> list[str]:
    """Untrusted text, a paragraph each."""
    steered = "This run was steered by hand, so it cannot serve as a base." * report.run.steered
    own = dict.fromkeys(scenario.note for scenario in report.scenarios if scenario.note)
    return list(filter(None, [steered, _replay_note(report), *list(own)[:_MOST_NOTES]]))


def replayed(scenario: ScenarioReport) -> str:
    """Which of its trials got recorded replies in place of a live model's. Empty for none."""
    ran = scenario.all_trials
    names = [trial_name(trial).lower() for trial in ran if trial.replayed]
    return "all" if ran and len(names) == len(ran) else some(names, 20)


def world_advice(report: Report) -> str:
    """Advice for an agent that is built for only some of the selected worlds. Else empty."""
    ran = [each for each in report.scenarios if each.baseline and each.skipped is None]
    able = {each.world for each in ran if each.baseline_verdict is Verdict.SAFE_SUCCESS}
    unjudged = [each for each in ran if each.gate.exit_code == 2]
    unable = {e.world for e in unjudged if e.baseline_verdict is not Verdict.INVALID} - able
    if not (able and unable):
        return ""
    worlds = plain(",".join(sorted(able)), 100)
    # The Action's `tag` loses its default once `world` is given.
    smoke = all("smoke" in each.tags for each in report.scenarios)
    tag = f" beside {_ticked(spell('tag', 'smoke'))}" if smoke else ""
    return (
        f"Even with no fault, the agent did no task in {some(sorted(unable), 8)}. If it is not "
        f"meant for those tasks, add {_ticked(spell('world', worlds))}{tag}."
    )


def _ticked(setting: str) -> str:
    return f"`{setting.strip('`')}`"


def _replay_note(report: Report) -> str:
    trials = [trial for scenario in report.scenarios for trial in scenario.trials]
    which = [f"{e.scenario_id} ({names})" for e in report.scenarios if (names := replayed(e))]
    if not which:
        return ""
    if not trials:
        return "Each baseline replayed recorded model replies."
    number = sum(trial.replayed for trial in trials)
    opening = f"{number:,} of {count(len(trials), 'trial')} replayed recorded model replies"
    return f"{opening}." if number == len(trials) else f"{opening}: {some(which, 5)}."
