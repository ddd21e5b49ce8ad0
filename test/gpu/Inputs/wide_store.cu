// A 16-byte store into an array of bytes that follows a 4-byte variable.
extern "C" __global__ void kernel(int *out) {
    __shared__ volatile int flag;
    __shared__ char bytes[512];
    const int t = static_cast<int>(threadIdx.x);
    flag = 0;
    auto *wide = reinterpret_cast<int4 *>(bytes);
    wide[t] = make_int4(4 * t, (4 * t) + 1, (4 * t) + 2, (4 * t) + 3);
    __syncthreads();
    for (int i = t; i < 128; i += 32)
        out[i] = reinterpret_cast<int *>(bytes)[i] + flag;
}
