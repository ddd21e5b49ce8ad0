extern __shared__ int a[];
extern __shared__ int b[];

extern "C" __global__ void kernel(int *out) {
    a[0] = 1;
    b[0] = 2;
    out[0] = a[0];
}
