#include "locate/places.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void smf_search_file(struct smf_library_search *search, const char *path) {
    void *library = search->found ? NULL : dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
    if (dlsym(library, "smemfix_drop_in") || !dlsym(library, search->library->export))
        dlclose(library);
    else
        search->found = library;
}

void smf_search_under(struct smf_library_search *search, const char *folder, size_t length,
                      const char *pattern) {
    if (search->found || length >= PATH_MAX)
        return;
    char full[3 * PATH_MAX];
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        if (strchr("\\*?[]{},", folder[i]))
            full[used++] = '\\';
        full[used++] = folder[i];
    }
    snprintf(full + used, sizeof full - used, "/%s/%s", pattern, search->library->soname);
    glob_t paths = {0};
    if (glob(full, GLOB_BRACE, NULL, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc; i++)
            smf_search_file(search, paths.gl_pathv[i]);
    globfree(&paths);
}

void smf_search_list(struct smf_library_search *search, const char *list, char separator,
                     const char *pattern) {
    while (list && *list) {
        const char *end = strchrnul(list, separator);
        if (end != list)
            smf_search_under(search, list, (size_t)(end - list), pattern);
        list = *end ? end + 1 : end;
    }
}
