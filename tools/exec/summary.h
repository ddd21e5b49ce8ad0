/* What the compilers under `exec` recorded. */
#ifndef SMF_EXEC_SUMMARY_H
#define SMF_EXEC_SUMMARY_H

#include "exec/files.h"
#include "formats/writers.h"
#include "results/results.h"

struct compiler_count {
    const char *compiler;
    size_t kernels; /* each once, however many architectures it is compiled for */
};

struct summary {
    struct results results;
    SMF_VECTOR(struct compiler_count) counts;
};

/* In an order that does not depend on which job of a parallel build came first. Each module's
 * findings, and then an empty line, also go to `log` unless it is NULL. */
struct summary summary_of_records(struct smf_arena *arena, struct text records, FILE *log);

void summary_print(struct summary *summary, struct style style, bool has_closing_line);

#endif
