// C = A * B', with a producer warp that copies by TMA and a warpgroup that multiplies by wgmma.
#include <cstdint>
#include <cuda.h>
#include <cuda_runtime.h>

constexpr int TILE = 64, STAGES = 3, CONSUMERS = 128, TILE_BYTES = TILE * TILE * 2;

static __device__ unsigned in_window(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

static __device__ void await_phase(uint64_t *barrier, int parity) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra "
                 "again; }" ::"r"(in_window(barrier)),
                 "r"(parity)
                 : "memory");
}

static __device__ void copy_tile(unsigned to, const CUtensorMap *map, int step, unsigned row,
                                 uint64_t *barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(map), "r"(step * TILE), "r"(row * TILE), "r"(in_window(barrier))
                 : "memory");
}

// Rows of 128 bytes, swizzled.
static __device__ uint64_t descriptor(unsigned address) {
    return ((address >> 4) & 0x3fff) | 1ULL << 16 | 64ULL << 32 | 1ULL << 62;
}

#define FOUR(i) "+f"(sum[i]), "+f"(sum[(i) + 1]), "+f"(sum[(i) + 2]), "+f"(sum[(i) + 3])
#define SUMS FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)

template <bool WAITS>
__global__ void product(const __grid_constant__ CUtensorMap a,
                        const __grid_constant__ CUtensorMap b, float *c, int size) {
    extern __shared__ __align__(1024) char tiles[];
    __shared__ uint64_t full[STAGES], empty[STAGES];
    const unsigned thread = threadIdx.x;
    if (thread < STAGES) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(in_window(&full[thread]))
                     : "memory");
        asm volatile("mbarrier.init.shared.b64 [%0], 128;" ::"r"(in_window(&empty[thread]))
                     : "memory");
        asm volatile("fence.proxy.async;" ::: "memory");
    }
#ifndef NO_BARRIER
    __syncthreads();
#endif
    for (int step = 0; thread == CONSUMERS && step < size / TILE; step++) {
        const int stage = step % STAGES;
        const unsigned to = in_window(tiles) + (2 * stage * TILE_BYTES);
        await_phase(&empty[stage], ((step / STAGES) & 1) ^ 1);
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_window(&full[stage])),
            "r"(2 * TILE_BYTES)
            : "memory");
        copy_tile(to, &a, step, blockIdx.y, &full[stage]);
        copy_tile(to + TILE_BYTES, &b, step, blockIdx.x, &full[stage]);
    }
    if (thread >= CONSUMERS)
        return;
    float sum[32] = {};
    for (int step = 0; step < size / TILE; step++) {
        const int stage = step % STAGES;
        const unsigned from = in_window(tiles) + (2 * stage * TILE_BYTES);
        await_phase(&full[stage], (step / STAGES) & 1);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (unsigned at = from; at < from + (2 * TILE); at += 32)
            asm volatile(
                "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, " // multiplies
                "%5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "
                "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, "
                "1, 1, 1, 0, 0;"
                : SUMS
                : "l"(descriptor(at)), "l"(descriptor(at + TILE_BYTES))
                : "memory");
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        if (WAITS)
            asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(in_window(&empty[stage]))
                     : "memory");
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    const unsigned row = (blockIdx.y * TILE) + (thread / 32 * 16) + (thread % 32 / 4);
    const unsigned column = (blockIdx.x * TILE) + (thread % 4 * 2);
#pragma unroll
    for (unsigned i = 0; i < 32; i++)
        c[((row + (i / 2 % 2 * 8)) * size) + column + (i / 4 * 8) + (i % 2)] = sum[i];
}

static CUtensorMap map_of(void *matrix, int size) {
    decltype(&cuTensorMapEncodeTiled) encode = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void **>(&encode),
                                     12000, cudaEnableDefault);
    const cuuint64_t side = size, sizes[] = {side, side}, strides[] = {2 * side};
    const cuuint32_t box[] = {TILE, TILE}, steps[] = {1, 1};
    CUtensorMap map;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, sizes, strides, box, steps,
           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
           CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

extern "C" void launch_product(void *a, void *b, float *c, int size, bool waits, void *stream) {
    constexpr int BYTES = 2 * STAGES * TILE_BYTES;
    auto *kernel = waits ? product<true> : product<false>;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, BYTES);
    kernel<<<dim3(size / TILE, size / TILE), CONSUMERS + 32, BYTES,
             static_cast<cudaStream_t>(stream)>>>(map_of(a, size), map_of(b, size), c, size);
}
