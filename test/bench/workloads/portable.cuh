/* The kernels that CUDA and OpenCL can both say. Each takes two inputs, an output and a size. */
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define SHARED __local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define X ((int)get_local_id(0))
#define Y ((int)get_local_id(1))
#define BLOCK_X ((int)get_group_id(0))
#define BLOCK_Y ((int)get_group_id(1))
#else
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define SYNC() __syncthreads()
#define X ((int)threadIdx.x)
#define Y ((int)threadIdx.y)
#define BLOCK_X ((int)blockIdx.x)
#define BLOCK_Y ((int)blockIdx.y)
#endif
#define PARAMETERS GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *out, int n

/* Blocks of 32 x 32. */
KERNEL product(PARAMETERS) {
    SHARED float left[32][32], right[32][32];
    int row = (BLOCK_Y * 32) + Y, column = (BLOCK_X * 32) + X;
    float sum = 0;
    for (int k = 0; k < n; k += 32) {
        left[Y][X] = a[(row * n) + k + X];
        right[Y][X] = b[((k + Y) * n) + column];
        SYNC();
        for (int i = 0; i < 32; i++)
            sum += left[Y][i] * right[i][X];
        SYNC();
    }
    out[(row * n) + column] = sum;
}

/* Blocks of 256. */
KERNEL reduction(PARAMETERS) {
    SHARED float sums[256];
    int at = (BLOCK_X * 256) + X;
    sums[X] = at < n * n ? a[at] + b[at] : 0;
    for (int step = 128; step > 0; step /= 2) {
        SYNC();
        if (X < step)
            sums[X] += sums[X + step];
    }
    if (X == 0)
        out[BLOCK_X] = sums[0];
}

/* Blocks of 32 x 8: the sum of 5 x 5 neighbours, on a torus. */
KERNEL stencil(PARAMETERS) {
    SHARED float tile[12][36];
    for (int y = Y; y < 12; y += 8)
        for (int x = X; x < 36; x += 32)
            tile[y][x] =
                a[((((BLOCK_Y * 8) + y) & (n - 1)) * n) + (((BLOCK_X * 32) + x) & (n - 1))];
    SYNC();
    float sum = b[0];
    for (int y = 0; y < 5; y++)
        for (int x = 0; x < 5; x++)
            sum += tile[Y + y][X + x];
    out[(((BLOCK_Y * 8) + Y) * n) + (BLOCK_X * 32) + X] = sum;
}

/* Blocks of 256, each of which sorts 512 keys. */
KERNEL bitonic(PARAMETERS) {
    SHARED float keys[512];
    int first = (BLOCK_X * 512) % (n * n);
    keys[X] = a[first + X];
    keys[X + 256] = b[first + X + 256];
    for (int size = 2; size <= 512; size *= 2)
        for (int step = size / 2; step > 0; step /= 2) {
            SYNC();
            int low = (2 * X) - (X & (step - 1));
            float one = keys[low], other = keys[low + step];
            if ((one > other) == ((low & size) == 0)) {
                keys[low] = other;
                keys[low + step] = one;
            }
        }
    SYNC();
    out[first + X] = keys[X];
    out[first + X + 256] = keys[X + 256];
}
