/* One module's shared memory, as the rules see it, whether it came from IR or from PTX.
 *
 * A rule that repairs updates this model in a check too, so that a check offers all that a fix
 * would do. Only the edit of the input is conditional. A check then takes those updates back, and
 * judges the input as it is. */
#ifndef SMF_UNIT_H
#define SMF_UNIT_H

#include "isa/target.h"
#include "model/summary.h"
#include "report/options.h"
#include "report/report.h"

enum smf_storage {
    SMF_STATIC,
    /* A declaration that ptxas would give a place among the static variables. */
    SMF_SIZED_EXTERN,
    SMF_DYNAMIC,
};

enum smf_unit_form { SMF_DEVICE_IR = 1, SMF_HOST_IR = 2, SMF_PTX = 4 };

/* What one function does with a variable's address, in the functions that it passes it to as well.
 */
struct smf_usage {
    struct smf_variable *variable;
    struct smf_function *function; /* NULL for those that find the address in memory */
    struct smf_summary summary;
    bool is_suspect; /* these two are for model/reach.h */
    size_t sightings;
};

typedef SMF_VECTOR(struct smf_usage *) smf_usages;

struct smf_variable {
    const char *name;
    void *origin; /* the declaration */
    enum smf_storage storage;
    uint64_t size;
    uint32_t align;         /* what the PTX says, or will say */
    uint32_t assumed_align; /* what the optimiser may take it for, where that is more; else 0 */
    bool exported;          /* a definition that other units can name */
    bool replaceable;       /* a definition that another unit's may override */
    const struct smf_function *owner; /* if it is declared inside a function in the PTX */
    bool used;
    bool has_alias;
    bool may_be_empty; /* in PTX: it is spelled as back ends print an empty definition */

    /* Filled by smf_unit_trace. */
    smf_usages usages;
    struct smf_usage *stray; /* the one with no function */
    uint8_t effects;         /* of them all */

    /* Set by the unit. */
    size_t index;
    bool kept;
    bool forced_dynamic;
    uint32_t placed_align;            /* see model/window.h */
    const char *demangled;            /* read it through smf_variable_name */
    struct smf_variable *merged_into; /* the one that has taken over its uses */

    /* In a check, what a fix would change. */
    bool is_meant_as_dynamic;
    uint32_t needed_align; /* or 0 */
};

typedef SMF_VECTOR(struct smf_variable *) smf_variables;
typedef SMF_VECTOR(struct smf_function *) smf_functions;

/* A variable of another state space, whose initializer has the addresses of shared ones. */
struct smf_holder {
    const char *name;
    void *origin;
    smf_variables variables;
};

struct smf_function {
    const char *name; /* in IR only of a kernel, since LLVM has to look a name up */
    void *origin;
    bool is_kernel;
    bool exported;
    bool is_external;        /* another unit has its body */
    bool spills;             /* ptxas may keep its registers in shared memory */
    bool is_any_target;      /* no function, but a stand-in for whatever an indirect call may run */
    const char *arch;        /* as the input gives it, or NULL */
    smf_variables variables; /* those that it names itself; repeats do no harm */
    smf_functions callees;
    size_t access_count; /* its own, among the unit's `shared_accesses` */
    uint32_t padding;    /* of a kernel: the bytes that a repair puts after its static variables */

    /* Filled by smf_unit_trace. */
    smf_usages usages;
    smf_functions sure_callees; /* those that it is certain to call */

    /* Set by model/reach.h. */
    size_t index;
    bool is_called;
    size_t last_walk;
    smf_variables reached;
    size_t reached_access_count;
    bool reaches_external;
    bool reaches_pointer_call;
    bool reaches_spilling;
};

/* A place in the user's source, or failing that in the input. Unknown parts are zero. */
struct smf_site {
    const char *file;
    unsigned line, column;
    const char *function; /* mangled */
    bool in_kernel;
    LLVMValueRef value;
};

/* What a simulation has left unchecked of a kernel. */
struct smf_gap {
    const struct smf_function *kernel;
    struct smf_site site;
    const char *reason;
    smemfix_severity severity;
    bool has_run;
};

struct smf_unit;

