"""Shows smemfix each kernel that Triton compiles or has cached, and keeps numba from its cache.

Triton's own stage hook is a single slot that the program may want, and misses cached kernels.
Should a release lack what is wrapped here, its PTX is still seen on the way into ptxas.
Every Python of a build loads this file, so what takes time to import waits until it is needed.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

WRAP = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "wrap")
WARP_SIZE = 32


def examine(origin: str, path: str, metadata: Mapping[str, Any]) -> bool:
    import subprocess

    launch = f"block={metadata['num_warps'] * WARP_SIZE};dynamic-bytes={metadata['shared']}"
    command = [WRAP, "triton", origin, metadata["name"], launch, path]
    return subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode == 0


def repaired(ptx: str, metadata: Mapping[str, Any]) -> str:
    import tempfile
    from pathlib import Path

    try:
        with tempfile.TemporaryDirectory(dir=os.environ["SMEMFIX_SESSION"]) as folder:
            path = Path(folder, "kernel.ptx")
            path.write_bytes(ptx.encode())
            examine("fresh", str(path), metadata)
            return path.read_bytes().decode()
    except (OSError, KeyError):
        return ptx


def is_usable(group: Mapping[str, str], name: str) -> bool:
    """Whether a cached kernel was checked just now, and needs no repair."""
    import json
    from pathlib import Path

    try:
        metadata = json.loads(Path(group[name]).read_bytes())
        if metadata["target"]["backend"] != "cuda":
            return True
        return examine("cached", group[name.removesuffix("json") + "ptx"], metadata)
    except (OSError, KeyError, TypeError, ValueError):
        return False


def watch_triton_backend(module: Any) -> None:
    make_ptx = module.CUDABackend.make_ptx

    def make_repaired_ptx(*arguments: Any, **keywords: Any) -> Any:
        # Some releases have it as a static method, so the metadata's place differs.
        metadata = next((each for each in arguments if isinstance(each, dict)), {})
        return repaired(make_ptx(*arguments, **keywords), metadata)

    is_static = isinstance(vars(module.CUDABackend).get("make_ptx"), staticmethod)
    module.CUDABackend.make_ptx = (
        staticmethod(make_repaired_ptx) if is_static else make_repaired_ptx
    )


def watch_triton_cache(module: Any) -> None:
    get_cache_manager = module.get_cache_manager

    def get_watched_manager(*arguments: Any, **keywords: Any) -> Any:
        manager = get_cache_manager(*arguments, **keywords)
        get_group = manager.get_group

        def get_usable_group(name: str) -> Any:
            group = get_group(name)
            return group if group and is_usable(group, name) else None

        manager.get_group = get_usable_group
        return manager

    module.get_cache_manager = get_watched_manager


def watch_numba_cache(module: Any) -> None:
    """What it holds is past the repairs."""
    module.CUDACache.load_overload = lambda *arguments: None


WATCHERS = [
    ("numba.cuda.dispatcher", watch_numba_cache),
    ("triton.backends.nvidia.compiler", watch_triton_backend),
    ("triton.compiler.compiler", watch_triton_cache),
]


class Finder:
    """Lets the usual finders load a module, and then hands it to its watchers."""

    def __init__(self, watchers: Sequence[tuple[str, Callable[[Any], None]]]) -> None:
        self.watchers = watchers
        self.names = {name for name, _ in watchers}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.names:
            return None
        finders = (
            each for each in sys.meta_path if each is not self and hasattr(each, "find_spec")
        )
        specs = (each.find_spec(name, path, target) for each in finders)
        spec = next(filter(None, specs), None)
        loader: Any = spec and spec.loader
        if not hasattr(loader, "exec_module"):
            return spec
        exec_module = loader.exec_module

        def exec_and_watch(module: ModuleType) -> None:
            import contextlib

            exec_module(module)
            # A loader may serve other modules too, and another finder may ask this one again.
            if module.__name__ != name or vars(module).get("__smemfix__"):
                return
            vars(module)["__smemfix__"] = True
            for watch in (watch for watched, watch in self.watchers if watched == name):
                with contextlib.suppress(AttributeError, ImportError):
                    watch(module)

        loader.exec_module = exec_and_watch
        return spec


def install() -> None:
    watchers: list[tuple[str, Any]] = [*WATCHERS] if "SMEMFIX_SESSION" in os.environ else []
    if "SMEMFIX_RUN" in os.environ:
        import smemfix_driver

        if smemfix_driver.connect():
            mode = "smemfix_gpu" if smemfix_driver.is_on_gpu() else "smemfix_run"
            watchers += __import__(mode).WATCHERS
    sys.meta_path.insert(0, Finder(watchers))
