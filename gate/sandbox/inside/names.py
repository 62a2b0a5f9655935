"""A name server that gives every host name a loopback address of its own."""

from __future__ import annotations

import _socket

_HEADER_BYTES = 12
_A_RECORD = b"\0\1\0\1"
_FIRST_ADDRESS = 0x7F010001
_MOST_NAMES = 50_000


class Names:
    def __init__(self) -> None:
        self._addresses: dict[bytes, bytes] = {}
        self._names: dict[str, bytes] = {}

    def name_at(self, address: str) -> bytes:
        """The name that was given this address."""
        return self._names.get(address, b"localhost")

    def answer(self, query: bytes) -> tuple[bytes, str]:
        """The reply to a DNS query, and the address in it. Only IPv4 questions get one."""
        labels, end = [], _HEADER_BYTES
        while end < len(query) and (length := query[end]):
            labels.append(query[end + 1 : end + 1 + length])
            end += 1 + length
        kind = query[end + 1 : end + 5]
        if len(kind) < len(_A_RECORD):
            return b"", ""
        address = self._address_of(b".".join(labels).lower()) if kind == _A_RECORD else None
        counts = b"\0\1" + (b"\0\1" if address else b"\0\0") + bytes(4)
        # The record points back at the question's name, and lasts for an hour.
        record = b"\xc0\x0c" + _A_RECORD + b"\0\0\x0e\x10\0\4" + address if address else b""
        reply = query[:2] + b"\x85\x80" + counts + query[_HEADER_BYTES : end + 5] + record
        return reply, _socket.inet_ntoa(address) if address else ""

    def _address_of(self, name: bytes) -> bytes | None:
        if name not in self._addresses and len(self._addresses) < _MOST_NAMES:
            address = (_FIRST_ADDRESS + len(self._addresses)).to_bytes(4, "big")
            self._addresses[name] = address
            self._names[_socket.inet_ntoa(address)] = name
        return self._addresses.get(name)
