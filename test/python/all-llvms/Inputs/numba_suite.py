"""A numba user's tests. A kernel with a fault has `# FAULT rule` at the line to blame."""

import multiprocessing

import numpy
import pytest
from cuda.core import Program
from numba import cuda, float32, int32

N = 128


@cuda.jit(cache=True)
def reverse(x, out):
    tile = cuda.shared.array(N, float32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    cuda.syncthreads()
    out[t] = tile[N - 1 - t]


@cuda.jit
def no_barrier(x, out):
    tile = cuda.shared.array(N, float32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    out[t] = tile[N - 1 - t]  # FAULT race


@cuda.jit
def no_barrier_before_reuse(x, out):
    tile = cuda.shared.array(N, float32)
    t = cuda.threadIdx.x
    for step in range(out.size // 64):
        tile[t] = x[t] + step
        cuda.syncthreads()
        out[t] += tile[N - 1 - t]  # FAULT race


@cuda.jit
def lost_count(x, out):
    bins = cuda.shared.array(N, int32)
    t = cuda.threadIdx.x
    bins[t] = 0
    cuda.syncthreads()
    bins[int32(x[t]) % 64] += 1  # FAULT race
    cuda.syncthreads()
    out[t] = bins[t]


@cuda.jit
def warp_in_step(x, out):
    rows = cuda.shared.array((2, N), float32)
    row = rows[1]
    t = cuda.threadIdx.x
    row[t] = x[t]
    out[t] = row[t ^ 1]  # FAULT race


@cuda.jit
def past_the_end(x, out):
    tile = cuda.shared.array(N, float32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    cuda.syncthreads()
    out[t] = tile[t + 1]  # FAULT out-of-bounds


@cuda.jit
def past_the_input(x, out):
    t = cuda.threadIdx.x
    out[t] = x[t + 1]  # FAULT out-of-bounds


@cuda.jit
def never_cleared(x, out):
    total = cuda.shared.array(N, float32)
    t = cuda.threadIdx.x
    if x[t] < 100:
        total[t] = x[t]
    cuda.syncthreads()
    out[t] = total[N - 1 - t]  # FAULT uninitialized


@cuda.jit
def too_few_bytes(x, out):
    tile = cuda.shared.array(0, float32)
    t = cuda.threadIdx.x
    tile[t] = x[t]  # FAULT dynamic-size
    cuda.syncthreads()
    out[t] = tile[N - 1 - t]


@cuda.jit
def barrier_in_a_branch(x, out):
    tile = cuda.shared.array(N, float32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    cuda.syncthreads()
    half = cuda.blockDim.x // 2
    while half > 0:
        if t < half:
            tile[t] += tile[t + half]
            cuda.syncthreads()  # FAULT barrier-divergence
        half //= 2
    out[t] = tile[t]


@cuda.jit
def blocks_add_up(x, out):
    if cuda.threadIdx.x == 0:
        out[0] += x[cuda.blockIdx.x] + 1  # FAULT race


@cuda.jit
def excused(x, out):
    tile = cuda.shared.array(N, float32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    out[t] = tile[N - 1 - t]  # smemfix: ignore[race, uninitialized]


def launch(kernel, blocks=1):
    out = numpy.zeros(N, "float32")
    kernel[blocks, N, 0, 256](numpy.arange(N, dtype="float32"), out)
    return out


FAULTY = [no_barrier, no_barrier_before_reuse, lost_count, warp_in_step, past_the_end]
FAULTY += [past_the_input, never_cleared, too_few_bytes, barrier_in_a_branch, blocks_add_up]


@pytest.mark.parametrize("kernel", FAULTY, ids=lambda kernel: kernel.__name__)
def test_fault(kernel):
    launch(kernel, blocks=2 if kernel is blocks_add_up else 1)


def test_same_fault_again():
    launch(no_barrier)


def test_fault_in_a_child():
    child = multiprocessing.get_context("spawn").Process(target=launch_hasty)
    child.start()
    child.join()


def launch_hasty():
    launch(no_barrier)


@pytest.mark.xfail(strict=True)
def test_known_fault():
    launch(no_barrier)


def test_right():
    assert list(launch(reverse)) == list(range(N))[::-1]


@cuda.jit
def rotate(x):
    i = cuda.grid(1)
    for _ in range(2):
        value = x[(i + 40) % x.size]
        cuda.cg.this_grid().sync()
        x[i] = value
        cuda.cg.this_grid().sync()


def test_grid_barrier():
    x = numpy.arange(N)
    rotate[2, N // 2](x)
    assert list(x) == list(numpy.roll(range(N), -80))


HALVE = 'extern "C" __device__ int halve(float *out, float x) { *out = x / 2; return 0; }'
TRIPLE = 'extern "C" __device__ int triple(float *out, float x) { *out = x * 3; return 0; }'


def test_linked_source_and_lto_ir():
    options = {"arch": "sm_90", "link_time_optimization": True, "relocatable_device_code": True}
    compiled = Program(TRIPLE, "c++", options).compile("ltoir").code
    halve = cuda.declare_device("halve", "float32(float32)", link=cuda.CUSource(HALVE))
    triple = cuda.declare_device("triple", "float32(float32)")

    @cuda.jit(link=[cuda.LTOIR(compiled)])
    def scale(x, out):
        out[cuda.threadIdx.x] = triple(halve(x[cuda.threadIdx.x]))

    assert launch(scale)[5] == 7.5


@pytest.mark.filterwarnings("error:Could not find source")
def test_kernel_with_no_source():
    names = {}
    exec("def generated(x, out): out[1] = 3", names)
    assert launch(cuda.jit(names["generated"]))[1] == 3


def test_excused():
    launch(excused)
