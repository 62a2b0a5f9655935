import pytest

from gate.cli.shim import shim
from gate.core.errors import UsageError


def test_shim_explains_what_to_do_instead():
    with pytest.raises(UsageError, match=r"MCP_CONFIG already holds the bridge.*`world: custom`"):
        shim(["python", "server.py"])
