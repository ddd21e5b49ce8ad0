/* Finds the PTX in what a program gives as code. */
#ifndef SMF_CUDA_CODE_H
#define SMF_CUDA_CODE_H

#include "cuda/checker/state.h"

/* Owns its texts, each followed by a NUL. All zeros is empty. */
struct code {
    struct smf_ptx *units;
    size_t count;
    bool lacks_units;      /* some that were linked have no PTX */
    bool has_machine_code; /* in a fatbin, which a GPU would take before the PTX */
    /* That was compiled for this GPU alone, as for sm_90a, and the PTX was not. */
    bool has_other_machine_code;
    char problem[320]; /* why the last addition failed */
};

/* What to tell someone whose code has no PTX. */
extern const char advice_for_ptx[];

/* Adds the PTX of an image, which may be text, a fatbin, its wrapper, the result of a link, or a
 * cubin whose PTX was kept. `size` is SIZE_MAX if it is not known. A failure is reported under
 * `name`. */
status code_add(struct code *code, const void *image, size_t size, const char *name);
/* The same, but it reports nothing. */
status code_read(struct code *code, const void *image, size_t size);
status code_add_file(struct code *code, const char *path);
void code_free(struct code *code);

/* grid_barrier.c. Adds nothing to code that does not call it. */
status code_add_grid_barrier(struct code *code, const char *name);

/* As an image, which the caller frees. */
void *code_pack(const struct code *code, size_t *size);

/* Answers the options of a compilation that has no log. */
status code_answer_options(unsigned count, const enum jit_option *options, void **values);

#endif
