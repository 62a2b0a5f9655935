"""The image that a run's cells start from: detected, named or built, with the workspace on top."""

import asyncio
import os
import shlex
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gate.core.errors import SetupError
from gate.sandbox.base import SandboxSettings
from gate.sandbox.detect.commands import Commands
from gate.sandbox.detect.monorepo import in_project
from gate.sandbox.detect.recipe import NODE_FOLDER, WORKSPACE, Recipe
from gate.sandbox.detect.workspace import detect, detect_downloads
from gate.sandbox.docker import archive, dockerfile, runtime
from gate.sandbox.docker.engine import Engine, in_thread
from gate.sandbox.docker.host import read_only
from gate.sandbox.docker.layers import (
    Layers,
    Step,
    Upload,
    cache_key,
    files_upload,
    install_functions,
    script_step,
)
from gate.sandbox.docker.lease import Lease, hold_lease
from gate.sandbox.docker.registry import obtain
from gate.sandbox.inside.adopt import HOME
from gate.sandbox.inside.launch import PERL
from gate.sandbox.workspace.credentials import is_env_file, without_logins
from gate.sandbox.workspace.left_out import LeftOut, unwritable
from gate.sandbox.workspace.mounts import mountable
from gate.sandbox.workspace.selection import Selection, dockerignore, select

_INCOMING = "/opt/chaosline-incoming"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_BASE_FIX = "set CHAOSLINE_BASE_IMAGE to an image with python3 that the engine can get"
_TRUST_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "DENO_CERT",
    "AWS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
    "GIT_SSL_CAINFO",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
)


@dataclass(frozen=True)
class CellImage:
    id: str
    user: str
    source: Path
    """The user's folder that it holds: the workspace, or the repository around that."""
    top: str
    """Where it holds `source`."""
    place: str
    """The workspace, from `top`."""
    env: dict[str, str]
    trust: dict[str, str]
    """Variables that name the run's authority. Nothing overrides them."""
    bridge: list[str]
    mounts: list[dict[str, Any]]
    large: list[str]
    """Paths from `top` that a copy of it links to."""
    left_out: list[LeftOut]
    named: str = ""
    """The id of the user's image under it, if that was named."""

    def workspace(self, top: str | None = None) -> str:
        """In the image, or in a copy of `top`."""
        return str(PurePosixPath(top or self.top, self.place))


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
    own = (each for each in settings.neighbours if not each.image)
    started = (*settings.commands, *(c for each in own for c in (each.command, each.setup) if c))
    commands, recipe = Commands(root, started), Recipe()
    if not (file or named):
        commands = await in_thread(lambda: in_project(root, started))
        recipe = await in_thread(lambda: detect(commands))
    selection = await in_thread(
        lambda: select(
            commands.root,
            dockerignore(commands.root, file, commands.place),
            commands.files,
            with_node_modules=not recipe.installs_node_modules,
        )
    )
    for each in selection.left_out:
        if is_env_file(each.name):
            note(each.advice)
    wanted = [_base_override()] if _base_override() else [recipe.python_image, recipe.node_image]
    pulls = (obtain(engine, name, _BASE_FIX, note) for name in wanted if name)
    base, *node = await asyncio.gather(*pulls)
    async with hold_lease(engine, base["Id"], note) as lease:
        mounted = await mountable(lease, base["Id"], selection)
        builder = _Builder(
            Layers(lease, note), commands, settings.authority, base, selection, mounted
        )
        if file:
            built = await dockerfile.build(builder.layers, file, selection)
            yield lease, await builder.on_top_of(await engine.inspect_image(built), "keep")
        elif named:
            yield lease, replace(await builder.on_top_of(named, "replace"), named=named["Id"])
        else:
            yield lease, await builder.from_recipe(recipe, node[0]["Id"] if node else None)


def _base_override() -> str:
    return os.environ.get("CHAOSLINE_BASE_IMAGE", "").strip()


