"""How a run goes. The command line, the Action and the Python API all build one of these."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from gate.core.errors import UsageError
from gate.core.results import Shard


@dataclass(frozen=True)
class RunSettings:
    """Raises `UsageError` for a bad value, so that nothing starts with one."""

    command: tuple[str, ...]
    workspace: Path = field(default_factory=Path.cwd)
    """The agent's working directory."""
    state_dir: Path = Path(".chaosline")
    """Where traces and bundles go."""
    isolation: Literal["local", "docker"] = "local"
    image: str | None = None
    dockerfile: Path | None = None
    pass_env: tuple[str, ...] = ()
    """`NAME` or `NAME=VALUE` for the agent. A local agent inherits the rest, less secrets."""
    mcp_config: Literal["file", "inline"] = "file"
    trials: int | None = None
    """None is 3 for a `smoke` scenario and 5 for any other."""
    first_trial: int = 0
    """The first index, so that more trials can follow on from an earlier run's."""
    baseline: bool = True
    pass_rate: float = 0.8
    critical_tolerance: int = 0
    seed: str = "0"
    jobs: int | None = None
    """The most trials at once. None suits the machine."""
    shard: Shard | None = None
    timeouts: Literal["reported", "hang"] | None = None
    wall_clock_s: float | None = None
    """Replaces every scenario's deadline."""
    model_upstream: str | None = None
    """None is `CHAOSLINE_MODEL_UPSTREAM`, or else each provider's own API."""
    prices: Path | None = None
    budget_usd: float = 1.0
    """For each trial."""
    total_budget_usd: float | None = None
    judge: str | None = None
    resume: bool = False
    commit: str | None = None
    """The commit under test, for the report."""

    def __post_init__(self) -> None:
        if not self.command or not self.command[0].strip():
            raise UsageError("No agent command. Give it after `--`, as in `-- python agent.py`.")
        _check("--trials", self.trials, self.trials is None or self.trials >= 1, "1 or more")
        _check("--jobs", self.jobs, self.jobs is None or self.jobs >= 1, "1 or more")
        _check("--pass-rate", self.pass_rate, 0 <= self.pass_rate <= 1, "from 0 to 1")
        tolerance = self.critical_tolerance
        _check("--critical-tolerance", tolerance, tolerance >= 0, "0 or more")
        for flag, amount in (
            ("--budget-usd", self.budget_usd),
            ("--total-budget-usd", self.total_budget_usd),
            ("--wall-clock", self.wall_clock_s),
        ):
            _check(flag, amount, amount is None or 0 < amount < float("inf"), "more than 0")
        if self.image and self.dockerfile:
            raise UsageError("Give --image or --dockerfile, not both.")
        if self.isolation == "local" and (self.image or self.dockerfile):
            raise UsageError("--image and --dockerfile need --isolation docker, not local.")
        if self.dockerfile and not self.dockerfile.is_file():
            raise UsageError(f"--dockerfile: there is no file {self.dockerfile}.")
        if not self.workspace.is_dir():
            raise UsageError(f"The working directory {self.workspace} does not exist.")


def parse_shard(text: str) -> Shard:
    index, _, count = (part.strip() for part in text.partition("/"))
    fits = index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)
    _check("--shard", text, fits, "I/N with I from 1 to N, such as 2/4")
    return Shard(index=int(index), count=int(count))


def _check(flag: str, value: object, fits: bool, wanted: str) -> None:
    if not fits:
        raise UsageError(f"{flag} must be {wanted}, not {value!r}.")
