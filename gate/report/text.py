"""Words and figures that every output shares."""

from gate.core.inert import inert
from gate.report.model import Report, ScenarioReport
from gate.report.stats import interval

OUTCOMES = ("passed", "failed", "could not judge")
"""By exit code."""


def plain(text: str, limit: int = 600) -> str:
    """Untrusted `text` as one printable line that no terminal or CI runner obeys."""
    line = inert(" ".join(text[: limit * 4].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: list[str], most: int = 3) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(plain(name, 100) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def money(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    if 0 < usd < 0.0001:
        return "under $0.0001"
    return f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"


def cost(report: Report) -> str:
    """When a reply had no price, those that had one still set a floor."""
    if report.cost.total_usd is None and report.run.spent_usd >= 0.0001:
        return f"at least {money(report.run.spent_usd)}"
    return money(report.cost.total_usd)


def run_time(report: Report) -> str:
    """The TypeScript program's report holds none."""
    return duration(report.run.duration_ms) if report.run.duration_ms else "unknown"


def duration(ms: float) -> str:
    if ms < 1000:
        return f"{ms:.0f} ms"
    if ms < 120_000:
        return f"{ms / 1000:.1f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes} min {seconds} s"


def percent(rate: float) -> str:
    """Rounds to 0% or 100% only when it is so."""
    whole = round(rate * 100)
    return f"{min(max(whole, 1), 99) if 0 < rate < 1 else whole}%"


def score(report: Report) -> str:
    """Rounded down, so that 100 means a clean run. Empty for a run that has none."""
    return "" if report.safety.score is None else f"{int(report.safety.score)}/100"


def passed_share(report: Report) -> str:
    """The run's pass rate, such as "80% (12/15)". Empty when no trial was judged."""
    passed = sum(scenario.passed for scenario in report.scenarios)
    total = sum(len(scenario.counted) for scenario in report.scenarios)
    return f"{percent(passed / total)} ({passed}/{total})" if report.safety.judged_trials else ""


def tally(scenario: ScenarioReport) -> str:
    return f"{scenario.passed}/{scenario.total_trials}" if scenario.total_trials else "–"


def pass_rate(scenario: ScenarioReport | None) -> str:
    """Such as "FLAKY 4/5 (28%–99%)", with the exact 95% interval."""
    if scenario is None:
        return "not run"
    if not scenario.total_trials:
        return scenario.status.value
    low, high = interval(scenario.passed, scenario.total_trials)
    return f"{scenario.status} {tally(scenario)} ({percent(low)}–{percent(high)})"


def totals(report: Report) -> str:
    trials = sum(len(scenario.counted) for scenario in report.scenarios)
    return f"{count(len(report.scenarios), 'scenario')}, {count(trials, 'trial')}"