class _Builder:
    def __init__(
        self,
        layers: Layers,
        commands: Commands,
        authority: bytes | None,
        base: dict[str, Any],
        selection: Selection,
        mounted: dict[str, str],
    ) -> None:
        self.layers = layers
        self._commands = commands
        self._authority = authority
        self._base = base
        self._selection = selection
        self._mounted = mounted
        self._sources = runtime.sources()
        self._key = cache_key(base["Id"], self._sources, install_functions())

    async def on_top_of(self, image: dict[str, Any], clash: str) -> CellImage:
        """A user's image, with the runtime and the workspace added."""
        config, env = image.get("Config") or {}, _environment(image)
        folder = _working_folder(config)
        image_id, env = await self._with_downloads(image["Id"], folder, env)
        parent = str(PurePosixPath(runtime.ROOT).parent)
        adopt = _adopt(folder, config.get("User") or "", env.get("HOME", ""), clash)
        credentials = self._selection.credentials
        ours = self.layers.folder_of(await self._with_runtime(), runtime.ROOT, parent)
        step = Step(
            "copy the workspace into the image",
            [
                *adopt,
                *(word for each in credentials for word in (each.name, str(each.status.st_size))),
            ],
            [ours, *self._this_runs_files(_INCOMING)],
            env=["LD_PRELOAD="],
        )
        return await self._last_layer(image_id, step, folder, env)

    async def from_recipe(self, recipe: Recipe, node_id: str | None) -> CellImage:
        self.layers.note(f"Detected {recipe.summary}")
        base_env = _environment(self._base)
        env = {**base_env, **recipe.environment(base_env["PATH"])}
        adopt = _adopt(WORKSPACE, "", HOME, "replace")
        # A manifest can hold a registry's password too, so the cached layer keeps neither.
        lent = recipe.manifests | recipe.logins
        uploads = [_workspace_files(lent)]
        if node_id:
            uploads.append(self.layers.folder_of(node_id, "/usr/local", NODE_FOLDER))
        script = recipe.script([*recipe.tools, *recipe.cached], base_env["PATH"], lent, adopt)
        registries = [without_logins(text) for text in recipe.logins.values()]
        parent = await self.layers.cached(
            cache_key(self._key, script, recipe.manifests, registries, node_id),
            await self._with_runtime(),
            script_step(f"install {recipe.summary}", script, uploads),
        )
        uploads = self._this_runs_files(WORKSPACE)
        step = Step("copy the workspace into the image", adopt, uploads)
        if recipe.each_run:
            script = recipe.script(recipe.each_run, base_env["PATH"], recipe.logins, adopt)
            uploads = [*uploads, _workspace_files(recipe.logins)]
            step = script_step("install the workspace's own packages", script, uploads)
        image = await self._last_layer(parent, step, WORKSPACE, env)
        return replace(image, env={**image.env, **recipe.offline_environment()})

    async def _with_downloads(
        self, image_id: str, folder: str, env: dict[str, str]
    ) -> tuple[str, dict[str, str]]:
        """A failure is only noted, since the image may have been made with all that it needs."""
        recipe = detect_downloads(self._commands, folder)
        if not recipe.cached:
            return image_id, env
        script = recipe.download_script(env["PATH"])
        step = script_step("fetch the packages that npx or uvx will start", script, [])
        try:
            fetched = await self.layers.cached(
                cache_key(self._key, image_id, script), image_id, step
            )
        except SetupError as error:
            self.layers.note(str(error))
            return image_id, env
        added = recipe.download_environment(env["PATH"]) | recipe.offline_environment()
        return fetched, env | added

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
        return CellImage(
            id=name,
            user=f"{uid}:{gid}",
            source=self._commands.root,
            top=folder,
            place=self._commands.place,
            env={**env, "HOME": home},
            trust=dict.fromkeys(_TRUST_VARIABLES, runtime.AUTHORITY) if self._authority else {},
            bridge=[*PERL, runtime.PERL_BRIDGE] if perl == "1" else runtime.program("bridge"),
            mounts=[read_only(path, f"{folder}/{name}") for name, path in self._mounted.items()],
            large=[*self._selection.large, ".git/objects/pack"],
            left_out=[*self._selection.left_out, *map(unwritable, self._mounted)],
        )

    def _this_runs_files(self, target: str) -> list[Upload]:
        """The workspace, as the folder `target`, and the authority's certificate."""
        selection, authority = self._selection, self._authority

        def pack() -> IO[bytes]:
            with_git = self._commands.uses_git
            return archive.of_workspace(selection, target, skip=self._mounted, with_git=with_git)

        certificate = [files_upload({runtime.AUTHORITY: authority})] if authority else []
        return [("/", lambda: in_thread(pack)), *certificate]


def _workspace_files(files: dict[str, bytes]) -> Upload:
    return files_upload({f"{WORKSPACE}/{name}": content for name, content in files.items()})


def _adopt(folder: str, user: str, home: str, clash: str) -> list[str]:
    folders = (folder, runtime.SCRATCH, runtime.SHARED_WORKSPACE)
    return [*runtime.program("adopt"), *folders, user, home, runtime.AUTHORITY, _INCOMING, clash]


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
