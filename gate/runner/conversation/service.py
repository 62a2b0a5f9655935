"""An agent that is a web service: once it listens, it is posted each of the user's messages."""

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import aiohttp

from gate.core.errors import SetupError
from gate.core.loose import parse
from gate.core.record import JsonObject
from gate.core.recorder import Recorder
from gate.core.trace import AgentOutput, ExitReason, FaultFired, ModelRequest, ToolCall, UserTurn
from gate.runner.conversation.base import LOOK_EVERY_S, pause
from gate.runner.conversation.reply import answer_in, text_paths
from gate.runner.conversation.request import PORT, AgentRequest
from gate.runner.life import OUTPUT_LIMIT_BYTES, Life, Output
from gate.runner.plan import TrialPlan
from gate.sandbox.base import Cell, Process
from gate.settings import spell

_IDLE_BEFORE_LISTENING_S = 15
_BACKGROUND_WORK_S = 5
_LOG_LINES = 10


class _NoAnswer(Exception):
    """The service failed the request. To its user that is a crash."""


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
        self._history: list[JsonObject] = []
        self._listened = False
        self._outcome: str | _NoAnswer | None = None

    async def talk(self, process: Process, stdout: Output) -> None:
        self._outcome = None
        self._listened = False
        if not await self._listens(process):
            return
        self._listened = True
        self._exposed = self._exposed or await self._cell.expose(self._port)
        try:
            self._outcome = await self._converse()
        except _NoAnswer as failure:
            self._outcome = failure
        # What it does after it has replied counts too, and so does the traceback that it logs.
        with suppress(TimeoutError):
            async with asyncio.timeout(_BACKGROUND_WORK_S):
                await pause(process, stdout, self._recorder.events)

    def conclude(self, life: Life) -> Life:
        log = life.stdout + life.stderr
        if not self._listened and life.reason in (ExitReason.EXITED, ExitReason.DEADLINE):
            last_lines = self._recorder.redactor.text(log).strip().splitlines()[-_LOG_LINES:]
            raise SetupError(
                f"The agent's server never listened on 127.0.0.1:{self._port}. Have it take its "
                f"port from PORT, or write {PORT} in its command. "
                + ("Its last lines:\n" + "\n".join(last_lines) if last_lines else "It was silent.")
            )
        if isinstance(self._outcome, str):
            return replace(life, code=0, stdout=self._outcome, stderr=log, is_reply=True)
        if self._outcome:
            log += f"\n{self._outcome}"
        return replace(life, code=life.code or 1, stdout="", stderr=log, is_reply=True)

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

    async def _converse(self) -> str:
        timeout = aiohttp.ClientTimeout()
        connector = aiohttp.TCPConnector(force_close=True)
        async with aiohttp.ClientSession(
            connector=connector, timeout=timeout, cookie_jar=self._cookies
        ) as client:
            while True:
                answer = await self._post(client, self._messages[0])
                if len(self._messages) == 1:
                    return answer
                self._history += [
                    {"role": "user", "content": self._messages.pop(0)},
                    {"role": "assistant", "content": answer},
                ]
                self._recorder.record(AgentOutput(text=answer, is_reply=True))
                self._recorder.record(UserTurn(text=self._messages[0]))

    async def _post(self, client: aiohttp.ClientSession, message: str) -> str:
        request, body = self._request, bytearray()
        path = request.path(self._port, self._session)
        try:
            async with client.post(
                f"http://127.0.0.1:{self._exposed}{path}",
                json=request.body(message, self._session, self._history),
                headers={"Host": f"127.0.0.1:{self._port}"},
                allow_redirects=False,
            ) as reply:
                async for chunk in reply.content.iter_any():
                    body += chunk
                    if len(body) > OUTPUT_LIMIT_BYTES:
                        raise _NoAnswer(f"Its reply is over {OUTPUT_LIMIT_BYTES >> 20} MB.")
        except aiohttp.ClientError as error:
            raise _NoAnswer("Its server dropped the request without a whole reply.") from error
        return self._answer(reply, bytes(body))

    def _answer(self, reply: aiohttp.ClientResponse, body: bytes) -> str:
        path = self._request.answer_path
        answer = answer_in(body, reply.content_type, path)
        if reply.status < 300 and answer is not None:
            return answer
        text = " ".join(self._recorder.redactor.text(body.decode(errors="replace")).split())
        said = f"HTTP {reply.status}: {text[:300]}"
        began = any(isinstance(each, ToolCall | ModelRequest) for each in self._recorder.events)
        if 300 <= reply.status < 500 and not began:
            raise SetupError(
                f"The agent's server turned the task away ({said}). "
                f"Check {spell('agent-url')}, and shape the request with {spell('agent-body')}."
            )
        # An error reply can hold an answer, in the usual place.
        if answer and parse(body) is not None:
            return answer
        if reply.status >= 300 or self._has_met_a_fault():
            raise _NoAnswer(f"Its server replied with no answer, {said}")
        paths = ", ".join(text_paths(parse(body))[:8])
        raise SetupError(
            f"The agent's reply has no answer at {path or 'choices.0.message.content'}. "
            f"Say where it is with {spell('agent-answer')}. "
            + (f"It has text at: {paths}." if paths else f"It was {said}")
        )

    def _has_met_a_fault(self) -> bool:
        return any(isinstance(each, FaultFired) for each in self._recorder.events)
