import itertools

from gate.core.calls import Call, Result
from gate.core.effects import Effect
from gate.worlds.servers.effects.ledger import Ledger
from gate.worlds.servers.effects.snapshot import Snapshot


def ledger_after(*calls):
    ids = map(str, itertools.count())
    ledger = Ledger(lambda call: Effect(id=next(ids), tool=call.tool, args=call.args))
    ledger.exchanges = [ledger.note(c, Result.of({}), read_only=c.tool == "get") for c in calls]
    return ledger


def test_a_late_entry_goes_to_the_write_and_not_to_the_read_that_revealed_it():
    ledger = ledger_after(Call("pay", {"order": "A"}), Call("get", {"order": "A"}))
    assert ledger.attribute(Snapshot().update([{"order": "A"}]), ledger.exchanges[-1]) == []
    assert [effect.tool for effect in ledger.late] == ["pay"]


def test_late_entries_spread_over_calls_that_fit_equally():
    ledger = ledger_after(*(Call("pay", {"order": "A", "key": key}) for key in "xy"))
    ledger.attribute(Snapshot().update([{"order": "A"}] * 2))
    assert {effect.args["key"] for effect in ledger.late} == {"x", "y"}


def test_the_undo_of_a_late_effect_comes_after_it():
    ledger, snapshot = ledger_after(Call("pay", {"order": "A"}), Call("void", {})), Snapshot()
    ledger.attribute(snapshot.update([{"order": "A"}]))
    assert ledger.charge(snapshot.update([]), ledger.exchanges[-1]) == []
    paid, voided = ledger.late
    assert voided.undoes == paid.id


def test_an_edit_is_an_effect_of_a_write_but_not_of_time_passing():
    ledger, snapshot = ledger_after(Call("close", {"id": 1})), Snapshot()
    snapshot.update([{"id": 1, "status": "new"}])
    ledger.attribute(snapshot.update([{"id": 1, "status": "open"}]))
    (effect,) = ledger.charge(snapshot.update([{"id": 1, "status": "shut"}]), ledger.exchanges[0])
    assert (effect.tool, effect.undoes, ledger.late) == ("close", None, [])
