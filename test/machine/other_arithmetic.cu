// The arithmetic that as_on_gpu.py cannot compare with an sm_90. Conversions to the small formats
// equal those that CUDA's headers do on the host. Other new forms equal older instructions. Video
// instructions follow the manual's formulas where ptxas does not.
// RUN: %nvcc -gencode arch=compute_100a,code=compute_100a -cudart shared %s -o %t
// RUN: %smemfix run --arch=sm_100a --werror -- %t | FileCheck %s
// CHECK: Differences: 0. Failed line: 0.
#include <cstdio>
#include <cstring>
#include <cuda_fp4.h>

constexpr unsigned COUNT = 1 << 14, CONVERSIONS = 14;

// The upper bits take all their values, and the rest make ties and near ties.
__host__ __device__ float input(unsigned index) {
    const unsigned low[] = {0, 1, 0xfffff, 0x5a5a5};
    unsigned bits = (index % COUNT / 4 << 20) | low[index % 4];
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <class Pair> __host__ __device__ unsigned word(Pair pair) {
    return pair.y << 16 | pair.x;
}

__host__ __device__ void convert(unsigned index, unsigned *out) {
    float2 pair = {input(index), input(7 * index)};
    *out++ = __nv_cvt_float2_to_fp4x2(pair, __NV_E2M1, cudaRoundNearest);
    *out++ = word(__nv_cvt_fp4x2_to_halfraw2(index % 256, __NV_E2M1));
    for (auto format : {__NV_E2M3, __NV_E3M2}) {
        *out++ = __nv_cvt_float2_to_fp6x2(pair, format, cudaRoundNearest);
        *out++ = word(__nv_cvt_fp6x2_to_halfraw2(index & 0x3f3f, format));
    }
    __nv_bfloat162_raw bfloats;
    bfloats.x = 4 * index;
    bfloats.y = 7 * index;
    for (auto rounding : {cudaRoundZero, cudaRoundPosInf}) {
        *out++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, rounding);
        *out++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_SATFINITE, rounding);
        *out++ = __nv_cvt_bfloat162raw_to_e8m0x2(bfloats, __NV_SATFINITE, rounding);
    }
    *out++ = word(__nv_cvt_e8m0x2_to_bf162raw(index));
    *out = word(__nv_cvt_e8m0x2_to_bf162raw(~index));
}

// Each side leaves a word in x or y, from the floats %1 to %3 and the halves h and k.
#define SAME(first, second)                                                                        \
    asm("{ .reg .b32 x, y, z; .reg .b16 h, k; .reg .b64 a, b, c; .reg .pred p;"                    \
        "mov.b32 {k, h}, %1; mov.b64 a, {%1, %2}; mov.b64 b, {%2, %3}; mov.b64 c, {%3, %1};" first \
        ";" second "; setp.ne.b32 p, x, y; @p mov.b32 %0, %4; }"                                   \
        : "+r"(failed)                                                                             \
        : "f"(a), "f"(b), "f"(c), "n"(__LINE__))
#define GIVES(instruction, a, b, c, result)                                                        \
    SAME("mov.b32 x, " #a "; mov.b32 y, " #b "; mov.b32 z, " #c ";" instruction,                   \
         "mov.b32 y, " #result)

__global__ void kernel(unsigned *converted, unsigned *failed_line) {
    unsigned index = (blockIdx.x * blockDim.x) + threadIdx.x, failed = 0;
    convert(index, converted + (CONVERSIONS * index));

    float a = input(index), b = input((3 * index) + 1), c = input(5 * index);
    SAME("add.f32x2 a, a, b; mov.b64 {x, z}, a", "add.rn.f32 y, %1, %2");
    SAME("sub.rm.f32x2 a, a, b; mov.b64 {z, x}, a", "sub.rm.f32 y, %2, %3");
    SAME("mul.rz.ftz.f32x2 a, a, b; mov.b64 {z, x}, a", "mul.rz.ftz.f32 y, %2, %3");
    SAME("fma.rn.f32x2 c, a, b, c; mov.b64 {z, x}, c", "fma.rn.f32 y, %2, %3, %1");
    SAME("add.rp.f32.f16 x, h, %2", "cvt.f32.f16 y, h; add.rp.f32 y, y, %2");
    SAME("sub.sat.f32.bf16 x, h, %2", "cvt.f32.bf16 y, h; sub.sat.f32 y, y, %2");
    SAME("fma.rz.f32.f16 x, h, k, %3",
         "cvt.f32.f16 y, h; cvt.f32.f16 z, k; fma.rz.f32 y, y, z, %3");
    SAME("min.f32 x, %1, %2, %3", "min.f32 y, %1, %2; min.f32 y, y, %3");
    SAME("max.ftz.NaN.abs.f32 x, %1, %2, %3", "max.ftz.NaN.xorsign.abs.f32 y, %1, %2; "
                                              "max.NaN.xorsign.abs.ftz.f32 y, y, %3; abs.f32 y, y");
    SAME("mov.b32 z, 0; cvt.rs.satfinite.f16x2.f32 x, %1, %2, z",
         "cvt.rz.satfinite.f16x2.f32 y, %1, %2");
    SAME("mov.b32 z, 0xffff; cvt.rs.relu.bf16x2.f32 x, %1, %2, z; and.b32 x, x, 0xffff",
         "max.NaN.f32 y, %2, 0.0; cvt.rp.bf16.f32 h, y; cvt.u32.u16 y, h");
    GIVES("cvt.rs.f16x2.f32 x, x, y, z", 0x3f800001, 0x3f800001, 0x1fff1ffe, 0x3c013c00);
    GIVES("cvt.rn.satfinite.tf32.f32 x, x", 0xff7fffff, 0, 0, 0xff7fe000);

    GIVES("vadd.u32.u32.u32 x.h1, x, y, z", 0x10002, 3, 0xaaaabbbb, 0x5bbbb);
    GIVES("vsub.s32.s32.s32.sat x.b1, x, y, z", -100, 100, 0x11223344, 0x11228044);
    GIVES("vadd.u32.u32.u32.min x, x, y, z", 0xffffffff, 2, 7, 7);
    GIVES("vabsdiff.u32.u32.s32.sat x, x, y", 0xffffffff, -1, 0, 0xffffffff);
    GIVES("vset.s32.s32.lt.max x, x, y, z", -1, 0, 0x80000000, 0x80000000);
    GIVES("vmad.u32.u32.u32.shr15 x, x, y, z", 0x80000000, 4, 0x80000000, 0x50000);
    atomicMax(failed_line, failed);
}

int main() {
    unsigned *memory;
    cudaMallocManaged(&memory, (1 + (COUNT * CONVERSIONS)) * sizeof *memory);
    memory[0] = 0;
    kernel<<<COUNT / 256, 256>>>(memory + 1, memory);
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    int differences = 0;
    for (unsigned index = 0; index < COUNT; index++) {
        unsigned expected[CONVERSIONS], *found = memory + 1 + (CONVERSIONS * index);
        convert(index, expected);
        for (unsigned i = 0; i < CONVERSIONS; i++)
            if (found[i] != expected[i] && differences++ < 10)
                printf("input %u, conversion %u: %x, not %x\n", index, i, found[i], expected[i]);
    }
    printf("Differences: %d. Failed line: %u.\n", differences, memory[0]);
}
