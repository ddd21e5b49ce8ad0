/* A plain libNVVM client: nvvm-compile [--verify] [--lazy] [-OPTION...] MODULE... prints the PTX.
 * The program's log goes to standard error. */
#include "nvvm_api.h"
#include "read_file.h"

#include <string.h>

static void print_log(nvvm_program program) {
    size_t size = 0;
    nvvmGetProgramLogSize(program, &size);
    char *log = calloc(size + 1, 1);
    if (log && nvvmGetProgramLog(program, log) == 0)
        fputs(log, stderr);
    free(log);
}

static int print_result(nvvm_program program) {
    size_t size = 0;
    nvvmGetCompiledResultSize(program, &size);
    char *ptx = calloc(size + 1, 1);
    int status = ptx ? nvvmGetCompiledResult(program, ptx) : 1;
    if (status == 0)
        fputs(ptx, stdout);
    free(ptx);
    return status;
}

int main(int argc, const char **argv) {
    nvvm_program program = NULL;
    int status = nvvmCreateProgram(&program);
    int option_count = 0;
    int verify = 0;
    int lazy = 0;
    for (int i = 1; i < argc && status == 0; i++) {
        if (strcmp(argv[i], "--verify") == 0) {
            verify = 1;
        } else if (strcmp(argv[i], "--lazy") == 0) {
            lazy = 1;
        } else if (argv[i][0] == '-') {
            argv[option_count++] = argv[i];
        } else {
            size_t size = 0;
            char *bytes = read_file(argv[i], &size);
            status = (lazy ? nvvmLazyAddModuleToProgram : nvvmAddModuleToProgram)(program, bytes,
                                                                                  size, argv[i]);
            free(bytes);
        }
    }
    if (status == 0 && verify)
        status = nvvmVerifyProgram(program, option_count, argv);
    if (status == 0)
        status = nvvmCompileProgram(program, option_count, argv);
    print_log(program);
    if (status == 0)
        status = print_result(program);
    else
        fprintf(stderr, "libNVVM: %s\n", nvvmGetErrorString(status));
    nvvmDestroyProgram(&program);
    return status != 0;
}
