import pytest

from gate.scenario.find_config import config_files
from tests.support.cells import write_tree

CONFIG = '{"mcpServers": {"a": {"command": "a"}}}'


@pytest.mark.parametrize(
    ("configs", "code", "expected"),
    [
        ("mcp_config.json", {"bot/main.py": "load('mcp_config.json')"}, "mcp_config.json"),
        ("config/servers.json", {"bot/tools.py": "DIR / 'servers.json'"}, "config/servers.json"),
        ("claude_desktop_config.json", {}, None),
        ("tests/mcp.json", {"bot/main.py": "'mcp.json'"}, None),
        (".mcp.json tools.json", {"bot/other.py": "'tools.json'"}, ".mcp.json"),
        (".mcp.json tools.json", {"bot/main.py": "'tools.json'"}, "tools.json"),
        (".mcp.json mcp.json", {"bot/main.py": "'./mcp.json'"}, "mcp.json"),
        (".mcp.json .vscode/mcp.json", {"bot/main.py": "'.mcp.json'"}, ".mcp.json"),
        ("mcp.json .cursor/mcp.json", {"bot/main.py": "'mcp.json'"}, "mcp.json"),
        ("mcp.json .cursor/mcp.json", {"bot/main.py": "'.cursor/mcp.json'"}, ".cursor/mcp.json"),
        ("mcp.json api/mcp.json bot/mcp.json", {"bot/main.py": "'mcp.json'"}, "bot/mcp.json"),
        ("api/mcp.json bot/mcp.json", {"bot/tools.py": "'mcp.json'"}, "bot/mcp.json"),
    ],
)
def test_the_file_that_the_agent_reads_comes_first(tmp_path, configs, code, expected):
    write_tree(tmp_path, {"bot/main.py": "", **dict.fromkeys(configs.split(), CONFIG), **code})
    assert next(iter(config_files(tmp_path, ["python", "bot/main.py"])), None) == expected


def test_a_file_that_the_command_names_comes_first(tmp_path):
    write_tree(tmp_path, dict.fromkeys([".mcp.json", "ci/servers.json"], CONFIG))
    command = ["claude", "--mcp-config=ci/servers.json", "-p", "{task}"]
    assert config_files(tmp_path, command) == ["ci/servers.json", ".mcp.json"]
