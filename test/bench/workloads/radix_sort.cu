// Apart from workloads.cu, whose short macros CUB's headers would meet.
#include <cub/device/device_radix_sort.cuh>

cudaError_t sort_keys(void *room, size_t &bytes, const float *in, float *out, int count) {
    return cub::DeviceRadixSort::SortKeys(room, bytes, in, out, count);
}
