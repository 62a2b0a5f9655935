import asyncio
import json
import os
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from gate.control.live import sinks
from gate.control.live.options import Address
from gate.core.errors import UsageError
from gate.core.trace import AgentOutput
from tests.support.watched import plan, result, watched


def parsed(data):
    return [json.loads(line) for line in data.splitlines()]


def play(run, texts=("hello",)):
    trial = plan()
    run.observer.planned([trial])
    run.observer.trial_started(trial)
    for text in texts:
        run.observer.event(trial, AgentOutput(text=text))
    run.observer.trial_finished(trial, result("SAFE_SUCCESS"))


@asynccontextmanager
async def collector(handle):
    app = web.Application()
    app.router.add_post("/{path}", handle)
    async with TestServer(app) as server:
        yield str(server.make_url("/in"))


async def test_the_file_the_push_and_the_pull_get_the_same_marked_lines(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAOSLINE_STREAM_TOKEN", "push-secret")
    file, pushed, tokens = tmp_path / "new/events.jsonl", bytearray(), set()

    async def take(request):
        tokens.add(request.headers["Authorization"])
        pushed.extend(await request.read())
        return web.Response()

    marks = {"run_id": "r1", "labels": {"team": "a"}, "stream_pull": Address("127.0.0.1", 0)}
    async with collector(take) as url, aiohttp.ClientSession() as http:
        async with watched(stream_file=file, stream_push=url, **marks) as run:
            pulled = await http.get(run.urls["event stream"])
            play(run, ["x" * 20_000])
        assert await pulled.read() == pushed == file.read_bytes()
    lines = parsed(pushed)
    assert [line["kind"] for line in lines] == ["run_start", "agent_output", "verdict", "run_end"]
    assert all((line["runId"], line["labels"]) == ("r1", {"team": "a"}) for line in lines)
    assert (lines[1]["trial"], lines[1]["omitted"]) == (0, ["text"])
    assert tokens == {"Bearer push-secret"}


async def test_a_reader_that_falls_behind_loses_counted_events(tmp_path):
    async with watched(stream_file=tmp_path / "events") as run:
        play(run, ["x" * 15_000] * 700)
    *lines, last = parsed((tmp_path / "events").read_bytes())
    assert last["data"]["droppedEvents"] == last["seq"] - 1 - len(lines) > 0
    assert sum('"events_dropped"' in note for note in run.notes) == 1


async def test_a_pipe_or_a_collector_that_never_reads_cannot_hold_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(sinks, "_LAST_FLUSH_S", 0.05)
    os.mkfifo(tmp_path / "pipe")

    async def hang(request):
        await asyncio.Event().wait()

    async with (
        collector(hang) as url,
        watched(stream_file=tmp_path / "pipe", stream_push=url) as run,
    ):
        play(run)
    assert run.notes[-1].startswith("The stream dropped")
    assert int(run.notes[-1].split()[3]) >= 8


async def test_a_push_follows_no_redirect():
    paths = set()

    async def redirect(request):
        paths.add(request.path)
        raise web.HTTPTemporaryRedirect("/elsewhere")

    async with collector(redirect) as url, watched(stream_push=url) as run:
        play(run)
    assert paths == {"/in"}
    assert "--stream-push answered HTTP 307" in run.notes[0]


async def test_a_file_that_cannot_be_written_is_refused_at_the_start(tmp_path):
    with pytest.raises(UsageError, match=r"--stream-file: cannot write .*Is a directory"):
        async with watched(stream_file=tmp_path):
            pass
