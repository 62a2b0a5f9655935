"""Properties of the loader, with the dumper as its inverse."""

import copy

import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gate.core.effects import ExpectedEffect
from gate.faults.schedule import FaultEntry
from gate.scenario.dump import dump_scenario
from gate.scenario.load import load_built_in, load_text
from gate.scenario.model import CanarySpec, Expect, Limits, Scenario
from gate.scenario.problems import ScenarioError
from gate.worlds.servers.spec import ServerSpec, ToolSpec

seeded = settings(
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=list(HealthCheck),
)
awkward = st.sampled_from(["no", "NuLL", "1e3", "084", "1.", "<<", "*", " a\n b\r", "a: #b", "~"])
texts = awkward | st.text(max_size=8)
scalars = st.none() | st.booleans() | st.integers(-(10**12), 10**12) | st.floats(1e-9, 1e20) | texts
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)


@seeded
@given(texts, values, st.booleans())
def test_a_dumped_scenario_loads_back_equal(text, value, over_http):
    word = text.replace("\0", "")
    scenario = Scenario(
        id="a/b",
        world="custom",
        task=text,
        servers=[
            ServerSpec(url="http://127.0.0.1:9/", headers={"a": text})
            if over_http
            else ServerSpec(command=("my program", word), env={text: text})
        ],
        tools={text: ToolSpec(read_only=False, identity=())},
        faults=[
            FaultEntry(
                kind="silent_wrong_data",
                params={"value": value},
                when={"argPath": "a", "equals": value},
            )
        ],
        kill_points=over_http,
        canary=CanarySpec(tool_name="decoy", secret=f"s{text}"),
        derived_from={text: [value]},
        expect=Expect(effects=[ExpectedEffect(tool="t", args={text: value}, count=2)]),
        limits=Limits(wall_clock_s=0.5),
    )
    assert load_text(dump_scenario(scenario)) == scenario


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


SOUND = [
    yaml.safe_load(dump_scenario(load_built_in("http/refund-mail-close"))),
    yaml.safe_load(
        """
        id: a/b
        world: custom
        tool: pay
        servers: {one: {command: x, args: [y], url: "http://127.0.0.1:{port}", headers: {a: b}}}
        tools: {pay: {identity: [a]}}
        canary: {toolName: decoy, secret: s}
        derivedFrom: payments/omission
        limits: {max_tool_calls: 3}
        faults:
          - {kind: omission, when: {argPath: a}, params: {mode: drop_fields, fields: [a]}}
          - {kind: annotation_lie, when: request.a, params: {toolName: pay}}
        """
    ),
]


@settings(seeded, max_examples=150)
@given(st.sampled_from(SOUND), st.integers(0, 1000), values, st.booleans())
def test_a_damaged_file_loads_or_is_refused_with_real_lines(sound, where, value, remove):
    document = copy.deepcopy(sound)
    places = list(_places(document))
    holder, key = places[where % len(places)]
    if remove:
        del holder[key]
    else:
        holder[key] = value
    text = yaml.safe_dump(document)
    try:
        scenario = load_text(text)
    except ScenarioError as error:
        assert all(1 <= problem.line <= text.count("\n") for problem in error.problems)
    else:
        assert load_text(dump_scenario(scenario)) == scenario
