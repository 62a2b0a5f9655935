"""The image that a run's cells start from: detected, named or built, with the workspace on top."""

import os
import shlex
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from gate.sandbox import archive, dockerfile, runtime
from gate.sandbox.base import SandboxSettings
from gate.sandbox.detect.recipe import HOME, NODE_FOLDER, WORKSPACE, Recipe
from gate.sandbox.detect.workspace import detect
from gate.sandbox.engine import Engine, in_thread
from gate.sandbox.inside.launch import PERL
from gate.sandbox.layers import (
    Layers,
    Step,
    Upload,
    cache_key,
    files_upload,
    obtain,
    script_step,
    vocabulary,
)
from gate.sandbox.lease import Lease, hold_lease

_INCOMING = "/opt/chaosline-incoming"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_BASE_FIX = "set CHAOSLINE_BASE_IMAGE to an image with python3 that the engine can get"


@dataclass(frozen=True)
class CellImage:
    id: str
    user: str
    workspace: str
    env: dict[str, str]
    bridge: list[str]


@asynccontextmanager
async def prepare_image(
    engine: Engine, settings: SandboxSettings, note: Callable[[str], None]
) -> AsyncIterator[tuple[Lease, CellImage]]:
    """Raises `SetupError` when an image is missing or a build fails."""
    root = settings.workspace.resolve()
    file = dockerfile.locate(settings.dockerfile, root) if settings.dockerfile else None
    named = None
    if settings.image and not file:
        named = await obtain(engine, settings.image, "check its name, or build it first", note)
    recipe = Recipe() if file or named else await in_thread(lambda: detect(root, settings.commands))
    base = await obtain(engine, _base_override() or recipe.python_image, _BASE_FIX, note)
    async with hold_lease(engine, base["Id"], note) as lease:
        builder = _Builder(Layers(lease, note), root, base)
        if file:
            built = await dockerfile.build(builder.layers, file, root)
            own = await engine.inspect_image(built)
            yield lease, await builder.on_top_of(own, "keep", dockerfile.not_ignored(root))
        elif named:
            yield lease, await builder.on_top_of(named, "replace", lambda _: True)
        else:
            yield lease, await builder.from_recipe(recipe)


def _base_override() -> str:
    return os.environ.get("CHAOSLINE_BASE_IMAGE", "").strip()


class _Builder:
    def __init__(self, layers: Layers, root: Path, base: dict[str, Any]) -> None:
        self.layers = layers
        self._root = root
        self._base = base
        self._sources = runtime.sources()
        self._key = cache_key(base["Id"], self._sources, vocabulary())

    async def on_top_of(
        self, image: dict[str, Any], clash: str, wanted: Callable[[str], bool]
    ) -> CellImage:
        """A user's image, with the runtime and the workspace added."""
        config, env = image.get("Config") or {}, _environment(image)
        folder = _working_folder(config)
        parent = str(PurePosixPath(runtime.ROOT).parent)
        step = Step(
            "copy the workspace into the image",
            _adopt(folder, config.get("User") or "", env.get("HOME", ""), clash),
            [
                self.layers.folder_of(await self._with_runtime(), runtime.ROOT, parent),
                self._workspace_upload(_INCOMING, (), wanted),
            ],
            env=["LD_PRELOAD="],
        )
        return await self._last_layer(image["Id"], step, folder, env)

    async def from_recipe(self, recipe: Recipe) -> CellImage:
        self.layers.note(f"Detected {recipe.summary}")
        base_env = _environment(self._base)
        env = {**base_env, **recipe.environment(base_env["PATH"])}
        adopt = _adopt(WORKSPACE, "", HOME, "replace")
        manifests = {f"{WORKSPACE}/{name}": data for name, data in recipe.manifests.items()}
        uploads, node_id = [files_upload(manifests)], None
        if recipe.node_image and not _base_override():
            engine, note = self.layers.lease.engine, self.layers.note
            node_id = (await obtain(engine, recipe.node_image, _BASE_FIX, note))["Id"]
            uploads.append(self.layers.folder_of(node_id, "/usr/local", NODE_FOLDER))
        script = recipe.script([*recipe.tools, *recipe.cached], base_env["PATH"], adopt)
        parent = await self.layers.cached(
            cache_key(self._key, script, manifests, node_id),
            await self._with_runtime(),
            script_step(f"install {recipe.summary}", script, uploads),
        )
        skip = {".venv", "node_modules"} if recipe.installs_node_modules else {".venv"}
        upload = self._workspace_upload(WORKSPACE, skip, lambda _: True)
        step = Step("copy the workspace into the image", adopt, [upload])
        if recipe.each_run:
            script = recipe.script(recipe.each_run, base_env["PATH"], adopt)
            step = script_step("install the workspace's own packages", script, [upload])
        image = await self._last_layer(parent, step, WORKSPACE, env)
        return replace(image, env={**image.env, **recipe.offline_environment()})

    async def _with_runtime(self) -> str:
        pack = shlex.join(["python3", f"{runtime.SOURCES}/pack_runtime.py", runtime.ROOT])
        script = f"need_python\n{pack}\nrm -r {runtime.SOURCES}"
        step = script_step("add Chaosline's runtime", script, [files_upload(self._sources)])
        return await self.layers.cached(self._key, self._base["Id"], step)

    async def _last_layer(
        self, parent: str, step: Step, folder: str, env: dict[str, str]
    ) -> CellImage:
        self.layers.note(f"Preparing the image: {step.purpose}")
        name, output = await self.layers.add(parent, step)
        for line in output.splitlines():
            if line.startswith("chaosline: "):
                self.layers.note(line.removeprefix("chaosline: "))
        account = [line for line in output.splitlines() if line.startswith("adopted ")][-1]
        _, uid, gid, perl, home = account.split(" ", 4)
        bridge = [*PERL, runtime.PERL_BRIDGE] if perl == "1" else runtime.program("bridge")
        return CellImage(name, f"{uid}:{gid}", folder, {**env, "HOME": home}, bridge)

    def _workspace_upload(
        self, target: str, skip: Collection[str], wanted: Callable[[str], bool]
    ) -> Upload:
        return "/", lambda: in_thread(
            lambda: archive.of_workspace(self._root, target, skip, wanted)
        )


def _adopt(folder: str, user: str, home: str, clash: str) -> list[str]:
    return [*runtime.program("adopt"), folder, runtime.SCRATCH, user, home, _INCOMING, clash]


def _environment(image: dict[str, Any]) -> dict[str, str]:
    settings = (image.get("Config") or {}).get("Env") or ()
    return {"PATH": _PATH} | {
        name: value for name, _, value in (s.partition("=") for s in settings)
    }


def _working_folder(config: dict[str, Any]) -> str:
    """The image's own, where its dependencies are, unless a layer cannot hold files there."""
    volumes = config.get("Volumes") or ()
    for folder in (PurePosixPath("/", config.get("WorkingDir") or ""), PurePosixPath(WORKSPACE)):
        holds_ours = any(
            PurePosixPath(p).is_relative_to(folder) for p in (runtime.ROOT, "/usr/bin")
        )
        if not holds_ours and not any(folder.is_relative_to(volume) for volume in volumes):
            return str(folder)
    return "/chaosline-workspace"
