/* Finds the IR and PTX in folders, wheels, archives, ELF files and fatbins, in a fixed order. */
#ifndef SMF_WALK_H
#define SMF_WALK_H

#include "binaries/fatbin.h"
#include "results/results.h"

enum container {
    CONTAINER_NONE,
    CONTAINER_FATBIN,
    CONTAINER_ELF,
    CONTAINER_CUBIN,
    CONTAINER_ARCHIVE,
    CONTAINER_THIN_ARCHIVE,
    CONTAINER_WINDOWS,
    CONTAINER_ZIP,
};

/* Needs no more than the first CONTAINER_HEAD bytes. */
enum { CONTAINER_HEAD = 32 };
enum container container_of(struct span head);

/* Whether a file that is met in a folder or a wheel is worth opening. */
bool is_worth_walking(const char *name, struct span head);

/* Its texts last as long as the walk's arena, but its payload only until the call returns. */
struct found_module {
    const char *name;   /* such as "libx.a(k.o)(2.sm_90.ptx)" */
    const char *origin; /* "libx.a(k.o)" */
    bool is_file;       /* `name` is its path, and its payload has only a size */
    struct payload payload;
    bool is_named_by_user;
    bool is_in_fatbin;
    bool is_relocatable; /* in a fatbin that is yet to be linked */
};

struct walker {
    struct smf_arena *arena;
    const char *tool_folder; /* where the zip library is */
    bool scans_data;         /* reads fatbins outside their sections too */
    void *context;
    void (*on_module)(void *context, const struct found_module *module);
    void (*on_unchecked)(void *context, const char *name, enum gap_kind kind, const char *reason);
};

/* A file that holds no modules of its own is taken to be one. */
void walk_path(const struct walker *walker, const char *path);
void walk_bytes(const struct walker *walker, const char *name, struct span bytes);

#endif
