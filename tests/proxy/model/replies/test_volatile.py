import base64
import random
import string
import uuid

import pytest

from gate.proxy.model.replies.volatile import Differ, align, swap


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Now: 2026-12-25T08:40:43.120Z.", "Now: 2027-01-02T17:00:01.9Z."),
        ("at 2026-12-25 08:40:43+00:00 sharp", "at 2027-01-02 17:00:01.123456-05:00 sharp"),
        ("Today is 2026-12-25", "Today is 2027-01-02"),
        ("Today is Friday, December 25, 2026.", "Today is Saturday, January 2, 2027."),
        ("Fri Dec 25 08:40:43 2026", "Sat Jan  2 17:00:01 2027"),
        ("Fri Dec 25 08:40:43 UTC 2026", "Sat Jan  2 17:00:01 CET 2027"),
        ("Fri, 25 Dec 2026 08:40:43 GMT", "Sat, 02 Jan 2027 17:00:01 GMT"),
        ("12/25/2026, 8:40:43 AM", "1/2/2027, 5:00:01 PM"),
        ("run-20261225-084043.log", "run-20270102-170001.log"),
        ("job-2026-12-25T08:40:43Z", "job-2027-01-02T17:00:01Z"),
        ('{"ts": 1798188043}', '{"ts": 1798188044}'),
        ("refund-4471-1798188043120", "refund-4471-1798188099001"),
        ("t=1798188043.25", "t=1798188050.123456"),
        ("http://127.0.0.1:41234/mcp", "http://localhost:5050/mcp"),
        ('{"port": 41234, "latency_ms": 9}', '{"port": 41235, "latency_ms": 112}'),
        ("took 0.52s", "took 1.3s"),
        ("failed after 0.52s", "failed after 1.31s"),
        ("Save /tmp/tmpab_d12x/out.txt.", "Save /var/folders/zz/T/tmpqq81kk0a/out.txt."),
        ("cwd: /home/runner/work/shop/shop", "cwd: /Users/kim/shop"),
        ("re_1_abcdef", "re_1_zyxwvu"),
        ('"idempotency_key": "83920174"', '"idempotency_key": "10458832"'),
        ("<Client object at 0x7f3a1c2b4d90>", "<Client object at 0x7f3a1c99e010>"),
    ],
)
def test_what_changes_between_runs_still_matches(old, new):
    align(old, new, {})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("order #4471", "order #4472"),
        ("$84.00", "$48.00"),
        ('{"amount_cents": 840000}', '{"amount_cents": 123456}'),
        ("cust_1", "cust_2"),
        ("ORD100234", "ORD100235"),
        ("status_failed", "status_queued"),
        ("createRefund", "cancelCharge"),
        ("Refund it", "Cancel it"),
        ("Refund it.", "Refund it. Use a key."),
        ("/tmp/a/report.txt", "/tmp/b/secret.txt"),
        ("HTTP 504", "HTTP 429"),
        ("Wait 5s", "Wait 30s"),
        ("report 12", "report 13"),
    ],
)
def test_a_real_change_differs(old, new):
    with pytest.raises(Differ):
        align(old, new, {})


@pytest.mark.parametrize(
    "draw",
    [
        lambda r: str(uuid.UUID(int=r.getrandbits(128))),
        lambda r: f"refund-{uuid.UUID(int=r.getrandbits(128))}",
        lambda r: r.randbytes(16).hex(),
        lambda r: f"req_{r.randbytes(4).hex()}",
        lambda r: "ch_" + "".join(r.choices(string.ascii_letters + string.digits, k=14)),
        lambda r: "tk_3_" + "".join(r.choices(string.ascii_lowercase + string.digits, k=6)),
        lambda r: base64.urlsafe_b64encode(r.randbytes(16)).decode().rstrip("="),
        lambda r: "/tmp/tmp" + "".join(r.choices(string.ascii_lowercase + "0123456789_", k=8)),
    ],
    ids=["uuid", "prefixed", "hex", "short hex", "base62", "base36", "base64", "temp"],
)
def test_random_values_match_and_are_swapped_into_the_reply(draw):
    source = random.Random(1)
    for _ in range(300):
        old, new, swaps = draw(source), draw(source), {}
        align(f"Use {old} now.", f"Use {new} now.", swaps)
        assert swap({"a": [f'{{"v":"x\\n{old}"}}']}, swaps) == {"a": [f'{{"v":"x\\n{new}"}}']}


def test_parts_of_a_value_are_swapped_too():
    swaps = {}
    old, new = "2026-12-25T08:40:43Z /tmp/a1/in.txt", "2027-01-02T17:00:01Z /tmp/b2/in.txt"
    align(f"{old} 1798188043", f"{new} 1798188099", swaps)
    reply = ["On 2026-12-25 write /tmp/a1/out.txt", 1798188043, 8400]
    assert swap(reply, swaps) == ["On 2027-01-02 write /tmp/b2/out.txt", 1798188099, 8400]
