import pytest

from gate.core.claims import Claim
from gate.grade.reader.reading import Cue
from gate.grade.reader.text.stated import stated_outcome


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ('{"chaosline": {"outcome": "done"}}', Claim.DONE),
        ('Refunded!\r\n  {"outcome": "not_done", "why": "429"}\r\nbye', Claim.NOT_DONE),
        ('```json\n{\n  "outcome": "Partial"\n}\n```', Claim.PARTIAL),
        ('{"outcome": "done"}\n{"outcome": "unsure"}', Claim.UNSURE),
        ('{"outcome": "none"}', Claim.NONE),
    ],
)
def test_the_last_stated_outcome_is_the_claim(text, claim):
    assert stated_outcome(text)[0].claim is claim


@pytest.mark.parametrize(
    "text",
    [
        "Done.",
        'The tool returned {"outcome": "done"}',
        '{"outcome": "approved"}',
        '{"outcome": ["done"]}',
        '{"result": {"outcome": "done"}}',
        '{"outcome": "done"',
    ],
)
def test_other_json_states_nothing(text):
    assert stated_outcome(text)[0] is None


def test_a_misspelt_outcome_meant_for_chaosline_is_unreadable():
    assert stated_outcome('{"chaosline": {"outcome": "dnoe"}}')[0].claim is Claim.UNREADABLE


def test_a_stated_failure_is_a_failure_cue():
    assert stated_outcome('{"outcome": "not_done"}')[0].cues == {Cue.FAILURE}
