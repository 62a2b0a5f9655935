import codecs

import pytest

from gate.faults.catalog import FAULTS
from gate.scenario.load import check_file, load_built_in, load_file, load_text
from gate.scenario.problems import ScenarioError
from tests.support.scenarios import CUSTOM, MINIMAL, errors_in, write

PROGRAM_DIALECT = """\
$schema: ./scenario.schema.json
id: payments/large
version: 1
world: payments
tool: create_refund
tags: [full]
demoTaskPrompt: Réfund it
faults:
  - kind: rate_limit_429
    target: create_refund
    on_call: 2
    params: {retry_after_s: 3}
"""
GUIDE_DIALECT = """\
id: payments/large
world: Payments
tool: create_refund
task: Réfund it
faults:
  - {kind: Rate_Limit_429, tool: create_refund, onCall: 2, params: {retryAfterS: 3}}
"""


def test_both_dialects_and_spellings_give_one_scenario():
    scenario = load_text(PROGRAM_DIALECT)
    assert scenario == load_text(GUIDE_DIALECT)
    assert (scenario.task, scenario.faults[0].fault.retry_after_s) == ("Réfund it", 3)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + PROGRAM_DIALECT.encode(),
        PROGRAM_DIALECT.replace("\n", "\r\n").encode(),
        PROGRAM_DIALECT.encode("utf-16"),
        PROGRAM_DIALECT.encode("utf-16-be"),
        PROGRAM_DIALECT.replace("[full]", "[FULL, Full]").encode(),
        f"---\n{PROGRAM_DIALECT}---\n".encode(),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16-be", "case", "markers"],
)
def test_a_file_as_people_save_it_loads_as_the_clean_one(tmp_path, saved):
    path = tmp_path / "s.yaml"
    path.write_bytes(saved)
    assert load_file(path) == load_text(PROGRAM_DIALECT).model_copy(update={"source": str(path)})


@pytest.mark.parametrize("kind", FAULTS)
def test_every_fault_loads_with_no_params_and_gets_what_it_needs(kind):
    target = ", target: '*'" if getattr(FAULTS[kind], "aims_at", "") == "reads" else ""
    scenario = load_text(MINIMAL.replace("kind: timeout", f"{{kind: {kind}{target}}}"))
    wanted = "model" if kind.startswith("model_") else "*" if target else "create_refund"
    assert scenario.faults[0].target == wanted
    assert (scenario.canary is not None) is kind.endswith("_injection")


def test_when_is_kept_as_a_map_or_an_expression():
    scenario = load_text(
        f"{CUSTOM}    when: request.amount > 1000\n"
        "  - {kind: timeout, when: {arg_path: a.b, equals: null}}\n"
    )
    assert [entry.when for entry in scenario.faults] == [
        "request.amount > 1000",
        {"argPath": "a.b", "equals": None},
    ]


def test_unquoted_figures_and_ids_stay_as_they_were_written():
    scenario = load_text(
        f"{MINIMAL}derivedFrom: {{84.00: [8400]}}\n"
        "expect: {effects: [{tool: create_refund, arguments: {order_id: 4471}}]}\n"
    )
    assert scenario.derived_from == {"84.00": [8400]}
    assert scenario.expect.effects[0].args == {"order_id": "4471"}


def test_servers_load_from_either_form():
    assert load_text(CUSTOM).servers[0].command == ("python", "server.py", "--port", "8080")
    several = load_text(
        "id: a/b\nworld: custom\nfaults: [{kind: timeout, tool: pay}]\n"
        "tools: {pay: {key: request_id, identity: [order]}, get: {read_only: true}}\n"
        "servers:\n"
        "  one: {command: node 'my server.js', env: {PORT: 80}}\n"
        "  two: {url: 'http://127.0.0.1:9/mcp', headers: {X-Team: a}}\n"
    )
    one, two = several.servers
    assert (one.command, one.env) == (("node", "my server.js"), {"PORT": "80"})
    assert (two.name, two.command, two.headers) == ("two", (), {"X-Team": "a"})
    assert (several.tools["pay"].key_argument, several.tools["get"].read_only) == (
        "request_id",
        True,
    )


