"""Triton and Gluon kernels, compiled or not, as Sources."""

import contextlib
import copy
import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from . import _launch
from ._installation import places
from ._results import Error
from ._source import Arguments, Source, capability

WARP_SIZE = 32
SWIZZLE_BYTES = (0, 32, 64, 128)


def _descriptor(kind: str, value: Any, meta: Any) -> Iterator[object]:
    """A tensor map, or on a GPU without TMA what would make one; and then the shape and strides."""
    rank = re.search(r"input_rank=(\d+)", kind)
    count = int(rank[1]) if rank else kind.partition("]")[0].count(",") + 1
    extents = [*value.shape, *value.strides] if value is not None else [None] * 2 * count
    if meta and not meta.get("is_im2col"):
        box = "x".join(map(str, reversed(meta["block_size"])))
        swizzle = SWIZZLE_BYTES[meta["swizzle"]]
        yield f"tensormap(box={box},element={meta['elem_size']},swizzle={swizzle})"
    elif meta:
        yield None
    else:
        from triton.tools.tensor_descriptor import TensorDescriptor

        yield from (getattr(value, "base", None), *extents, value and value.padding == "nan")
        # Older releases lack this parameter.
        if hasattr(TensorDescriptor, "round_f32_to_tf32"):
            yield value and value.round_f32_to_tf32
    yield from extents


def _parameters(kind: Any, value: Any, metas: Iterator[Any]) -> Iterator[object]:
    if isinstance(kind, tuple):
        for index, member in enumerate(kind):
            yield from _parameters(member, None if value is None else value[index], metas)
    elif kind.startswith("tensordesc"):
        yield from _descriptor(kind, value, next(metas, None))
    elif kind in ("fp32", "fp64") and isinstance(value, int):
        yield float(value)
    elif kind != "constexpr":
        is_wrapped = hasattr(value, "base") and not hasattr(value, "__array_interface__")
        yield None if kind in ("fp16", "bf16") else value.base if is_wrapped else value


def _lower(kernel: Any, args: Arguments) -> list[object] | None:
    """Triton compiles its constants in, and adds pointers to scratch memory at the end."""
    if not args:
        return None
    kinds: dict[str, Any] = dict(getattr(kernel.src, "signature", {}))
    if isinstance(args, Mapping):
        args = _launch.in_order(args, list(kinds))
    elif len(args) != len(kinds):
        kinds = {name: kind for name, kind in kinds.items() if kind != "constexpr"}
    if len(args) > len(kinds):
        raise Error(f"{len(args)} arguments for the parameters {', '.join(map(str, kinds))}")
    metas = iter(getattr(kernel.metadata, "tensordesc_meta", None) or ())
    pairs = zip(kinds.values(), [*args, *[None] * len(kinds)], strict=False)
    values = [each for kind, value in pairs for each in _parameters(kind, value, metas)]
    header = re.search(r"\.entry\s[^(]*\(([^)]*)\)", kernel.asm["ptx"])
    return values + [None] * ((header[1].count(".param") if header else 0) - len(values))


def _compiled(kernel: Any, args: Arguments, grid: Any = None) -> Source:
    if "ptx" not in getattr(kernel, "asm", ()):
        raise Error("this Triton object has no PTX; pass a kernel, or what triton.compile returns")
    launch = {"dynamic_bytes": str(kernel.metadata.shared)}
    blocks = kernel.metadata.num_ctas
    if blocks > 1:
        launch["cluster"] = str(blocks)
    if grid is not None:
        launch["grid"] = str(_launch.shape([grid[0] * blocks, *grid[1:]]))
    ptx = places().triton_ptx(kernel).encode()
    return Source(ptx, f"{kernel.name}.ptx", launch=launch, arguments=_lower(kernel, args))


class _Driver:
    """As much of one as compiling needs. A kernel keeps its compiled forms by device."""

    def __init__(self, sm: int) -> None:
        self.sm = sm

    def get_current_device(self) -> str:
        return f"smemfix sm_{self.sm}"

    def get_current_stream(self, device: object) -> int:
        return 0

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", self.sm, WARP_SIZE)


@contextlib.contextmanager
def _compiling_for(arch: str | None) -> Iterator[None]:
    from triton.runtime import driver

    usual = driver._active
    driver.set_active(_Driver(int(capability(arch).rstrip("af"))))
    try:
        yield
    finally:
        driver.set_active(usual)


class _Pointer:
    """Shows Triton a NumPy array as a tensor, aligned as a GPU's allocations are."""

    def __init__(self, array: Any) -> None:
        self.dtype = array.dtype

    def data_ptr(self) -> int:
        return 0


def _for_triton(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_for_triton, value))
    if not hasattr(value, "__array_interface__") or hasattr(value, "data_ptr"):
        return value
    return _Pointer(value) if value.shape else value.item()


def _variants(function: Any, named: dict[str, Any], grid: Any) -> Iterator[Source]:
    """One for each configuration of an autotuner."""
    if hasattr(function, "configs"):
        tuner = copy.copy(function)
        tuner.nargs = {}
        for config in tuner.prune_configs(named):
            chosen = named | config.all_kwargs()
            if config.pre_hook:
                config.pre_hook(chosen)
            for each in _variants(function.fn, chosen, grid):
                yield replace(each, configuration=str(config))
    elif hasattr(function, "values"):
        for name, heuristic in function.values.items():
            named = named | {name: heuristic(named)}
        yield from _variants(function.fn, named, grid)
    elif not hasattr(function, "params"):
        raise Error("TRITON_INTERPRET is set, so Triton compiles nothing to check; unset it")
    else:
        defaults = {each.name: each.default for each in function.params if each.has_default}
        named = defaults | named
        if missing := [name for name in function.arg_names if name not in named]:
            raise Error(f"Triton compiles for its arguments, and args= lacks {', '.join(missing)}")
        values = {name: _for_triton(value) for name, value in named.items()}
        kernel = function.run(grid=None, warmup=True, **values)
        args = {name: named[name] for name in function.arg_names}
        yield _compiled(kernel, args, grid(args) if callable(grid) else grid)


def launched(source: object) -> tuple[Any, Any] | None:
    """The kernel and grid of `kernel[grid]`, which is a closure."""
    if not inspect.isfunction(source) or not source.__module__.startswith("triton."):
        return None
    captured = inspect.getclosurevars(source).nonlocals
    return (captured["self"], captured["grid"]) if {"self", "grid"} <= captured.keys() else None


def read(kernel: Any, args: Arguments, arch: str | None, grid: Any = None) -> list[Source]:
    if not hasattr(kernel, "arg_names"):
        return [_compiled(kernel, args, grid)]
    if isinstance(args, Mapping):
        named = dict(args)
    else:
        named = dict(zip(kernel.arg_names, args or (), strict=False))
        if len(named) < len(args or ()):
            raise Error(f"too many arguments for the parameters {', '.join(kernel.arg_names)}")
    with _compiling_for(arch):
        return list(_variants(kernel, named, grid))
