extern __shared__ int dyn[];
extern __shared__ float same[];

extern "C" __global__ void kernel(int *out) {
    __shared__ int fixed[8];
    fixed[3] = 103;
    dyn[3] = 203;
    same[4] = 2.5F;
    out[0] = fixed[3] + dyn[3]; // stop here
}
