"""The contract that both sandboxes keep."""

import asyncio
import errno
import os
import socket
import stat
import struct
from contextlib import closing

import pytest
import pytest_asyncio

from gate.core.errors import SetupError, UsageError
from gate.sandbox.base import Exit, SandboxSettings
from gate.sandbox.open import open_sandbox
from tests.support.cells import echo, outcome, output, python, serving, start, write_tree

pytestmark = pytest.mark.asyncio(loop_scope="module")

# Each runaway holds a connection, so the test sees it die without knowing its pid.
RUNAWAYS = """
    import os, signal, socket, sys, time
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    def hold():
        peer = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
        peer.set_inheritable(True)
        os.execve("/bin/sleep", ["sleep", "600"], {})
    if os.fork() == 0:
        hold()
    if os.fork() == 0:
        os.setsid()
        hold()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            hold()
        os._exit(0)
    sys.stdin.read()
"""


class Runaways:
    def __init__(self):
        self._readers = asyncio.Queue()

    async def handle(self, reader, writer):
        self._readers.put_nowait(reader)

    async def started(self):
        self._held = [await self._readers.get() for _ in range(3)]

    async def assert_gone(self):
        async with asyncio.timeout(60):
            await asyncio.gather(*(held.read() for held in self._held), return_exceptions=True)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    files = {"note é.txt": "original", ".git/config": "token", "plain.txt": "not a program"}
    return write_tree(tmp_path_factory.mktemp("work späce"), files)


@pytest_asyncio.fixture(
    scope="module",
    loop_scope="module",
    params=["local", pytest.param("docker", marks=pytest.mark.docker)],
)
async def sandbox(request, workspace):
    async with open_sandbox(SandboxSettings(request.param, workspace), print) as opened:
        assert opened.isolation == request.param
        yield opened


async def test_streams_and_the_exit_code_come_through_byte_for_byte(sandbox):
    data = bytes(range(256)) * 12_000
    async with sandbox.cell() as cell:
        process = await start(cell, ["sh", "-c", "cat; echo oops >/dev/stderr; exit 3"])
        assert await outcome(process, data) == (Exit(3), data, b"oops\n")


async def test_arguments_and_variables_meet_no_shell(sandbox, monkeypatch):
    monkeypatch.setenv("GATE_ONLY", "secret")
    text = "$(echo no) 'é' * ;\n=" + "x" * 100_000
    script = 'printf "%s|%s|%s" "$1" "$TEXT" "${GATE_ONLY-unset}"'
    async with sandbox.cell() as cell:
        printed = await output(cell, ["sh", "-c", script, "sh", text], TEXT=text)
    assert printed == f"{text}|{text}|unset"


async def test_a_command_holds_only_its_three_streams_and_ignores_no_signal(sandbox):
    source = """
        import os
        print([fd for fd in range(64) if os.path.exists(f"/dev/fd/{fd}")])
    """
    async with sandbox.cell() as cell:
        assert await output(cell, python(source)) == "[0, 1, 2]"
        for name, code in (("PIPE", 141), ("INT", 130), ("TERM", 143)):
            process = await start(cell, ["sh", "-c", f"kill -{name} $$; sleep 5"])
            assert await process.wait() == Exit(code)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-agent"], "Cannot start 'no-such-agent': no such file"),
        (["./plain.txt"], "Make it executable"),
        (["python agent.py"], "No shell runs it"),
        ([], "The command is empty"),
        (["echo", "a\0b"], "NUL character"),
    ],
)
async def test_a_command_that_cannot_start_says_why_and_spoils_nothing(sandbox, command, message):
    async with sandbox.cell() as cell:
        with pytest.raises(SetupError, match=message):
            await start(cell, command)
        assert await output(cell, ["echo", "fine"]) == "fine"


async def test_writing_to_a_command_that_does_not_read_is_harmless(sandbox):
    async with sandbox.cell() as cell:
        process = await start(cell, ["true"])
        assert await outcome(process, bytes(5_000_000)) == (Exit(0), b"", b"")
        await process.write(b"more")
        await process.kill()
        assert await process.wait() == Exit(0)


@pytest.mark.parametrize("ending", ["kill", "exit"])
async def test_children_that_left_the_group_or_were_orphaned_end_too(sandbox, ending):
    runaways = Runaways()
    async with serving(runaways.handle) as port, sandbox.cell([port]) as cell:
        process = await start(cell, python(RUNAWAYS, port))
        await runaways.started()
        await (process.kill() if ending == "kill" else process.close_stdin())
        assert await outcome(process) == (Exit(137 if ending == "kill" else 0), b"", b"")
        await runaways.assert_gone()


async def test_a_trial_that_is_cancelled_again_and_again_leaves_no_process(sandbox):
    runaways = Runaways()

    async def trial(port):
        async with sandbox.cell([port]) as cell:
            await (await start(cell, python(RUNAWAYS, port))).wait()

    async with serving(runaways.handle) as port:
        task = asyncio.create_task(trial(port))
        await runaways.started()
        while task.cancel():
            await asyncio.sleep(0.001)
        assert task.cancelled()
        await runaways.assert_gone()


async def test_a_flood_that_nobody_reads_can_still_be_killed(sandbox):
    async with sandbox.cell() as cell:
        process = await start(cell, ["yes"])
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(process.wait(), 0.3)
        await process.kill()
        assert await process.wait() == Exit(137)
        assert len(await process.stdout.read()) < 4_000_000


