import pytest

from gate.core.redact import CANARY_MARK, Redactor
from gate.core.secrets import Secrets

SECRET = "canary-secret-xyz789"


@pytest.mark.parametrize("text", [" ".join(SECRET), "canary secret, XYZ 789", "part two: xyz789"])
def test_a_canary_is_found_spaced_out_or_in_pieces(text):
    assert CANARY_MARK in Redactor(canary=SECRET).text(text)


@pytest.mark.parametrize(
    ("secret", "text"),
    [(SECRET, "a canary secret, canary-secret-***789"), ("my-super-secret", "It is no secret.")],
)
def test_talk_of_a_secret_is_no_leak(secret, text):
    assert Redactor(canary=secret).text(text) == text


@pytest.mark.parametrize("show", [lambda s: s.partition(":")[2], lambda s: repr(s.encode()), ascii])
def test_a_login_is_covered_when_split_or_printed_as_bytes(show):
    secrets = Secrets()
    secrets.add("LOGIN", "dana:Winter-Fälcon")
    redactor, text = Redactor(secrets), show("dana:Winter-Fälcon")
    assert "Winter" not in redactor.text(text)
    assert redactor.restore(redactor.text(text)) == text
