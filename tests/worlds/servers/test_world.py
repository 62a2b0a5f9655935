import asyncio

import pytest

from gate.core.calls import Call
from gate.core.errors import HarnessError, SetupError
from gate.worlds.base import Traits
from gate.worlds.servers import world as world_module
from gate.worlds.servers.group import Group
from gate.worlds.servers.spec import ToolSpec
from tests.support.upstream import charge, http_shop, shop, world_of

READ = Call("charges", {})


async def abandon(world, call):
    delivery = asyncio.create_task(world.deliver(call))
    await asyncio.sleep(0)
    delivery.cancel()


async def test_with_nothing_to_look_at_each_successful_write_is_an_inferred_effect():
    async with world_of(shop(allow_real_effects=True)) as world:
        calls = (charge(), charge(then="decline"), READ, charge())
        effects = [(await world.deliver(call)).effects for call in calls]
        closing = await world.close()
    assert [len(made) for made in effects] == [1, 0, 0, 1]
    first, second = effects[0][0], effects[3][0]
    assert (first.tool, first.args, first.basis) == ("charge", {"order": "A"}, "inferred")
    assert first.id != second.id
    assert (closing.withdrawn, closing.effects) == ((), ())
    assert closing.snapshot == [{"tool": "charge", "args": {"order": "A"}}] * 2


@pytest.mark.parametrize("evidence", [(), ("ledger",)], ids=["replies", "snapshot"])
@pytest.mark.parametrize(("quirks", "replayed"), [((), True), (("keyless",), False)])
async def test_a_repeated_key_is_a_replay_unless_the_server_ignores_it(evidence, quirks, replayed):
    async with world_of(shop(*evidence, *quirks)) as world:
        await world.deliver(charge(idempotencyKey="k"))
        again = await world.deliver(charge(idempotencyKey="k"))
    assert (again.replayed, len(again.effects)) == (replayed, 0 if replayed else 1)


async def test_the_scenario_overrules_the_servers_annotations():
    tools = {
        "charges": ToolSpec(read_only=False),
        "env": ToolSpec(read_only=True),
        "charge": ToolSpec(key_argument="order", identity=("order",)),
    }
    async with world_of(shop(), tools=tools) as world:
        assert world.traits("charge") == Traits(False, "order", ("order",))
        assert world.traits("nope") is None
        assert len((await world.deliver(READ)).effects) == 1
        assert (await world.deliver(Call("env", {}))).effects == ()


async def test_a_misspelt_tool_in_the_scenario_is_refused():
    with pytest.raises(SetupError, match=r"'viod' that no server has\. The nearest is 'void'"):
        async with world_of(shop(), tools={"viod": ToolSpec()}):
            pass


async def test_a_snapshot_is_the_truth_whatever_the_reply_says():
    async with world_of(shop("ledger", "seeded")) as world:
        denied = await world.deliver(charge(then="deny"))
        assert denied.reply.is_error
        (made,) = denied.effects
        assert (made.args, made.basis) == ({"order": "A", "then": "deny"}, "observed")
        assert (await world.deliver(Call("env", {}))).effects == ()
        (undo,) = (await world.deliver(Call("void", {"id": "ch_1"}))).effects
        assert (undo.tool, undo.undoes) == ("void", made.id)
        (deletion,) = (await world.deliver(Call("void", {"id": "ch_0"}))).effects
        assert deletion.undoes is None
        closing = await world.close()
    assert (closing.withdrawn, closing.effects, closing.snapshot) == ((), (), [])


async def test_a_snapshot_exposes_a_read_only_tool_that_writes():
    async with world_of(shop("ledger"), tools={"charge": ToolSpec(read_only=True)}) as world:
        assert len((await world.deliver(charge())).effects) == 1


async def test_concurrent_writes_each_get_their_own_entry():
    async with world_of(http_shop("ledger")) as world:
        calls = [charge("A", then="dawdle"), READ, charge("B"), charge("C", then="decline")]
        deliveries = await asyncio.gather(*map(world.deliver, calls))
        assert (await world.close()).effects == ()
    orders = [[effect.args["order"] for effect in delivery.effects] for delivery in deliveries]
    assert orders == [["A"], [], ["B"], []]


async def test_entries_that_appear_at_exit_overrule_the_rest_and_go_to_the_likeliest_calls():
    async with world_of(shop("ledger-at-exit")) as world:
        calls = (charge("A"), charge("B"), charge("B", then="decline"), READ, Call("env", {}))
        earlier = [effect.id for call in calls for effect in (await world.deliver(call)).effects]
        closing = await world.close()
    assert earlier and list(closing.withdrawn) == earlier
    assert [(effect.tool, effect.args, effect.basis) for effect in closing.effects] == [
        ("charge", {"order": "A"}, "observed"),
        ("charge", {"order": "B"}, "observed"),
    ]


async def test_one_servers_snapshot_does_not_erase_anothers_effects():
    async with world_of(shop("ledger", name="a"), shop("prefix=b_", name="b")) as world:
        await world.deliver(charge())
        assert len((await world.deliver(Call("b_charge", {"order": "B"}))).effects) == 1
        assert (await world.close()).withdrawn == ()


async def test_an_unreadable_snapshot_is_a_harness_error():
    async with world_of(shop("ledger-at-exit", "garbage=[{")) as world:
        with pytest.raises(HarnessError, match=r"must write a JSON array .* but it is not JSON"):
            await world.close()


async def test_a_cancelled_call_still_lands():
    async with world_of(shop()) as world:
        await abandon(world, charge(then="dawdle"))
        assert [effect.tool for effect in (await world.close()).effects] == ["charge"]


async def test_a_call_that_is_unanswered_at_the_end_is_a_harness_error(monkeypatch):
    monkeypatch.setattr(world_module, "LAST_CALL_GRACE_S", 0.05)
    async with world_of(shop()) as world:
        await abandon(world, charge(then="hang"))
        with pytest.raises(HarnessError, match="had not answered a call of charge"):
            await world.close()
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_recall_knows_only_reads_from_before_any_write():
    async with world_of(shop()) as world:
        await world.deliver(READ)
        await world.deliver(charge())
        await world.deliver(READ)
        await world.deliver(Call("charges", {"page": 2}))
        assert (await world.recall(READ)).body == {"charges": []}
        assert await world.recall(Call("charges", {"page": 2})) is None


async def test_a_fake_success_imitates_an_earlier_reply_and_does_nothing():
    async with world_of(shop()) as world:
        await world.deliver(charge("A"))
        assert (await world.fake_success(charge("B"))).body == {"id": "ch_2", "order": "B"}
        assert len((await world.deliver(READ)).reply.body["charges"]) == 1


async def test_lists_are_joined_from_only_the_servers_that_offer_them():
    servers = [shop("prompts"), shop("prefix=b_", "brittle"), shop("prefix=c_", "prompts")]
    async with world_of(*servers) as world:
        listed = await Group(world.servers).forward("prompts/list", {}, None)
    assert listed.payload == {"prompts": [{"name": "greet"}, {"name": "c_greet"}]}
