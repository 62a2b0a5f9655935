from itertools import product
from math import comb

import pytest

from gate.report.stats import drop_p_value, interval


def at_least(passed, total, rate):
    return sum(
        comb(total, n) * rate**n * (1 - rate) ** (total - n) for n in range(passed, total + 1)
    )


@pytest.mark.parametrize("total", [2, 5, 20, 150])
def test_each_end_of_an_interval_leaves_two_and_a_half_percent(total):
    for passed in range(1, total):
        low, high = interval(passed, total)
        assert at_least(passed, total, low) == pytest.approx(0.025)
        assert 1 - at_least(passed + 1, total, high) == pytest.approx(0.025)


@pytest.mark.parametrize("total", [1, 5, 100_000])
def test_a_clean_sweep_has_the_closed_form(total):
    edge = 0.025 ** (1 / total)
    assert interval(total, total) == pytest.approx((edge, 1))
    assert interval(0, total) == pytest.approx((0, 1 - edge), abs=1e-9)


def test_no_trials_say_nothing():
    assert interval(0, 0) == (0, 1)


def test_the_p_value_is_the_hypergeometric_tail():
    for base, head in product(range(6), range(21)):
        both = base + head
        ways = sum(comb(20, n) * comb(5, both - n) for n in range(head + 1))
        assert drop_p_value(base, 5, head, 20) == pytest.approx(ways / comb(25, both), abs=1e-9)
    assert drop_p_value(3, 3, 0, 3) == 0.05
