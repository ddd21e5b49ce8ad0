/* The kinds of place where a library may be. Each search does nothing once one has succeeded. */
#ifndef SMF_PLACES_H
#define SMF_PLACES_H

#include "locate/locate.h"

#include <stdbool.h>
#include <stddef.h>

struct smf_library_search {
    const struct smf_library *library;
    void *found;
};

/* folders.c */

void smf_search_file(struct smf_library_search *search, const char *path);

/* `folder` is taken as it is, and `pattern` as a glob under it. */
void smf_search_under(struct smf_library_search *search, const char *folder, size_t length,
                      const char *pattern);

/* Under each folder of a list, which may be NULL. */
void smf_search_list(struct smf_library_search *search, const char *list, char separator,
                     const char *pattern);

/* system.c */

/* A copy that the process has, and then the search path of each object that links the library. */
void smf_search_loaded(struct smf_library_search *search);

/* Under each folder in which the program's dlopen would find `soname`. */
void smf_search_like_the_loader(struct smf_library_search *search, const char *soname,
                                const char *pattern);

/* python.c */

struct smf_python {
    char *site_folders; /* one a line, for the caller to free; NULL outside Python */
    bool uses_pathfinder;
};

struct smf_python smf_ask_python(void);

#endif
