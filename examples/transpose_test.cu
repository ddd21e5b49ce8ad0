// An ordinary test of transpose.cu.
#include "transpose.cu" // NOLINT(bugprone-suspicious-include)

#include <cstdio>
#include <numeric>
#include <vector>

int main() {
    constexpr int COLUMNS = 64, COUNT = SIDE * COLUMNS;
    constexpr size_t BYTES = COUNT * sizeof(float);
    std::vector<float> matrix(COUNT), result(COUNT);
    std::iota(matrix.begin(), matrix.end(), 0.0F);

    float *in = nullptr;
    float *out = nullptr;
    cudaMalloc(&in, BYTES);
    cudaMalloc(&out, BYTES);
    cudaMemcpy(in, matrix.data(), BYTES, cudaMemcpyHostToDevice);

    const dim3 block(SIDE, STEP);
    transpose<<<1, block>>>(in, out, COLUMNS);
    cudaMemcpy(result.data(), out, BYTES, cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += result[i] != matrix[(i % SIDE * COLUMNS) + (i / SIDE)];
    printf("%d wrong\n", wrong);
    return wrong != 0;
}
