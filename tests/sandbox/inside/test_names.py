import socket

from hypothesis import given, settings
from hypothesis import strategies as st

from gate.sandbox.inside.names import Names

HOSTS = st.from_regex(r"[A-Za-z0-9-]{1,20}(\.[a-z]{1,9}){0,3}", fullmatch=True)


def query(host, kind):
    labels = b"".join(bytes([len(label)]) + label for label in host.encode().split(b"."))
    return b"id\1\0\0\1" + bytes(6) + labels + b"\0\0" + bytes([kind]) + b"\0\1"


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(HOSTS, max_size=5))
def test_each_name_gets_a_loopback_address_that_leads_back_to_it(hosts):
    names = Names()
    for host in hosts * 2:
        address = socket.inet_ntoa(names.answer(query(host, 1))[0][-4:])
        assert address.startswith("127.")
        assert names.name_at(address) == host.lower().encode()
        assert names.answer(query(host, 28))[0][6:8] == b"\0\0"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary(max_size=60))
def test_any_bytes_get_a_reply_to_their_id_or_none(data):
    reply, _ = Names().answer(data)
    assert not reply or reply[:2] == data[:2]
