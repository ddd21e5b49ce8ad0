/* The rules that need no LLVM. docs/rules.md describes them. */
#ifndef SMF_RULES_H
#define SMF_RULES_H

#include "machine/events.h"
#include "model/finding.h"

void smf_rule_sized_extern(struct smf_unit *unit);
void smf_rule_zero_size_definition(struct smf_unit *unit);
void smf_rule_dynamic_alias(struct smf_unit *unit);
void smf_rule_alignment(struct smf_unit *unit);
void smf_rule_misaligned_offset(struct smf_unit *unit);
void smf_rule_out_of_bounds(struct smf_unit *unit);
void smf_rule_address_in_initializer(struct smf_unit *unit);
void smf_rule_over_budget(struct smf_unit *unit);
void smf_rule_not_checked(struct smf_unit *unit);

extern const struct smf_listener smf_listener_alignment;
extern const struct smf_listener smf_listener_misaligned_offset;
extern const struct smf_listener smf_listener_out_of_bounds;
extern const struct smf_listener smf_listener_over_budget;
extern const struct smf_listener smf_listener_address_space;
extern const struct smf_listener smf_listener_dynamic_size;
extern const struct smf_listener smf_listener_uninitialized;
extern const struct smf_listener smf_listener_race;
extern const struct smf_listener smf_listener_barrier_divergence;
extern const struct smf_listener smf_listener_deadlock;
extern const struct smf_listener smf_listener_proxy_fence;
extern const struct smf_listener smf_listener_bank_conflict;
extern const struct smf_listener smf_listener_undefined_use;

#endif
