// A program for the tests of the command. Each argument names a step.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

constexpr int THREADS = 64;

template <bool WAITS> __global__ void reverse(int *out) {
    __shared__ int cells[THREADS];
    cells[threadIdx.x] = (int)threadIdx.x; // WRITES
    if (WAITS)
        __syncthreads();
    out[threadIdx.x] = cells[THREADS - 1 - threadIdx.x]; // READS
}

static __global__ void poke(int *cell, size_t index) {
    cell[index] += 1; // POKES
}

// The rules that need no launch would call this an overrun, had it such a thread.
__global__ void guarded(int *out, unsigned first) {
    __shared__ volatile int cells[8];
    cells[threadIdx.x] = 1;
    if (first > 100)
        cells[8] = 1; // NOLINT(clang-diagnostic-array-bounds)
    *out = cells[threadIdx.x];
}

__global__ void raise_flag(int *flag) {
    *flag = 1;
}

__global__ void linger(volatile int *flag) {
    if (blockIdx.x == 0)
        flag[1] = 1;
    while (!flag[0]) {
    }
}

static int *allocate(size_t count) {
    int *words = nullptr;
    if (const cudaError_t error = cudaMalloc(&words, count * sizeof *words)) {
        printf("%s\n", cudaGetErrorName(error));
        exit(9);
    }
    return words;
}

static int first_of(const int *words) {
    int first = -1;
    cudaMemcpy(&first, words, sizeof first, cudaMemcpyDeviceToHost);
    return first;
}

static int count_to(int count) {
    int *cell = allocate(1);
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMemsetAsync(cell, 0, sizeof *cell, stream);
    for (int i = 0; i < count; i++)
        poke<<<1, 1, 0, stream>>>(cell, 0);
    cudaStreamDestroy(stream);
    const int counted = first_of(cell);
    cudaFree(cell);
    return counted;
}

static void threads() {
    std::vector<std::thread> all;
    int counts[4];
    for (int &count : counts)
        all.emplace_back([&count] { count = count_to(100); });
    for (std::thread &each : all)
        each.join();
    printf("%d %d %d %d\n", counts[0], counts[1], counts[2], counts[3]);
}

// Another thread is launching meanwhile.
static void forks() {
    std::atomic<int> rounds{0};
    std::atomic<bool> is_wanted{true};
    std::thread busy([&] {
        for (; is_wanted; rounds++)
            count_to(5), std::this_thread::yield();
    });
    while (!rounds)
        std::this_thread::yield();
    for (int i = 0; i < 3; i++) {
        fflush(stdout);
        if (fork() == 0)
            _exit(count_to(2));
        int status = 0;
        wait(&status);
        printf("%d ", WEXITSTATUS(status));
    }
    is_wanted = false;
    busy.join();
}

static void untouched() {
    const size_t count = (size_t)8 << 30;
    int *words = allocate(count);
    poke<<<1, 1>>>(words, count - 1);
    rusage usage;
    const int last = first_of(words + count - 1);
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %s\n", last, usage.ru_maxrss < 256 << 10 ? "small" : "large");
}

static void die_in_launch() {
    volatile int *flag = nullptr;
    cudaMallocHost(&flag, 2 * sizeof *flag);
    flag[0] = flag[1] = 0;
    linger<<<1, 1>>>(flag);
    while (!flag[1]) {
    }
    raise(SIGKILL);
}

static void describe() {
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    printf("%d.%d %zu\n", gpu.major, gpu.minor, gpu.sharedMemPerBlockOptin);
}

static void step(const std::string &name, int *words) {
    cudaIpcMemHandle_t handle;
    if (name == "correct")
        reverse<true><<<1, THREADS>>>(words), printf("%d\n", first_of(words));
    for (int i = 0; name == "racy" && i < 3; i++)
        reverse<false><<<1, THREADS>>>(words); // LAUNCHES
    if (name == "excused")
        reverse<false><<<1, THREADS>>>(words); // smemfix: ignore[race]
    if (name == "guarded")
        guarded<<<1, 1>>>(words, 0);
    if (name == "alike")
        raise_flag<<<1, THREADS>>>(words);
    if (name == "greedy")
        guarded<<<1, 1, 60000>>>(words, 0); // ASKS
    if (name == "overrun")
        poke<<<1, 1>>>(words, THREADS); // OVERRUNS
    if (name == "freed")
        cudaFree(words), poke<<<1, 1>>>(words, 0);
    if (name == "unsupported")
        puts(cudaGetErrorName(cudaIpcGetMemHandle(&handle, words)));
    if (name == "dereference")
        printf("%d\n", *(volatile int *)words);
    if (name == "fail")
        exit(7);
    if (name == "crash")
        abort();
}

int main(int argc, char **argv) {
    int *words = allocate(THREADS);
    const std::pair<std::string, void (*)()> steps[] = {{"threads", threads},
                                                        {"forks", forks},
                                                        {"untouched", untouched},
                                                        {"die", die_in_launch},
                                                        {"describe", describe}};
    for (int i = 1; i < argc; i++) {
        step(argv[i], words);
        for (const auto &each : steps)
            if (each.first == argv[i])
                each.second();
    }
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
