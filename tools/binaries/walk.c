/* Tells containers apart, and hands each to its reader. */
#include "binaries/containers.h"
#include "binaries/holder.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* NVIDIA's libraries unpack to a few times their size, and their best module to 100 times. */
enum { ALLOWANCE_MIB = 256, ALLOWANCE_FOR_EACH_BYTE = 500 };

static void tell(struct walk *walk, const char *name, enum gap_kind kind, const char *format,
                 va_list arguments) SMF_PRINTF(4, 0);

static void tell(struct walk *walk, const char *name, enum gap_kind kind, const char *format,
                 va_list arguments) {
    walk->has_found = true;
    walk->walker->on_unchecked(walk->walker->context, name, kind,
                               smf_vformat(walk->arena, format, arguments));
}

void walk_passes_over(struct walk *walk, const char *name, enum gap_kind kind, const char *format,
                      ...) {
    va_list arguments;
    va_start(arguments, format);
    tell(walk, name, kind, format, arguments);
    va_end(arguments);
}

void walk_fails(struct walk *walk, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tell(walk, name, GAP_UNUSABLE, format, arguments);
    va_end(arguments);
}

void walk_found(struct walk *walk, struct found_module module) {
    walk->has_found = true;
    walk->walker->on_module(walk->walker->context, &module);
}

static void allow_for(struct walk *walk, size_t size) {
    walk->allowance = ((uint64_t)ALLOWANCE_MIB << 20) + (uint64_t)ALLOWANCE_FOR_EACH_BYTE * size;
    walk->is_stopped = false;
}

bool walk_may_unpack(struct walk *walk, const char *name, uint64_t size) {
    if (size <= walk->allowance) {
        walk->allowance -= size;
        return true;
    }
    walk_fails(walk, name,
               "the file would unpack to more than the limit of %d MiB and %d times its size, so "
               "the rest of it is not read",
               ALLOWANCE_MIB, ALLOWANCE_FOR_EACH_BYTE);
    walk->is_stopped = true;
    return false;
}

static bool starts_with(struct span bytes, const char *magic, size_t size) {
    return bytes.size >= size && memcmp(bytes.start, magic, size) == 0;
}

enum container container_of(struct span head) {
    static const struct {
        const char *magic;
        size_t size;
        enum container container;
    } signatures[] = {
        {fatbin_magic, sizeof fatbin_magic, CONTAINER_FATBIN},
        {ELFMAG, SELFMAG, CONTAINER_ELF},
        {"!<arch>\n", 8, CONTAINER_ARCHIVE},
        {"!<thin>\n", 8, CONTAINER_THIN_ARCHIVE},
        {"MZ\x90", 3, CONTAINER_WINDOWS},
        {"PK\x03\x04", 4, CONTAINER_ZIP},
    };
    size_t machine = offsetof(Elf64_Ehdr, e_machine);
    if (starts_with(head, ELFMAG, SELFMAG) && head.size > machine &&
        (unsigned char)head.start[machine] == EM_CUDA)
        return CONTAINER_CUBIN;
    for (size_t i = 0; i < SMF_COUNT(signatures); i++)
        if (starts_with(head, signatures[i].magic, signatures[i].size))
            return signatures[i].container;
    return CONTAINER_NONE;
}

static bool has_suffix(const char *name, const char *suffix) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, suffix) == 0;
}

/* Text has no signature, and most zip files are data. */
bool is_worth_walking(const char *name, struct span head) {
    enum container container = container_of(head);
    if (container == CONTAINER_ZIP)
        return has_suffix(name, ".whl");
    return container != CONTAINER_NONE ||
           (head.size &&
            (has_suffix(name, ".ptx") || has_suffix(name, ".ll") || has_suffix(name, ".bc")));
}

/* As `nvcc --keep` and Triton's cache leave it. */
static bool has_ptx_beside(struct walk *walk, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    int stem = (int)(name - path) + (int)strcspn(name, ".");
    return access(smf_format(walk->arena, "%.*s.ptx", stem, path), R_OK) == 0;
}