async def test_a_killed_command_starts_again_and_finds_its_files(sandbox):
    script = 'echo x >> state; echo x >> "$1/state"; cat state "$1/state" | wc -l; exec sleep 600'
    async with sandbox.cell() as cell:
        for lines in (2, 4, 6):
            process = await start(cell, ["sh", "-c", script, "sh", cell.scratch])
            assert int(await process.stdout.readline()) == lines
            await process.kill()


async def test_files_are_read_while_the_command_runs_and_through_no_link(sandbox):
    script = """cd "$1"; test -d box/empty; cp box/a/in box/out; mkfifo box/pipe
        ln -s ../private box/link; ln -s .. box/up; ln -s box alias; echo ready; exec sleep 600"""
    async with sandbox.cell() as cell:
        await cell.write_files({"box/a/in": b"\xff\0", "box/empty/": b"", "private": b"no"})
        process = await start(cell, ["sh", "-ec", script, "sh", cell.scratch])
        assert await process.stdout.readline() == b"ready\n"
        assert await cell.read_files("box") == {"a/in": b"\xff\0", "out": b"\xff\0"}
        assert await cell.read_files("alias") == {}
        assert await cell.read_files("absent") == {}
        with pytest.raises(UsageError, match="leaves its folder"):
            await cell.write_files({"../outside": b""})


async def test_the_bridge_carries_both_ways_with_no_environment(sandbox):
    data = os.urandom(200_000)
    async with serving(echo) as port, sandbox.cell([port]) as cell:
        process = await cell.start(cell.bridge_command(port), {})
        await process.write(data)
        assert await process.stdout.readexactly(len(data)) == data
        assert await outcome(process) == (Exit(0), b"", b"")


async def test_a_half_close_leaves_the_reply_open_and_a_reset_stays_a_reset(sandbox):
    source = """
        import socket, sys
        for request in (b"count me", b"reset"):
            peer = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
            peer.sendall(request)
            peer.shutdown(socket.SHUT_WR)
            try:
                print(peer.makefile().read())
            except ConnectionResetError:
                print("was reset")
    """

    async def handle(reader, writer):
        request = await reader.read()
        if request == b"reset":
            peer = writer.get_extra_info("socket")
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        else:
            writer.write(b"%d" % len(request))
        writer.close()

    async with serving(handle) as port, sandbox.cell([port]) as cell:
        assert await output(cell, python(source, port)) == "8\nwas reset"


async def test_a_slow_reader_holds_up_its_own_connection_and_no_other(sandbox):
    source = """
        import socket, sys
        stuck, other = (socket.create_connection(("127.0.0.1", int(p))) for p in sys.argv[1:])
        stuck.settimeout(0.5)
        sent = 0
        try:
            while sent < 500_000_000:
                sent += stuck.send(bytes(1 << 16))
        except TimeoutError:
            other.sendall(b"alive")
            print(other.recv(5).decode(), sent < 100_000_000)
    """

    async def never_read(reader, writer):
        pass

    async with (
        serving(never_read) as stuck,
        serving(echo) as other,
        sandbox.cell([stuck, other]) as cell,
    ):
        assert await output(cell, python(source, stuck, other)) == "alive True"


async def test_a_server_in_a_second_cell_is_reached_through_expose(sandbox):
    source = """
        import socket
        server = socket.create_server(("127.0.0.1", 0))
        print(server.getsockname()[1])
        peer = server.accept()[0]
        peer.sendall(peer.makefile("rb").read().upper())
    """

    async def trial(word):
        async with sandbox.cell(), sandbox.cell() as cell:
            process = await start(cell, python(source))
            port = await cell.expose(int(await process.stdout.readline()))
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(word)
            writer.write_eof()
            reply = await reader.read()
            writer.close()
            return reply

    assert await asyncio.gather(trial(b"one"), trial(b"two")) == [b"ONE", b"TWO"]


async def test_eight_cells_listen_at_once_each_on_its_free_port(sandbox):
    source = """
        import socket, sys
        input()
        server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
        print("listening")
        while True:
            server.accept()[0].sendall(sys.argv[2].encode())
    """

    async def trial(number):
        async with sandbox.cell() as cell:
            port = cell.free_port()
            process = await start(cell, python(source, port, number))
            assert not await cell.listens(port)
            await process.write(b"go\n")
            await process.stdout.readline()
            assert await cell.listens(port)
            reader, writer = await asyncio.open_connection("127.0.0.1", await cell.expose(port))
            with closing(writer):
                return int(await reader.read(1))

    assert await asyncio.gather(*map(trial, range(8))) == list(range(8))


def is_ours(fd):
    """Whether a descriptor is open, and is no connection to the engine, whose client pools some."""
    try:
        if not stat.S_ISSOCK(os.fstat(fd).st_mode):
            return True
        with socket.socket(fileno=os.dup(fd)) as peer:
            return peer.family != socket.AF_UNIX or not peer.getpeername()
    except OSError as error:
        return error.errno != errno.EBADF


async def test_cells_leave_no_descriptor_open(sandbox):
    async def trial():
        async with sandbox.cell() as cell:
            await cell.expose(1234)
            await output(cell, ["true"])
            await start(cell, ["yes"])
        await asyncio.sleep(0.05)
        return sum(map(is_ours, range(1024)))

    counts = [await trial() for _ in range(5)]
    assert min(counts[-2:]) <= max(counts[:2])
