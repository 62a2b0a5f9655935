"""Copies this Python, cut down to what Chaosline's programs import, to a folder that runs anywhere.

Runs inside the base image, on any Python from 3.9:  python3 pack_runtime.py TARGET
"""

import py_compile
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
STDLIB = Path(sysconfig.get_path("stdlib"))
LIST_MODULES = """
import os, sys
sys.path.append(sys.argv[1])
import encodings.ascii, encodings.latin_1, encodings.utf_8
for file in os.listdir(sys.argv[1] + "/inside"):
    if file.endswith(".py") and file not in ("__init__.py", "local_keeper.py", "overlay.py"):
        __import__("inside." + file[:-3])
for name, module in sys.modules.items():
    if getattr(module, "__file__", None):
        print(module.__file__)
"""


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_modules(library):
    """Returns the extension modules among them."""
    extensions = library / "lib-dynload"
    extensions.mkdir(parents=True)
    listing = output(sys.executable, "-IS", "-c", LIST_MODULES, str(SOURCES))
    # Python finds its home by looking for the os module's file.
    paths = {STDLIB / "os.py", *map(Path, listing.splitlines())}
    for path in paths:
        if path.suffix == ".so":
            shutil.copy(path, extensions)
        else:
            name = path.relative_to(SOURCES if SOURCES in path.parents else STDLIB)
            py_compile.compile(str(path), str(library / name.with_suffix(".pyc")), doraise=True)
    return [path for path in paths if path.suffix == ".so"]


def copy_libraries(binaries, folder):
    loader = re.search(r"/\S*/ld-\S+", Path("/proc/self/maps").read_text())[0]
    shutil.copy(loader, folder / "ld.so")
    for binary in binaries:
        # musl's loader reports an extension's unresolved symbols as an error, yet lists it all.
        listing = subprocess.run([loader, "--list", binary], capture_output=True, text=True).stdout
        for name, path in re.findall(r"(\S+) => (/\S+)", listing):
            shutil.copy(path, folder / Path(name).name)


def main():
    if sys.version_info < (3, 9):  # noqa: UP036 - the base image chooses the Python
        sys.exit("The base image needs Python 3.9 or later.")
    target = Path(sys.argv[1])
    shutil.rmtree(target, ignore_errors=True)
    for folder in ("bin", "lib"):
        (target / folder).mkdir(parents=True)
    python = Path(sys.executable).resolve()
    shutil.copy(python, target / "bin" / "python")
    shutil.copy(SOURCES / "inside" / "bridge.pl", target)
    extensions = copy_modules(target / sys.platlibdir / STDLIB.name)
    copy_libraries([python, *extensions], target / "lib")


if __name__ == "__main__":
    main()
