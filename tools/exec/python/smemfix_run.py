"""What numba, Triton and torch need in order to run their kernels under `smemfix run`.

Each `watch_` function gets a module as soon as it has been imported.
"""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import smemfix_driver
import smemfix_places
import smemfix_tensors

# CUdevice_attribute, by the names that torch gives them.
ATTRIBUTES = {
    "major": 75,
    "minor": 76,
    "multi_processor_count": 16,
    "max_threads_per_multi_processor": 39,
    "regs_per_multiprocessor": 82,
    "warp_size": 10,
    "L2_cache_size": 38,
    "shared_memory_per_block": 8,
    "shared_memory_per_block_optin": 97,
    "shared_memory_per_multiprocessor": 81,
}


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function by the decorated one, which gets the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*arguments: Any, **keywords: Any) -> Any:
            return wrapper(original, *arguments, **keywords)

        setattr(owner, name, replacement)

    return replace


def refuse_simulator(variable: str, simulator: str) -> None:
    reason = f"{variable} is set, so kernels run unchecked in {simulator}; unset it"
    smemfix_driver.tell("smemfix", reason, is_failure=True)


def watch_numba(cuda: Any) -> None:
    if cuda.config.ENABLE_CUDASIM:
        refuse_simulator("NUMBA_ENABLE_CUDASIM", "numba's simulator")


def has_source(function: Any) -> bool:
    """Asked for the lines of any other function, numba warns or fails."""
    import ast
    import inspect
    import textwrap

    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError, TypeError):
        return False
    return isinstance(tree.body[0], ast.FunctionDef) and function.__name__ != "<lambda>"


def watch_numba_dispatcher(module: Any) -> None:
    """Findings need line information, and a cached kernel has neither that nor its PTX."""
    module.CUDADispatcher.enable_caching = lambda self: None

    @around(module.CUDADispatcher, "__init__")
    def start(original: Any, self: Any, /, *arguments: Any, **keywords: Any) -> None:
        original(self, *arguments, **keywords)
        if not self.targetoptions.get("debug") and has_source(self.py_func):
            self.targetoptions["lineinfo"] = True


def watch_numba_nvvm(module: Any) -> None:
    """LTO IR with lines links with that of CUDA C++ only if both merge this flag in one way."""

    @around(module, "compile_ir")
    def compile_ir(original: Any, units: str | list[str], **options: Any) -> Any:
        if "gen-lto" in options:
            flag = '!"Debug Info Version"'
            units = [units] if isinstance(units, str) else units
            units = [each.replace(f"i32 2, {flag}", f"i32 1, {flag}") for each in units]
        return original(units, **options)


def capability(device: object = None) -> tuple[int, ...]:
    return tuple(smemfix_driver.attribute(ATTRIBUTES[name]) for name in ("major", "minor"))


def watch_torch(cuda: Any) -> None:
    """Triton's users ask torch about the GPU. The tensors stay on the CPU."""

    def properties(device: object = None) -> SimpleNamespace:
        found = {name: smemfix_driver.attribute(number) for name, number in ATTRIBUTES.items()}
        name = f"smemfix sm_{found['major']}{found['minor']}"
        return SimpleNamespace(name=name, total_memory=smemfix_driver.total_memory(), **found)

    cuda.get_device_properties = properties
    cuda.get_device_capability = capability
    cuda.get_device_name = lambda device=None: properties().name
    cuda.current_device = lambda: 0
    cuda.synchronize = lambda device=None: None


