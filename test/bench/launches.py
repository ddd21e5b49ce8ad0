"""Times checked launches on one core, beside PoCL, Oclgrind and OpenBLAS, and on all cores."""

import os
import shutil
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

from harness import run, tools

FOLDER = Path(__file__).resolve().with_name("workloads")
# Debian's pyopencl and numpy are for its own Python.
PEERS = ["/usr/bin/python3", FOLDER / "peers.py"]
ONE_THREAD = {"POCL_MAX_PTHREAD_COUNT": "1", "OPENBLAS_NUM_THREADS": "1"}
IN_OPENCL = {"product": 512, "reduction": 1024, "stencil": 1024, "bitonic": 512}
IN_CUDA = {"radix-sort": 512, "softmax": 1024, "mma": 512, "wgmma": 1024}
OCLGRIND_SIZE = 64
NVCC = ["-O2", "-arch=compute_90a", "-code=compute_90a", "-lineinfo", "-cudart", "shared"]


def result_of(*command, **options):
    clock, processor, checksum = run(*command, **options).stdout.split()
    return float(clock), float(processor), checksum


def ours(name, size, jobs=1, repeats=5):
    under = [tools().program, "run", "--werror", f"--jobs={jobs}", "--"]
    return result_of(under, "./workloads", name, size, repeats)


def against(peer, name, size, repeats=5):
    """The least seconds of both, which take turns. Their results must be equal."""
    pairs = [
        (ours(name, size), result_of(peer, name, size, repeats, env=ONE_THREAD))
        for _ in range(3 if repeats > 1 else 1)
    ]
    assert all(own[2] == other[2] for own, other in pairs), (name, pairs)
    return [min(pair[side][1] for pair in pairs) for side in (0, 1)]


def detail(own, other):
    return f"{own * 1e3:.1f} ms / {other * 1e3:.1f} ms"


def against_peers(row):
    ratios = []
    for name, size in IN_OPENCL.items():
        own, pocl = against([*PEERS, "opencl"], name, size)
        ratios.append(own / pocl)
        goal = "<= 2x" if name == "product" else ""
        row(f"run / PoCL, {name} at {size}", [f"{own / pocl:.1f}x"], goal, detail(own, pocl))
    row("run / PoCL, their geometric mean", [f"{geometric_mean(ratios):.1f}x"], "<= 4x", "")
    for name in IN_OPENCL:
        size = OCLGRIND_SIZE * (1 if name == "product" else 4)
        own, other = against(["oclgrind", "--data-races", *PEERS, "opencl"], name, size, 1)
        row(
            f"Oclgrind / run, {name} at {size}",
            [f"{other / own:.0f}x"],
            ">= 200x",
            detail(other, own),
        )
    for name, size in ("product", 512), ("mma", 512), ("wgmma", 1024):
        own, blas = against([*PEERS, "numpy"], name, size)
        goal = "<= 10x" if name == "wgmma" else ""
        row(f"run / OpenBLAS, {name} at {size}", [f"{own / blas:.1f}x"], goal, detail(own, blas))


def on_all_cores(row):
    cores = len(os.sched_getaffinity(0))
    for name, size in (IN_OPENCL | IN_CUDA).items():
        one, many = (ours(name, 2 * size, jobs, 2)[0] for jobs in (1, cores))
        row(
            f"1 core / {cores}, {name} at {2 * size}", [f"{one / many:.1f}x"], "", detail(one, many)
        )


def growth(row):
    """Sixteen times the blocks, since a side grows by four; given for ten."""
    for name in "reduction", "stencil":
        small, large = (ours(name, size)[1] for size in (512, 2048))
        figure = f"{large / small * 10 / 16:.1f}x"
        row(f"ten times the grid, {name}", [figure], "<= 11x", detail(large, small))


def least_seconds(*command):
    def once():
        start = perf_counter()
        run(*command, status=None)
        return perf_counter() - start

    return min(once() for _ in range(9))


def start_up(row, count):
    kernels = "".join(
        f"__global__ void k{i}(int *p) {{ __shared__ int s[64]; s[threadIdx.x] = {i};"
        " __syncthreads(); p[threadIdx.x] = s[63 - threadIdx.x]; }\n"
        for i in range(count)
    )
    main = "int main(int n, char **) { if (n > 1) return 0; int *p; cudaMalloc(&p, 256);"
    main += " k0<<<1, 64>>>(p); return cudaDeviceSynchronize(); }"
    Path("small.cu").write_text(kernels + main)
    run(tools().nvcc, NVCC, "small.cu", "-o", "small")
    run(tools().program, "run", "--", "./small")
    added = least_seconds(tools().program, "run", "--", "./small") - least_seconds("./small", "end")
    row(f"one launch of {count} kernels, over its start", [f"{added * 1e3:.0f} ms"], "< 50 ms", "")


def measure(row):
    run(tools().nvcc, NVCC, FOLDER / "workloads.cu", FOLDER / "radix_sort.cu", "-o", "workloads")
    if shutil.which("oclgrind"):
        against_peers(row)
    else:
        print("no peers: install Debian's pocl-opencl-icd, oclgrind and python3-pyopencl")
    on_all_cores(row)
    growth(row)
    start_up(row, 1)
    start_up(row, 1000)
