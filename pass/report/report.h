/* The report behind the public handle. */
#ifndef SMF_REPORT_H
#define SMF_REPORT_H

#include "smemfix.h"
#include "support/arena.h"

struct smemfix_report {
    struct smf_arena *arena;
    SMF_VECTOR(smemfix_finding) findings;
    bool changed;
    SMF_VECTOR(smemfix_kernel) kernels;
    SMF_VECTOR(smemfix_coverage) coverage;
    SMF_VECTOR(const char *) matched;
    const char *misfit; /* why a launch does not fit its kernel, or NULL */
    const char *ptx;
    size_t ptx_size;
};

/* The frame of every public call that gives a report: makes one, and runs `body` with an arena
 * that lasts as long as the call. */
smemfix_status smf_report_build(void (*body)(smemfix_report *report, struct smf_arena *scratch,
                                             void *context),
                                void *context, smemfix_report **result);

/* A copy that lasts as long as the report. */
const char *smf_report_keep(smemfix_report *report, const char *text);

/* Each copies all that its argument points to. NULL strings become empty. The coverage's
 * `demangled` is not read. */
void smf_report_add(smemfix_report *report, smemfix_finding finding);
void smf_report_cover(smemfix_report *report, smemfix_coverage coverage);

/* Why the input or a launch was refused. It is no rule's finding, and its message stays whole. */
void smf_report_refusal(smemfix_report *report, smemfix_finding finding);

/* Notes that a symbol has this name, which an option gave. */
void smf_report_match(smemfix_report *report, const char *name);

/* Notes a kernel that the option `kernel` left out, for a launch may name it. */
void smf_report_leave_out(smemfix_report *report, const char *kernel);

#endif
