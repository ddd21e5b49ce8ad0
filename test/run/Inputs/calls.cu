// Good and bad calls of CUDA's runtime and driver, each printed with its answer. The argument names
// a part. calls.expected is what an H200 printed.
#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <cuda_runtime.h>
#include <thread>

static void show(const char *call, cudaError_t status) {
    printf("%s: %s\n", call, cudaGetErrorName(status));
    cudaGetLastError();
}

static void show(const char *call, CUresult status) {
    const char *name = "?";
    cuGetErrorName(status, &name);
    printf("%s: %s\n", call, name);
}

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) ((__VA_ARGS__), show(#__VA_ARGS__, cudaGetLastError()))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

__device__ int counter = 7;
__constant__ int factors[4] = {1, 2, 3, 4};
__device__ __managed__ int total = 5;

struct Pair {
    char tag;
    double value;
};

__global__ void nothing() {}
__global__ void add(int *cell, int amount) {
    *cell += amount;
}
__global__ void times(int *cell, int factor) {
    *cell *= factor;
}
__global__ void mixed(char first, Pair pair, short last, int *cell) {
    *cell = first + pair.tag + (int)pair.value + last;
}
__global__ void use_symbols() {
    total += counter++ * factors[3];
}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void __cluster_dims__(2) paired() {}
__global__ void tiled(int *cell) {
    __shared__ volatile int tile[256];
    tile[threadIdx.x] = 1;
    *cell = tile[threadIdx.x];
}
__global__ void await_host(volatile int *flag) {
    while (!flag[0]) {
    }
    flag[1] = 1;
}
__global__ void speak(int number) {
    printf("device says %d\n", number);
}
__global__ void demand(int truth) {
    assert(truth);
}
__global__ void stop() {
    __trap();
}

static int *new_cell(int value) {
    int *cell = nullptr;
    cudaMalloc(&cell, sizeof value);
    cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice);
    return cell;
}

static int peek(const int *cell) {
    int value = -1;
    cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

static void devices() {
    int n = 0;
    int m = 0;
    size_t size = 0;
    cudaDeviceProp properties;
    SHOW(cudaSetDevice(99));
    SHOW(cudaGetDeviceProperties(&properties, 99));
    SHOW(cudaGetDeviceCount(nullptr));
    SHOW(cudaDeviceGetAttribute(&n, (cudaDeviceAttr)9999, 0));
    SHOW(cudaDeviceCanAccessPeer(&n, 0, 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    unsigned flags = 0;
    VALUE(cudaGetDeviceFlags(&flags), flags);
    VALUE(cudaDeviceGetStreamPriorityRange(&n, &m), n * 100 + m);
    for (int limit = 0; limit < 3; limit++)
        VALUE(cudaDeviceGetLimit(&size, (cudaLimit)limit), size);
    SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 25));
    VALUE(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size);
    SHOW(cudaDeviceGetLimit(&size, (cudaLimit)99));
    cudaSetDevice(99);
    cudaFree(nullptr);
    VALUE(cudaPeekAtLastError());
    VALUE(cudaGetLastError());
    VALUE(cudaGetLastError());
    int *cell = new_cell(1);
    use_symbols<<<1, 1>>>();
    SHOW(cudaDeviceReset());
    SHOW(cudaMemset(cell, 0, 4));
    VALUE(cudaMemcpyFromSymbol(&n, counter, sizeof n), n);
}

static void show_pointer(const void *pointer) {
    cudaPointerAttributes is;
    SHOW(cudaPointerGetAttributes(&is, pointer));
    printf("type %d, device %d, device pointer %d, host pointer %d\n", is.type, is.device,
           is.devicePointer == pointer, is.hostPointer == pointer);
}

static void memory() {
    char *p = nullptr;
    char *pinned = nullptr;
    char *managed = nullptr;
    alignas(4096) static char host[8192];
    size_t pitch = 0;
    SHOW(cudaMalloc(&p, (size_t)1 << 50));
    SHOW(cudaMalloc(&p, 0));
    VALUE(p == nullptr);
    SHOW(cudaMallocManaged(&p, 0));
    SHOW(cudaMallocHost(&p, 0));
    SHOW(cudaMallocPitch(&p, &pitch, 100, 3));
    VALUE(pitch);
    SHOW(cudaMemset2D(p, pitch, 3, 100, 3));
    SHOW(cudaMemset2D(p, 50, 3, 100, 3));
    SHOW(cudaMemcpy2D(host, 10, p + 1, pitch, 5, 3, cudaMemcpyDeviceToHost));
    VALUE(host[24] * 10 + host[25]);
    SHOW(cudaMemcpy2D(host, 4, p, pitch, 5, 3, cudaMemcpyDeviceToHost));
    SHOW(cudaMalloc(&p, 1024));
    SHOW(cudaMemcpy(p, host, 1025, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, p + 1000, 25, cudaMemcpyDefault));
    SHOW(cudaMemset(p, 0, 1025));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset(nullptr, 0, 0));
    SHOW(cudaMemcpy(p, host, 4, (cudaMemcpyKind)9));
    SHOW(cudaMemcpy(p, host, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, p, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(p, p + 8, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(p, host, 4, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyHostToHost));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(p, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMallocHost(&pinned, 64));
    SHOW(cudaMallocManaged(&managed, 64));
    SHOW(cudaMemset(pinned, 9, 64));
    SHOW(cudaMemcpy(managed, pinned, 64, cudaMemcpyDeviceToDevice));
    VALUE(cudaDeviceSynchronize(), managed[63]);
    for (const char *each : {p + 4, pinned, managed, host})
        show_pointer(each);
    SHOW(cudaMemPrefetchAsync(managed, 64, {cudaMemLocationTypeDevice, 0}, 0));
    SHOW(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
    SHOW(cudaMemAdvise(p, 64, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
    void *alias = nullptr;
    SHOW(cudaHostGetDevicePointer(&alias, host, 0));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaHostRegister(host, 4096, 0));
    SHOW(cudaHostRegister(host + 8, 64, 0));
    SHOW(cudaHostGetDevicePointer(&alias, host + 100, 0));
    add<<<1, 1>>>((int *)alias, 6);
    VALUE(cudaDeviceSynchronize(), host[100]);
    SHOW(cudaHostUnregister(host));
    SHOW(cudaFree(p + 4));
    SHOW(cudaFree(host));
    SHOW(cudaFree(pinned));
    SHOW(cudaFreeHost(p));
    SHOW(cudaFree(p));
    SHOW(cudaFree(p));
    SHOW(cudaMemcpy(host, p, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaFreeHost(pinned));
    SHOW(cudaFreeHost(nullptr));
    SHOW(cudaFree(managed));
    SHOW(cudaMallocAsync(&p, 64, nullptr));
    SHOW(cudaFreeAsync(p, nullptr));

    cudaPitchedPtr cube;
    SHOW(cudaMalloc3D(&cube, {8, 4, 2}));
    SHOW(cudaMemset3D(cube, 1, {8, 4, 2}));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {host, 4, 4, 2};
    copy.dstPtr = cube;
    copy.dstPos = {2, 1, 0};
    copy.extent = {4, 2, 2};
    copy.kind = cudaMemcpyHostToDevice;
    host[13] = 77;
    SHOW(cudaMemcpy3D(&copy));
    cudaMemcpy(host, (char *)cube.ptr + 6 * cube.pitch, 8, cudaMemcpyDeviceToHost);
    VALUE(host[1] * 100 + host[3]);
}

static void symbols() {
    int n = 10;
    size_t size = 0;
    void *address = nullptr;
    VALUE(total);
    SHOW(cudaMemcpyToSymbol(factors, &n, sizeof n, 12));
    SHOW(cudaMemcpyToSymbol(factors, &n, sizeof n, 13));
    SHOW(cudaMemcpyToSymbol(n, &n, sizeof n));
    SHOW(cudaMemcpyToSymbol(counter, &n, sizeof n, 0, cudaMemcpyDeviceToHost));
    use_symbols<<<1, 1>>>();
    VALUE(cudaDeviceSynchronize(), total);
    VALUE(cudaGetSymbolSize(&size, factors), size);
    VALUE(cudaGetSymbolAddress(&address, counter), peek((int *)address));
    VALUE(cudaMemcpyFromSymbol(&n, total, sizeof n), n);
    show_pointer(address);
    show_pointer(&total);
}

static cudaError_t in_clusters(void (*kernel)(), unsigned grid, unsigned size) {
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {size, 1, 1};
    const cudaLaunchConfig_t config = {{grid}, {1}, 0, nullptr, &cluster, 1};
    return cudaLaunchKernelEx(&config, kernel);
}

static void launches() {
    int *cell = new_cell(0);
    mixed<<<1, 1>>>(1, {20, 300}, 4000, cell);
    VALUE(peek(cell));
    LAUNCH(nothing<<<0, 1>>>());
    LAUNCH(nothing<<<1, 0>>>());
    LAUNCH(nothing<<<1, 1025>>>());
    LAUNCH(nothing<<<1, dim3(32, 33)>>>());
    LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
    LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
    LAUNCH(bounded<<<1, 65>>>());
    LAUNCH(bounded<<<1, dim3(8, 8)>>>());
    LAUNCH(paired<<<3, 1>>>());
    LAUNCH(paired<<<4, 1>>>());
    SHOW(in_clusters(paired, 4, 4));
    SHOW(in_clusters(nothing, 3, 2));
    SHOW(in_clusters(nothing, 16, 8));
    SHOW(in_clusters(nothing, 16, 16));
    SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    SHOW(in_clusters(nothing, 16, 16));
    SHOW(in_clusters(nothing, 32, 32));
    SHOW(cudaLaunchCooperativeKernel(nothing, 100000, 32, nullptr));
    SHOW(cudaLaunchCooperativeKernel(nothing, 4, 32, nullptr));
    SHOW(cudaLaunchKernel((const void *)peek, 1, 1, nullptr, 0, nullptr));
    SHOW(cudaLaunchKernel((const void *)nullptr, 1, 1, nullptr, 0, nullptr));
    SHOW(cudaLaunchKernel(add, 1, 1, nullptr));

    cudaFuncAttributes is;
    SHOW(cudaFuncGetAttributes(&is, tiled));
    printf("shared %zu, dynamic %d, threads %d, PTX %d, binary %d, carveout %d\n",
           is.sharedSizeBytes, is.maxDynamicSharedSizeBytes, is.maxThreadsPerBlock, is.ptxVersion,
           is.binaryVersion, is.preferredShmemCarveout);
    VALUE(cudaFuncGetAttributes(&is, bounded), is.maxThreadsPerBlock);
    VALUE(cudaFuncGetAttributes(&is, paired),
          is.requiredClusterWidth * 10 + is.clusterDimMustBeSet);
    SHOW(cudaFuncGetAttributes(&is, peek));
    SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
    int n = 0;
    int m = 0;
    size_t size = 0;
    size_t offset = 0;
    VALUE(cudaFuncGetParamInfo((const void *)mixed, 1, &offset, &size), offset * 100 + size);
    SHOW(cudaFuncGetParamInfo((const void *)mixed, 4, &offset, &size));
    VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, tiled, 32, 0), n);
    VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, tiled, 200, 0), n);
    VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, tiled, 32, 40000), n);
    VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, tiled, 32, 60000), n);
    VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, bounded, 128, 0), n);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, tiled, 0, 0));
    VALUE(cudaOccupancyMaxPotentialBlockSize(&m, &n, tiled), n);
    VALUE(cudaOccupancyAvailableDynamicSMemPerBlock(&size, tiled, 2, 32), size);
    VALUE(cudaOccupancyAvailableDynamicSMemPerBlock(&size, tiled, 8, 32), size);
}

