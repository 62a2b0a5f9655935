import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gate.core.errors import UsageError
from gate.scenario.dump import dump_scenario
from gate.scenario.load import load_text
from gate.scenario.mcp_config import as_configured, find_servers, rewritten_configs
from gate.scenario.select import select_scenarios
from gate.scenario.task import task_scenario
from gate.worlds.servers.spec import ServerSpec
from tests.support.action import write_files

AS_SAVED = """// Our tools
{
  "inputs": [{"id": "key", "type": "promptString"}],
  "servers": {
    "shop": {
      "type": "stdio", /* the default */
      "command": "node",
      "args": ["shop.js", "http://x//y", 8080,],
      "cwd": "${workspaceFolder}/tools",
      "env": {"KEY": "Zoë", "PORT": 1, "DEBUG": true, "NONE": null},
      "timeout": 5,
    },
    "old": {"command": "old", "disabled": true},
    "chaosline": {"command": "/bin/chaosline", "args": ["mcp", "serve"]},
    "Our CRM": {"type": "http", "url": "https://crm.test/mcp", "headers": {"X-Key": "secret"}},
  },
}
"""


def config(**servers):
    return json.dumps({"mcpServers": servers})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_as_its_editor_saved_it(tmp_path, encoding):
    (tmp_path / "mcp.json").write_bytes(AS_SAVED.replace("\n", "\r\n").encode(encoding))
    shop, crm = find_servers(tmp_path)
    assert shop == ServerSpec(
        name="shop",
        command=("node", "shop.js", "http://x//y", "8080"),
        env={"KEY": "Zoë", "PORT": "1", "DEBUG": "true"},
        cwd="${workspaceFolder}/tools",
        config_file="mcp.json",
    )
    assert (crm.name, crm.url, crm.headers) == (
        "Our CRM",
        "https://crm.test/mcp",
        {"X-Key": "secret"},
    )


def test_the_first_file_with_a_server_of_the_agents_is_taken_unless_one_is_named(tmp_path):
    assert find_servers(tmp_path) == ()
    files = {
        ".mcp.json": config(chaosline={"command": "chaosline", "args": ["mcp", "serve"]}),
        ".vscode/mcp.json": config(a={"command": "python a.py"}),
        ".cursor/mcp.json": config(b={"command": "b"}),
    }
    write_files(tmp_path, files)
    assert [server.command for server in find_servers(tmp_path)] == [("python", "a.py")]
    assert (
        find_servers(tmp_path, tmp_path / ".cursor/mcp.json")[0].config_file == ".cursor/mcp.json"
    )
    assert find_servers(tmp_path, Path(".mcp.json")) == ()
    write_files(tmp_path, {"package.json": "{}"})
    with pytest.raises(UsageError, match=r"package\.json lists no server"):
        find_servers(tmp_path, Path("package.json"))


@pytest.mark.parametrize(("script", "cwd"), [("bot/s.py", None), ("s.py", "bot"), ("no.py", None)])
def test_a_server_starts_where_its_script_is_found(tmp_path, script, cwd):
    files = {"bot/s.py": "", "bot/mcp.json": config(a={"command": f"python {script}"})}
    write_files(tmp_path, files)
    assert find_servers(tmp_path, Path("bot/mcp.json"))[0].cwd == cwd


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"servers": {"a": }', "is not JSON, even with comments allowed: line 2"),
        ("[]", "must hold an object"),
        ('{"servers": []}', '"servers" must be an object'),
        (config(a=1), "the server 'a' must be an object"),
        (config(a={"args": ["a.py"]}), 'needs a "command" or a "url"'),
        (
            config(a={"command": "a", "args": "b"}),
            "has a wrong 'args': input should be a valid list",
        ),
        (config(a={"command": "a 'b"}), "no closing quotation"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / ".mcp.json").write_text(text)
    with pytest.raises(UsageError, match=r"^\.mcp\.json") as caught:
        find_servers(tmp_path)
    assert message in str(caught.value)


