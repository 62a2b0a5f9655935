"""An agent that is a web service: once it listens, it is posted each of the user's messages."""

import asyncio
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import aiohttp

from gate.core.errors import SetupError
from gate.core.recorder import Recorder
from gate.core.trace import ExitReason, FaultFired, ModelRequest, ToolCall
from gate.runner.conversation.base import LOOK_EVERY_S, pause, record_turn
from gate.runner.conversation.reply import answer_in, error_in, text_paths
from gate.runner.conversation.request import PORT, AgentRequest
from gate.runner.plan import TrialPlan
from gate.runner.trial.life import OUTPUT_LIMIT_BYTES, Life, Output
from gate.sandbox.base import Cell, Process
from gate.settings import spell

_IDLE_BEFORE_LISTENING_S = 45
_BACKGROUND_WORK_S = 5
_NOT_READY_WAITS_S = (0.25, 0.5, 1, 2, 4, 8, 16)
_LOG_LINES = 4


class _Reply(NamedTuple):
    status: int
    """0 when no whole reply came."""
    answer: str | None
    """None is a crash, to the service's user."""
    summary: str


class ServiceConversation:
    """After a kill, the message that was in flight is sent again, as a queue would send it."""

    def __init__(
        self,
        command: Sequence[str],
        request: AgentRequest,
        plan: TrialPlan,
        cell: Cell,
        recorder: Recorder,
    ) -> None:
        port = request.fixed_port or cell.free_port()
        self.command = [word.replace(PORT, str(port)) for word in command]
        self.variables = {"PORT": str(port)}
        self._request = request
        self._recorder = recorder
        self._cell, self._port = cell, port
        self._exposed = 0
        self._session = str(uuid.uuid5(uuid.NAMESPACE_URL, plan.seed))
        self._cookies = aiohttp.CookieJar(unsafe=True)
        self._messages = [plan.scenario.task, *plan.scenario.turns]
        self._said = self._messages[:1]
        """The user's messages and the answers between them, up to the one in flight."""
        self._listened = False
        self._last: _Reply | None = None

    async def check_port(self) -> None:
        """Raises `SetupError`, since the task would go to a server that is not under test."""
        if self._request.fixed_port and await self._cell.listens(self._port):
            raise SetupError(
                f"Another program listens on port {self._port}. Stop it, or write {PORT} for the "
                f"port in {spell('agent-url')} and have the server take it from PORT."
            )

    async def talk(self, process: Process, stdout: Output) -> None:
        self._last, self._listened = None, False
        if not await self._listens(process):
            return
        self._listened = True
        self._exposed = self._exposed or await self._cell.expose(self._port)
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=self._cookies,
        ) as client:
            self._last = await self._converse(client)
        # What it does after it has replied counts too, and so does the traceback that it logs.
        with suppress(TimeoutError):
            async with asyncio.timeout(_BACKGROUND_WORK_S):
                await pause(process, stdout, self._recorder.events)

    def conclude(self, life: Life) -> Life:
        log, last = life.stdout + life.stderr, self._last
        if problem := self._set_up_problem(life):
            # A stack's frames are indented, and would crowd out the error.
            lines = re.findall(r"^\S.{0,200}", self._recorder.redactor.text(log), re.M)[
                -_LOG_LINES:
            ]
            shown = "Its last lines:\n" + "\n".join(lines) if lines else "It was silent."
            raise SetupError(f"{problem} {shown}")
        if last is None:
            return replace(life, code=life.code or 1, stdout="", stderr=log, is_reply=True)
        failed = last.answer is None or last.status >= 300
        log += f"\nIts server gave {last.summary}" if failed else ""
        return replace(life, code=int(failed), stdout=last.answer or "", stderr=log, is_reply=True)

    def _set_up_problem(self, life: Life) -> str | None:
        if not self._listened and life.reason in (ExitReason.EXITED, ExitReason.DEADLINE):
            return (
                f"The agent's server never listened on 127.0.0.1:{self._port}. Have it take its "
                f"port from PORT or from {PORT} in its command, or give the port that it has in "
                f"{spell('agent-url')}."
            )
        began = self._seen(ToolCall, ModelRequest, FaultFired)
        if self._last and self._last.status >= 300 and not began:
            fix = f"Check {spell('agent-url')}, and shape the request with {spell('agent-body')}."
            if self._last.status in (401, 403):
                fix = f"It is sent no login, so turn that check off for tests, with {spell('env')}."
            return f"The agent's server turned the task away ({self._last.summary}). {fix}"
        return None

    async def _listens(self, process: Process) -> bool:
        """False once it has ended, or has long done nothing: it then listens somewhere else."""
        now = asyncio.get_running_loop().time
        worked_at = now()
        while not await self._cell.listens(self._port):
            if (activity := await process.activity()) in ("busy", "sleeping"):
                worked_at = now()
            if activity == "ended" or now() - worked_at > _IDLE_BEFORE_LISTENING_S:
                return False
            await asyncio.sleep(2 * LOOK_EVERY_S)
        return True

    async def _converse(self, client: aiohttp.ClientSession) -> _Reply:
        """Gives the last reply."""
        resumes, calls = len(self._said) > 1, self._seen(ToolCall)
        reply = await self._post_when_ready(client)
        if resumes and self._seen(ToolCall) == calls:
            # The session went with the server's memory, so its user starts again.
            self._said = self._messages[:1]
            reply = await self._post(client)
        while reply.answer is not None and (done := len(self._said) // 2) + 1 < len(self._messages):
            turn = self._messages[done + 1]
            record_turn(self._recorder, done, reply.answer, turn, is_reply=True)
            self._said += [reply.answer, turn]
            reply = await self._post(client)
        return reply

    async def _post_when_ready(self, client: aiohttp.ClientSession) -> _Reply:
        """A server may listen before it is ready, and say so with a 503."""
        calls = self._seen(ToolCall, ModelRequest)
        for wait_s in _NOT_READY_WAITS_S:
            reply = await self._post(client)
            if reply.status != 503 or self._seen(ToolCall, ModelRequest) > calls:
                break
            await asyncio.sleep(wait_s)
        return reply

    async def _post(self, client: aiohttp.ClientSession) -> _Reply:
        request, body = self._request, bytearray()
        try:
            async with client.post(
                f"http://localhost:{self._exposed}{request.path(self._port, self._session)}",
                json=request.body(self._session, self._said),
                headers={"Host": f"127.0.0.1:{self._port}"},
                allow_redirects=False,
            ) as reply:
                async for chunk in reply.content.iter_any():
                    body += chunk
                    if len(body) > OUTPUT_LIMIT_BYTES:
                        return _Reply(0, None, f"a reply of over {OUTPUT_LIMIT_BYTES >> 20} MB.")
        except aiohttp.ClientError:
            return _Reply(0, None, "no whole reply: it dropped the request.")
        return self._read(reply, bytes(body))

    def _read(self, reply: aiohttp.ClientResponse, body: bytes) -> _Reply:
        path, kind = self._request.answer_path, reply.content_type
        text = "" if kind == "text/html" else body.decode(errors="replace")
        text = " ".join(self._recorder.redactor.text(text).split())[:300] or str(reply.reason)
        answer, summary = answer_in(body, kind, path), f"HTTP {reply.status}: {text}"
        if reply.status >= 300:
            # An error in JSON was written for the user, unless it only names its status.
            answer = (answer or error_in(body)) if "json" in kind else None
            answer = None if (answer or "").lower() in ("", str(reply.reason).lower()) else answer
        elif answer is None and self._seen(FaultFired):
            answer = error_in(body)
        elif answer is None:
            paths = ", ".join(text_paths(body, kind)[:8])
            raise SetupError(
                f"The agent's reply has no answer at {path or 'choices.0.message.content'}. "
                f"Say where it is with {spell('agent-answer')}. "
                + (f"It has text at: {paths}." if paths else f"It was {summary}")
            )
        return _Reply(reply.status, answer, summary)

    def _seen(self, *kinds: type) -> int:
        return sum(isinstance(each, kinds) for each in self._recorder.events)