static void budgets() {
    int *cell = new_cell(0);
    const auto most = cudaFuncAttributeMaxDynamicSharedMemorySize;
    LAUNCH(tiled<<<1, 1, 47 * 1024>>>(cell));
    LAUNCH(tiled<<<1, 1, 47 * 1024 + 1>>>(cell));
    SHOW(cudaFuncSetAttribute(tiled, most, 226 * 1024 + 1));
    SHOW(cudaFuncSetAttribute(tiled, most, 226 * 1024));
    LAUNCH(tiled<<<1, 1, 226 * 1024>>>(cell));
    LAUNCH(tiled<<<1, 1, 226 * 1024 + 1>>>(cell));
    SHOW(cudaFuncSetAttribute(tiled, most, 16));
    LAUNCH(tiled<<<1, 1, 32>>>(cell));
    SHOW(cudaFuncSetAttribute(tiled, most, 0));
    LAUNCH(tiled<<<1, 1, 32>>>(cell));
    SHOW(cudaDeviceSynchronize());
}

static void hold(void *gate) {
    while (!*(std::atomic<bool> *)gate)
        std::this_thread::yield();
}

static void announce(cudaStream_t, cudaError_t status, void *cell) {
    printf("callback: %s, %d\n", cudaGetErrorName(status), *(int *)cell);
}

