"""The published schema and the docs' tables, against the code that they describe."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from gate.scenario.folders import built_in_files
from gate.scenario.format import ScenarioFile
from gate.scenario.hub import describe_faults
from gate.scenario.load import load_text
from gate.scenario.schema import SCHEMA_FILE, scenario_schema
from gate.worlds.simulated.registry import WORLDS, tools_of
from tests.support.scenarios import MINIMAL

DOCS = Path(__file__).parents[2] / "docs"
PUBLISHED = json.loads((DOCS / SCHEMA_FILE).read_text())
VALIDATOR = jsonschema.Draft202012Validator(PUBLISHED)


def test_the_published_schema_is_current():
    advice = f"Run: python -m gate.scenario.schema > docs/{SCHEMA_FILE}"
    assert scenario_schema() == PUBLISHED, advice
    VALIDATOR.check_schema(PUBLISHED)


def test_it_accepts_every_built_in_and_the_other_dialect():
    for path in built_in_files().values():
        VALIDATOR.validate(yaml.load(path.read_text(), yaml.CSafeLoader))
    more = (
        "    tool: x\n    onCall: 1\n    when: request.a > 1\nderivedFrom: a/b\ndemoTaskPrompt: t"
    )
    VALIDATOR.validate(yaml.safe_load(f"{MINIMAL}{more}\ncanary: {{tool_name: a, secret: b}}"))


@pytest.mark.parametrize(
    "more",
    [
        "tgas: []",
        "tags: [smok]",
        "canary: {secret: b}",
        "setup: {db: {balance: {}}}",
        "    params: {mode: hung}",
        "    on_call: 0",
        "  - kind: timout",
    ],
)
def test_it_rejects_what_the_loader_does(more):
    assert not VALIDATOR.is_valid(yaml.safe_load(MINIMAL + more))


def test_the_faults_page_has_a_row_for_exactly_each_fault_and_param():
    rows = re.findall(r"^\| `.*", (DOCS / "faults.md").read_text(), re.MULTILINE)
    cells = {tuple(cell.strip() for cell in row.strip("|").split("|")) for row in rows}
    faults = describe_faults()
    assert {row for row in cells if len(row) == 5} == {
        (
            f"`{fault['kind']}`",
            fault["sees"],
            fault["lands"],
            fault["hits"],
            ", ".join(f"`{_setting(param)}`" for param in fault["params"]),
        )
        for fault in faults
    }


def _setting(param):
    default = param["default"]
    shown = default if isinstance(default, str) else json.dumps(default)
    return param["name"] if default is None else f"{param['name']}: {shown}"


def test_the_scenarios_page_names_every_key_and_tool_and_its_examples_load():
    page = (DOCS / "scenarios.md").read_text()
    keys = [field.alias or name for name, field in ScenarioFile.model_fields.items()]
    assert [name for name in (*keys, *tools_of(WORLDS)) if f"`{name}" not in page] == []
    examples = re.findall(r"```yaml\n(id: .*?)```", page, re.DOTALL)
    assert len({load_text(example).id for example in examples}) >= 4
