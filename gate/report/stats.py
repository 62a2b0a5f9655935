"""Exact statistics for pass counts."""

import math
from functools import lru_cache

_TAIL = 0.025


def interval(passed: int, total: int) -> tuple[float, float]:
    """The Clopper-Pearson 95% interval for a pass rate."""
    return _lower_bound(passed, total), 1 - _lower_bound(total - passed, total)


def drop_p_value(base_passed: int, base_total: int, head_passed: int, head_total: int) -> float:
    """Fisher's exact test, one-sided: how often one agent gives a head this poor, or poorer."""
    passes = base_passed + head_passed
    ways = _log_choose(base_total + head_total, passes)
    terms = (
        _log_choose(head_total, in_head) + _log_choose(base_total, passes - in_head) - ways
        for in_head in range(max(0, passes - base_total), head_passed + 1)
    )
    # Rounding keeps an exact 1/20 from landing on either side of 0.05.
    return round(min(1.0, math.fsum(map(math.exp, terms))), 10)


@lru_cache(maxsize=4096)
def _lower_bound(passed: int, total: int) -> float:
    """The rate at which `passed` or more has the tail's probability, by bisection."""
    if passed == 0:
        return 0.0
    low, high = 0.0, passed / total
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if _at_least(passed, total, middle) < _TAIL else (low, middle)
    return (low + high) / 2


def _at_least(passed: int, total: int, rate: float) -> float:
    """The binomial tail, for a `rate` below `passed / total`, where its terms only shrink."""
    failed = total - passed
    term = math.exp(
        _log_choose(total, passed) + passed * math.log(rate) + failed * math.log1p(-rate)
    )
    tail = 0.0
    for number in range(passed, total + 1):
        tail += term
        term *= (total - number) / (number + 1) * rate / (1 - rate)
        if term < 1e-18:
            break
    return tail


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
