/* flang's three registration calls on the real CUDA runtime, since flang's own runtime for CUDA
 * Fortran is not packaged. All units share one image, as after a device link. main() then checks
 * that the units and the GPU see the same memory. */
#include <cuda_runtime_api.h>
#include <stdint.h>
#include <stdio.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **image);
void __cudaRegisterFunction(void **image, const char *key, char *symbol, const char *name,
                            int limit, void *thread, void *block, void *threads, void *blocks,
                            int *warp);
void __cudaRegisterManagedVar(void **image, void **pointer, char *symbol, const char *name,
                              int is_extern, size_t size, int is_constant, int is_global);
char __cudaInitModule(void **image);

void **_FortranACUFRegisterModule(void *unused);
void _FortranACUFRegisterManagedVariable(void **image, void **pointer, char *name, int64_t size);
void _FortranACUFInitModule(void **image);

/* The fatbin in its wrapper, and the units' accessors. */
void *device_image(void);
int *first_0(void);
int *second_0(void);
int *second_1(void) __attribute__((weak));

static char kernel[] = "double_all";

void **_FortranACUFRegisterModule(void *unused) {
    static void **image;
    (void)unused;
    if (image)
        return image;
    image = __cudaRegisterFatBinary(device_image());
    __cudaRegisterFunction(image, kernel, kernel, kernel, -1, NULL, NULL, NULL, NULL, NULL);
    __cudaRegisterFatBinaryEnd(image);
    return image;
}

void _FortranACUFRegisterManagedVariable(void **image, void **pointer, char *name, int64_t size) {
    __cudaRegisterManagedVar(image, pointer, name, name, 0, (size_t)size, 0, 0);
}

void _FortranACUFInitModule(void **image) {
    __cudaInitModule(image);
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void) {
    int *written = first_0();
    const int *read = second_0();
    int *other = second_1 ? second_1() : written;
    if (!written || !read || !other) {
        puts("null pointer");
        return 1;
    }
    written[1] = 21;
    other[2] = 4;
    const dim3 one = {1, 1, 1};
    const dim3 four = {4, 1, 1};
    cudaError_t status = cudaLaunchKernel(kernel, one, four, NULL, 0, NULL);
    if (status == cudaSuccess)
        status = cudaDeviceSynchronize();
    printf("%s %d %d\n", cudaGetErrorName(status), read[1], other[2]);
    return status != cudaSuccess || read[1] != 42 || other[2] != 8;
}
