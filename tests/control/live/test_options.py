import pytest

from gate.control.live.options import parse_address, parse_labels, parse_push_url
from gate.core.errors import UsageError


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("8080", "127.0.0.1:8080"),
        (":0", "127.0.0.1:0"),
        ("LocalHost:1", "localhost:1"),
        ("[::1]:9", "[::1]:9"),
        ("http://127.0.0.1:5/", "127.0.0.1:5"),
    ],
)
def test_an_address_defaults_to_loopback(text, address):
    assert str(parse_address("--web", text)) == address


@pytest.mark.parametrize("text", ["", "localhost", "127.0.0.1:70000", "a b:1", ":-1"])
def test_a_bad_address_names_its_flag(text):
    with pytest.raises(UsageError, match="--web must be HOST:PORT"):
        parse_address("--web", text)


def test_another_address_needs_a_token(monkeypatch):
    monkeypatch.setenv("CHAOSLINE_CONTROL_TOKEN", " ")
    with pytest.raises(UsageError, match=r"needs a token\. Set CHAOSLINE_CONTROL_TOKEN"):
        parse_address("--mcp", "0.0.0.0:1")
    monkeypatch.setenv("CHAOSLINE_CONTROL_TOKEN", "secret")
    assert parse_address("--mcp", "0.0.0.0:1").host == "0.0.0.0"


def test_a_push_url_holds_no_credential():
    with pytest.raises(UsageError, match="CHAOSLINE_STREAM_TOKEN") as error:
        parse_push_url("https://me:hunter2@localhost/")
    assert "hunter2" not in str(error.value)
    with pytest.raises(UsageError, match="must be an http"):
        parse_push_url("localhost:80")


def test_labels_are_pairs():
    assert parse_labels(["a=1, b=x=y", "c="]) == {"a": "1", "b": "x=y", "c": ""}
    with pytest.raises(UsageError, match="NAME=VALUE"):
        parse_labels(["nightly"])
