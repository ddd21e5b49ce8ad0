"""A user's tests of a PyTorch extension, of Triton kernels and of CuPy kernels. It knows nothing of smemfix."""

import cupy
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

torch.ops.load_library("./extension.so")

TRANSPOSE = r"""
extern "C" __global__ void transpose(const float *in, float *out, int size) {
    __shared__ float tile[32][33];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(blockIdx.y * 32 + y) * size + blockIdx.x * 32 + x];
    __syncthreads();
    out[(blockIdx.x * 32 + y) * size + blockIdx.y * 32 + x] = tile[x][y];
}
"""


def matrices(size):
    torch.manual_seed(size)
    return [torch.randint(-2, 3, (size, size), device="cuda").half() for _ in range(2)]


def multiply(a, b, waits=True):
    c = torch.empty(a.shape, device="cuda")
    torch.ops.sampled.product(a, b, c, waits, torch.cuda.current_stream().cuda_stream)
    return c


@pytest.mark.parametrize("size", [256, 2048])
def test_extension(size):
    a, b = matrices(size)
    for _ in range(3):
        assert torch.equal(multiply(a, b), a.float() @ b.float().T)


def test_extension_in_a_graph():
    a, b = matrices(256)
    multiply(a, b)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        c = multiply(a, b)
    graph.replay()
    assert torch.equal(c, a.float() @ b.float().T)


def test_faulty_extension():
    multiply(*matrices(512), waits=False)
    torch.cuda.synchronize()


@triton.jit
def matmul(a, b, c, size, TILE: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, size, TILE):
        total = tl.dot(a.load([row, k]), b.load([k, column]), total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def softmax(rows, out, width, BLOCK: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < width
    values = tl.load(rows + at, inside, float("-inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(out + at, powers / tl.sum(powers), inside)


def test_triton_matmul():
    a, b = matrices(1024)
    c = torch.empty_like(a)
    matmul[16, 16](*(TensorDescriptor.from_tensor(each, [64, 64]) for each in (a, b, c)), 1024, 64)
    assert torch.equal(c, a @ b)


def test_triton_softmax():
    rows = torch.randn(4096, 1000, device="cuda")
    out = torch.empty_like(rows)
    softmax[(4096,)](rows, out, 1000, 1024)
    torch.testing.assert_close(out, rows.softmax(1))


def test_cupy():
    matrix = cupy.arange(2048 * 2048, dtype=cupy.float32).reshape(2048, 2048)
    out = cupy.empty_like(matrix)
    cupy.RawKernel(TRANSPOSE, "transpose")((64, 64), (32, 32), (matrix, out, cupy.int32(2048)))
    assert (out.get() == matrix.get().T).all()
