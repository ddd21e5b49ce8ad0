#include "rules/faults.h"

#include <inttypes.h>

bool smf_overruns_dynamic_region(const struct smf_fault *fault) {
    return fault->kind == SMF_OUTSIDE_MEMORY && fault->place && fault->place->is_dynamic &&
           smf_offset_in(fault->place, fault->address) >= 0;
}

bool smf_has_misaligned_variable(const struct smf_fault *fault) {
    return fault->kind == SMF_MISALIGNED && fault->place &&
           (fault->address - fault->place->offset) % fault->access->align == 0;
}

bool smf_may_claim_fault(const struct smf_claimant *claimant, const struct smf_fault *fault) {
    return smf_may_claim(claimant, fault->access->warp->cluster, fault->access->op, NULL, 0);
}

/* Each row of ldmatrix and stmatrix has its address from one lane. */
static unsigned lane_of(const struct smf_fault *fault) {
    enum smf_action action = fault->access->op->form->action;
    bool is_by_row = action == SMF_DO_LOAD_MATRIX || action == SMF_DO_STORE_MATRIX;
    return fault->access->threads && !is_by_row ? smf_first_lane(fault->access->threads)
                                                : fault->lane;
}

struct smf_claim smf_claim_about(const struct smf_fault *fault, smemfix_severity severity,
                                 const char *advice) {
    const struct smf_access *access = fault->access;
    bool is_shared = fault->memory == SMF_SHARED_MEMORY;
    /* The size of a cp.async is a constant, so where it lands does not hang on its source. */
    bool is_alone = fault->kind == SMF_MISALIGNED ||
                    (is_shared && access->op->form->action == SMF_DO_ASYNC_COPY);
    return (struct smf_claim){
        .severity = severity,
        .op = access->op,
        .warp = access->warp,
        .lane = lane_of(fault),
        .memory = fault->memory,
        .place = fault->place,
        .sole_cause = is_alone && access->op->address_count > 1 ? access->operand : NULL,
        .advice = advice,
        .witness =
            smf_witness(access->warp->cluster->run, smf_thread_of(access->warp, lane_of(fault)),
                        is_shared ? fault->address : 0, access->size)};
}

static const char *say_address(struct smf_arena *arena, const struct smf_fault *fault) {
    switch (fault->memory) {
    case SMF_SHARED_MEMORY:
        return smf_say_shared(arena, fault->place, fault->address, fault->access->size);
    case SMF_GLOBAL_MEMORY:
        return smf_say_global(arena, fault->allocation, fault->address);
    case SMF_LOCAL_MEMORY:
        return smf_format(arena, "byte %" PRId32 " of its stack", (int32_t)fault->address);
    default:
        return smf_format(arena, "lane %u, column %u of tensor memory",
                          (unsigned)(fault->address >> 16), (unsigned)(fault->address & 0xffff));
    }
}

void smf_claim_fault(const struct smf_claimant *claimant, const struct smf_fault *fault,
                     smemfix_severity severity, const char *advice, const char *ending) {
    static const char *const verbs[] = {"names", "reads", "writes", "updates"};
    const struct smf_access *access = fault->access;
    const struct smf_cluster *cluster = access->warp->cluster;
    struct smf_arena *arena = cluster->arena;
    enum smf_action action = access->op->form->action;
    bool is_plain = action == SMF_DO_LOAD || action == SMF_DO_STORE || action == SMF_DO_ATOMIC;
    bool is_element = fault->place && smf_is_element(fault->place, fault->address, access->size);
    smf_claim(claimant, cluster, smf_claim_about(fault, severity, advice), "%s%s%s %s %s%s%s",
              smf_say_thread(arena, cluster->run, smf_thread_of(access->warp, lane_of(fault))),
              is_plain ? "" : "'s ", is_plain ? "" : smf_say_opcode(arena, access->op),
              verbs[access->effects & (SMF_ACCESS_READS | SMF_ACCESS_WRITES)],
              is_element || !access->size
                  ? ""
                  : smf_format(arena, "%u byte%s at ", access->size, access->size == 1 ? "" : "s"),
              say_address(arena, fault), ending);
}
