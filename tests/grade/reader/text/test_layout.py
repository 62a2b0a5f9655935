import pytest

from gate.grade.reader.text.layout import sentences


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("**Refunded** `$84.00`. Bye!", ["Refunded $84.00.", "Bye!"]),
        ("\x1b[32mDone\x1b[0m\r\n", ["Done"]),
        ("<thinking>It failed.</thinking>\n<result>Sent.</result>", ["Sent."]),
        ("[INFO] refund failed\n12:00:01 retrying\nSent.", ["Sent."]),
        ("[INFO] Sent.", ["Sent."]),
        ('I sent "Payment failed" to Bo.', ['I sent "…" to Bo.']),
        ('The tool returned "Payment failed"', ["The tool returned Payment failed"]),
        ("| Step | State |\n|---|---|\n| Mail | failed |", ["Mail: failed"]),
        ("I sent this message:\n\nIt failed.\n\nBye.", ["I sent this message:", "Bye."]),
        ('{"email_sent": false, "error": null}', ["email not sent."]),
        ("~~Sent.~~ It failed.", ["It failed."]),
    ],
)
def test_only_the_agents_own_words_remain(message, expected):
    assert sentences(message) == (expected, False)
