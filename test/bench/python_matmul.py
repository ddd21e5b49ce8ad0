"""python_matmul.py numba|triton SIZE: the processor time of a tiled product, checked against NumPy.

Run it under `smemfix run --jobs=1`, and under NUMBA_ENABLE_CUDASIM=1 or TRITON_INTERPRET=1. A first
launch of one tile does the compiling.
"""

import sys
import time

import numpy

TILE = 16

if sys.argv[1] == "numba":
    from numba import cuda, float32

    @cuda.jit
    def tiled(a, b, c):
        left = cuda.shared.array((TILE, TILE), float32)
        right = cuda.shared.array((TILE, TILE), float32)
        column, row = cuda.grid(2)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        total = float32(0)
        for start in range(0, a.shape[1], TILE):
            left[y, x] = a[row, start + x]
            right[y, x] = b[start + y, column]
            cuda.syncthreads()
            for k in range(TILE):
                total += left[y, k] * right[k, x]
            cuda.syncthreads()
        c[row, column] = total

    def multiply(a, b, c):
        tiled[(len(a) // TILE,) * 2, (TILE, TILE)](a, b, c)

else:
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def blocked(a, b, c, n, tile: tl.constexpr):
        at = tl.arange(0, tile)
        rows = (tl.program_id(0) * tile + at)[:, None] * n
        columns = (tl.program_id(1) * tile + at)[None, :]
        total = tl.zeros((tile, tile), tl.float32)
        for start in range(0, n, tile):
            left = tl.load(a + rows + start + at[None, :])
            total += tl.dot(left, tl.load(b + (start + at)[:, None] * n + columns))
        tl.store(c + rows + columns, total)

    def multiply(a, b, c):
        blocked[(len(a) // TILE,) * 2](*map(torch.from_numpy, (a, b, c)), len(a), TILE)


for size in TILE, int(sys.argv[2]):
    a, b = numpy.random.default_rng(0).integers(0, 8, (2, size, size)).astype("float32")
    c = numpy.zeros_like(a)
    start = time.process_time()
    multiply(a, b, c)
    print(f"{size}: {time.process_time() - start:.4f} s")
    assert (c == a @ b).all()
