// 48 static bytes of barriers push the dynamic region off the 128-byte boundary that TMA needs.
constexpr unsigned tileWords = 32 * 32;

static __device__ unsigned sharedAddress(const void *pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

static __device__ void loadTile(unsigned *tile, const void *map, unsigned long long *barrier) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(sharedAddress(barrier)), "r"(tileWords * 4)
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%3, %3}], [%2];"
                 :
                 : "r"(sharedAddress(tile)), "l"(map), "r"(sharedAddress(barrier)), "r"(0)
                 : "memory");
}

static __device__ void wait(unsigned long long *barrier) {
    unsigned done = 0;
    while (!done) // NOLINT(bugprone-infinite-loop): the assembly sets it
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                     " selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(sharedAddress(barrier))
                     : "memory");
}

extern __shared__ __align__(16) unsigned tile[];

extern "C" __global__ void kernel(unsigned *out, const void *map) {
    __shared__ unsigned long long barriers[6];
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;"
                     :
                     : "r"(sharedAddress(&barriers[1]))
                     : "memory");
        loadTile(tile, map, &barriers[1]);
    }
    __syncthreads();
    wait(&barriers[1]);
    for (unsigned i = threadIdx.x; i < tileWords; i += blockDim.x)
        out[i] = tile[i];
}
