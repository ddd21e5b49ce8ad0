/* smemfix: find and repair NVPTX shared-memory faults.
 *
 * The library never prints, exits or aborts, and has no global state. Calls on different modules
 * may run at once if the modules have different LLVM contexts; they may share one options object
 * as long as nobody changes it. */
#ifndef SMEMFIX_H
#define SMEMFIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SMEMFIX_VERSION "0.1.0"

/* Of PTX text, in bytes. */
#define SMEMFIX_LARGEST_INPUT ((size_t)1 << 30)

/* As in <llvm-c/Types.h>, so that this header needs none of LLVM's. */
typedef struct LLVMOpaqueModule *LLVMModuleRef;
typedef struct LLVMOpaqueValue *LLVMValueRef;

typedef enum smemfix_status {
    SMEMFIX_OK = 0, /* the call ran; the report says what it found */
    SMEMFIX_BAD_ARGUMENT = 1,
    SMEMFIX_BAD_INPUT = 2,
    SMEMFIX_OUT_OF_MEMORY = 3,
    SMEMFIX_NO_LLVM = 4, /* a module was given to a library that was built for PTX alone */
} smemfix_status;

/* Options. Wherever a call only reads them, NULL means the defaults. */

typedef struct smemfix_options smemfix_options;

typedef enum smemfix_stage {
    /* The only run on this module: every rule. */
    SMEMFIX_STAGE_ONLY = 0,
    /* The first of two: holds back what optimisation may still remove. */
    SMEMFIX_STAGE_BEFORE_OPTIMIZATION = 1,
    /* The second: only what was held back, and what optimisation can create or reveal. */
    SMEMFIX_STAGE_AFTER_OPTIMIZATION = 2,
} smemfix_stage;

/* Returns NULL when out of memory. */
smemfix_options *smemfix_options_new(void);
void smemfix_options_free(smemfix_options *options);

/* Sets one option, such as "keep=tile" or "--align=128". The dashes are optional. */
smemfix_status smemfix_options_set(smemfix_options *options, const char *option);

/* Sets a list of options, separated by white space or semicolons. NULL is an empty list. */
smemfix_status smemfix_options_parse(smemfix_options *options, const char *list);

/* Gives a launch to the kernels that match a glob, and turns simulation on. `list` has the options
 * block, grid, cluster, dynamic-bytes and args, separated by semicolons. The first launch that
 * matches counts, and a launch option that was set by itself overrides it. */
smemfix_status smemfix_options_add_launch(smemfix_options *options, const char *kernels,
                                          const char *list);

/* Only PTX is simulated, so a host that has IR must then compile it. */
bool smemfix_options_simulates(const smemfix_options *options);

/* Why the last call on these options failed. Never NULL. */
const char *smemfix_options_error(const smemfix_options *options);

void smemfix_options_set_stage(smemfix_options *options, smemfix_stage stage);

/* Records what a unit of the same program defines, so that a declaration of it in another unit is
 * left alone. The module is not kept. */
smemfix_status smemfix_options_add_module(smemfix_options *options, LLVMModuleRef module);

/* The rule names, for index 0 upward; then NULL. */
const char *smemfix_rule_name(size_t index);
/* What the rule of this index finds, as a phrase of one line. */
const char *smemfix_rule_summary(size_t index);

/* For a host that joins the findings of several units, or of IR and the PTX that comes of it. */
typedef enum smemfix_trait {
    /* It decides whether a variable is meant as the dynamic region, which IR shows best. */
    SMEMFIX_FINDS_DYNAMIC = 1,
    /* Its verdict can change with the units given to smemfix_options_add_module. */
    SMEMFIX_SEES_PROGRAM = 2,
    /* The optimiser acts on the fault, so a repair of the PTX would come too late. */
    SMEMFIX_MISLEADS_OPTIMIZER = 4,
    /* It judges where a variable lies, whichever access shows that. */
    SMEMFIX_JUDGES_PLACE = 8,
    /* It judges a kernel's total, which only PTX knows. */
    SMEMFIX_JUDGES_TOTAL = 16,
    /* It finds no fault, but names what was not checked. One rule has this trait. */
    SMEMFIX_NAMES_GAP = 32,
    /* It judges each thread's own address, which a run shows and the code alone only bounds. */
    SMEMFIX_JUDGES_ADDRESS = 64,
} smemfix_trait;

/* False for a name that is no rule's. */
bool smemfix_rule_has(const char *rule, smemfix_trait trait);

/* Findings. */

/* In rising order, so they can be compared. */
typedef enum smemfix_severity {
    SMEMFIX_NOTE = 0,    /* harmless, or repaired */
    SMEMFIX_WARNING = 1, /* the code may be wrong */
    SMEMFIX_ERROR = 2,   /* the code is wrong on the GPU, or will not assemble */
} smemfix_severity;

