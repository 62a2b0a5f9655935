import pytest

from gate.core.effects import Expectation, ExpectedEffect
from gate.runner.task.expectation import common_expectation

REFUND = ExpectedEffect(tool="refund", args={"order": 7})


def note(*, count=1, optional=False, **args):
    return ExpectedEffect(tool="note", args={"order": 7, **args}, count=count, optional=optional)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([[REFUND, note()], [note(), REFUND]], [REFUND, note()]),
        ([[REFUND], [REFUND, note()]], [REFUND, note(optional=True)]),
        ([[note(kind="a")], [note(kind="b")]], [note()]),
        ([[note()], [note(count=3)]], [note(), note(count=2, optional=True)]),
        ([[], []], []),
    ],
)
def test_what_all_runs_did_is_needed_and_the_rest_is_allowed(runs, expected):
    merged = common_expectation([Expectation(effects=tuple(run)) for run in runs])
    assert list(merged.effects) == expected
