import random
import uuid

import pytest

from gate.worlds.normalize import normalize_name


@pytest.mark.parametrize(
    "part",
    [
        "0b9e7a52-6f1c-4c0e-9d3a-5e8f2a7b1c44",
        "9f86d081",
        "1767225600123",
        "1767225600.123456",
        "2026-01-01T10-20-30",
        "re_2_k3x9qa",
        "k3x9qa7zp1m",
        "aBxKqZwLpR",
        "mail1767225600123",
        "ab1767225600cd09e7a526f1c4c0e9d3",
    ],
)
def test_a_clock_or_a_random_id_is_masked(part):
    assert normalize_name(f"/jobs/{part}/run") == "/jobs/{id}/run"


@pytest.mark.parametrize(
    "name", ["/v1/payment_intents/1182/confirm", "/closeSupportTicket/T-77", "invoice2026.txt"]
)
def test_a_plain_name_stays(name):
    assert normalize_name(name) == name


def test_no_draw_of_a_uuid_or_a_hex_token_changes_a_name():
    draw = random.Random(0)
    for _ in range(5000):
        token = draw.randbytes(16)
        name = f"{token.hex()}/{token[:4].hex()}-{uuid.UUID(bytes=token)}.txt"
        assert normalize_name(name) == "{id}/{id}-{id}.txt"
