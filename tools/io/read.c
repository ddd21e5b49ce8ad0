#include "io/read.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_PIPE_BUFFER = 64 * 1024 };

/* Page faults are otherwise a tenth of the time for a large file. */
void prefer_huge_pages(char *bytes, size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    size_t before_first = -(uintptr_t)bytes % HUGE_PAGE;
    if (size >= before_first + HUGE_PAGE)
        madvise(bytes + before_first, size - before_first, MADV_HUGEPAGE);
}

/* Returns an errno value. The bytes are followed by a NUL. */
static int read_all(int file, size_t expected, size_t largest, char **bytes, size_t *size) {
    size_t capacity = 0;
    for (*size = 0;;) {
        if (expected > largest || *size > largest)
            return EFBIG;
        if (*size == capacity) {
            capacity = capacity ? capacity + capacity / 2 : expected + FIRST_PIPE_BUFFER;
            char *larger = realloc(*bytes, capacity + 1);
            if (!larger)
                return ENOMEM;
            *bytes = larger;
            prefer_huge_pages(larger, expected);
        }
        ssize_t count = read(file, *bytes + *size, capacity - *size);
        if (count < 0 && errno != EINTR)
            return errno;
        *size += count > 0 ? (size_t)count : 0;
        (*bytes)[*size] = '\0';
        if (count == 0)
            return 0;
    }
}

int read_whole(const char *path, size_t largest, char **bytes, size_t *size) {
    bool is_standard = strcmp(path, "-") == 0;
    int file = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status = {0};
    int error = file < 0 || fstat(file, &status) != 0
                    ? errno
                    : read_all(file, (size_t)status.st_size, largest, bytes, size);
    if (file >= 0 && !is_standard)
        close(file);
    return error;
}

const char *read_failure(struct smf_arena *arena, int error, size_t largest) {
    enum { GIB = 1 << 30 };
    if (error != EFBIG)
        return smf_format(arena, "cannot read it: %s", strerror(error));
    return smf_format(arena, "the input is larger than the limit of %zu %s",
                      largest >> (largest < GIB ? 20 : 30), largest < GIB ? "MiB" : "GiB");
}