void walk_content(struct walk *walk, const char *name, struct span bytes) {
    struct holder holder = {.walk = walk, .name = name};
    switch (container_of(bytes)) {
    case CONTAINER_NONE:
        walk_found(walk, (struct found_module){.name = name,
                                               .origin = name,
                                               .payload = {bytes, PACKING_NONE, bytes.size}});
        break;
    case CONTAINER_FATBIN:
        holder_read(&holder, bytes, false);
        break;
    case CONTAINER_WINDOWS:
        holder_search(&holder, bytes, true);
        break;
    case CONTAINER_ELF:
    case CONTAINER_ARCHIVE:
        walk_elf_or_archive(walk, name, bytes);
        break;
    case CONTAINER_CUBIN:
        walk_passes_over(walk, name,
                         cubin_has_code(bytes) && !has_ptx_beside(walk, name) ? GAP_WARNING
                                                                              : GAP_NOTE,
                         "a cubin holds machine code (SASS) and no PTX");
        break;
    case CONTAINER_THIN_ARCHIVE:
        walk_passes_over(walk, name, GAP_NOTE,
                         "a thin archive only names its objects; check those");
        break;
    case CONTAINER_ZIP:
        walk_zip(walk, name, bytes);
        break;
    }
    holder_finish(&holder);
}

void walk_release(struct walk *walk, const char *place) {
    enum { STEP = 4 << 20 };
    struct span *mapping = &walk->mapping;
    size_t passed = (uintptr_t)place - (uintptr_t)mapping->start;
    if (passed < STEP || passed > mapping->size)
        return;
    passed -= passed % STEP;
    madvise((void *)mapping->start, passed, MADV_DONTNEED);
    *mapping = (struct span){mapping->start + passed, mapping->size - passed};
}

void walk_descriptor(struct walk *walk, const char *name, int file, size_t size) {
    /* libelf wants it writable, though it changes nothing that it only reads. */
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    if (bytes == MAP_FAILED) {
        walk_fails(walk, name, "cannot read it: %s", strerror(errno));
        return;
    }
    struct span outer = walk->mapping;
    walk->mapping = (struct span){bytes, size};
    walk_content(walk, name, walk->mapping);
    walk->mapping = outer;
    munmap(bytes, size);
}

/* A cubin that the user names is an error, which its reader as a module explains. */
static bool is_module(enum container container, bool is_named_by_user) {
    return container == CONTAINER_NONE || (container == CONTAINER_CUBIN && is_named_by_user);
}

void walk_file(struct walk *walk, const char *path, bool is_named_by_user) {
    char start[CONTAINER_HEAD];
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count =
        file < 0 || fstat(file, &status) != 0 ? -1 : pread(file, start, sizeof start, 0);
    struct span head = {start, count < 0 ? 0 : (size_t)count};
    if (count < 0) {
        walk_passes_over(walk, path, is_named_by_user ? GAP_UNUSABLE : GAP_WARNING,
                         "cannot read it: %s", strerror(errno));
    } else if (is_named_by_user || is_worth_walking(path, head)) {
        allow_for(walk, (size_t)status.st_size);
        if (is_module(container_of(head), is_named_by_user))
            walk_found(walk,
                       (struct found_module){.name = path,
                                             .origin = path,
                                             .is_file = true,
                                             .is_named_by_user = is_named_by_user,
                                             .payload.unpacked_size = (uint64_t)status.st_size});
        else
            walk_descriptor(walk, path, file, (size_t)status.st_size);
    }
    if (file >= 0)
        close(file);
}

static void finish(struct walk *walk, const char *name) {
    if (!walk->has_found)
        walk_passes_over(walk, name, GAP_NOTE, "it holds no CUDA code");
}

void walk_path(const struct walker *walker, const char *path) {
    struct walk walk = {.walker = walker, .arena = walker->arena};
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        walk_folder(&walk, path);
    else
        walk_file(&walk, path, true);
    finish(&walk, path);
}

void walk_bytes(const struct walker *walker, const char *name, struct span bytes) {
    struct walk walk = {.walker = walker, .arena = walker->arena};
    allow_for(&walk, bytes.size);
    if (is_module(container_of(bytes), true))
        walk_found(&walk, (struct found_module){.name = name,
                                                .is_named_by_user = true,
                                                .origin = name,
                                                .payload = {bytes, PACKING_NONE, bytes.size}});
    else
        walk_content(&walk, name, bytes);
    finish(&walk, name);
}