/* What differs between IR and PTX. */
struct smf_format {
    /* `origin` is that of a variable, a function or an access. */
    struct smf_site (*locate)(struct smf_unit *unit, const void *origin);
    /* Fills in the usages. NULL if they are there from the start. */
    void (*trace)(struct smf_unit *unit);
    /* Each makes the input's declaration say what the variable now does. */
    void (*make_dynamic)(struct smf_unit *unit, struct smf_variable *variable);
    void (*set_alignment)(struct smf_unit *unit, struct smf_variable *variable);
    /* Gives the kernel its `padding`. NULL where the layout is not yet known. */
    void (*pad)(struct smf_unit *unit, const struct smf_function *kernel);
    /* Replaces `variable` by `into` everywhere. NULL where it is too late for that to help. */
    void (*merge)(struct smf_unit *unit, struct smf_variable *variable, struct smf_variable *into);
    /* Whether text that `merge` cannot change names the variable. */
    bool (*is_named_in_assembly)(struct smf_unit *unit, const struct smf_variable *variable);
    /* Takes the shared addresses out of the initializer, and gives them to those who read it. */
    bool (*can_empty)(struct smf_unit *unit, const struct smf_holder *holder);
    void (*empty)(struct smf_unit *unit, const struct smf_holder *holder);
};

struct smf_unit {
    struct smf_arena *arena;
    const smemfix_options *options;
    smemfix_report *report;
    const struct smf_format *format;
    enum smf_unit_form form;
    bool repairing;
    const char *rule; /* the name of the one that is running */
    const char *arch; /* as the input gives it, or NULL */
    bool is_debug;    /* ptxas will get full debug info, and so lay shared memory out otherwise */
    /* Why another unit may define a sized extern when no option says; NULL if none may. */
    const char *relocatable_because;
    bool calls_other_units;
    /* What the other modules of the same input define, or NULL. */
    const struct smf_names *defined_nearby;
    smf_variables variables; /* in the input's order */
    smf_functions functions; /* at least those that reach a variable */
    smf_functions kernels;   /* all that it defines */
    SMF_VECTOR(struct smf_holder *) holders;
    /* For a simulation: the instructions that may access shared memory, by their place in the text.
     */
    struct smf_map shared_accesses;
    SMF_VECTOR(struct smf_gap) gaps;

    struct smf_arena *phrases;  /* see smf_phrase */
    struct smf_map *selected;   /* see model/selection.h */
    struct smf_names *fillings; /* see model/swizzle.h */
    const char *last_function, *last_demangled;
    bool traced;
    bool has_lost_addresses;  /* the trace met one of its limits */
    bool has_unlisted_faults; /* a rule found more than it reports */
    bool reach_known;
    bool is_too_large; /* to follow each kernel's calls, so it has no entries */
    size_t walks;
    smf_functions entries;
};

struct smf_variable *smf_unit_add_variable(struct smf_unit *unit, struct smf_variable variable);
struct smf_function *smf_unit_add_function(struct smf_unit *unit, struct smf_function function);

/* For the readers. They go through one function, or one variable, at a time. */
struct smf_summary *smf_unit_usage(struct smf_unit *unit, struct smf_function *function,
                                   struct smf_variable *variable);
/* Gives each usage what its callees do, once everything is recorded. */
void smf_unit_complete_usages(struct smf_unit *unit);

/* Makes the variables' accesses available. Tracing is the costly part, so it waits for a need. */
void smf_unit_trace(struct smf_unit *unit);

/* A copy of each variable, for smf_unit_undo_repairs. */
const struct smf_variable *smf_unit_copy_variables(struct smf_unit *unit);
/* Gives the model the input's layout again. Merged names stay merged, which moves nothing. */
void smf_unit_undo_repairs(struct smf_unit *unit, const struct smf_variable *before);

/* Why another unit may define or override this variable; NULL if none may. */
const char *smf_unit_open_to_linking(const struct smf_unit *unit,
                                     const struct smf_variable *variable);

/* What the unit shows of being one of several, which nvlink then lays out together. */
enum smf_company {
    SMF_ALONE,
    SMF_MAYBE_LINKED, /* it exports a device function, as clang's units do in any case */
    SMF_LINKED,       /* it is no program by itself */
};
enum smf_company smf_unit_company(const struct smf_unit *unit);

/* Whether the driver supplies the function of this name, with or without a link step. */
bool smf_is_built_in(const char *name);

/* The architecture that the user, the kernel or the module names; else empty. `kernel` may be NULL.
 */
const char *smf_unit_arch(const struct smf_unit *unit, const struct smf_function *kernel);
struct smf_target smf_unit_target(const struct smf_unit *unit, const struct smf_function *kernel);

const char *smf_variable_name(struct smf_unit *unit, struct smf_variable *variable);

/* Whether the option names this symbol, in either spelling. */
bool smf_unit_marked(struct smf_unit *unit, enum smf_mark mark, const char *symbol);

#endif
