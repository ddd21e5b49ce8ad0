"""Turns what the caller gave into Sources. A compiler is imported only for its own objects."""

import inspect
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _launch, _triton
from ._installation import places
from ._results import Error
from ._source import Arguments, Source, capability


def _numba_parameters(kind: Any, value: Any) -> Iterator[object]:
    """numba passes an array as its fields. `value` is None where only its type is known."""
    from numba.cuda import types

    if isinstance(kind, types.Array):
        if hasattr(value, "strides"):
            yield from (0, 0, value.size, value.dtype.itemsize, value)
            yield from (*value.shape, *value.strides)
        else:
            yield from (0, 0, None, None, "ptr", *[None] * (2 * kind.ndim))
    elif isinstance(kind, types.BaseTuple):
        for index, member in enumerate(kind):
            yield from _numba_parameters(member, None if value is None else value[index])
    elif isinstance(kind, types.Complex):
        yield from (None, None) if value is None else (float(value.real), float(value.imag))
    elif isinstance(kind, (types.Record, types.CPointer)):
        yield "ptr"
    elif isinstance(kind, (types.Integer, types.Boolean)) or kind in (types.float32, types.float64):
        yield value
    else:
        yield None


def _from_numba(kernel: Any, args: Arguments, arch: str | None) -> Source:
    from numba import cuda

    if cuda.config.ENABLE_CUDASIM:
        raise Error("NUMBA_ENABLE_CUDASIM is set, so numba compiles nothing to check; unset it")
    from numba.cuda import types

    launch = {}
    if hasattr(kernel, "blockdim"):
        launch = {
            "block": str(_launch.shape(kernel.blockdim)),
            "grid": str(_launch.shape(kernel.griddim)),
            "dynamic_bytes": str(kernel.sharedmem),
        }
        kernel = kernel.dispatcher
    if not hasattr(kernel, "py_func") or kernel.targetoptions.get("device"):
        raise Error("this numba object is no kernel; pass `kernel` or `kernel[grid, block]`")

    if isinstance(args, Mapping):
        names = list(inspect.signature(kernel.py_func).parameters)
        if missing := [name for name in names if name not in args]:
            raise Error(f"numba compiles for its arguments, and args= lacks {', '.join(missing)}")
        args = _launch.in_order(args, names)
    if args is not None:
        kinds = [
            each if isinstance(each, types.Type) else kernel.typeof_pyval(each) for each in args
        ]
        signatures = [tuple(kinds)]
    elif not (signatures := kernel.signatures):
        raise Error(
            f"'{kernel.__name__}' is not compiled yet; pass args=, as values or numba types"
        )
    shared = ("debug", "opt", "fastmath", "launch_bounds")
    options = {name: kernel.targetoptions[name] for name in shared if name in kernel.targetoptions}
    digits, suffix = re.findall(r"(\d+)(.?)", capability(arch))[0]
    cc = (*divmod(int(digits), 10), *suffix)
    modules = []
    for signature in signatures:
        codes, _ = cuda.compile_all(
            kernel.py_func,
            signature,
            device=False,
            abi="numba",
            output="ptx",
            cc=cc,
            lineinfo=not options.get("debug"),
            **options,
        )
        modules += [code for code in codes if isinstance(code, str)]

    given = [None if isinstance(each, types.Type) else each for each in args or ()]
    pairs = zip(signatures[0], given, strict=False)
    fields = [field for kind, value in pairs for field in _numba_parameters(kind, value)]
    ptx = "\n".join(modules).encode()
    return Source(ptx, f"{kernel.__name__}.ptx", launch=launch, arguments=fields)


def _from_cupy(kernel: Any, args: Sequence[object] | None, arch: str | None) -> Source:
    """CuPy keeps only machine code, so the source is compiled again."""
    from cupy._core.core import assemble_cupy_compiler_options
    from cupy.cuda import compiler

    if not hasattr(kernel, "code"):
        raise Error("of CuPy's objects, smemfix takes a RawKernel or a RawModule")
    name = getattr(kernel, "name", "module")
    only = {"kernel": kernel.name} if hasattr(kernel, "name") else {}
    if kernel.code is None:
        return Source(Path(kernel.file_path), options=only, arguments=args)
    place = places().place_of_text(kernel.code)
    code = f'#line {place[1]} "{place[0]}"\n{kernel.code}' if place else kernel.code
    options = [*assemble_cupy_compiler_options(tuple(kernel.options)), "-lineinfo"]
    if kernel.backend == "nvcc":
        ptx = compiler.compile_using_nvcc(
            code, tuple(options), capability(arch), f"{name}.cu", code_type="ptx"
        )
    else:
        options += [f"-arch=compute_{capability(arch)}", "--device-as-default-execution-space"]
        names = getattr(kernel, "name_expressions", None)
        program = compiler._NVRTCProgram(code, f"{name}.cu", name_expressions=names)
        ptx, _ = program.compile(options)
    return Source(
        ptx.encode() if isinstance(ptx, str) else ptx, f"{name}.ptx", only, arguments=args
    )


def read(source: object, args: Arguments, arch: str | None, grid: object = None) -> list[Source]:
    """Only an autotuned kernel gives several. `grid` is for Triton, where it may be a function."""
    source, grid_of_source = _triton.launched(source) or (source, None)
    packages = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "triton" in packages:
        grid = grid_of_source if grid is None else grid
        return _triton.read(source, args, arch, [grid] if isinstance(grid, int) else grid)
    if "numba" in packages:
        return [_from_numba(source, args, arch)]
    if isinstance(args, Mapping):
        raise Error("only Triton and numba kernels have names for their arguments; give a list")
    if "cupy" in packages:
        return [_from_cupy(source, args, arch)]
    # What numba's compile_ptx returns.
    if isinstance(source, tuple) and len(source) == 2 and isinstance(source[0], str):
        source = source[0]
    if isinstance(source, str) and ("\n" in source or ".version " in source):
        return [Source(source.encode(), arguments=args)]
    if isinstance(source, (str, os.PathLike)):
        return [Source(Path(source), os.fspath(source), arguments=args)]
    if isinstance(source, (bytes, bytearray, memoryview)):
        return [Source(bytes(source), arguments=args)]
    given = type(source).__name__
    raise TypeError(f"smemfix takes text, a path, or a Triton, numba or CuPy kernel, not {given}")
