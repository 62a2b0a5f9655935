"""A small loopback HTTP server for fakes: routes, a record of requests, and planned failures."""

import json
import re
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

DROP = 0
"""In place of a status: close the connection with no answer."""


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def token(self):
        return self.headers.get("Authorization", "").partition(" ")[2]


@dataclass
class Reply(Exception):
    """Return it, or raise it to refuse."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class _Failure:
    pattern: str
    reply: Reply
    times: float
    lands: bool


class FakeServer:
    def __init__(self):
        self.requests = []
        self._routes, self._failures, self._hooks = [], [], []
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def route(self, pattern, handler):
        """`pattern` matches the whole of "METHOD /path". Its groups go to `handler`."""
        self._routes.append((pattern, handler))

    def fail(self, pattern, status, *, times=float("inf"), lands=False, message="", headers=()):
        """Answer `status` where `pattern` is found. With `lands`, the request takes effect too."""
        reply = Reply(status, {"message": message or "Planned failure"}, dict(headers))
        self._failures.append(_Failure(pattern, reply, times, lands))

    def before(self, pattern, action):
        """Run `action` once, just before the next matching request: the other side of a race."""
        self._hooks.append((pattern, action))

    def seen(self, pattern):
        return [r for r in self.requests if re.search(pattern, f"{r.method} {r.path}")]

    def _answer(self, request):
        line = f"{request.method} {request.path}"
        with self._lock:
            self.requests.append(request)
            for hook in [hook for hook in self._hooks if re.search(hook[0], line)]:
                self._hooks.remove(hook)
                hook[1]()
            for failure in self._failures:
                if failure.times > 0 and re.search(failure.pattern, line):
                    failure.times -= 1
                    if failure.lands:
                        self._dispatch(line, request)
                    return failure.reply
            return self._dispatch(line, request)

    def _dispatch(self, line, request):
        for pattern, handler in self._routes:
            if match := re.fullmatch(pattern, line):
                try:
                    answer = handler(request, *match.groups())
                except Reply as refusal:
                    return refusal
                return answer if isinstance(answer, Reply) else Reply(200, answer)
        return Reply(404, {"message": "Not Found"})


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        query = dict(parse_qsl(url.query))
        reply = self.server.answer(
            Request(self.command, unquote(url.path), query, self.headers, body)
        )
        if reply.status == DROP:
            return
        data = b"" if reply.body is None else reply.body
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
