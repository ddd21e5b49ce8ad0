/* How a rule says what it found. */
#ifndef SMF_FINDING_H
#define SMF_FINDING_H

#include "model/reach.h"

struct smf_finding {
    smemfix_severity severity; /* while it is not repaired */
    /* What it is about: a shared variable, or else some other symbol. */
    struct smf_variable *variable;
    const char *symbol;
    const struct smf_function *kernel; /* NULL means the one that `at` lies in, if any */
    const void *at;                    /* an origin; NULL means the variable's */
    unsigned line;                     /* if not 0, a more exact line in the same file */
    const struct smf_site *site;       /* if not NULL, in place of `at` */
    const char *note;                  /* why it matters, or NULL */
    const char *help;                  /* what to do, or NULL */
    /* For smf_repair: a noun phrase that can follow "needs" and "repaired with". */
    const char *remedy;
};

/* The message is a headline: the symbol, and what is wrong with it. */
void smf_report(struct smf_unit *unit, struct smf_finding finding, const char *format, ...)
    SMF_PRINTF(3, 4);

/* Reports a fault that the rule can repair; the remedy joins the help, or once it is made the note.
 * Returns whether the rule must now edit the input. */
bool smf_repair(struct smf_unit *unit, struct smf_finding finding, const char *format, ...)
    SMF_PRINTF(3, 4);

/* A part of a message. It lasts until the next finding has been reported. */
const char *smf_phrase(struct smf_unit *unit, const char *format, ...) SMF_PRINTF(2, 3);

/* A phrase like "the store in 'kernel(float*)'". */
const char *smf_describe_access(struct smf_unit *unit, const struct smf_sighting *sighting);

/* A finding about this access, in the kernel that makes it. */
struct smf_finding smf_finding_at(const struct smf_unit *unit, const struct smf_sighting *sighting,
                                  smemfix_severity severity);

/* An origin for a finding about a kernel's use of a variable. A function's own place is in the PTX,
 * but an access has its line of the source. */
const void *smf_place_of_use(struct smf_unit *unit, const struct smf_function *entry,
                             const struct smf_variable *variable);

#endif
