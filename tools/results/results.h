/* What a run found, over all its modules. Every output format is written from this. */
#ifndef SMF_RESULTS_H
#define SMF_RESULTS_H

#include "smemfix.h"
#include "support/map.h"

#include <stdio.h>

typedef SMF_VECTOR(char *) word_list;

enum silence { NOT_SILENCED, SILENCED_BY_COMMENT, SILENCED_BY_BASELINE };

/* No string is NULL. */
struct result_finding {
    /* Once it is in the results, `arch` names each that it holds for: "sm_80,sm_90". */
    smemfix_finding finding;
    const char *input; /* the file that the user gave, or the member of it */
    bool is_in_source; /* else its place is in the IR or PTX itself */
    enum silence silence;
    bool names_host_line;    /* its last related place is the one that made its launch */
    const char *gap_subject; /* NULL unless the gate made it of a result_unchecked */
};

struct result_variable {
    smemfix_variable variable;
    bool is_misplaced; /* meant for the dynamic region, but among the static ones */
};

struct result_kernel {
    smemfix_coverage coverage;
    const char *file;
    size_t module; /* counted from 0, once it is in the results */
    bool is_from_ir;
    bool has_layout;
    smemfix_kernel layout; /* less its `variables`, which are the next field */
    struct result_variable *variables;
    /* Under `run`, each shape that it was launched with. Only the launch log fills this in. */
    SMF_VECTOR(const char *) shapes;
};

/* A finding as one module has it, where the list has it once for all. */
struct result_sighting {
    size_t finding, module;
    const char *arch;
    const smemfix_witness *witness;
};

enum gap_kind {
    GAP_NOTE,
    GAP_UNUSABLE, /* an error in the input or the arguments, which nothing silences */
    GAP_WARNING,  /* the user loses a check that they asked for */
    GAP_FAILURE,  /* smemfix itself failed inside a build, which went on without it */
};

/* What was passed over. The gate makes a finding of each that is not unusable. */
struct result_unchecked {
    const char *file, *reason;
    unsigned line, column; /* 0 unless the reason has a place */
    enum gap_kind kind;
    const char *subject; /* what a baseline knows it by; NULL or empty for the file's own name */
};

/* Start with {.arena = ARENA}. */
struct results {
    struct smf_arena *arena;
    SMF_VECTOR(struct result_finding) findings;
    SMF_VECTOR(struct result_sighting) sightings;
    SMF_VECTOR(struct result_kernel) kernels;
    SMF_VECTOR(struct result_unchecked) unchecked;
    SMF_VECTOR(const char *) matched; /* as smemfix_report_matched gives them */
    size_t module_count;

    struct smf_arena *scratch;
    struct smf_names merged;  /* each finding's index, by its keys */
    struct smf_names sources; /* by path; see source.h */
};

/* Whether the report of a call that gave this status holds a whole check. */
bool report_is_whole(smemfix_status status, const smemfix_report *report);

/* One module's results, which borrow from the report. `name` is given to its kernels, and to
 * findings with no file. `input` is the same for one file's modules, whatever their architecture.
 */
struct results results_of_report(struct smf_arena *arena, const smemfix_report *report,
                                 const char *name, const char *input);

/* Sets `is_misplaced` by the module's findings. */
void results_mark_misplaced(struct results *module);

/* Takes in one module's results, and goes on borrowing their texts. A finding that is already
 * there, from another unit or for another architecture, only adds its architecture. */
void results_merge(struct results *results, const struct results *module);

void results_add_unchecked(struct results *results, const char *file, enum gap_kind kind,
                           const char *format, ...) SMF_PRINTF(4, 5);

smemfix_severity severity_of_gap(enum gap_kind kind);

/* Whether it names what was not checked, rather than a fault. */
bool finding_is_gap(const smemfix_finding *finding);

/* Its headline and note as one sentence. */
const char *finding_sentence(struct smf_arena *arena, const smemfix_finding *finding);

/* Whether it is of one access, rather than of a variable, whichever access shows that. */
bool finding_is_of_access(const smemfix_finding *finding);

/* Of the findings that are not silenced. */
size_t results_count(const struct results *results, smemfix_severity severity);
bool results_have_unusable(const struct results *results);

/* As bytes, for another process of the same build. */
void results_encode(const struct results *results, FILE *file);

/* Reads the next results of the file. Fails at its end, or if they are cut short. */
bool results_decode(struct smf_arena *arena, FILE *file, struct results *results);

#endif
