"""A whole workspace's recipe, from its files and the commands that will run in it."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from gate.sandbox.detect import commands as hints
from gate.sandbox.detect import node, python
from gate.sandbox.detect.recipe import Recipe

_TOOLS = {
    "uv": ("uv",),
    "uvx": ("uv",),
    "poetry": ("poetry",),
    "curl": ("curl",),
    "node": ("node",),
    "npm": ("npm",),
    "npx": ("npm",),
    "yarn": ("node_tool", "yarn", "1"),
}


def detect(root: Path, commands: Sequence[Sequence[str]]) -> Recipe:
    """Raises `SetupError` or `UsageError` when a manifest cannot be read."""
    recipe = Recipe()
    programs = hints.programs(root, commands)
    for program in sorted(programs & _TOOLS.keys()):
        recipe.need(*_TOOLS[program])
    if hints.uses_git(root, commands):
        recipe.need("git")
    covered = False
    for folder in hints.folders(root, commands):
        recipe.add_logins(root, [posixpath.join(folder, ".npmrc")])
        python.add_project(recipe, root, folder, programs)
        covered = covered or node.add_project(recipe, root, folder, programs)
    if programs & {"node", "npm", "npx", "pnpm", "yarn"} or (root / "package.json").is_file():
        recipe.need("node")
        recipe.node_version = recipe.node_version or node.version(root)
    for command in filter(None, commands):
        hints.add_downloads(recipe, root, command)
    return recipe
