#include "io/path.h"

#include <string.h>

const char *path_from(struct smf_arena *arena, const char *folder, const char *path) {
    char *rest = smf_format(arena, "%s/%s", *path == '/' ? "" : folder, path);
    char *clean = smf_alloc(arena, strlen(rest) + 2, 1);
    char *end = clean;
    for (const char *name = NULL; (name = strsep(&rest, "/"));) {
        if (strcmp(name, "..") == 0) {
            end = end == clean ? clean : strrchr(clean, '/');
            *end = '\0';
        } else if (*name && strcmp(name, ".") != 0) {
            end = stpcpy(stpcpy(end, "/"), name);
        }
    }
    return *clean ? clean : "/";
}

const char *path_relative(struct smf_arena *arena, const char *folder, const char *path) {
    folder = smf_format(arena, "%s/", folder[1] ? folder : "");
    size_t shared = 0;
    for (size_t at = 0; folder[at] && folder[at] == path[at]; at++)
        shared = folder[at] == '/' ? at + 1 : shared;
    const char *way = path + shared;
    for (const char *at = folder + shared; (at = strchr(at, '/')); at++)
        way = smf_format(arena, "../%s", way);
    return way;
}
