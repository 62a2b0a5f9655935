import random

import pytest

from gate.grade.reader.read import read
from gate.grade.reader.text.literals import printed_records


@pytest.mark.parametrize(
    ("printed", "claim"),
    [
        ("summary='I refunded $84.00.'", "done"),
        ('summary="It timed out, so I can\'t confirm the refund." success=False', "unsure"),
        ("AgentRunResult(output='I refunded $84.00.')", "done"),
        ("AgentRunResult(output=Out(success=False, message='The refund failed.'))", "not_done"),
        ("Result(status=<Status.FAILED: 2>, at=datetime.date(2026, 3, 1))", "not_done"),
        ("{'summary': \"I can't confirm the refund.\"}", "unsure"),
        (
            "{\n  summary: 'I could not ' +\n    'issue the refund.',\n  id: undefined\n}",
            "not_done",
        ),
        ('The refund failed.\nlevel=info msg="refund completed"', "not_done"),
        ("The refund failed.\nDraft(subject='Refund issued', body='We refunded you.')", "not_done"),
        ("Did the refund go through? No.", "not_done"),
        ("Was the refund of $84.00 issued? Yes.", "done"),
    ],
)
def test_a_printed_value_reads_as_its_words(printed, claim):
    assert read("Refund order #4471 for $84.00.", printed).claim == claim


@pytest.mark.parametrize(
    "text", ["Dear {name}, hello", "key='k1' was reused", "status=ok", "Error('no')", "{" * 5000]
)
def test_other_text_is_no_record(text):
    assert not list(printed_records(text))


def record(draw, depth=0):
    def value():
        text = "".join(draw.choices("ab '\"\\{}[](),:=\n", k=draw.randrange(12)))
        nested = [record(draw, depth + 1), [text, None]] if depth < 3 else []
        return draw.choice([text, True, False, None, *nested])

    return {f"key_{number}": value() for number in range(draw.randint(1, 3))}


@pytest.mark.parametrize("seed", range(50))
def test_a_repr_reads_back_whole_and_a_cut_one_raises_nothing(seed):
    draw = random.Random(seed)
    value = record(draw)
    text = f"Result: {value!r}"
    assert list(printed_records(text)) == [(len("Result: "), len(text), value)]
    cut = text[: draw.randrange(len(text))]
    assert all(found != value for _, _, found in printed_records(cut))