static void streams() {
    cudaStream_t one, two;
    cudaEvent_t start, end, untimed;
    float ms = -1;
    int n = 0;
    int *pinned = nullptr;
    cudaMallocHost(&pinned, 8);
    int *cell = new_cell(1);
    add<<<1, 1>>>(cell, 0);
    times<<<1, 1>>>(cell, 1);
    SHOW(cudaStreamCreateWithFlags(&one, 8));
    SHOW(cudaStreamCreate(&one));
    SHOW(cudaStreamCreateWithPriority(&two, cudaStreamNonBlocking, -100));
    VALUE(cudaStreamGetPriority(two, &n), n);
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&ms, start, end));

    // A host function holds up its stream, and not the thread that gave it.
    std::atomic<bool> gate{false};
    cudaEventRecord(start, one);
    SHOW(cudaLaunchHostFunc(one, hold, &gate));
    add<<<1, 1, 0, one>>>(cell, 2);
    LAUNCH(add<<<0, 1, 0, one>>>(cell, 2));
    cudaEventRecord(end, one);
    cudaStreamWaitEvent(two, end);
    times<<<1, 1, 0, two>>>(cell, 5);
    cudaMemcpyAsync(pinned, cell, 4, cudaMemcpyDeviceToHost, two);
    cudaStreamAddCallback(two, announce, pinned, 0);
    VALUE(cudaStreamQuery(one));
    VALUE(cudaStreamQuery(nullptr));
    VALUE(cudaEventQuery(end));
    VALUE(cudaGetLastError());
    SHOW(cudaEventElapsedTime(&ms, start, end));
    gate = true;
    SHOW(cudaStreamSynchronize(two));
    SHOW(cudaEventElapsedTime(&ms, start, end));
    VALUE(ms >= 0);
    cudaEventRecord(untimed);
    cudaEventSynchronize(untimed);
    SHOW(cudaEventElapsedTime(&ms, start, untimed));

    // So does a kernel that waits for the host.
    volatile int *flag = pinned;
    flag[0] = flag[1] = 0;
    await_host<<<1, 1, 0, one>>>(flag);
    add<<<1, 1, 0, one>>>(cell, 1);
    VALUE(cudaStreamQuery(one));
    flag[0] = 1;
    SHOW(cudaStreamSynchronize(one));
    VALUE(flag[1] * 100 + peek(cell));
    SHOW(cudaStreamDestroy(one));
    SHOW(cudaStreamDestroy(nullptr));
    SHOW(cudaEventDestroy(nullptr));
}

