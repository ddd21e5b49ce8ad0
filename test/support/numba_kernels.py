"""numba_kernels.py run|compile: prints each kernel's PTX, and its results if run, as JSON."""

import json
import math
import re
import sys

import numpy as np

if not hasattr(np, "row_stack"):
    np.row_stack = np.vstack  # numba-cuda 0.30 still names it

from numba import cuda, float32, int32

SIZE = 64


def two_views(out):
    a = cuda.shared.array(0, int32)
    b = cuda.shared.array(0, int32)
    a[0] = 1
    b[0] = 2
    out[0] = a[0]


def fill(out):
    out[cuda.grid(1)] = 7


def grid_stride(out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = i * i


def library_math(out):
    t = cuda.threadIdx.x
    out[t] = int32(1000 * math.sin(t) + math.exp(t / 16))


def global_atomic(out):
    cuda.atomic.add(out, cuda.threadIdx.x % 4, 1)


def local_array(out):
    own = cuda.local.array(4, int32)
    for i in range(4):
        own[i] = i + cuda.threadIdx.x
    out[cuda.threadIdx.x] = own[cuda.threadIdx.x % 4]


def shuffle(out):
    t = cuda.threadIdx.x
    out[t] = cuda.shfl_xor_sync(0xFFFFFFFF, t, 1)


def reverse(out):
    tile = cuda.shared.array(SIZE, int32)
    t = cuda.threadIdx.x
    tile[t] = t
    cuda.syncthreads()
    out[t] = tile[SIZE - 1 - t]


def reduce(out):
    tile = cuda.shared.array(SIZE, float32)
    t = cuda.threadIdx.x
    tile[t] = t
    step = SIZE // 2
    while step:
        cuda.syncthreads()
        if t < step:
            tile[t] += tile[t + step]
        step //= 2
    cuda.syncthreads()
    out[t] = tile[0]


def transpose(out):
    tile = cuda.shared.array((8, 9), int32)
    t = cuda.threadIdx.x
    tile[t // 8, t % 8] = t
    cuda.syncthreads()
    out[t] = tile[t % 8, t // 8]


def histogram(out):
    bins = cuda.shared.array(8, int32)
    t = cuda.threadIdx.x
    if t < 8:
        bins[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(bins, t * t % 8, 1)
    cuda.syncthreads()
    out[t] = bins[t % 8]


def dynamic_slices(out):
    whole = cuda.shared.array(0, int32)
    low, high = whole[:SIZE], whole[SIZE:]
    t = cuda.threadIdx.x
    low[t], high[t] = t, 2 * t
    cuda.syncthreads()
    out[t] = low[SIZE - 1 - t] + high[t]


def static_and_dynamic(out):
    fixed = cuda.shared.array(SIZE, int32)
    dynamic = cuda.shared.array(0, int32)
    t = cuda.threadIdx.x
    fixed[t], dynamic[t] = t, -3 * t
    cuda.syncthreads()
    out[t] = fixed[SIZE - 1 - t] + dynamic[SIZE - 1 - t]


KERNELS = [
    two_views,
    fill,
    grid_stride,
    library_math,
    global_atomic,
    local_array,
    shuffle,
    reverse,
    reduce,
    transpose,
    histogram,
    dynamic_slices,
    static_and_dynamic,
]


def compile_only(function, **options):
    return {"ptx": cuda.compile_ptx(function, (int32[::1],), cc=(9, 0), abi="numba", **options)[0]}


def compile_and_run(function, **options):
    kernel = cuda.jit(function, **options)
    out = cuda.to_device(np.zeros(SIZE, np.int32))
    kernel[1, 1 if function is two_views else SIZE, 0, 8 * SIZE](out)
    return {"ptx": "".join(kernel.inspect_asm().values()), "out": out.copy_to_host().tolist()}


def first_store(ptx):
    """The constant that two_views writes to global memory."""
    value = re.search(r"st\.global\.\w+\s+\[[^]]+\], (\S+);", ptx)[1]
    return int(
        re.search(rf"mov\.\w+\s+{value}, (\d+);", ptx)[1] if value.startswith("%") else value
    )


if __name__ == "__main__":
    step = {"run": compile_and_run, "compile": compile_only}[sys.argv[1]]
    results = {
        function.__name__: step(function, lineinfo="lineinfo" in sys.argv) for function in KERNELS
    }
    results["two_views"]["stored"] = first_store(results["two_views"]["ptx"])
    print(json.dumps(results))
