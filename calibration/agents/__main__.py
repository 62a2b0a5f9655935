"""Be one agent: `python -m calibration.agents MODULE.FUNCTION`."""

import importlib
import sys

from calibration.kit import Agent

module, name = sys.argv[1].split(".")
getattr(importlib.import_module(f"calibration.agents.{module}"), name)(Agent())