static void graphs() {
    cudaStream_t one, two;
    cudaEvent_t fork, join;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCaptureStatus status;
    size_t count = 0;
    int *cell = new_cell(1);
    int *other = new_cell(0);
    cudaStreamCreate(&one);
    cudaStreamCreate(&two);
    cudaEventCreate(&fork);
    cudaEventCreate(&join);
    SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamEndCapture(one, &graph));
    SHOW(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    add<<<1, 1, 0, one>>>(cell, 2);
    cudaEventRecord(fork, one);
    cudaStreamWaitEvent(two, fork);
    VALUE(cudaStreamIsCapturing(two, &status), status);
    times<<<1, 1, 0, two>>>(cell, 10);
    cudaEventRecord(join, two);
    cudaStreamWaitEvent(one, join);
    cudaMemcpyAsync(other, cell, 4, cudaMemcpyDeviceToDevice, one);
    SHOW(cudaStreamEndCapture(one, &graph));
    VALUE(cudaStreamIsCapturing(two, &status), status);
    VALUE(cudaGraphGetNodes(graph, nullptr, &count), count);
    VALUE(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), count);
    VALUE(peek(cell));
    SHOW(cudaGraphInstantiate(&ready, graph));
    SHOW(cudaGraphDestroy(graph));
    SHOW(cudaGraphLaunch(ready, one));
    SHOW(cudaGraphLaunch(ready, one));
    VALUE(peek(other));
    SHOW(cudaGraphExecDestroy(ready));

    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    SHOW(cudaStreamSynchronize(one));
    LAUNCH(nothing<<<1, 1, 0, one>>>());
    VALUE(cudaStreamIsCapturing(one, &status), status);
    SHOW(cudaStreamEndCapture(one, &graph));
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    LAUNCH(nothing<<<1, 1>>>());
    SHOW(cudaStreamEndCapture(one, &graph));
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    SHOW(cudaMalloc(&other, 4));
    SHOW(cudaStreamEndCapture(one, &graph));
    cudaStreamBeginCapture(one, cudaStreamCaptureModeRelaxed);
    SHOW(cudaMalloc(&other, 4));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaStreamEndCapture(one, &graph));
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    LAUNCH(nothing<<<0, 1, 0, one>>>());
    SHOW(cudaStreamEndCapture(one, &graph));
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    cudaEventRecord(fork, one);
    cudaStreamWaitEvent(two, fork);
    nothing<<<1, 1, 0, two>>>();
    SHOW(cudaStreamEndCapture(one, &graph));

    // The later node runs first.
    int amount = 3;
    void *arguments[] = {(void *)&cell, &amount};
    cudaGraphNode_t adding, clearing;
    const cudaKernelNodeParams kernel = {(void *)add, {1}, {1}, 0, arguments, nullptr};
    const cudaMemsetParams fill = {cell, 0, 100, 4, 1, 1};
    cudaGraphCreate(&graph, 0);
    SHOW(cudaGraphAddKernelNode(&adding, graph, nullptr, 0, &kernel));
    SHOW(cudaGraphAddMemsetNode(&clearing, graph, nullptr, 0, &fill));
    SHOW(cudaGraphAddDependencies(graph, &clearing, &adding, nullptr, 1));
    SHOW(cudaGraphInstantiate(&ready, graph));
    VALUE(cudaGraphLaunch(ready, one), peek(cell));
    amount = 4;
    SHOW(cudaGraphExecKernelNodeSetParams(ready, adding, &kernel));
    VALUE(cudaGraphLaunch(ready, one), peek(cell));
    amount = 5;
    cudaGraphExecUpdateResultInfo update;
    SHOW(cudaGraphKernelNodeSetParams(adding, &kernel));
    SHOW(cudaGraphExecUpdate(ready, graph, &update));
    VALUE(cudaGraphLaunch(ready, one), peek(cell));
    SHOW(cudaGraphAddEmptyNode(&clearing, graph, &adding, 1));
    SHOW(cudaGraphExecUpdate(ready, graph, &update));
    VALUE(update.result);
    SHOW(cudaGraphAddDependencies(graph, &clearing, &adding, nullptr, 1));
    SHOW(cudaGraphInstantiate(&ready, graph));
}