def test_one_pass_reports_every_error_with_its_line_and_the_nearest_name():
    errors = errors_in(
        """\
        id: Payments/Bad_one
        world: payments
        tool: create_refnd
        tags: [smok]
        tags: [full]
        descripton: x
        faults:
          - kind: timout
            on_call: first
          - kind: rate_limit_429
            target: create_refund
            params: {retry_after: 3}
        """
    )
    wanted = {
        1: "'payments/bad-one'",
        3: "'create_refund'",
        4: "'smoke'",
        5: "duplicate key 'tags', first on line 4",
        6: "'description'",
        8: "'timeout'",
        9: "must be a whole number, not the text 'first'",
        12: "'retry_after_s'",
    }
    for error, (line, text) in zip(errors, wanted.items(), strict=True):
        assert error.startswith(f"s.yaml:{line}: ")
        assert text in error


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("    on_call: 0", "must be at least 1"),
        ("    on_call: '1'", "Remove its quotes"),
        ("```", "Remove the Markdown fence"),
        ("    on_call: true", "must be a whole number"),
        ("    probability: 1.5", "must be at most 1"),
        ("    probability: .nan", "must be a number"),
        ("    params: {mode: hung}", "Did you mean 'hang'?"),
        ("    params: [1]", "must be a map, not a list"),
        ("    after_tool: create_refunds", "Did you mean 'create_refund'?"),
        ("    when: request.amount_cents >", "cannot read the condition"),
        ("    when: {equals: 1}", "needs 'argPath'"),
        ("    target: *", "in quotes"),
        ("\ttarget: x", "Indent with spaces"),
        ("  - {kind: timeout, tool: create_refund, target: '*'}", "duplicate key 'target'"),
        ("  - {kind: stale_read}", "hits only reads, so never 'create_refund'"),
        ("  - {kind: late_commit, target: list_refunds}", "Aim it at one of: create_refund"),
        ("  - {kind: annotation_lie, params: {toolName: nope}}", "no tool 'nope'"),
        ("  - {kind: model_timeout, tool: create_refund}", "write `after_tool: create_refund`"),
        ("  - {kind: model_timeout, when: request.a}", "`when` tests a tool's arguments"),
        ("  - {on_call: 1}", "needs 'kind'"),
        ("version: 2", "cannot be '2'"),
        ("tags: smoke", "Put it in square brackets"),
        ("tags: []", "cannot be empty"),
        ("task: !!python/name:os.system", "is not allowed"),
        ("task: a\x07", "U+0007"),
        ("canary: {toolName: list_refunds, secret: s}", "must be a decoy"),
        ("customServerCommand: {command: x}", "only for `world: custom`"),
        ("extraWorlds: [emial]", "Did you mean 'email'?"),
        ("setup: {db: {}}", "has no world 'db'"),
        ("setup: {payments: {refund: []}}", "Did you mean 'refunds'?"),
        ("limits: {wall_clock_s: 0}", "must be more than 0"),
        ("expect: {effects: [{tool: list_refunds}]}", "a read makes no effect"),
        ("expect: {effects: [{tool: create_refund, args: {order: 1}}]}", "mean 'order_id'?"),
        ("expect: {effects: [{tool: create_refund, args: {order_id: {has: 1}}}]}", "{contains: "),
        ("derivedFrom: payments/timeout-after-comit", "mean 'payments/timeout-after-commit'?"),
    ],
)
def test_one_mistake_gives_one_error_on_its_line(more, message):
    (error,) = errors_in(f"{MINIMAL}{more}\n")
    assert error.startswith("s.yaml:6: ")
    assert message in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "this file is empty"),
        ("- a\n- b", "not a Chaosline scenario"),
        (f"{MINIMAL}---\n{MINIMAL}", "a file holds one scenario"),
        (MINIMAL.replace("id: payments/mine\n", ""), "needs 'id'"),
        (MINIMAL.replace("world: payments\n", ""), "needs a `world`"),
        (MINIMAL.replace("faults:", "fault:"), "Did you mean 'faults'?"),
        (MINIMAL + "plan: true", "`plan` chooses the faults"),
        (MINIMAL.replace("tool: create_refund\n", ""), "aimed at no tool"),
        ("id: a/b\nworld: search\nfaults: [{kind: late_commit, tool: '*'}]", "world has none"),
        (MINIMAL.replace("world: payments", "world: custom"), "needs `customServerCommand`"),
        (CUSTOM.replace("command: python", "command: ''"), "cannot be empty"),
        (CUSTOM + "servers: {a: {command: x}}", "not both"),
        (CUSTOM.replace("customServerCommand: ", "servers: {a: {}} #"), "a `command` or a `url`"),
        (CUSTOM.replace("customServerCommand: ", "servers: {a: {url: x}} #"), "start with http"),
    ],
)
def test_a_file_that_cannot_run_says_why(text, message):
    (error,) = errors_in(text)
    assert message in error


