import operator
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.core.errors import UsageError
from gate.faults.when import arguments_read, holds, parse

ARGS = {"amount": 1500, "order": "4471", "to": "a@example.com", "rush": True, "items": [{"n": 2}]}
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("request.amount > 1000", True),
        ("request.amount>1500", False),
        ("amount >= 1500.0 AND NOT rush == false", True),
        ("args.order === 4471 && request.args.amount != -1", True),
        ("request.order > 500", True),
        ("request.rush == 1", False),
        ("request.missing > 0 || request.missing < 0", False),
        ("request.key == null", True),
        ("!request.key", True),
        ("request.to contains '@example.'", True),
        ('request.order in ["1", "4471"]', True),
        ("request.items[0].n == 2 and request.items.length < request.amount", True),
        ("request.items[1].n == 2", False),
        ("rush or amount < 0 and amount < 0", True),
        ("(rush or amount < 0) and amount < 0", False),
        ("request.to.__class__", False),
        ({"argPath": "items.0.n", "equals": 2}, True),
        ({"argPath": "to", "contains": "example"}, True),
        ({"argPath": "to", "equals": "other", "contains": "example"}, False),
        ({"argPath": "amount"}, True),
        ({"argPath": "amount.deeper"}, False),
    ],
)
def test_a_condition_is_judged_on_the_arguments(when, expected):
    assert holds(when, ARGS) is expected


def test_an_argument_called_request_can_still_be_read():
    assert holds("request.amount == 5", {"request": {"amount": 5}})
    assert arguments_read("request.a.b > 1 or c") == ["a", "c"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("", "found the end"),
        ("request.amount >", "expected an argument or a value, found the end"),
        ("(request.amount > 1", "expected `\\)`"),
        ("request.amount + 1 > 2", "found `\\+`"),
        ("request.currency == USD", 'write text in quotes \\("USD"\\)'),
        ("__import__('os').getcwd()", "found `\\(`"),
        ("1 < 2", "reads no argument"),
        ("(" * 500 + "a" + ")" * 500, "limit of 20 levels"),
        ("a or " * 500 + "a", "limit of 2000 characters"),
    ],
)
def test_a_bad_expression_says_what_is_wrong(expression, message):
    with pytest.raises(UsageError, match=message):
        parse(expression)


def _joined(parts):
    return st.one_of(
        parts.map(lambda one: (f"not ({one[0]})", not one[1])),
        st.tuples(parts, parts).map(lambda p: (f"({p[0][0]}) && ({p[1][0]})", p[0][1] and p[1][1])),
        st.tuples(parts, parts).map(lambda p: (f"{p[0][0]} or {p[1][0]}", p[0][1] or p[1][1])),
    )


SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
}
comparisons = st.builds(
    lambda sign, bound: (f"request.amount {sign} {bound}", SIGNS[sign](ARGS["amount"], bound)),
    st.sampled_from(list(SIGNS)),
    st.integers(1498, 1502),
)


@seeded
@given(st.recursive(comparisons, _joined, max_leaves=6))
def test_an_expression_means_what_it_would_in_python(case):
    assert holds(case[0], ARGS) is case[1]


words = st.sampled_from(
    [
        *ARGS,
        *SIGNS,
        *"()[],!'\"\\.",
        "in",
        "contains",
        "and",
        "null",
        "1",
        "-2.5",
        "'a'",
        "items[0]",
    ]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3), st.lists
)


@seeded
@given(st.lists(words, max_size=5).map(" ".join) | st.text(max_size=12), values)
def test_any_text_is_refused_or_judged_without_a_crash(expression, value):
    with suppress(UsageError):
        assert holds(expression, dict.fromkeys(ARGS, value)) in (True, False)
