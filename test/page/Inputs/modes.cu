// Launches one kernel twice: with one warp, or given an argument with two that race.
__global__ void rotate(unsigned *data, bool is_wide, bool clears) {
    __shared__ unsigned tile[64];
    const unsigned thread = (threadIdx.y * 32) + threadIdx.x;
    tile[thread] = thread + 1;
    __syncwarp();
    if (is_wide)
        data[(blockIdx.x * 64) + thread] = tile[63 - thread];
    else
        atomicAdd(&tile[thread / 2], 1);
    __syncthreads();
    if (clears)
        atomicExch(&tile[thread], 0); // never
}

int main(int count, char ** /*words*/) {
    unsigned *data = nullptr;
    cudaMalloc(&data, 128 * sizeof *data);
    const unsigned width = count > 1 ? 2 : 1;
    for (int i = 0; i < 2; i++)
        rotate<<<width, dim3(32, width)>>>(data, width > 1, false);
    return cudaDeviceSynchronize();
}
