/* nvvm-time ROUNDS ARCH MODULE [LIBDEVICE]: prints the seconds of each compilation. */
#include "clock.h"
#include "nvvm_api.h"
#include "read_file.h"

int main(int argc, const char **argv) {
    if (argc < 4)
        return 2;
    size_t size = 0;
    size_t library_size = 0;
    char *module = read_file(argv[3], &size);
    char *library = argc > 4 ? read_file(argv[4], &library_size) : NULL;
    /* The drop-in loads the real library at its first call, and a plain client before main(). */
    int version = 0;
    int failed = nvvmVersion(&version, &version);
    for (long round = strtol(argv[1], NULL, 10); round > 0 && !failed; round--) {
        double start = seconds();
        nvvm_program program = NULL;
        failed =
            nvvmCreateProgram(&program) ||
            nvvmAddModuleToProgram(program, module, size, "module") ||
            (library && nvvmLazyAddModuleToProgram(program, library, library_size, "libdevice")) ||
            nvvmCompileProgram(program, 1, &argv[2]) || nvvmDestroyProgram(&program);
        printf("%.6f\n", seconds() - start);
    }
    free(module);
    free(library);
    return failed;
}
