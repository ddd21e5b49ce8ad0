"""Where the tool and the library are."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

from ._results import Error

LIBRARY = "lib/smemfix/libsmemfix-ptx.so"


@functools.cache
def prefix() -> Path:
    """The folder that holds `bin/smemfix`, and the plugins in `lib/smemfix`."""
    # Each of pip's schemes, and CMake's, puts this package somewhere below it.
    here = Path(__file__).absolute()
    for folder in (*here.parents, *here.resolve().parents):
        if (folder / LIBRARY).exists():
            return folder
    raise Error(f"this installation is incomplete: no folder above {here.parent} has {LIBRARY}")


def program() -> str:
    return str(prefix() / "bin" / "smemfix")


@functools.cache
def places() -> Any:
    """The module by which `smemfix run` finds Python lines."""
    path = prefix() / "lib/smemfix/python/smemfix_places.py"
    spec: Any = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
