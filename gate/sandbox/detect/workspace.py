"""A whole workspace's recipe, from its files and the commands that will run in it."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from gate.sandbox.detect import commands as hints
from gate.sandbox.detect import node, python
from gate.sandbox.detect.downloads import add_downloads
from gate.sandbox.detect.recipe import Recipe

_TOOLS = {
    "uv": ("uv",),
    "uvx": ("uv",),
    "poetry": ("poetry",),
    "curl": ("curl",),
    "node": ("node",),
    "npm": ("npm",),
    "npx": ("npm",),
    "bun": ("node_tool", "bun", "1"),
    "deno": ("node_tool", "deno", "2"),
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
    if (
        programs & {"node", "npm", "npx", "pnpm", "yarn", "bun", "deno"}
        or (root / "package.json").is_file()
    ):
        recipe.need("node")
        recipe.node_version = recipe.node_version or node.version(root)
    node.add_build(recipe, root, hints.named_paths(root, commands))
    add_downloads(recipe, root, commands)
    return recipe


def detect_downloads(root: Path, commands: Sequence[Sequence[str]], folder: str) -> Recipe:
    """What a user's own image still lacks: the packages that commands fetch as they start."""
    recipe = Recipe(workspace=folder)
    add_downloads(recipe, root, commands)
    if recipe.cached and hints.uses_git(root, commands):
        recipe.need("git")
    return recipe
