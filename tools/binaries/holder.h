/* The fatbins of one file. Their PTX is passed on, and the rest is summed up for the whole file. */
#ifndef SMF_HOLDER_H
#define SMF_HOLDER_H

#include "binaries/containers.h"

struct arch_list {
    char text[256];
};

/* Fatbins that hold code of one kind which cannot be checked. */
struct gap {
    size_t count, last_fatbin;
    struct arch_list archs;
};

/* Start with the first two fields set. */
struct holder {
    struct walk *walk;
    const char *name;
    size_t fatbin_count, ptx_count, in_data_count;
    struct gap only_sass, other_sass, only_lto, unknown;
    bool is_device_linked; /* so one fatbin is nvlink's, made of code that is judged elsewhere */
    bool has_relocatable_sass; /* with no PTX, which is no output of nvlink */
};

/* Bytes that are all fatbins, with zeros between them. */
void holder_read(struct holder *holder, struct span bytes, bool is_relocatable);

/* Bytes that may have fatbins among them, which are read or else only counted. */
void holder_search(struct holder *holder, struct span bytes, bool reads);

void holder_finish(struct holder *holder);

#endif
