/* peak-memory COMMAND...: runs it, and prints its peak resident memory in KiB. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    pid_t child = 0;
    struct rusage usage;
    if (argc < 2 || posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ) != 0 ||
        wait4(child, NULL, 0, &usage) != child)
        return 2;
    printf("%ld\n", usage.ru_maxrss);
    return 0;
}
