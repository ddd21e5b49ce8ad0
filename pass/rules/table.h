/* The one list of the rules. It drives the pipeline, --disable and the help. */
#ifndef SMF_RULE_TABLE_H
#define SMF_RULE_TABLE_H

#include "machine/events.h"

/* The stages run in this order, and the rules of a stage in the table's. */
enum smf_rule_stage {
    SMF_DECLARATIONS, /* settles what each variable is, while each still has its own name */
    SMF_WINDOWS,      /* settles where the variables lie; the last stage that repairs */
    SMF_ACCESSES,     /* judges a check's input or a fix's output, as a simulation then does */
    SMF_GAPS,         /* after any simulation: says what was left unchecked */
};

/* For a host that runs smemfix twice. */
enum smf_time { SMF_BEFORE_OPTIMIZATION = 1, SMF_AFTER_OPTIMIZATION = 2 };

struct smf_rule {
    const char *name;
    enum smf_rule_stage stage;
    unsigned forms;                      /* of enum smf_unit_form */
    unsigned times;                      /* of enum smf_time */
    unsigned traits;                     /* of smemfix_trait */
    void (*run)(struct smf_unit *unit);  /* or NULL */
    const struct smf_listener *listener; /* for a simulation, or NULL */
    const char *summary;
};

/* Returns NULL past the last. */
const struct smf_rule *smf_rule_at(size_t index);

/* Whether the rule is for this unit's form and time, and is not disabled. */
bool smf_rule_applies(size_t index, const struct smf_unit *unit);

#endif