class Scratch:
    """A GPU's allocator gives tensor maps their alignment unasked, and the CPU's does not."""

    def __init__(self, allocate: Any, size: int, alignment: int, stream: object) -> None:
        self.base = allocate(size + alignment, alignment, stream)
        self.address: int = -(-self.base.data_ptr() // alignment) * alignment

    def data_ptr(self) -> int:
        return self.address


def watch_triton_driver(module: Any) -> None:
    driver, launcher, _allocation = module.CudaDriver, module.CudaLauncher, module._allocation
    driver.is_active = staticmethod(lambda: True)
    driver.get_active_torch_device = lambda self: __import__("torch").device("cpu")

    @around(driver, "__init__")
    def start(original: Any, self: Any) -> None:
        smemfix_driver.library().cuInit(0)
        original(self)
        self.get_current_device = smemfix_driver.enter_device
        self.set_current_device = lambda device: None
        self.get_current_stream = lambda device=None: 0
        self.get_device_capability = capability
        # The index of torch's CPU device is None.
        around(self.utils, "get_device_properties")(lambda ask, device: ask(device or 0))

    @around(launcher, "__init__")
    def note_names(original: Any, self: Any, source: Any, metadata: Any) -> None:
        original(self, source, metadata)
        self.smemfix_names = [str(name) for name in source.signature]

    @around(launcher, "__call__")
    def launch(original: Any, self: Any, *arguments: Any) -> None:
        named = zip(reversed(self.smemfix_names), reversed(arguments))  # noqa: B905
        allocate = _allocation._allocator.get()
        with contextlib.ExitStack() as stack:

            def allocate_and_lend(size: int, alignment: int, stream: object) -> Scratch:
                scratch = Scratch(allocate, size, alignment, stream)
                stack.enter_context(smemfix_tensors.lent([("Triton's scratch memory", scratch)]))
                return scratch

            stack.enter_context(smemfix_tensors.lent(reversed(list(named))))
            stack.callback(
                _allocation._allocator.reset, _allocation._allocator.set(allocate_and_lend)
            )
            original(self, *arguments)


def watch_triton_compiler(module: Any) -> None:
    """Fresh or cached, a kernel has its PTX beside its cubin."""

    @around(module.CompiledKernel, "_init_handles")
    def load_ptx(original: Any, self: Any) -> None:
        ptx = "" if self.module else smemfix_places.triton_ptx(self)
        cubin, self.kernel = self.kernel, ptx.encode()
        try:
            original(self)
        finally:
            self.kernel = cubin


def run_once(call: Any, *_: Any, quantiles: Sequence[float] | None = None, **__: Any) -> Any:
    start = time.perf_counter()
    call()
    milliseconds = 1e3 * (time.perf_counter() - start)
    return [milliseconds] * len(quantiles) if quantiles and len(quantiles) > 1 else milliseconds


def watch_triton_testing(module: Any) -> None:
    module.do_bench = module.do_bench_cudagraph = run_once


def watch_triton_autotuner(module: Any) -> None:
    """Every configuration runs once, and the first that fits is chosen."""
    tuner = module.Autotuner
    # The CPU's choice is not for the disk, and a choice from there would spare the others a check.
    tuner.check_disk_cache = lambda self, key, configs, run_all: run_all()

    @around(tuner, "_bench")
    def check(original: Any, self: Any, /, *arguments: Any, config: Any, **keywords: Any) -> Any:
        misfits = []

        def run(call: Any, quantiles: Sequence[float]) -> list[float]:
            try:
                call()
            except Exception as error:
                misfits.append(error)
                raise
            return [1.0] * len(quantiles)

        self.do_bench = run
        times = original(self, *arguments, config=config, **keywords)
        for error in misfits:
            said = str(getattr(error, "error_message", error) or "").strip().split("\n")[0]
            cause = f"{type(error).__name__}: {said.partition('. ')[0]}".removesuffix(": ")
            reason = f"{self.base_fn.__name__} with {config}, which Triton rejects: {cause}"
            smemfix_driver.tell(self.base_fn.__code__.co_filename, reason, is_failure=False)
        return times


def watch_triton_interpreter(module: Any) -> None:
    @around(module.InterpretedFunction, "run")
    def run(original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        refuse_simulator("TRITON_INTERPRET", "Triton's interpreter")
        return original(*arguments, **keywords)


def watch_tilelang(module: Any) -> None:
    @around(module.JITKernel, "__call__")
    def call(original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return original(*arguments, **keywords)
        except Exception:
            reason = (
                "TileLang launches only on CUDA tensors, which need a real GPU; give the file "
                "from kernel.export_ptx() to 'smemfix check --simulate'"
            )
            smemfix_driver.tell("smemfix", reason, is_failure=True)
            raise


WATCHERS = [
    ("tilelang.jit.kernel", watch_tilelang),
    ("numba.cuda", watch_numba),
    ("numba.cuda.cudadrv.nvvm", watch_numba_nvvm),
    ("numba.cuda.dispatcher", watch_numba_dispatcher),
    ("torch.cuda", watch_torch),
    ("triton.backends.nvidia.driver", watch_triton_driver),
    ("triton.compiler.compiler", watch_triton_compiler),
    ("triton.runtime.autotuner", watch_triton_autotuner),
    ("triton.runtime.interpreter", watch_triton_interpreter),
    ("triton.testing", watch_triton_testing),
]