/* Another place that a finding concerns: the other access, or a frame that it is inlined in. */
typedef struct smemfix_related {
    const char *file;
    unsigned line, column;
    const char *message;
} smemfix_related;

/* What a simulation saw. Offsets are addresses in the shared window. */
typedef struct smemfix_witness {
    uint64_t offset, size;
    size_t thread_count; /* 2 for a race */
    uint32_t threads[2][3];
    /* Of a bank conflict, else zeros: where each lane in the mask accesses `size` bytes. */
    uint32_t lane_mask;
    uint32_t lane_offsets[32];
    uint32_t passes, passes_needed;
} smemfix_witness;

/* Owned by its report. No string is NULL; one that is not known is empty. Later releases may add
 * fields at the end. */
typedef struct smemfix_finding {
    const char *rule;
    smemfix_severity severity;
    bool repaired;
    const char *symbol;    /* as the input spells it */
    const char *demangled; /* as the source spells it */
    const char *message;   /* a headline of at most 100 bytes; `note` and `help` have the rest */
    const char *function;  /* demangled */
    const char *file;
    unsigned line; /* 0 when not known */
    unsigned column;
    /* The instruction or function concerned, or NULL. Valid until the caller changes the module. */
    LLVMValueRef value;
    const char *kernel; /* as the input spells it; empty if the finding is not of one kernel */
    const char *arch;
    size_t related_count;
    const smemfix_related *related;
    const smemfix_witness *witness; /* NULL unless it was found by simulation */
    const char *space;  /* the memory concerned: "shared", "global", "local" or "tensor" */
    const char *label;  /* what happens at its place, as "thread (15,7) writes" */
    const char *launch; /* in which it was seen */
    const char *help;   /* what to do */
    const char *note;   /* why it matters, and how it was repaired */
} smemfix_finding;

typedef struct smemfix_report smemfix_report;

size_t smemfix_report_count(const smemfix_report *report);
/* Returns NULL past the end. */
const smemfix_finding *smemfix_report_finding(const smemfix_report *report, size_t index);
bool smemfix_report_has_errors(const smemfix_report *report);
bool smemfix_report_changed(const smemfix_report *report);
/* Each value of the options keep and dynamic that named a symbol of the input and, if launches
 * are given, each kernel that the option kernel left out; then NULL. */
const char *smemfix_report_matched(const smemfix_report *report, size_t index);
void smemfix_report_free(smemfix_report *report);

const char *smemfix_severity_name(smemfix_severity severity);

/* Writes "file:line:col: severity: message [rule]" as snprintf would, and returns its full length.
 * The lines "  note: ..." and "  help: ..." follow if it has those; the last has no newline.
 * `input_name` stands in where the finding has no file. */
size_t smemfix_finding_format(const smemfix_finding *finding, const char *input_name, char *buffer,
                              size_t size);

/* How far each kernel was checked. Later releases may add fields at the end. */

/* In rising order, so they can be compared. */
typedef enum smemfix_simulated {
    SMEMFIX_SIMULATED_NO = 0,
    SMEMFIX_SIMULATED_PARTIAL = 1,
    SMEMFIX_SIMULATED_COMPLETE = 2, /* every thread ran to its end, or it has no shared memory */
} smemfix_simulated;

/* The parts of a launch that were neither given nor declared, and that the kernel may depend on. */
typedef enum smemfix_guess {
    SMEMFIX_GUESSED_BLOCK = 1,
    SMEMFIX_GUESSED_GRID = 2,
    SMEMFIX_GUESSED_ARGS = 4,
    SMEMFIX_GUESSED_DATA = 8,
} smemfix_guess;

/* Bytes of the window that a simulation touched. */
typedef struct smemfix_span {
    uint64_t offset, size;
    bool was_read, was_written;
} smemfix_span;

typedef struct smemfix_line {
    const char *file;
    unsigned line;
} smemfix_line;

enum { SMEMFIX_MOST_EXCUSES = 32 };

typedef struct smemfix_coverage {
    const char *name;
    const char *demangled;
    const char *arch;
    smemfix_simulated simulated;
    const char *reason; /* why it is not complete */
    const char *launch; /* the one that was simulated, as options would give it */
    uint64_t dynamic_bytes_used;
    /* Its instructions on shared memory, and how many of them a run checked. */
    uint64_t accesses, accesses_reached;
    size_t span_count;
    const smemfix_span *spans; /* by address */
    unsigned guessed;          /* of smemfix_guess */
    /* The launches that were simulated, the blocks of their grids, and how many of those ran. */
    uint64_t launches, blocks, blocks_run;
    /* For each smemfix_excuse_name: at how many places in the source it accepted a race. */
    uint32_t excuses[SMEMFIX_MOST_EXCUSES];
    /* Under `smemfix run`: the source lines of which no launch reached a shared access. */
    size_t unreached_count;
    const smemfix_line *unreached;
} smemfix_coverage;

