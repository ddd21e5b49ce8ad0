// workloads NAME N REPEATS: runs one on n x n values, and prints its least seconds by the clock and
// of the processor, and a checksum of its output. peers.py makes the same inputs and checksum.
#include "portable.cuh"
#include "tensor_cores.cuh"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

cudaError_t sort_keys(void *room, size_t &bytes, const float *in, float *out, int count);

static void check(cudaError_t status) {
    if (status == cudaSuccess)
        return;
    std::fprintf(stderr, "%s\n", cudaGetErrorName(status));
    std::exit(1);
}

// Small integers, so that no sum is rounded.
template <class T> static T *filled(int count, unsigned seed) {
    std::vector<T> values(count);
    for (unsigned i = 0; i < values.size(); i++)
        values[i] = static_cast<T>(static_cast<float>((i + seed) * (i + seed) * 2654435761U >> 29));
    T *device = nullptr;
    check(cudaMalloc(&device, count * sizeof(T)));
    check(cudaMemcpy(device, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

template <class T> static double checksum(const T *device, int count) {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += static_cast<double>(static_cast<float>(values[i])) * (i % 7 + 1);
    return sum;
}

static CUtensorMap map_of(__half *matrix, cuuint64_t n) {
    void *encode = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                           cudaEnableDefault));
    const cuuint64_t sizes[] = {n, n}, pitch = 2 * n;
    const cuuint32_t box[] = {TILE, TILE}, steps[] = {1, 1};
    CUtensorMap map;
    reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, sizes, &pitch, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

static double now(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

int main(int count, char **words) {
    if (count != 4)
        return 2;
    const std::string name = words[1];
    const int n = std::stoi(words[2]);
    float *a = filled<float>(n * n, 1), *b = filled<float>(n * n, 2),
          *out = filled<float>(n * n, 3);
    __half *p = filled<__half>(n * n, 1), *q = filled<__half>(n * n, 2);
    size_t bytes = 0;
    void *room = nullptr;
    check(sort_keys(room, bytes, a, out, n * n));
    check(cudaMalloc(&room, bytes));
    double clock = 1e9, processor = 1e9;
    for (int repeats = std::stoi(words[3]); repeats > 0; repeats--) {
        const double starts[] = {now(CLOCK_MONOTONIC), now(CLOCK_PROCESS_CPUTIME_ID)};
        if (name == "product")
            product<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(a, b, out, n);
        else if (name == "reduction")
            reduction<<<n * n / 256, 256>>>(a, b, out, n);
        else if (name == "stencil")
            stencil<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(a, b, out, n);
        else if (name == "bitonic")
            bitonic<<<n * n / 512, 256>>>(a, b, out, n);
        else if (name == "radix-sort")
            check(sort_keys(room, bytes, a, out, n * n));
        else if (name == "softmax")
            softmax<<<n, 256>>>(p, q, n);
        else if (name == "mma")
            mma_product<<<dim3(n / TILE, n / TILE), 128>>>(p, q, out, n);
        else if (name == "wgmma")
            wgmma_pipeline<<<dim3(n / TILE, n / TILE), 160>>>(map_of(p, n), map_of(q, n), out, n);
        else
            return 2;
        check(cudaDeviceSynchronize());
        clock = std::min(clock, now(CLOCK_MONOTONIC) - starts[0]);
        processor = std::min(processor, now(CLOCK_PROCESS_CPUTIME_ID) - starts[1]);
    }
    std::printf("%f %f %.0f\n", clock, processor,
                name == "softmax" ? checksum(q, n * n) : checksum(out, n * n));
}
