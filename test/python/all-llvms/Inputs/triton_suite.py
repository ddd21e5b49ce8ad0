"""A Triton user's tests. A kernel with a fault has `# FAULT rule` at the line to blame."""

import numpy
import pytest
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.ampere import async_copy
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

ROW = gl.constexpr(gl.BlockedLayout([4], [32], [4], [0]))
TILE = gl.constexpr(gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0]))
PLAIN = gl.constexpr(gl.SwizzledSharedLayout(1, 1, 1, [0]))


class Tensor(numpy.ndarray):
    """As much of torch's as Triton needs."""

    def data_ptr(self):
        return self.ctypes.data


def counting(*shape):
    return numpy.arange(numpy.prod(shape), dtype="float32").reshape(shape).copy().view(Tensor)


@triton.autotune([triton.Config({"size": size}) for size in (128, 256)], key=["count"])
@triton.jit
def total(values, out, count, size: tl.constexpr):
    tl.static_assert(size < 1024)
    at = tl.arange(0, size)
    tl.store(out, tl.sum(tl.load(values + at, mask=at < count, other=0)))


total.configs.insert(0, triton.Config({"size": 1024}))


def test_right():
    out = counting(1)
    total[(1,)](counting(100), out, 100)
    assert out[0] == 4950


@gluon.jit
def staged(x, out, fault: gl.constexpr):
    stages = gl.allocate_shared_memory(gl.float32, [1, 512], PLAIN)
    at = gl.arange(0, 512, ROW)
    stage = stages.index(gl.load(out).to(gl.int32) + 1 if fault == "stage" else 0)
    if fault == "input":
        at += 4
    if fault != "unwritten":
        async_copy.async_load(stage, x + at)  # FAULT stage dynamic-size, input out-of-bounds
    if fault != "commit":
        async_copy.commit_group()
    if fault != "wait":
        async_copy.wait_group(1 if fault == "pending" else 0)
    row = stage.load(ROW)  # FAULT wait race, pending race, commit race, unwritten uninitialized
    gl.store(out + 4 + gl.arange(0, 512, ROW), row)


@gluon.jit
def doubled(source, target, fault: gl.constexpr):
    tile = gl.allocate_shared_memory(gl.float32, [32, 32], source.layout)
    full = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(full, count=2 if fault == "count" else 1)
    mbarrier.expect(full, 8192 if fault == "bytes" else 4096)
    tma.async_load(source, [0, 0], full, tile)
    mbarrier.wait(full, 1 if fault == "phase" else 0)  # FAULT count deadlock, bytes deadlock
    values = tile.load(TILE)  # FAULT phase race
    tile.store(2 * values)
    hopper.fence_async_shared()
    tma.async_store(target, [0, 0], tile)
    if fault == "reuse":
        tile.store(values)  # FAULT reuse race
    tma.store_wait(0)


def run_staged(fault):
    out = counting(516)
    staged[(1,)](counting(512), out, fault)
    return out[4:]


def run_doubled(fault):
    layout = gl.NVMMASharedLayout.get_default_for([32, 32], gl.float32)
    tensors = counting(32, 32), counting(32, 32)
    strides = [32, 1]
    doubled[(1,)](
        *(TensorDescriptor(t, [32, 32], strides, [32, 32], layout) for t in tensors), fault
    )
    return tensors[1]


def test_right_gluon():
    assert (run_staged("") == counting(512)).all()
    assert (run_doubled("") == 2 * counting(32, 32)).all()


@pytest.mark.parametrize("fault", ["stage", "input", "unwritten", "commit", "wait", "pending"])
def test_fault(fault):
    run_staged(fault)


@pytest.mark.parametrize("fault", ["count", "bytes", "phase", "reuse"])
def test_fault_with_tma(fault):
    run_doubled(fault)
