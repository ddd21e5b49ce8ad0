/* Where the dynamic loader would look. It cannot simply be asked, since it answers with the
 * drop-in, which has the library's name and is loaded. The order is that of ld.so(8). */
#include "locate/places.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct cache_header {
    char magic[20];
    uint32_t entry_count;
    uint32_t unused[6];
};

/* The offsets count from the header. */
struct cache_entry {
    uint32_t flags, name, path, unused[3];
};

static const char *text_at(const char *bytes, size_t size, size_t offset) {
    return offset < size && memchr(bytes + offset, 0, size - offset) ? bytes + offset : "";
}

static void search_cache_entries(struct smf_library_search *search, const char *bytes, size_t size,
                                 const char *soname, const char *pattern) {
    struct cache_header header;
    memcpy(&header, bytes, sizeof header);
    size_t room = (size - sizeof header) / sizeof(struct cache_entry);
    for (size_t i = 0; i < header.entry_count && i < room; i++) {
        struct cache_entry entry;
        memcpy(&entry, bytes + sizeof header + (i * sizeof entry), sizeof entry);
        const char *path = text_at(bytes, size, entry.path);
        const char *slash = strrchr(path, '/');
        if (slash && strcmp(text_at(bytes, size, entry.name), soname) == 0)
            smf_search_under(search, path, (size_t)(slash - path), pattern);
    }
}

static void search_cache(struct smf_library_search *search, const char *soname,
                         const char *pattern) {
    static const char magic[] = "glibc-ld.so.cache1.1";
    int file = search->found ? -1 : open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED)
        return;
    /* Before glibc 2.32, a table of an older form comes first. */
    const char *header = memmem(bytes, size, magic, sizeof magic - 1);
    size_t rest = header ? size - (size_t)(header - bytes) : 0;
    if (rest >= sizeof(struct cache_header))
        search_cache_entries(search, header, rest, soname, pattern);
    munmap(bytes, size);
}

static bool is_system_folder(const char *folder) {
    return strncmp(folder, "/lib", 4) == 0 || strncmp(folder, "/usr/lib", 8) == 0;
}

static void search_beside(struct smf_library_search *search, const char *folder, const char *soname,
                          const char *pattern) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, soname) < PATH_MAX && access(path, F_OK) == 0)
        smf_search_under(search, folder, strlen(folder), pattern);
}

/* `name` is that of a loaded object, or NULL for the program. */
static void search_for_object(struct smf_library_search *search, const char *name,
                              const char *soname, const char *pattern) {
    void *object = search->found ? NULL : dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (!object)
        return;
    Dl_serinfo size;
    Dl_serinfo *list =
        dlinfo(object, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool has_list = list && dlinfo(object, RTLD_DI_SERINFOSIZE, list) == 0 &&
                    dlinfo(object, RTLD_DI_SERINFO, list) == 0;
    const Dl_serpath *folders = has_list ? list->dls_serpath : NULL;
    unsigned count = has_list ? list->dls_cnt : 0;

    /* The list leaves out the cache, whose turn comes before the system's folders at the end. */
    unsigned before_cache = count;
    while (before_cache && is_system_folder(folders[before_cache - 1].dls_name))
        before_cache--;
    for (unsigned i = 0; i < before_cache; i++)
        search_beside(search, folders[i].dls_name, soname, pattern);
    search_cache(search, soname, pattern);
    for (unsigned i = before_cache; i < count; i++)
        search_beside(search, folders[i].dls_name, soname, pattern);
    free(list);
    dlclose(object);
}

void smf_search_like_the_loader(struct smf_library_search *search, const char *soname,
                                const char *pattern) {
    search_for_object(search, NULL, soname, pattern);
}

// NOLINTBEGIN(performance-no-int-to-ptr)
static bool has_entry(const struct dl_phdr_info *object, ElfW(Sxword) tag, const char *text) {
    const ElfW(Dyn) *entries = NULL;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entries = (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    ElfW(Addr) texts = 0;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            texts = entry->d_un.d_ptr;
    /* The loader has relocated the entry, unless it is read-only, as the kernel's own are. */
    if (texts && texts < object->dlpi_addr)
        texts += object->dlpi_addr;
    for (const ElfW(Dyn) *entry = entries; texts && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && strcmp((const char *)(texts + entry->d_un.d_val), text) == 0)
            return true;
    return false;
}
// NOLINTEND(performance-no-int-to-ptr)

struct scan {
    ElfW(Sxword) tag;
    const char *soname;
    size_t to_skip;
    char name[PATH_MAX];
};

/* It only copies the name, since dlopen in here would take the loader's locks out of order. */
static int stop_at_match(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct scan *scan = context;
    if (!has_entry(object, scan->tag, scan->soname) || scan->to_skip--)
        return 0;
    snprintf(scan->name, sizeof scan->name, "%s", object->dlpi_name);
    return 1;
}

static bool find_object(struct scan *scan, size_t index) {
    scan->to_skip = index;
    return dl_iterate_phdr(stop_at_match, scan);
}

void smf_search_loaded(struct smf_library_search *search) {
    struct scan scan = {.tag = DT_SONAME, .soname = search->library->soname};
    for (size_t i = 0; !search->found && find_object(&scan, i); i++)
        smf_search_file(search, scan.name);
    scan.tag = DT_NEEDED;
    for (size_t i = 0; !search->found && find_object(&scan, i); i++)
        search_for_object(search, *scan.name ? scan.name : NULL, scan.soname, ".");
}
