"""Where our own programs live in an image, and how they start there.

The runtime is a trimmed copy of the base image's Python, with its loader and libraries. It needs
nothing from the image that it is put in, and making it takes no compiler and no download.
"""

from pathlib import Path

from gate.core.files import shipped

ROOT = "/opt/chaosline"
SCRATCH = "/var/chaosline"
SHARED_WORKSPACE = f"{SCRATCH}-workspace"
"""Where the cells of one trial mount the volume that they share."""
AUTHORITY = f"{ROOT}/authority.pem"
SOURCES = "/opt/chaosline-sources"
PERL_BRIDGE = f"{ROOT}/bridge.pl"

_PYTHON = [f"{ROOT}/lib/ld.so", "--library-path", f"{ROOT}/lib", f"{ROOT}/bin/python"]
_PROGRAMS = Path(__file__).resolve().parents[1] / "inside"


def program(name: str) -> list[str]:
    """The command for a module of `gate.sandbox.inside`."""
    return [*_PYTHON, "-ISBXutf8", "-c", f"from inside.{name} import main; main()"]


def sources() -> dict[str, bytes]:
    """The files that `SOURCES` needs for the runtime to be made, by path in the image."""
    files = {f"{SOURCES}/inside/{path.name}": path for path in sorted(_PROGRAMS.glob("*.p[ly]"))}
    files[f"{SOURCES}/pack_runtime.py"] = shipped("containers") / "pack_runtime.py"
    return {name: path.read_bytes() for name, path in files.items()}
