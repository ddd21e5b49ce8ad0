/* nvvm-threads MODULE...: compiles the modules over and over in several threads at once, and prints
 * the PTX, which must be the same each time. */
#include "nvvm_api.h"
#include "read_file.h"

#include <pthread.h>
#include <string.h>

enum { THREADS = 6, ROUNDS = 5 };

struct work {
    const char *path;
    char *ptx;
};

static char *compile(const char *path) {
    const char *options[] = {"-arch=compute_120"};
    size_t size = 0;
    char *bytes = read_file(path, &size);
    nvvm_program program = NULL;
    int failed = nvvmCreateProgram(&program) || nvvmAddModuleToProgram(program, bytes, size, path);
    free(bytes);
    failed = failed || nvvmCompileProgram(program, 1, options) ||
             nvvmGetCompiledResultSize(program, &size);
    char *ptx = failed ? NULL : malloc(size);
    if (!ptx || nvvmGetCompiledResult(program, ptx) || nvvmDestroyProgram(&program))
        exit(1);
    return ptx;
}

static void *repeat(void *context) {
    struct work *work = context;
    work->ptx = compile(work->path);
    for (int round = 1; round < ROUNDS; round++) {
        char *ptx = compile(work->path);
        if (strcmp(ptx, work->ptx) != 0)
            exit(1);
        free(ptx);
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[THREADS];
    struct work work[THREADS];
    for (int i = 0; i < THREADS; i++) {
        work[i].path = argc > 1 ? argv[1 + (i % (argc - 1))] : NULL;
        if (!work[i].path || pthread_create(&threads[i], NULL, repeat, &work[i]))
            return 1;
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        fputs(work[i].ptx, stdout);
        free(work[i].ptx);
    }
    return 0;
}
