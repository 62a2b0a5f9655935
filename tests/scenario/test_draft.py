import json
import re

import jsonschema
import pytest

from gate.scenario.draft import draft_scenarios
from gate.scenario.dump import dump_scenario
from gate.scenario.load import load_text
from gate.worlds.base import Traits
from gate.worlds.servers.spec import ServerSpec


def drafts(*tools, traits=None):
    known = {tool["name"]: traits or Traits() for tool in tools}
    return draft_scenarios(ServerSpec(command=("serve",)), tools, known, "shop")


def test_the_task_holds_arguments_that_fit_the_schema_and_no_key():
    properties = {
        "amount": {"type": "integer", "minimum": 1, "maximum": 50},
        "currency": {"enum": ["usd", "eur"]},
        "note": {"anyOf": [{"type": "null"}, {"type": "string"}]},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
    }
    line = {"type": "object", "properties": {"gift": {"type": ["null", "boolean"]}}}
    schema = {"properties": properties, "required": list(properties), "$defs": {"Line": line}}
    keyed = schema | {"properties": properties | {"k": {}}, "required": [*properties, "k"]}
    task = drafts({"name": "pay", "inputSchema": keyed}, traits=Traits(key_argument="k"))[0].task
    args = json.loads(re.search("{.*}", task)[0])
    jsonschema.validate(args, schema)
    assert list(args) == list(properties)


@pytest.mark.parametrize("schema", [None, 7, {"$ref": "#"}, {"properties": [], "required": 1}])
def test_odd_names_and_schemas_still_give_files_that_load(schema):
    found = drafts(*({"name": name, "inputSchema": schema} for name in ("a.B", "a_b", "../名")))
    assert len({one.id for one in found}) == len(found) == 9
    assert all(load_text(dump_scenario(one)) == one for one in found)


def test_a_read_expects_no_effect_and_a_write_what_its_baseline_did():
    assert drafts({"name": "get"}, traits=Traits(read_only=True))[0].expect.effects == ()
    assert drafts({"name": "put"})[0].expect.effects is None