KEYS = st.sampled_from(["command", "args", "env", "url", "headers", "cwd", "disabled"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@settings(max_examples=100, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_entry_is_a_server_that_can_be_reached_or_a_clear_error(tmp_path, entry):
    (tmp_path / ".mcp.json").write_text(config(a=entry))
    try:
        assert all(server.command or server.url for server in find_servers(tmp_path))
    except UsageError as error:
        assert "the server 'a'" in str(error)


def test_each_copy_leads_through_the_proxy_and_holds_no_secret(tmp_path):
    write_files(tmp_path, {"mcp.json": AS_SAVED, ".cursor/mcp.json": config(shop={"command": "x"})})
    routes = {"shop": (["bridge", "1"], "http://p/0"), "Our CRM": (["bridge", "2"], "http://p/1")}
    copies = rewritten_configs(tmp_path, find_servers(tmp_path), routes)
    assert json.loads(copies["mcp.json"])["servers"] == {
        "shop": {"type": "stdio", "timeout": 5, "command": "bridge", "args": ["1"], "env": {}},
        "Our CRM": {"type": "http", "url": "http://p/1"},
    }
    assert json.loads(copies[".cursor/mcp.json"])["mcpServers"]["shop"]["command"] == "bridge"


def test_a_copy_holds_no_other_server_and_no_credential(tmp_path):
    shop = {"url": "https://shop.test", "oauth": {"clientSecret": "hush-hush"}}
    other = {"url": "https://real.test", "headers": {"X-Tenant": "hush-hush"}}
    given = {"model": "small", "apiKey": "hush-hush", "db": "postgres://u:hush-hush@db/x"}
    text = json.dumps({**given, "mcpServers": {"shop": shop, "other": other}})
    write_files(tmp_path, {"mcp.json": text})
    routes = {"shop": (["bridge"], "http://p/0")}
    copy = rewritten_configs(tmp_path, [ServerSpec(name="shop")], routes)["mcp.json"]
    assert b"hush" not in copy and b".test" not in copy
    assert json.loads(copy)["model"] == "small"


def test_a_saved_scenario_points_at_the_file_and_reads_it_afresh(tmp_path):
    (tmp_path / "mcp.json").write_text(AS_SAVED)
    saved = dump_scenario(task_scenario("Sell it.", servers=find_servers(tmp_path)))
    assert "secret" not in saved
    write_files(tmp_path, {"saved.yaml": saved, "mcp.json": AS_SAVED.replace("node", "bun")})
    (scenario,) = select_scenarios(ids=["saved.yaml"], cwd=tmp_path)
    assert scenario.servers == find_servers(tmp_path)
    (tmp_path / "mcp.json").write_text(AS_SAVED.replace('"disabled": true', ""))
    (scenario,) = select_scenarios(ids=["saved.yaml"], cwd=tmp_path)
    assert [server.name for server in scenario.servers] == ["shop", "Our CRM", "old"]
    (tmp_path / "mcp.json").write_text(config(other={"command": "x"}))
    with pytest.raises(UsageError, match=r"'shop', and mcp\.json has none"):
        select_scenarios(ids=["saved.yaml"], cwd=tmp_path)


def test_a_scenario_takes_the_same_keys():
    servers = {"a": {"type": "stdio", "command": "a", "cwd": "tools"}, "b": {"url": "${CRM}"}}
    fields = {"id": "a/b", "world": "custom", "servers": servers, "allowRealEffects": True}
    scenario = load_text(json.dumps(fields))
    assert [(one.cwd, one.allow_real_effects) for one in scenario.servers] == [
        ("tools", True),
        (None, True),
    ]
    assert load_text(dump_scenario(scenario)).servers == scenario.servers


def test_a_server_given_by_its_command_brings_the_file_that_the_agent_will_read(tmp_path):
    (tmp_path / ".mcp.json").write_text(config(a={"command": "a.py"}, b={"command": "b.py"}))
    known, other = ServerSpec(command=("a.py",)), ServerSpec(command=("c.py",))
    assert as_configured(known, tmp_path) == find_servers(tmp_path)
    assert as_configured(other, tmp_path) == (other,)
