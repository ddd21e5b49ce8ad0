// Programs that a sample could accuse or disturb, and two wrong ones. Each argument names one.
#include <chrono>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_scan.cuh>
#include <cuda.h>
#include <map>
#include <string>
#include <thread>
#include <vector>

constexpr int THREADS = 64, BLOCKS = 100, COUNT = THREADS * BLOCKS;

static void require(bool holds, int line) {
    if (holds)
        return;
    printf("line %d fails: %s\n", line, cudaGetErrorName(cudaGetLastError()));
    exit(3);
}
#define REQUIRE(condition) require(condition, __LINE__)
#define CALL(call) REQUIRE(!(call))

// With indices that are not yet there, every thread would store to one place.
template <int> __global__ void permute(const int *indices, int *out) {
    __shared__ int tile[THREADS];
    const unsigned at = (blockIdx.x * THREADS) + threadIdx.x;
    tile[indices[at]] = static_cast<int>(threadIdx.x);
    __syncthreads();
    out[at] = tile[threadIdx.x];
}

__global__ void fill_slowly(int *indices, long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;)
        __nanosleep(1000000);
    indices[(blockIdx.x * THREADS) + threadIdx.x] = THREADS - 1 - static_cast<int>(threadIdx.x);
}

static int *zeros(size_t count = COUNT) {
    int *memory = nullptr;
    CALL(cudaMalloc(&memory, count * sizeof(int)));
    CALL(cudaMemset(memory, 0, count * sizeof(int)));
    return memory;
}

static int value_at(const int *address) {
    int value = 0;
    CALL(cudaDeviceSynchronize());
    CALL(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault));
    return value;
}

template <int NUMBER>
static void fill_and_permute(int *indices, cudaStream_t first = nullptr,
                             cudaStream_t second = nullptr) {
    int *out = zeros();
    fill_slowly<<<BLOCKS, THREADS, 0, first>>>(indices, 50000000);
    permute<NUMBER><<<BLOCKS, THREADS, 0, second>>>(indices, out);
    REQUIRE(value_at(out + COUNT - 1) == 0 && value_at(out) == THREADS - 1);
}

static void streams() {
    cudaStream_t stream = nullptr;
    CALL(cudaStreamCreate(&stream));
    fill_and_permute<0>(zeros(), stream, stream);
    fill_and_permute<1>(zeros(), cudaStreamLegacy, stream);
    fill_and_permute<2>(zeros(), stream, cudaStreamLegacy);
}

