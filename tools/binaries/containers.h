/* What the readers of each kind of container share. */
#ifndef SMF_CONTAINERS_H
#define SMF_CONTAINERS_H

#include "binaries/walk.h"

/* Of one input that the user named. */
struct walk {
    const struct walker *walker;
    struct smf_arena *arena;
    uint64_t allowance;  /* the bytes that the present file may still unpack to */
    struct span mapping; /* of the present file, less what was released */
    bool is_stopped;     /* it would unpack to more */
    bool has_found;      /* code, checked or not */
};

/* A file's content, whatever its kind. */
void walk_content(struct walk *walk, const char *name, struct span bytes);

/* Maps the open file, and walks it. */
void walk_descriptor(struct walk *walk, const char *name, int file, size_t size);

void walk_file(struct walk *walk, const char *path, bool is_named_by_user);
void walk_folder(struct walk *walk, const char *path);
void walk_elf_or_archive(struct walk *walk, const char *name, struct span bytes);
void walk_zip(struct walk *walk, const char *name, struct span bytes);

/* Whether a cubin has any instructions. True if that cannot be told. */
bool cubin_has_code(struct span bytes);

/* Takes `size` bytes from the allowance, or else says that `name` is unusable. */
bool walk_may_unpack(struct walk *walk, const char *name, uint64_t size);

/* Lets the system take back the file's pages before this place, which a walk seldom needs again. */
void walk_release(struct walk *walk, const char *place);

void walk_found(struct walk *walk, struct found_module module);
void walk_passes_over(struct walk *walk, const char *name, enum gap_kind kind, const char *format,
                      ...) SMF_PRINTF(4, 5);
void walk_fails(struct walk *walk, const char *name, const char *format, ...) SMF_PRINTF(3, 4);

#endif