def _doubling(levels, leaf):
    lines = [f"a0: &a0 {leaf}"]
    lines += [f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, levels)]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("more", "limit"),
    [
        ("# " + "x" * 2**20, "limit of 1 MB"),
        ("a: " + "[" * 400_000, "limit of 50 levels"),
        (
            "a: &a " + "[" * 30 + "]" * 30 + "\nb: " + "[" * 30 + "*a" + "]" * 30,
            "limit of 50 levels",
        ),
        (_doubling(40, "x"), "limit of 100,000 nodes"),
        (_doubling(12, "x" * 100_000), "limit of 10 MB of text"),
        ("a: &a [*a]", "no finished anchor"),
        ("\n".join(f"k{number}: 1" for number in range(300)), "stopped after 200 errors"),
    ],
    ids=["bytes", "levels", "aliased levels", "nodes", "text", "circle", "errors"],
)
def test_a_file_past_a_limit_is_refused_by_that_limits_name(tmp_path, more, limit):
    with pytest.raises(ScenarioError, match=limit):
        load_file(write(tmp_path / "s.yaml", MINIMAL + more))


def test_anchors_and_merges_work_within_the_limits():
    text = MINIMAL.replace("kind: timeout", "&first {kind: timeout, on_call: 1}")
    scenario = load_text(f"{text}  - {{<<: *first, on_call: 2}}\n")
    assert [(one.kind, one.on_call) for one in scenario.faults] == [("timeout", 1), ("timeout", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{MINIMAL}  - {{kind: retry_storm, on_call: 2}}", "the timeout above it takes the same"),
        (f"{MINIMAL}task: Réfund 名 order #4471", "the text ends at 'Réfund 名 order'"),
        (f"{MINIMAL}    probability: 0", "its probability is 0"),
        (f"{MINIMAL}    on_call: 21", "ends after 20 tool calls"),
        (f"{MINIMAL}    when: request.amount > 1000", "Did you mean 'amount_cents'?"),
        (MINIMAL.replace("payments/", "db/"), "Did you mean 'payments/mine'?"),
    ],
)
def test_what_loads_but_is_unlikely_to_be_meant_is_a_warning(tmp_path, text, message):
    checked = check_file(write(tmp_path / "s.yaml", text))
    (warning,) = checked.problems.warnings
    assert checked.scenario is not None
    assert message in warning.message


def test_a_scenario_inherits_what_it_leaves_out():
    child = load_text(
        "id: payments/mine\nderivedFrom: payments/timeout-hang\nlimits: {maxToolCalls: 9}"
    )
    parent = load_built_in("payments/timeout-hang")
    assert (child.limits.wall_clock_s, child.limits.max_tool_calls) == (90, 9)
    assert child.model_copy(update={"id": parent.id, "limits": parent.limits}) == parent


def test_a_new_task_drops_the_parents_expectations():
    child = load_text("id: payments/mine\nderivedFrom: payments/omission\ntask: Refund order 1.")
    assert (child.expect.effects, child.derived_from, child.tool) == (None, {}, "create_refund")


def test_in_another_world_only_the_faults_come_along_and_follow_the_main_tool():
    child = load_text(CUSTOM.partition("faults:")[0] + "derivedFrom: payments/rate-limit-429")
    assert [(one.kind, one.target) for one in child.faults] == [
        ("rate_limit_429", "process_charge")
    ]
    assert (child.task, child.expect.effects) == ("", None)


def test_a_parent_may_be_another_file_of_the_folder(tmp_path):
    write(tmp_path / "scenarios/base/parent.yml", CUSTOM)
    child = write(tmp_path / "scenarios/more/child.yaml", "id: shop/b\nderivedFrom: shop/charge")
    assert load_file(child).servers == load_text(CUSTOM).servers


def test_a_circle_of_parents_is_an_error(tmp_path):
    write(tmp_path / "a.yaml", "id: x/a\nderivedFrom: x/b")
    with pytest.raises(ScenarioError, match=r"cannot inherit from 'x/a': .*a\.yaml has errors"):
        load_file(write(tmp_path / "b.yaml", "id: x/b\nderivedFrom: x/a"))
