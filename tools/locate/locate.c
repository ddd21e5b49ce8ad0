#include "locate/places.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void search_variable(struct smf_library_search *search, const char *name,
                            const char *pattern) {
    const char *folder = getenv(name);
    if (folder && *folder)
        smf_search_under(search, folder, strlen(folder), pattern);
}

/* A file, its folder, or the prefix of a toolkit or of Python. */
static void search_chosen(struct smf_library_search *search) {
    const struct smf_library *library = search->library;
    const char *chosen = getenv(library->variable);
    if (!chosen || !*chosen)
        return;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern,
             "{.,%s,lib64,lib,{lib,lib64,local/lib}/python3*/{site,dist}-packages/%s}",
             library->in_toolkit, library->in_wheels);
    smf_search_file(search, chosen);
    search_variable(search, library->variable, pattern);
    if (!search->found)
        fprintf(stderr, "smemfix: warning: %s=%s is not NVIDIA's %s; looking elsewhere\n",
                library->variable, chosen, library->soname);
}

/* Each of the pattern's folders is tried in every site folder before the next one is. */
static void search_wheels(struct smf_library_search *search, const char *site_folders) {
    const char *pattern = search->library->in_wheels;
    const char *open = strchr(pattern, '{');
    const char *close = open ? strchr(open, '}') : NULL;
    if (!close) {
        smf_search_list(search, site_folders, '\n', pattern);
        return;
    }
    for (const char *choice = open + 1; choice < close; choice += strcspn(choice, ",}") + 1) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s%.*s%s", (int)(open - pattern), pattern,
                 (int)strcspn(choice, ",}"), choice, close + 1);
        smf_search_list(search, site_folders, '\n', folder);
    }
}

static void search_packages(struct smf_library_search *search, const char *site_folders) {
    search_wheels(search, site_folders);
    search_variable(search, "CONDA_PREFIX", search->library->in_toolkit);
}

/* As cuda.pathfinder: the variables, and then the toolkit whose runtime the loader finds. */
static void search_toolkits(struct smf_library_search *search) {
    const char *in_toolkit = search->library->in_toolkit;
    search_variable(search, "CUDA_PATH", in_toolkit);
    search_variable(search, "CUDA_HOME", in_toolkit);
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "{..,../../..}/%s", in_toolkit);
    smf_search_like_the_loader(search, "libcudart.so.13", pattern);
    smf_search_like_the_loader(search, "libcudart.so.12", pattern);
}

/* For a client with a search of its own, which stopped when it met the drop-in. */
static void search_likely_places(struct smf_library_search *search) {
    char in_toolkit[PATH_MAX / 2];
    char pattern[PATH_MAX];
    snprintf(in_toolkit, sizeof in_toolkit, "{%s,lib64,lib}", search->library->in_toolkit);
    static const char *const prefixes[] = {"CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CONDA_PREFIX"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        search_variable(search, prefixes[i], in_toolkit);
    smf_search_list(search, getenv("PYTHONPATH"), ':', search->library->in_wheels);
    snprintf(pattern, sizeof pattern, "../%s", in_toolkit);
    smf_search_list(search, getenv("PATH"), ':', pattern);
    snprintf(pattern, sizeof pattern, "{usr/local/cuda,opt/cuda,usr/local/cuda-*}/%s", in_toolkit);
    smf_search_under(search, "", 0, pattern);
}

void *smf_open_real(const struct smf_library *library) {
    struct smf_library_search search = {.library = library};
    search_chosen(&search);
    smf_search_loaded(&search);
    struct smf_python python = search.found ? (struct smf_python){0} : smf_ask_python();
    if (python.uses_pathfinder)
        search_packages(&search, python.site_folders);
    smf_search_like_the_loader(&search, library->soname, ".");
    if (!python.uses_pathfinder)
        search_packages(&search, python.site_folders);
    search_toolkits(&search);
    search_likely_places(&search);
    free(python.site_folders);
    return search.found;
}
