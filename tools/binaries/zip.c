/* Wheels and other zip files. A member is unpacked into a temporary file, not into memory. */
#include "binaries/containers.h"

#if SMF_HAS_ZIP

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#define MINIZ_NO_ZLIB_COMPATIBLE_NAMES
#include <miniz.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MINIZ_FUNCTIONS(X)                                                                         \
    X(mz_zip_reader_init_mem)                                                                      \
    X(mz_zip_reader_get_filename)                                                                  \
    X(mz_zip_reader_file_stat)                                                                     \
    X(mz_zip_reader_extract_to_callback)                                                           \
    X(mz_zip_reader_end)                                                                           \
    X(mz_zip_get_error_string)

struct zip {
#define DECLARE(function) __typeof__(function) *(function);
    MINIZ_FUNCTIONS(DECLARE)
    mz_zip_archive archive;
};

static bool load(struct walk *walk, struct zip *zip) {
    void *library = dlopen(smf_format(walk->arena, "%s/miniz.so", walk->walker->tool_folder),
                           RTLD_LAZY | RTLD_LOCAL);
    bool is_loaded = library;
#define LOAD(function)                                                                             \
    is_loaded = is_loaded && (*(void **)&zip->function = dlsym(library, #function));
    MINIZ_FUNCTIONS(LOAD)
    return is_loaded;
}

struct member {
    const char *path;
    bool is_unwanted, is_zip;
    int file; /* -1 until the first bytes show that it is wanted */
    int error;
    uint64_t size;
};

static int open_temporary(void) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/smemfix-XXXXXX", folder && *folder ? folder : "/tmp");
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

/* Returning less than `count` stops the unpacking. */
static size_t take_bytes(void *context, mz_uint64 offset, const void *bytes, size_t count) {
    struct member *member = context;
    if (count > member->size - offset)
        return 0;
    if (member->file < 0) {
        struct span head = {bytes, count};
        member->is_zip = container_of(head) == CONTAINER_ZIP;
        member->is_unwanted = !is_worth_walking(member->path, head);
        if (member->is_unwanted || member->is_zip)
            return 0;
        member->file = open_temporary();
    }
    for (size_t done = 0; done < count;) {
        ssize_t written =
            member->file < 0 ? -1 : write(member->file, (const char *)bytes + done, count - done);
        if (written < 0) {
            member->error = errno;
            return 0;
        }
        done += (size_t)written;
    }
    return count;
}

static const char *last_error(struct zip *zip) {
    return zip->mz_zip_get_error_string(zip->archive.m_last_error);
}

static void walk_member(struct walk *walk, const char *zip_name, struct zip *zip, mz_uint index) {
    mz_zip_archive_file_stat status = {0};
    char path[PATH_MAX] = "";
    zip->mz_zip_reader_get_filename(&zip->archive, index, path, sizeof path);
    const char *name = smf_format(walk->arena, "%s(%s)", zip_name, path);
    bool is_listed = zip->mz_zip_reader_file_stat(&zip->archive, index, &status);
    if (is_listed && (!status.m_uncomp_size || !walk_may_unpack(walk, name, status.m_uncomp_size)))
        return;

    struct member member = {.path = path, .file = -1, .size = status.m_uncomp_size};
    bool is_unpacked = is_listed && zip->mz_zip_reader_extract_to_callback(&zip->archive, index,
                                                                           take_bytes, &member, 0);
    if (is_unpacked && member.file >= 0)
        walk_descriptor(walk, name, member.file, member.size);
    else if (member.error)
        walk_fails(walk, name, "cannot unpack it into a temporary file: %s",
                   strerror(member.error));
    else if (member.is_unwanted)
        walk->allowance += member.size;
    else if (member.is_zip)
        walk_passes_over(walk, name, GAP_WARNING,
                         "it is a wheel inside another; unpack the outer one");
    else if (!is_unpacked)
        walk_fails(walk, name, "cannot unpack it: %s", last_error(zip));
    if (member.file >= 0)
        close(member.file);
}

void walk_zip(struct walk *walk, const char *name, struct span bytes) {
    struct zip zip = {0};
    if (!load(walk, &zip)) {
        walk_fails(walk, name, "cannot load the zip reader (%s); unpack it first", dlerror());
        return;
    }
    if (!zip.mz_zip_reader_init_mem(&zip.archive, bytes.start, bytes.size,
                                    MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY)) {
        walk_fails(walk, name, "this zip file is damaged: %s", last_error(&zip));
        return;
    }
    for (mz_uint i = 0; i < zip.archive.m_total_files && !walk->is_stopped; i++)
        walk_member(walk, name, &zip, i);
    zip.mz_zip_reader_end(&zip.archive);
}

#else

void walk_zip(struct walk *walk, const char *name, struct span bytes) {
    (void)bytes;
    walk_fails(walk, name,
               "this smemfix was built without miniz, which zip files need; unpack it first");
}

#endif
