// Kernels for `run --gpu` and for recordings. A macro makes each later version of them.

struct __attribute__((aligned(64))) TensorMap {
    char bytes[128];
};

__constant__ int stride;

// Only the last block lacks its barrier.
extern "C" __global__ void last_races(int *out, int faulty) {
    __shared__ int tile[64];
    tile[threadIdx.x] = (int)blockIdx.x;
    if (!faulty || blockIdx.x + 1 < gridDim.x)
        __syncthreads();
    out[(blockIdx.x * 64) + threadIdx.x] = tile[63 - threadIdx.x]; // races
}

#ifndef COUNT
#define COUNT int
#endif

extern "C" __global__ void reverse(const int *in, int *out, [[maybe_unused]] const int *unused,
                                   COUNT count) {
    __shared__ int tile[64];
    int sum = 0;
    for (COUNT i = 0; i < count; i++)
        sum += in[(((blockIdx.x * count) + i) * 64) + threadIdx.x];
#ifdef BRANCHES_ON_MORE
    if (unused[0] == 0) {
        tile[0] = (int)threadIdx.x;
        __syncthreads();
    }
#endif
    tile[threadIdx.x] = sum;
#ifndef NO_BARRIER
    __syncthreads();
#endif
    out[(blockIdx.x * 64) + threadIdx.x] = tile[63 - threadIdx.x]; // reverses
}

#ifdef NEW_VARIABLE
#define stride other_stride
__constant__ int stride;
#endif

// Its indices lie behind a pointer that it loads.
extern "C" __global__ void scatter(const int *const *table, int *out, int rounds) {
    __shared__ int tile[64];
    for (int i = 0; i < rounds; i++) {
        tile[table[0][(i * 64) + threadIdx.x] * stride] = i; // scatters
        __syncthreads();
        out[threadIdx.x] += tile[threadIdx.x];
        __syncthreads();
    }
}

// Each block waits for the one before it.
extern "C" __global__ void chain(int *flags, int *values, int waits_for_host) {
    int ready = !blockIdx.x && !waits_for_host;
    while (!ready) // NOLINT(bugprone-infinite-loop)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];"
                     : "=r"(ready)
                     : "l"(flags + blockIdx.x)
                     : "memory");
    values[blockIdx.x + 1] = values[blockIdx.x] + 1;
    asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flags + blockIdx.x + 1) : "memory");
}

static __device__ unsigned in_window(void *pointer) {
    unsigned long long offset = 0;
    asm("cvta.to.shared.u64 %0, %1;" : "=l"(offset) : "l"(pointer));
    return (unsigned)offset;
}

static __device__ void load_box(const TensorMap *map, int *out, int waits) {
    __shared__ __attribute__((aligned(128))) int box[16 * 16];
    __shared__ unsigned long long full;
    const unsigned barrier = in_window(&full), to = in_window(box);
    if (!threadIdx.x) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier)
                     : "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;" ::"r"(barrier)
                     : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {0, 0}], [%2];" ::"r"(to),
                     "l"(map), "r"(barrier)
                     : "memory");
    }
    __syncthreads();
    if (!waits)
        out[threadIdx.x] = box[threadIdx.x]; // reads early
    asm volatile(
        "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::
            "r"(barrier)
        : "memory");
    out[threadIdx.x] = box[threadIdx.x + 64];
}

extern "C" __global__ void by_value(const __attribute__((grid_constant)) TensorMap map, int *out,
                                    int waits) {
    load_box(&map, out, waits);
}

extern "C" __global__ void by_pointer(const TensorMap *map, int *out, int waits) {
    load_box(map, out, waits);
}

extern "C" __global__ void call(void (*function)(int *), int *out) {
    function(out);
}

extern "C" __global__ void hang(int *out) {
    asm volatile("bar.sync %0, 64;" ::"r"(1 + (threadIdx.x / 32)));
    *out = 1;
}
