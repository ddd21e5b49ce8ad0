/* A kernel that is being explored: what is given of its launch, and the inputs that are left. */
#ifndef SMF_SUBJECT_H
#define SMF_SUBJECT_H

#include "explore/flow.h"
#include "machine/machine.h"

enum smf_input_kind {
    SMF_INTEGER_INPUT,
    SMF_REAL_INPUT,
    SMF_BUFFER_INPUT, /* the contents behind a pointer */
    SMF_GRID_INPUT,
};

/* The first two inputs. The others are parameters, or their fields. */
enum {
    SMF_OTHER_MEMORY, /* what loaded pointers lead to, and the module's variables */
    SMF_THE_GRID,
};

struct smf_input {
    enum smf_input_kind kind;
    uint32_t offset, size; /* among the parameters */
    unsigned uses;         /* of enum smf_use */
    bool is_read;          /* a buffer that some load is known to read */
    bool holds_reals;      /* by what some load does with its value */
    bool is_loaded;        /* by name, as a parameter */
    /* Of a buffer: the argument that gives its pointer, or NULL. */
    const struct smf_argument *given;
};

struct smf_shape {
    uint32_t block[3], cluster[3];
    bool is_unusual; /* it can clear a kernel, but does not count against one */
};

typedef SMF_VECTOR(struct smf_shape) smf_shapes;

struct smf_subject {
    struct smf_arena *arena; /* lasts as long as the kernel is explored */
    struct smf_unit *unit;
    /* The unit's, with no rule left out, since any fault tells of a wrong guess. */
    const smemfix_options *all_rules;
    const struct smf_function *function;
    const struct smf_window *window;
    struct smf_storage_pool *storage;
    struct smf_chunk_pool *chunks;
    struct smf_target target;
    struct smf_launch given; /* with what the kernel declares */

    struct smf_loaded_kernel *kernel;
    struct smf_flow flow;
    SMF_VECTOR(struct smf_input) inputs;
    bool copies_in_bulk;
};

/* subject.c */

/* Opens a program of the subject's unit, in its storage's arena. */
struct smf_program *smf_subject_program(const struct smf_subject *subject,
                                        const struct smf_rewrite *rewrites, size_t count);
void smf_subject_load(struct smf_subject *subject, struct smf_program *program);
/* Once the kernel is loaded, and its launch fits: fills in the flow and the inputs. */
void smf_subject_study(struct smf_subject *subject);

/* Whether the node reads a parameter. If it has an input and does not, it loads that one's data. */
bool smf_reads_parameter(const struct smf_node *node);

/* fit.c: why the given launch does not fit the kernel, or NULL. */
const char *smf_launch_misfit(const struct smf_subject *subject);

#endif
