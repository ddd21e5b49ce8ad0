#include "exec/files.h"

#include "results/record.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct text read_stream(struct smf_arena *arena, FILE *stream) {
    SMF_VECTOR(char) read = {0};
    do {
        if (read.count == read.capacity)
            read.items = smf_grow(arena, read.items, &read.capacity, 1);
        read.count += fread(read.items + read.count, 1, read.capacity - read.count, stream);
    } while (!feof(stream) && !ferror(stream));
    SMF_PUSH(arena, read, '\0');
    return ferror(stream) ? (struct text){0} : (struct text){read.items, read.count - 1};
}

struct text read_file(struct smf_arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct text){0};
    size_t size = (size_t)status.st_size;
    char *bytes = smf_alloc(arena, size + 1, 1);
    FILE *file = fopen(path, "re");
    bool is_whole = file && fread(bytes, 1, size, file) == size;
    if (file)
        fclose(file);
    return is_whole ? (struct text){bytes, size} : (struct text){0};
}

bool write_file(const char *path, struct text text) {
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool is_whole = !text.size || fwrite(text.bytes, text.size, 1, file) == 1;
    return fclose(file) == 0 && is_whole;
}

bool replace_file(struct smf_arena *arena, const char *path, struct text text) {
    char target[PATH_MAX];
    struct stat old;
    if (!realpath(path, target) || stat(target, &old) != 0)
        return false;
    const char *temporary = smf_format(arena, "%s.%ld", target, (long)getpid());
    bool is_replaced = write_file(temporary, text) && chmod(temporary, old.st_mode & 0777) == 0 &&
                       rename(temporary, target) == 0;
    if (!is_replaced)
        unlink(temporary);
    return is_replaced;
}

static void remove_file(void *path) {
    unlink(path);
    free(path);
}

char *scratch_file(struct smf_arena *arena, const char *suffix, struct text text) {
    const char *session = smf_session_folder();
    char *path = session ? strdup(smf_format(arena, "%s/XXXXXX%s", session, suffix)) : NULL;
    int file = path ? mkostemps(path, (int)strlen(suffix), O_CLOEXEC) : -1;
    if (file < 0) {
        free(path);
        return NULL;
    }
    close(file);
    smf_arena_defer(arena, remove_file, path);
    return write_file(path, text) ? path : NULL;
}
