#include "cuda/checker/kept.h"

#include "cuda/session.h"
#include "io/read.h"
#include "results/record.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The session's folder serves a user whose cache cannot be written. */
enum place { IN_CACHE, IN_SESSION, PLACE_COUNT };

void kept_add_source(FILE *sources, const void *image, size_t size) {
    uint64_t length = size;
    fwrite(&length, sizeof length, 1, sources);
    fwrite(image, 1, size, sources);
}

struct text kept_next_source(struct text *sources) {
    uint64_t size = 0;
    if (sources->size < sizeof size)
        return (struct text){0};
    memcpy(&size, sources->bytes, sizeof size);
    if (size > sources->size - sizeof size)
        return (struct text){0};
    struct text image = {sources->bytes + sizeof size, size};
    *sources = (struct text){image.bytes + size, sources->size - sizeof size - size};
    return image;
}

/* A driver is given no size. A cubin ends with one of its two tables. */
static size_t size_of_cubin(const void *cubin) {
    Elf64_Ehdr header;
    memcpy(&header, cubin, sizeof header);
    size_t sections = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    size_t segments = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    size_t size = sections > segments ? sections : segments;
    return header.e_machine == EM_CUDA && size <= SMEMFIX_LARGEST_INPUT ? size : 0;
}

static bool find_path(char path[PATH_MAX], enum place place, const void *cubin) {
    const char *folder = getenv(place == IN_CACHE ? "XDG_CACHE_HOME" : SMF_RUN_SESSION);
    const char *inside = "";
    if (place == IN_CACHE && (!folder || *folder != '/')) {
        folder = getenv("HOME");
        inside = "/.cache";
    }
    size_t size = size_of_cubin(cubin);
    return size && folder && (place == IN_CACHE || smf_is_live_session(folder)) &&
           snprintf(path, PATH_MAX, "%s%s/smemfix/ptx/%016" PRIx64 "-%zu", folder, inside,
                    smf_hash_bytes(cubin, size), size) < PATH_MAX;
}

/* Through a temporary file, since other processes may be reading or making the same one. */
static bool store_at(char *path, struct text sources) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return false;
    close(file);
    bool is_stored = write_file(temporary, sources) && rename(temporary, path) == 0;
    if (!is_stored)
        unlink(temporary);
    return is_stored;
}

void kept_store(const void *cubin, struct text sources) {
    char path[PATH_MAX];
    for (enum place place = 0; place < PLACE_COUNT; place++)
        if (find_path(path, place, cubin) && store_at(path, sources))
            return;
}

void kept_store_one(const void *cubin, const void *image, size_t size) {
    uint64_t length = size;
    char *bytes = malloc(sizeof length + size);
    if (!bytes)
        return;
    memcpy(mempcpy(bytes, &length, sizeof length), image, size);
    kept_store(cubin, (struct text){bytes, sizeof length + size});
    free(bytes);
}

bool kept_find(const void *cubin, size_t room, struct text *sources) {
    if (room < sizeof(Elf64_Ehdr) || size_of_cubin(cubin) > room)
        return false;
    char path[PATH_MAX];
    for (enum place place = PLACE_COUNT; place-- > 0;) {
        char *bytes = NULL;
        if (find_path(path, place, cubin) &&
            !read_whole(path, SMEMFIX_LARGEST_INPUT, &bytes, &sources->size)) {
            sources->bytes = bytes;
            return true;
        }
        free(bytes);
    }
    return false;
}
