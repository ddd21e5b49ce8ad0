// The kernels that only CUDA can say. The products are of n x n halves, with b by columns.
#include <cstdint>
#include <cuda.h>
#include <cuda_fp16.h>

// A block of 256 for each row.
__global__ void softmax(const __half *in, __half *out, int n) {
    __shared__ float partial[2][8];
    const __half *row = in + (blockIdx.x * n);
    auto across_block = [&](int which, float value, auto combine) {
        for (int step = 16; step > 0; step /= 2)
            value = combine(value, __shfl_xor_sync(~0U, value, step));
        if (X % 32 == 0)
            partial[which][X / 32] = value;
        __syncthreads();
        value = partial[which][0];
        for (int warp = 1; warp < 8; warp++)
            value = combine(value, partial[which][warp]);
        return value;
    };
    float most = -1e30F, sum = 0;
    for (int i = X; i < n; i += 256)
        most = fmaxf(most, __half2float(row[i]));
    most = across_block(0, most, [](float p, float q) { return fmaxf(p, q); });
    for (int i = X; i < n; i += 256)
        sum += __expf(__half2float(row[i]) - most);
    sum = across_block(1, sum, [](float p, float q) { return p + q; });
    for (int i = X; i < n; i += 256)
        out[(blockIdx.x * n) + i] = __float2half(__expf(__half2float(row[i]) - most) / sum);
}

constexpr int TILE = 64;

__device__ inline unsigned offset_of(const void *shared) {
    return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

// Both kinds of product leave 16 rows of the tile in each warp, in this order.
__device__ inline void store_tile(const float (&sums)[32], float *out, int n) {
    int row = (BLOCK_Y * TILE) + (X / 32 * 16) + (X % 32 / 4),
        column = (BLOCK_X * TILE) + (X % 4 * 2);
    for (int i = 0; i < 32; i += 2)
        *reinterpret_cast<float2 *>(&out[((row + (i % 4 * 4)) * n) + column + (i / 4 * 8)]) = {
            sums[i], sums[i + 1]};
}

__device__ inline void load_fragment(unsigned (&parts)[4], const __half *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3])
                 : "r"(offset_of(row)));
}

// Blocks of 128.
__global__ void mma_product(const __half *a, const __half *b, float *out, int n) {
    __shared__ __align__(16) __half left[TILE][TILE + 8], right[TILE][TILE + 8];
    float sums[32] = {};
    for (int k = 0; k < n; k += TILE) {
        for (int row = X / 8, column = X % 8 * 8; row < TILE; row += 16) {
            asm volatile(
                "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(offset_of(&left[row][column])),
                "l"(&a[(((BLOCK_Y * TILE) + row) * n) + k + column]));
            asm volatile(
                "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(offset_of(&right[row][column])),
                "l"(&b[(((BLOCK_X * TILE) + row) * n) + k + column]));
        }
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncthreads();
        for (int step = 0; step < TILE; step += 16) {
            unsigned rows[4], columns[4];
            load_fragment(rows, &left[(X / 32 * 16) + (X % 16)][step + (X % 32 / 16 * 8)]);
#pragma unroll
            for (int i = 0; i < 32; i += 4) {
                if (i % 8 == 0)
                    load_fragment(
                        columns,
                        &right[(2 * i) + (X % 32 / 16 * 8) + (X % 8)][step + (X % 16 / 8 * 8)]);
                asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
                    "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                    : "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
                    : "r"(rows[0]), "r"(rows[1]), "r"(rows[2]), "r"(rows[3]),
                      "r"(columns[i % 8 / 2]), "r"(columns[(i % 8 / 2) + 1]));
            }
        }
        __syncthreads();
    }
    store_tile(sums, out, n);
}

__device__ inline void await(const uint64_t *mbarrier, int round) {
    asm volatile("{ .reg .pred done; retry: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; "
                 "@!done bra retry; }" ::"r"(offset_of(mbarrier)),
                 "r"(round % 2)
                 : "memory");
}

__device__ inline void copy_tile(void *to, const CUtensorMap &map, int column, int row,
                                 uint64_t *mbarrier) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
        "[%1, {%2, %3}], [%4];" ::"r"(offset_of(to)),
        "l"(&map), "r"(column), "r"(row), "r"(offset_of(mbarrier))
        : "memory");
}

// Rows of 128 bytes, swizzled.
__device__ inline uint64_t descriptor_of(const __half *tile) {
    return (offset_of(tile) % (1 << 18) / 16) | 1ULL << 16 | 64ULL << 32 | 1ULL << 62;
}

#define FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define ALL_SUMS FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)

// Blocks of 160: a warpgroup multiplies, and one more thread copies.
__global__ void wgmma_pipeline(const __grid_constant__ CUtensorMap a,
                               const __grid_constant__ CUtensorMap b, float *out, int n) {
    __shared__ __align__(1024) __half tiles[2][2][TILE * TILE];
    __shared__ uint64_t full[2], empty[2];
    if (X < 2)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 128; "
                     "fence.proxy.async;" ::"r"(offset_of(&full[X])),
                     "r"(offset_of(&empty[X]))
                     : "memory");
    __syncthreads();
    for (int k = 0; X == 128 && k < n / TILE; k++) {
        await(&empty[k % 2], (k / 2) + 1);
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16384;" ::"r"(offset_of(&full[k % 2]))
            : "memory");
        copy_tile(tiles[k % 2][0], a, k * TILE, BLOCK_Y * TILE, &full[k % 2]);
        copy_tile(tiles[k % 2][1], b, k * TILE, BLOCK_X * TILE, &full[k % 2]);
    }
    if (X >= 128)
        return;
    float sums[32] = {};
    for (int k = 0; k < n / TILE; k++) {
        await(&full[k % 2], k / 2);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        for (int step = 0; step < TILE; step += 16)
            asm volatile(
                "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, "
                "%7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, "
                "%24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, 1, 1, 1, 0, 0;"
                : ALL_SUMS
                : "l"(descriptor_of(tiles[k % 2][0] + step)),
                  "l"(descriptor_of(tiles[k % 2][1] + step))
                : "memory");
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : ALL_SUMS::"memory");
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(offset_of(&empty[k % 2]))
                     : "memory");
    }
    store_tile(sums, out, n);
}
