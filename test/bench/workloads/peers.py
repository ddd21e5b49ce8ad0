"""peers.py opencl|numpy NAME N REPEATS: prints what workloads.cu does, from OpenCL or numpy."""

import sys
import time
from pathlib import Path

import numpy

way, name, n, repeats = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])


def filled(seed):
    at = numpy.arange(seed, n * n + seed, dtype=numpy.uint32)
    return (at * at * numpy.uint32(2654435761) >> 29).astype(numpy.float32)


def with_opencl():
    import pyopencl

    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    source = Path(__file__).with_name("portable.cuh").read_text()
    kernel = getattr(pyopencl.Program(context, source).build(), name)
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    buffers = [pyopencl.Buffer(context, flags, hostbuf=each) for each in (a, b, out)]
    shapes = {
        "product": ((n, n), (32, 32)),
        "reduction": ((n * n,), (256,)),
        "stencil": ((n, n), (32, 8)),
        "bitonic": ((n * n // 2,), (256,)),
    }
    return (
        lambda: kernel(queue, *shapes[name], *buffers, numpy.int32(n)).wait(),
        lambda: pyopencl.enqueue_copy(queue, out, buffers[2]),
    )


def with_numpy():
    left, right = a.reshape(n, n), b.reshape(n, n)
    if name == "radix-sort":
        return lambda: numpy.copyto(out, numpy.sort(a)), lambda: None
    right = right if name == "product" else right.T
    return lambda: numpy.matmul(left, right, out=out.reshape(n, n)), lambda: None


def seconds_of(work):
    starts = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - starts[0], time.process_time() - starts[1]


a, b, out = filled(1), filled(2), filled(3)
work, fetch = with_opencl() if way == "opencl" else with_numpy()
clock, processor = map(min, zip(*(seconds_of(work) for _ in range(repeats)), strict=True))
fetch()
print(clock, processor, f"{(out * (numpy.arange(n * n) % 7 + 1.0)).sum():.0f}")
