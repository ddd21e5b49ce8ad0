# RUN: env TRITON_CACHE_DIR=%t/cache %with-module %toolchain/jit/bin/python %s %t
"""Triton and CuPy kernels, on a machine that may have no GPU."""

import linecache
import unittest
from pathlib import Path

import cupy
import numpy
import smemfix
import triton
import triton.language as tl
from harness import main
from samples import SIZED_PTX
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor


@triton.jit
def total(values, out, count, size: tl.constexpr):
    places = tl.arange(0, size)
    tl.store(out, tl.sum(tl.load(values + places, mask=places < count)))


@gluon.jit
def fetch(source, size: gl.constexpr, spare: gl.constexpr):
    tiles = gl.allocate_shared_memory(gl.float32, [spare, 32, 32], source.layout)
    full = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(full, count=1)
    mbarrier.expect(full, size)
    tma.async_load(source, [0, 0], full, tiles.index(0))
    mbarrier.wait(full, 0)


# Right, waiting for too many bytes, and too large for the GPU.
SIZES = (4096, 1), (8192, 1), (4096, 64)


class Tensor(numpy.ndarray):
    def data_ptr(self):
        return 0


class Triton(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        signature = {"values": "*fp32", "out": "*fp32", "count": "i32", "size": "constexpr"}
        source = triton.compiler.ASTSource(total, signature, {"size": 1024})
        cls.kernel = triton.compile(source, target=GPUTarget("cuda", 90, 32))

    def test_layout(self):
        (kernel,) = smemfix.layout(self.kernel)
        self.assertEqual(
            (kernel.name, kernel.static_bytes, kernel.dynamic_offset), ("total", 0, 1024)
        )
        self.assertFalse(smemfix.fix(self.kernel).changed)

    def test_launch_is_the_kernels_own(self):
        shared = self.kernel.metadata.shared
        for args in None, ["ptr", "ptr", 9], [numpy.zeros(1024, "float32"), "ptr", 1000, 1024]:
            report = smemfix.simulate(self.kernel, args=args)
            report.assert_clean()
            self.assertIn(f"dynamic-bytes={shared}", report.kernels[0].launch)
            self.assertEqual(report.kernels[0].dynamic_bytes_used, shared)
        short = smemfix.simulate(self.kernel, dynamic_bytes=shared - 4)
        self.assertEqual({each.rule for each in short.faults}, {"dynamic-size"})

    def test_not_compiled(self):
        self.assertRaisesRegex(smemfix.Error, "args= lacks values", smemfix.check, total)
        values = numpy.zeros(5000, "float32")
        args = {"values": values, "out": values, "count": 1000, "size": 1024}
        smemfix.simulate(total[(2,)], args=args).assert_clean()
        with self.assertRaisesRegex(smemfix.Error, "no parameter 'n'"):
            smemfix.simulate(self.kernel, args={"n": 1})

    def test_autotuned_kernel_with_a_descriptor(self):
        layout = gl.NVMMASharedLayout.get_default_for([32, 32], gl.float32)
        tensor = numpy.zeros((32, 32), "float32").view(Tensor)
        source = TensorDescriptor(tensor, [32, 32], [32, 1], [32, 32], layout)
        configs = [triton.Config({"size": size, "spare": spare}) for size, spare in SIZES]
        tuned = triton.autotune(configs, key=[])(fetch)
        report = smemfix.simulate(tuned, grid=lambda named: (1,), args=[source])
        found = [
            (each.severity, each.rule) for each in report.findings if each.rule != "not-checked"
        ]
        self.assertEqual(found, [("error", "deadlock"), ("note", "over-budget")])
        self.assertIn("size: 8192", report.findings[0].launch)
        self.assertIn("mbarrier.wait", linecache.getline(__file__, report.findings[0].line))
        too_large = smemfix.check(fetch, args=[source, *SIZES[-1]])
        self.assertEqual([each.rule for each in too_large.faults], ["over-budget"])


CODE = """\
#include <cupy/complex.cuh>
template <int words> __global__ void reverse(float *values) {
    __shared__ float tile[words];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[words - 1 - threadIdx.x];
}
extern "C" __global__ void hasty(float *values, int last) {
    __shared__ float tile[WORDS];
    tile[threadIdx.x] = values[threadIdx.x];
    values[threadIdx.x] = tile[last - threadIdx.x];
}
extern "C" __global__ void other() {}
"""


class CuPy(unittest.TestCase):
    def test_kernel(self):
        kernel = cupy.RawKernel(CODE, "hasty", options=("-DWORDS=64",))
        self.assertEqual(
            [(k.name, k.static_bytes) for k in smemfix.layout(kernel)], [("hasty", 256)]
        )
        report = smemfix.simulate(kernel, block=64, args=["ptr", numpy.int32(63)])
        (race,) = [each for each in report.faults if each.rule == "race"]
        lines = {linecache.getline(each.file, each.line) for each in (race, race.related[0])}
        self.assertEqual(lines, set(CODE.splitlines(keepends=True)[9:11]))

    def test_module(self):
        module = cupy.RawModule(code=CODE, options=("-DWORDS=1",), name_expressions=["reverse<32>"])
        report = smemfix.simulate(module, kernel="*reverse<32>*", block=32, arch="sm_100")
        report.assert_clean()
        self.assertEqual([each.arch for each in report.kernels], ["sm_100"])

    def test_module_from_a_file(self):
        Path("k.ptx").write_text(SIZED_PTX)
        self.assertEqual(smemfix.check(cupy.RawModule(path="k.ptx")).faults[0].file, "k.ptx")


main()
