import asyncio
import sys

import pytest

from gate.core.calls import Call
from gate.core.errors import HarnessError
from gate.worlds.servers.effects import files, reads
from gate.worlds.servers.spec import ServerSpec
from tests.support.upstream import SERVERS, world_of

everywhere = pytest.mark.parametrize("place", ["file", "sqlite", "reads"])


def desk(*quirks, **fields):
    return ServerSpec(command=(sys.executable, "-S", "desk.py", *quirks), **fields)


def note(text="Call Ada", tool="add_note", **arguments):
    return Call(tool, {"text": text, **arguments})


async def outcomes(spec, *calls, main_tool=None):
    async with world_of(spec, main_tool=main_tool) as world:
        deliveries = [await world.deliver(call) for call in calls]
    return [
        one.effects[0].basis if one.effects else "absorbed" if one.replayed else "none"
        for one in deliveries
    ]


@everywhere
async def test_a_repeat_is_absorbed_or_not_as_the_server_shows(place):
    assert await outcomes(desk(place, "unique"), note(), note()) == ["observed", "absorbed"]
    assert await outcomes(desk(place), note(), note()) == ["observed", "observed"]


@everywhere
async def test_an_error_is_an_effect_only_when_it_landed(place):
    refused, landed = note(then="refuse"), note(then="fail")
    assert await outcomes(desk(place), refused, landed, refused) == ["none", "observed", "none"]
    assert await outcomes(desk(place), landed) == ["observed"]


@everywhere
async def test_a_change_that_is_made_backwards_is_undone(place):
    async with world_of(desk(place)) as world:
        calls = (note(), note(), note(tool="erase"))
        _, second, undo = [(await world.deliver(call)).effects[0] for call in calls]
    assert undo.undoes == second.id


async def test_with_nothing_to_look_at_the_reply_is_all():
    calls = (note(), note(), note(then="fail"), note(then="time out"))
    assert await outcomes(desk("unique"), *calls) == ["inferred", "inferred", "none", "unknown"]


async def test_a_status_that_stays_does_not_show_that_a_second_refund_was_absorbed():
    refund = Call("refund", {})
    assert await outcomes(desk("reads"), refund, refund) == ["observed", "inferred"]


@pytest.mark.parametrize("noise", ["ticks", "log=served.txt"])
async def test_what_changes_with_every_request_is_no_effect(noise):
    found = await outcomes(desk("reads", noise), note(then="refuse"), note(then="refuse"))
    assert found == ["none", "none"]


@everywhere
async def test_a_write_with_the_name_of_a_read_is_seen(place):
    ticket = note(tool="get_ticket")
    assert await outcomes(desk(place), ticket, ticket, main_tool="get_ticket") == ["observed"] * 2


async def test_a_file_that_another_read_changes_may_be_a_cache_unless_it_is_a_log():
    assert await outcomes(desk("file"), note(tool="get_ticket")) == ["unknown"]
    calls = Call("list_notes", {}), note(then="refuse")
    assert await outcomes(desk("log=served.txt"), *calls, main_tool="list_notes") == ["none"] * 2


async def test_a_program_is_judged_by_the_files_that_it_changes():
    commands = ["echo a >> f", "echo a >> f", "echo a > g", "echo a > g", "awk 1 f", ": deploy"]
    found = await outcomes(desk(), *(Call("shell", {"command": each}) for each in commands))
    assert found == ["observed", "observed", "observed", "absorbed", "none", "inferred"]


async def test_the_agents_own_files_are_no_effect():
    async with world_of(desk()) as world:
        cell = world.servers[0].cell
        await cell.write_files({f"{cell.workspace}/checkpoint.txt": b"Call Ada"})
        assert (await world.deliver(note(then="refuse"))).effects == ()


async def test_a_file_that_is_written_whole_replaces_itself_in_the_trials_copy():
    async with world_of(desk()) as world:
        writes = [{"path": f"{SERVERS}/out.txt", "content": text} for text in ("a", "b", "b")]
        first, second, again = [await world.deliver(Call("write_file", args)) for args in writes]
        cell = world.servers[0].cell
        assert await cell.read_file(f"{cell.workspace}/out.txt") == b"b"
    assert not (SERVERS / "out.txt").exists()
    assert first.effects[0].args == {"path": "out.txt", "content": "a"}
    assert (second.effects[0].replaces, again.replayed) == (first.effects[0].id, True)


async def test_writes_at_once_are_told_apart():
    async with world_of(desk("file", "unique")) as world:
        deliveries = await asyncio.gather(*(world.deliver(note(text)) for text in "abab"))
    assert [len(delivery.effects) for delivery in deliveries] == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("quirks", "real", "read"),
    [(["reads"], False, {"list_notes", "get_state"}), (["reads"], True, set()), ([], False, set())],
)
async def test_we_call_only_marked_reads_and_never_a_real_server(tmp_path, quirks, real, read):
    log = tmp_path / "calls"
    await outcomes(desk(*quirks, f"log={log}", allow_real_effects=real), note())
    assert {line.split()[0] for line in log.read_text().splitlines()} == {"add_note", *read}


async def test_a_read_that_has_grown_large_is_made_no_more(tmp_path, monkeypatch):
    monkeypatch.setattr(reads, "ALLOWANCE_BYTES", 300)
    log = tmp_path / "calls"
    found = await outcomes(desk("reads", f"log={log}"), *(note(f"n{n}") for n in range(30)))
    assert (found[0], found[-1]) == ("observed", "inferred")
    assert log.read_text().count("list_notes") < 15


async def test_a_repeat_is_unknown_once_the_workspace_has_cost_too_much_to_look_at(monkeypatch):
    async with world_of(desk("file", "unique")) as world:
        await world.deliver(note())
        monkeypatch.setattr(files, "ALLOWANCE_FILES", 1)
        (effect,) = (await world.deliver(note())).effects
    assert (effect.basis, effect.settle) == ("unknown", "tools: {add_note: {idempotent: true}}")


async def test_a_read_of_ours_that_ends_the_server_is_left_out_of_the_next_trial():
    avoided = set()
    async with world_of(desk("reads", "fragile"), avoided=avoided) as world:
        with pytest.raises(HarnessError):
            await world.deliver(note())
    async with world_of(desk("reads", "fragile"), avoided=avoided) as world:
        assert len((await world.deliver(note())).effects) == 1