static void kinds_of_memory() {
    int *memory = nullptr;
    CALL(cudaMallocManaged(&memory, COUNT * sizeof(int)));
    fill_and_permute<3>(memory);
    CALL(cudaMallocHost(&memory, COUNT * sizeof(int)));
    fill_and_permute<4>(memory);
    CALL(cudaMallocAsync(&memory, COUNT * sizeof(int), nullptr));
    fill_and_permute<5>(memory);
    static int own[COUNT];
    CALL(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
    CALL(cudaHostGetDevicePointer(&memory, own, 0));
    fill_and_permute<6>(memory);
}

static void virtual_memory() {
    constexpr size_t PIECE = 2 << 20;
    CALL(cudaFree(nullptr));
    CUdeviceptr base = 0;
    CALL(cuMemAddressReserve(&base, size_t{64} << 30, 0, 0, 0));
    const CUmemAllocationProp kind = {
        CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    for (size_t at = 0; at < 2 * PIECE; at += PIECE) {
        CUmemGenericAllocationHandle piece = 0;
        CALL(cuMemCreate(&piece, PIECE, &kind, 0));
        CALL(cuMemMap(base + at, PIECE, 0, piece, 0));
    }
    const CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CALL(cuMemSetAccess(base, 2 * PIECE, &access, 1));
    // NOLINTBEGIN(performance-no-int-to-ptr)
    fill_and_permute<7>(reinterpret_cast<int *>(base + PIECE) - (COUNT / 2));
    fill_and_permute<8>(reinterpret_cast<int *>(base + (2 * PIECE)) - COUNT);
    // NOLINTEND(performance-no-int-to-ptr)
}

static void beside_a_capture() {
    cudaStream_t captured = nullptr, other = nullptr;
    CALL(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking));
    CALL(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    int *indices = zeros(), *out = zeros();
    fill_slowly<<<BLOCKS, THREADS>>>(indices, 0);
    permute<9><<<BLOCKS, THREADS>>>(indices, out);
    CALL(cudaDeviceSynchronize());
    CALL(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    permute<9><<<BLOCKS, THREADS, 0, captured>>>(indices, out);
    permute<9><<<BLOCKS - 1, THREADS, 0, other>>>(indices, out);
    std::thread([&] { permute<9><<<BLOCKS - 2, THREADS, 0, other>>>(indices, out); }).join();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    CALL(cudaStreamEndCapture(captured, &graph));
    CALL(cudaGraphInstantiate(&executable, graph));
    CALL(cudaGraphLaunch(executable, captured));
    REQUIRE(value_at(out) == THREADS - 1);
}

__constant__ int step;
__device__ int table[THREADS];
static __device__ int *hidden;
__device__ __managed__ int last;

__global__ void hide(int *out) {
    hidden = out;
}

__global__ void use_variables(const int *same_table) {
    __shared__ int tile[THREADS];
    tile[table[threadIdx.x] * step] = 1;
    tile[same_table[threadIdx.x] + last - THREADS + 1] += 1;
    __syncthreads();
    hidden[threadIdx.x] = tile[threadIdx.x];
}

static void variables() {
    const int one = 1;
    int *address = nullptr, *out = zeros();
    last = THREADS - 1;
    CALL(cudaMemcpyToSymbol(step, &one, sizeof one));
    CALL(cudaGetSymbolAddress(reinterpret_cast<void **>(&address), table));
    fill_slowly<<<1, THREADS>>>(address, 0);
    hide<<<1, 1>>>(out);
    use_variables<<<1, THREADS>>>(address);
    REQUIRE(value_at(out) == 2);
}

__global__ void allocate(int **pointer) {
    *pointer = static_cast<int *>(malloc(sizeof(int)));
    **pointer = 7;
}

__global__ void use_heap(int **pointer, int *out) {
    *out = **pointer;
    free(*pointer);
}

static void heap() {
    int **pointer = reinterpret_cast<int **>(zeros()), *out = zeros();
    allocate<<<1, 1>>>(pointer);
    use_heap<<<1, 1>>>(pointer, out);
    REQUIRE(value_at(out) == 7);
}

__global__ void rotate(int *values, int *out) {
    values[(blockIdx.x * THREADS) + threadIdx.x] = static_cast<int>(blockIdx.x);
    cooperative_groups::this_grid().sync();
    out[(blockIdx.x * THREADS) + threadIdx.x] = values[((blockIdx.x + 1) % gridDim.x) * THREADS];
}

static void waits_between_blocks() {
    int *values = zeros(), *out = zeros();
    void *arguments[] = {static_cast<void *>(&values), static_cast<void *>(&out)};
    CALL(cudaLaunchCooperativeKernel(rotate, BLOCKS, THREADS, arguments));
    REQUIRE(value_at(out) == 1);
    constexpr int LONG = 1 << 20;
    size_t bytes = LONG;
    CALL(cub::DeviceScan::InclusiveSum(zeros(LONG), bytes, zeros(LONG), zeros(LONG), LONG));
    CALL(cudaDeviceSynchronize());
}

static __device__ void sync_cluster() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void swap_with_peer(int *out) {
    __shared__ int own;
    if (!threadIdx.x)
        own = static_cast<int>(blockIdx.x);
    sync_cluster();
    const int *peer = nullptr;
    asm("mapa.u64 %0, %1, %2;" : "=l"(peer) : "l"(&own), "r"((blockIdx.x % 2) ^ 1));
    out[(blockIdx.x * THREADS) + threadIdx.x] = *peer;
    sync_cluster();
    if (!threadIdx.x && !blockIdx.x)
        printf("once\n");
}

static void clusters() {
    cudaLaunchAttribute pairs = {cudaLaunchAttributeClusterDimension};
    pairs.val.clusterDim = {2, 1, 1};
    const cudaLaunchConfig_t config = {BLOCKS, THREADS, 0, nullptr, &pairs, 1};
    int *out = zeros();
    CALL(cudaLaunchKernelEx(&config, swap_with_peer, out));
    REQUIRE(value_at(out) == 1);
}

static void refused() {
    permute<11><<<BLOCKS, THREADS, 60000>>>(zeros(), zeros());
    REQUIRE(cudaGetLastError() == cudaErrorInvalidValue);
}

__global__ void nothing() {}

static void later_launches() {
    constexpr int LAUNCHES = 20000;
    double best = 1;
    for (int round = 0; round < 5; round++) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < LAUNCHES; i++)
            nothing<<<1, 1>>>();
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        best = std::min(best, took.count() / LAUNCHES);
        CALL(cudaDeviceSynchronize());
    }
    printf("%.2f microseconds a launch\n", best * 1e6);
}

static void overrun() {
    int *indices = zeros();
    fill_slowly<<<BLOCKS, THREADS>>>(indices, 0);
    permute<10><<<BLOCKS, THREADS>>>(indices, zeros(COUNT - 1)); // overruns
    CALL(cudaDeviceSynchronize());
}

int main(int count, char **words) {
    const std::map<std::string, void (*)()> programs = {
        {"streams", streams},
        {"kinds_of_memory", kinds_of_memory},
        {"virtual_memory", virtual_memory},
        {"beside_a_capture", beside_a_capture},
        {"variables", variables},
        {"heap", heap},
        {"clusters", clusters},
        {"refused", refused},
        {"waits_between_blocks", waits_between_blocks},
        {"later_launches", later_launches},
        {"overrun", overrun}};
    for (int i = 1; i < count; i++)
        programs.at(words[i])();
}
