/* Has a module examined in a process of its own, so that no failure of ours can stop a build. */
#ifndef SMF_EXEC_EXAMINE_H
#define SMF_EXEC_EXAMINE_H

#include "exec/files.h"
#include "results/results.h"

/* The values are words of the worker's command line. */
enum task { CHECK_PTX = 'c', REPAIR_PTX = 'r', MERGE_ALIASES_IN_IR = 'm' };

struct subject {
    const char *folder; /* of the installation's private files */
    const char *name;
    bool is_users_file;  /* so its own line numbers mean something */
    const char *options; /* what the host knows; the user's override them */
    const char *launch;  /* likewise, but only for a simulation. May be NULL */
};

struct verdict {
    struct results results; /* a failure is among the unchecked */
    struct text repaired;   /* none if nothing changed */
};

struct verdict examine(struct smf_arena *arena, const struct subject *subject, enum task task,
                       struct text module);

/* For a repair that cannot be used: the findings of the module as it is, and why. */
struct results examine_unrepaired(struct smf_arena *arena, const struct subject *subject,
                                  struct text ptx, const char *reason);

#endif