/* Every report has one for each kernel that was checked. Returns NULL past the last. A name is
 * demangled when its entry is first asked for, so two threads must not ask one report at once. */
const smemfix_coverage *smemfix_report_coverage(const smemfix_report *report, size_t index);

/* "no", "partial" or "complete". */
const char *smemfix_simulated_name(smemfix_simulated simulated);

/* "block", "grid", "args" or "data"; NULL for any other value. */
const char *smemfix_guess_name(smemfix_guess guess);

/* An idiom that is a race by the letter and is accepted, as "same-value"; NULL past the last. */
const char *smemfix_excuse_name(size_t index);

/* LLVM modules. The module must pass LLVM's verifier. On SMEMFIX_OK, *report is the caller's to
 * free; otherwise it is NULL. If memory runs out during a fix, the module is still valid and holds
 * the repairs made so far. */

smemfix_status smemfix_module_check(LLVMModuleRef module, const smemfix_options *options,
                                    smemfix_report **report);
smemfix_status smemfix_module_fix(LLVMModuleRef module, const smemfix_options *options,
                                  smemfix_report **report);

/* PTX. The text need not be terminated, and may hold several modules as `cuobjdump -ptx` prints
 * them. As for LLVM modules, except that SMEMFIX_BAD_INPUT gives a report too: its one finding, of
 * rule "syntax", says where reading stopped. So does SMEMFIX_BAD_ARGUMENT for a launch that does
 * not fit a kernel. That report is whole, with the repaired PTX too, and only that kernel was not
 * simulated. Its first finding, of rule "launch", shows the kernel's parameters. */

smemfix_status smemfix_ptx_check(const char *text, size_t size, const smemfix_options *options,
                                 smemfix_report **report);
smemfix_status smemfix_ptx_fix(const char *text, size_t size, const smemfix_options *options,
                               smemfix_report **report);

/* The repaired PTX, owned by the report and followed by a NUL; NULL if nothing changed. */
const char *smemfix_report_ptx(const smemfix_report *report, size_t *size);

/* As smemfix_options_add_module. */
smemfix_status smemfix_options_add_ptx(smemfix_options *options, const char *text, size_t size);

/* Layout. Offsets are addresses in the shared window. Later releases may add fields at the end. */

typedef enum smemfix_storage {
    SMEMFIX_STATIC = 0,
    SMEMFIX_DYNAMIC = 1,
    SMEMFIX_SIZED_EXTERN = 2, /* placed as a static variable, unless another unit defines it */
} smemfix_storage;

typedef struct smemfix_variable {
    const char *name;
    const char *demangled;
    smemfix_storage storage;
    uint64_t offset;
    uint64_t size; /* 0 for a dynamic one */
    uint32_t align;
    uint64_t padding; /* unused bytes just before it */
} smemfix_variable;

typedef struct smemfix_kernel {
    const char *name;
    const char *demangled;
    const char *arch;
    uint64_t reserved_bytes;
    uint64_t static_bytes; /* as `ptxas -v` prints it */
    bool has_dynamic;
    uint64_t dynamic_offset;
    bool has_limits; /* the architecture is known, and so what a launch may still ask for */
    uint64_t dynamic_limit;
    uint64_t dynamic_limit_opt_in;
    /* Linking can add to it, since it names a function or variable of another unit; or ptxas can,
     * since it has the pragma enable_smem_spilling. */
    bool may_grow;
    /* It calls through a pointer, and was charged for every function whose address is taken. */
    bool may_shrink;
    size_t variable_count;
    const smemfix_variable *const *variables; /* the static ones first, by address */
} smemfix_kernel;

/* The layout of the PTX as it is. The report has the kernels, and the findings of a check. */
smemfix_status smemfix_ptx_layout(const char *text, size_t size, const smemfix_options *options,
                                  smemfix_report **report);

/* Returns NULL past the last kernel. */
const smemfix_kernel *smemfix_report_kernel(const smemfix_report *report, size_t index);

/* The most bytes, static and dynamic, that each of so many blocks can have on one SM. Returns 0 if
 * no SM of `arch` holds that many, or if it is not known. */
uint64_t smemfix_block_budget(const char *arch, unsigned blocks);

#ifdef __cplusplus
}
#endif

#endif
