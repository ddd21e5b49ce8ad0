// A dynamic buffer that follows 48 bytes of mbarriers is aligned to 16, and a tensor copy needs
// 128. The program fails as it does on a GPU, and passes once it is built under exec.
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{build} = %nvcc -arch=compute_90 -lineinfo -cudart shared %s
// RUN: %{build} -o plain
// RUN: not %smemfix run -- ./plain > out 2> err
// RUN: FileCheck %s --check-prefix=FAILS < out
// RUN: FileCheck %s --check-prefix=FOUND < err
// FAILS: cudaErrorMisalignedAddress

// RUN: %smemfix exec -- %{build} -o repaired
// RUN: %smemfix run --werror -- ./repaired | FileCheck %s --check-prefix=PASSES
// PASSES: cudaSuccess, 0 wrong
#include <cstdint>
#include <cstdio>
#include <cuda.h>
#include <cudaTypedefs.h>

constexpr int side = 32, count = side * side;

__global__ void load(const __grid_constant__ CUtensorMap map, int *out) {
    __shared__ uint64_t barriers[6];
    extern __shared__ int tile[];
    auto full = static_cast<unsigned>(__cvta_generic_to_shared(barriers));
    auto to = static_cast<unsigned>(__cvta_generic_to_shared(tile));
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(full));
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 4096;" ::"r"(full));
        // FOUND: after_barriers.cu:[[@LINE+3]]:{{[0-9]+}}: error: {{.*}}128{{.*}}[alignment]
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1, {0, 0}], [%2];" ::"r"(to),
                     "l"(&map), "r"(full)
                     : "memory");
    }
    __syncthreads();
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0;"
                 "@!p bra again; }" ::"r"(full)
                 : "memory");
    out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
    int *in = nullptr, *out = nullptr;
    cudaMallocManaged(&in, count * sizeof *in);
    cudaMallocManaged(&out, count * sizeof *out);
    for (int i = 0; i < count; i++)
        in[i] = i + 1;

    void *encode = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
    CUtensorMap map;
    const cuuint64_t sizes[] = {side, side}, strides[] = {side * sizeof *in};
    const cuuint32_t box[] = {side, side}, steps[] = {1, 1};
    reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
        &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, in, sizes, strides, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);

    load<<<1, count, count * sizeof *in>>>(map, out);
    cudaError_t status = cudaDeviceSynchronize();
    int wrong = 0;
    for (int i = 0; status == cudaSuccess && i < count; i++)
        wrong += out[i] != i + 1;
    printf("%s, %d wrong\n", cudaGetErrorName(status), wrong);
}