static const char header[] = ".version 8.0\n.target sm_90\n.address_size 64\n";
static const char caller[] = R"(
.extern .func (.param .b32 r) answer();
.visible .entry ask(.param .u64 out) .reqntid 2 {
    .reg .b32 %r; .reg .b64 %a;
    { .param .b32 r; call (r), answer, (); ld.param.b32 %r, [r]; }
    ld.param.u64 %a, [out]; red.add.u32 [%a], %r; ret;
})";
static const char callee[] = R"(
.visible .global .u32 known = 21;
.visible .func (.param .b32 r) answer() {
    .reg .b32 %r; ld.global.u32 %r, [known]; st.param.b32 [r], %r; ret;
})";

static void driver() {
    CUcontext context;
    CUdeviceptr cell = 0;
    CUmodule module;
    CUfunction function;
    CUlinkState link;
    int n = 0;
    size_t size = 0;
    void *image = nullptr;
    SHOW(cuDeviceGetCount(&n));
    SHOW(cuInit(0));
    SHOW(cuMemAlloc(&cell, 4));
    SHOW(cuCtxPopCurrent(&context));
    SHOW(cuCtxCreate(&context, nullptr, 0, 0));
    SHOW(cuMemAlloc(&cell, 0));
    SHOW(cuMemAlloc(&cell, 8));
    SHOW(cuMemsetD32(cell + 1, 0, 1));
    SHOW(cuMemsetD16(cell, 0, 4));
    SHOW(cuPointerGetAttribute(&n, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)&n));
    VALUE(cuMemGetAddressRange(nullptr, &size, cell + 4), size);
    SHOW(cuLinkCreate(0, nullptr, nullptr, &link));
    for (const char *body : {caller, callee}) {
        char text[1024];
        size = snprintf(text, sizeof text, "%s%s", header, body) + 1;
        SHOW(cuLinkAddData(link, CU_JIT_INPUT_PTX, text, size, "", 0, nullptr, nullptr));
    }
    SHOW(cuLinkComplete(link, &image, &size));
    SHOW(cuModuleLoadData(&module, image));
    SHOW(cuLinkDestroy(link));
    SHOW(cuModuleGetFunction(&function, module, "other"));
    SHOW(cuModuleGetFunction(&function, module, "ask"));
    void *arguments[] = {&cell};
    size = sizeof cell;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &cell, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    SHOW(cuLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra));
    SHOW(cuLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, arguments, extra));
    SHOW(cuLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
    SHOW(cuLaunchKernel(function, 0, 1, 1, 2, 1, 1, 0, nullptr, arguments, nullptr));
    SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 2, 1, 1, 0, nullptr, arguments, nullptr));
    VALUE(cuMemcpyDtoH(&n, cell, 4), n);
    VALUE(cuFuncGetAttribute(&n, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function), n);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    VALUE(cuModuleGetGlobal(&cell, &size, module, "known"), peek((int *)cell));
    SHOW(cuModuleGetGlobal(&cell, &size, module, "other"));
    SHOW(cuModuleUnload(module));
    SHOW(cuModuleLoad(&module, "/no/such/file"));
    CUdriverProcAddressQueryResult found;
    SHOW(cuGetProcAddress("cuNoSuchCall", &image, 13000, 0, &found));
    VALUE(found * 10 + (image == nullptr));
    cudaDriverEntryPointQueryResult result;
    SHOW(cudaGetDriverEntryPointByVersion("cuNoSuchCall", &image, 12000, 0, &result));
    SHOW(cudaGetDriverEntryPointByVersion("cuCtxGetDevice", &image, 12000, 0, &result));
    VALUE(((CUresult (*)(int *))image)(&n), n);
    SHOW(cuCtxDestroy(context));
    SHOW(cuCtxSynchronize());
}

