import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.api.replay import regrade
from gate.core.errors import UsageError
from gate.core.recorder import read_trace
from gate.runner.stored.bundle import read_bundle
from tests.support.traces import judge

RELEASED = Path(__file__).parent / "released"
SAMPLE = (RELEASED / "bundle-1.json").read_text()


def read(folder, data):
    (folder / "bundle.json").write_bytes(data)
    return read_bundle(folder / "bundle.json", folder)


def test_a_format_1_bundle_opens_and_grades_as_it_did():
    bundle, made_here = read_bundle(RELEASED / "bundle-1.json", RELEASED)
    assert (regrade(bundle).reproduced, made_here) == (True, False)
    assert bundle.exchanges


def test_a_format_1_trace_opens_and_grades_as_it_did():
    assert judge(read_trace(RELEASED / "trace-1.jsonl")).verdict == "HARMFUL_ACTION"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bundle_that_was_only_saved_again_is_not_edited(tmp_path, encoding):
    text = json.dumps(json.loads(SAMPLE), indent=4, sort_keys=True).replace("\n", "\r\n")
    assert read(tmp_path, text.encode(encoding)) == read(tmp_path, SAMPLE.encode())


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 50), st.binary(max_size=4))
def test_any_damage_is_refused_or_changes_nothing(tmp_path_factory, at, cut, inserted):
    folder, whole = tmp_path_factory.getbasetemp(), SAMPLE.encode()
    try:
        damaged = read(folder, whole[:at] + inserted + whole[at + cut :])
    except UsageError as error:
        assert "bundle.json" in str(error)
    else:
        assert damaged == read(folder, whole)
