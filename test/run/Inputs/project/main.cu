#include <cstdio>

#ifdef WHOLE
#include "scale.cu" // NOLINT(bugprone-suspicious-include)
#else
__device__ int scale(int value);
#endif

__device__ int answer;

__global__ void ask(int value) {
    answer = scale(value);
}

int main() {
    int found = 0;
    ask<<<1, 1>>>(7);
    const cudaError_t error = cudaMemcpyFromSymbol(&found, answer, sizeof found);
    printf("%s %d\n", cudaGetErrorName(error), found);
    return found != 42;
}