static void bad_modules() {
    CUmodule module;
    cudaFree(nullptr);
    SHOW(cuModuleLoadData(&module, "no code at all"));
    SHOW(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.address_size 64\n.entry {"));
    SHOW(cuModuleLoadData(&module, ".version 8.7\n.target sm_120\n.address_size 64\n"));
}

static void output() {
    speak<<<1, 1>>>(1);
    puts("host goes on");
    cudaDeviceSynchronize();
    puts("host has waited");
    speak<<<1, 1>>>(2);
    peek(new_cell(0));
    puts("host has copied");
}

static void after_fault() {
    void *p = nullptr;
    int n = 0;
    VALUE(cudaGetLastError());
    SHOW(cudaDeviceSynchronize());
    VALUE(cudaGetLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMalloc(&p, 4));
    SHOW(cudaGetDevice(&n));
    LAUNCH(nothing<<<1, 1>>>());
}

static void stray() {
    add<<<1, 1>>>(nullptr, 1);
    after_fault();
}

static void misaligned() {
    add<<<1, 1>>>((int *)((char *)new_cell(0) + 1), 1);
    after_fault();
}

static void assertion() {
    demand<<<1, 1>>>(0);
    after_fault();
}

static void trap() {
    stop<<<1, 1>>>();
    after_fault();
}

int main(int argc, char **argv) {
#define PART(name)                                                                                 \
    {                                                                                              \
        #name, name                                                                                \
    }
    const struct {
        const char *name;
        void (*run)();
    } parts[] = {PART(devices), PART(memory),      PART(symbols),    PART(launches), PART(budgets),
                 PART(streams), PART(graphs),      PART(driver),     PART(output),   PART(stray),
                 PART(trap),    PART(bad_modules), PART(misaligned), PART(assertion)};
    for (const auto &part : parts)
        if (argc > 1 && strcmp(argv[1], part.name) == 0)
            part.run();
}
