"""A whole workspace's recipe, from its files and the commands that will run in it."""

import posixpath

from gate.sandbox.detect import node, python
from gate.sandbox.detect.commands import Commands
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


def detect(commands: Commands) -> Recipe:
    """Raises `SetupError` or `UsageError` when a manifest cannot be read."""
    recipe, root, programs = Recipe(), commands.root, commands.programs
    for program in sorted(programs & _TOOLS.keys()):
        recipe.need(*_TOOLS[program])
    if commands.uses_git:
        recipe.need("git")
    covered = False
    for folder in commands.folders:
        recipe.add_logins(root, [posixpath.join(folder, ".npmrc")])
        if folder in commands.uv_server_folders and (root / folder / "pyproject.toml").is_file():
            python.add_separate_project(recipe, root, folder)
        else:
            python.add_project(recipe, root, folder, programs)
        covered = covered or node.add_project(recipe, root, folder, programs)
    python.install_requirements(recipe)
    python.link_environments(recipe, root, commands.folders)
    has_package = any((root / folder / "package.json").is_file() for folder in commands.folders)
    if has_package or programs & {"node", "npm", "npx", "pnpm", "yarn", "bun", "deno"}:
        recipe.need("node")
        recipe.node_version = recipe.node_version or node.version(root)
    for folder in commands.folders:
        node.add_build(recipe, root, folder, commands.unbuilt)
    add_downloads(recipe, commands)
    return recipe


def detect_downloads(commands: Commands, folder: str) -> Recipe:
    """What a user's own image still lacks: the packages that commands fetch as they start."""
    recipe = Recipe(workspace=folder)
    add_downloads(recipe, commands)
    if recipe.cached and commands.uses_git:
        recipe.need("git")
    return recipe
