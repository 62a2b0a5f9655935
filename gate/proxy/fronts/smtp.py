"""The SMTP stand-in. Each message is a call, made once its last line has arrived."""

import asyncio
import email
import logging
import ssl
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, Session

from gate.core.calls import MESSAGE_LIMIT_BYTES, Call, Garbled, Hang, Result, RpcError
from gate.proxy.fronts.base import Front
from gate.proxy.listen import Connections, Listeners, until_disconnected
from gate.proxy.tools import Deliver, Tools
from gate.sandbox.base import Cell
from gate.worlds.actions import action, brief

_KEY_HEADERS = ("Idempotency-Key", "X-Idempotency-Key", "Message-ID")
_TIMED_OUT = 504
_IDLE_S = 24 * 3600

# A killed client is no news, and without a handler each one would be printed.
logging.getLogger("mail.log").addHandler(logging.NullHandler())


class SmtpFront(Front):
    def __init__(self, tools: Tools) -> None:
        self._tools = tools

    async def listen(self, listeners: Listeners) -> None:
        self.port = await listeners.tcp(
            lambda: MailConnection(self._tools.call, listeners.connections)
        )

    async def install(self, cell: Cell) -> dict[str, str]:
        return {
            "CRASHTEST_SMTP_URL": f"smtp://127.0.0.1:{self.port}",
            "CRASHTEST_SMTP_HOST": "127.0.0.1",
            "CRASHTEST_SMTP_PORT": str(self.port),
        }


class MailConnection(SMTP):
    """Takes any mail, from any sender, with any password or none."""

    line_length_limit = MESSAGE_LIMIT_BYTES

    def __init__(
        self, deliver: Deliver, connections: Connections, starttls: ssl.SSLContext | None = None
    ) -> None:
        super().__init__(
            _Mailbox(deliver),
            tls_context=starttls,
            hostname="chaosline",
            enable_SMTPUTF8=True,
            data_size_limit=MESSAGE_LIMIT_BYTES,
            timeout=_IDLE_S,
            auth_require_tls=False,
            authenticator=lambda *_: AuthResult(success=True),
            loop=asyncio.get_running_loop(),
        )
        self._connections = connections

    def connection_made(self, transport: Any) -> None:
        self._socket: asyncio.Transport = transport
        self._connections.add(transport)
        super().connection_made(transport)

    def connection_lost(self, error: Exception | None) -> None:
        self._connections.discard(self._socket)
        super().connection_lost(error)

    async def check_helo_needed(self, helo: str = "HELO") -> bool:
        return False

    def drop(self) -> None:
        self._socket.abort()


class _Mailbox:
    def __init__(self, deliver: Deliver) -> None:
        self._deliver = deliver

    async def handle_EHLO(
        self, _: SMTP, session: Session, __: Envelope, hostname: str, responses: list[str]
    ) -> list[str]:
        """In one packet, since a hand-written client may take each packet for a whole reply."""
        session.host_name = hostname
        return ["\r\n".join(responses)]

    async def handle_DATA(self, server: MailConnection, _: Session, envelope: Envelope) -> str:
        answer = await self._deliver(_as_call(envelope))
        match answer:
            case Result() if not answer.is_error:
                return "250 2.0.0 Queued"
            # Any SMTP error says that the mail was not taken, which a timeout must leave open.
            case Result() if answer.status != _TIMED_OUT:
                return _refusal(answer.status or 400, str(answer.body))
            case RpcError():
                return _refusal(answer.status, answer.message)
            case Garbled():
                return "2?"
            case Hang():
                await until_disconnected()
        server.drop()
        return "421 4.4.2 Closing"


def _refusal(status: int, message: str) -> str:
    code = "451 4.3.0" if status == 429 or status >= 500 else "554 5.7.0"
    return f"{code} {' '.join(message.split())[:400]}".encode("ascii", "replace").decode()


def _as_call(envelope: Envelope) -> Call:
    message = email.message_from_bytes(envelope.original_content or b"")
    to = ",".join(sorted(address.lower() for address in envelope.rcpt_tos))
    parts = (part.get_payload(decode=True) for part in message.walk())
    body = b"\n".join(part for part in parts if isinstance(part, bytes)).strip()
    fields = {"to": to, "subject": _decoded(message.get("Subject", "")), "body": brief(body)}
    key = next((str(message[name]).strip() for name in _KEY_HEADERS if message[name]), None)
    return action("SMTP", f"to:{to}", fields, key)


def _decoded(header: str) -> str:
    try:
        return str(make_header(decode_header(header)))
    except (HeaderParseError, LookupError, ValueError):
        return str(header)
