/* What a sample shows only because it runs on a copy, or on data that a recording lacks. */
#include "explore/sampling/sample.h"
#include "machine/execute.h"
#include "rules/phrases.h"

#include <inttypes.h>

static void note_steering(const struct smf_sample *sample, size_t *claims_before) {
    if (*claims_before == SIZE_MAX)
        *claims_before = sample->claims.items.count;
}

static void watch_op(void *context, struct smf_warp *warp, const struct smf_op *op) {
    struct smf_sample *sample = context;
    uint32_t lanes = op->flags & SMF_GUARDED ? smf_marks_of(warp, op->guard).made_up : 0;
    if ((op->flags & SMF_BRANCHES) && op->slot_count)
        lanes |= smf_marks_of(warp, op->slots[0]).made_up;
    if ((lanes & warp->lanes) && !(op->flags & SMF_PURE))
        note_steering(sample, &sample->claims_before_branch);
}

/* The operands of a bulk copy or an mbarrier are sizes and counts. */
static void note_operands(struct smf_sample *sample, const struct smf_access *access) {
    unsigned action = access->op->form->action;
    bool has_counts =
        action == SMF_DO_BULK_COPY || action == SMF_DO_TENSOR_COPY || action == SMF_DO_MBARRIER;
    if (access->warp->made_up_addresses || (has_counts && access->warp->made_up_sources))
        note_steering(sample, &sample->claims_before_address);
}

static void hear_access(void *sample, const struct smf_access *access) {
    note_operands(sample, access);
}

static bool has_no_made_up_data(const void *sample) {
    return !((const struct smf_sample *)sample)->plan.recording;
}

static bool is_near(const struct smf_allocation *allocation, uint64_t address) {
    return allocation && address - allocation->mapping.address + SMF_OVERRUN_REACH <
                             allocation->mapping.size + (2 * (uint64_t)SMF_OVERRUN_REACH);
}

/* Why the original may have memory where the copy has none; or NULL. */
static const char *doubt_fault(struct smf_sample *sample, const struct smf_fault *fault) {
    uint64_t address = fault->address, last = address + fault->access->size - 1;
    if (!smf_original_has(&sample->copy, address))
        return address < SMF_WINDOW_BYTES || is_near(fault->allocation, address) ||
                       sample->plan.recording
                   ? NULL
                   : "it uses an address that is in no allocation known to the driver";
    if (!smf_space_find(&sample->machine.space, address))
        sample->needs_more_memory |= !sample->machine.unmapped;
    else if (!smf_original_has(&sample->copy, last))
        return NULL;
    return "one access lies in two allocations";
}

static void hear_fault(void *context, const struct smf_fault *fault) {
    struct smf_sample *sample = context;
    struct smf_cluster *cluster = fault->access->warp->cluster;
    if (sample->plan.recording)
        note_operands(sample, fault->access);
    if (fault->kind != SMF_OUTSIDE_MEMORY || fault->memory != SMF_GLOBAL_MEMORY)
        return;
    pthread_mutex_lock(&sample->run.lock);
    const char *doubt = doubt_fault(sample, fault);
    if (doubt && cluster->number < sample->unsure_cluster) {
        sample->unsure_fault = doubt;
        sample->unsure_cluster = cluster->number;
    }
    pthread_mutex_unlock(&sample->run.lock);
}

void smf_watch_sample(struct smf_sample *sample, struct smf_subscription *subscription) {
    /* It hears last, so a fault's own claim is counted before it. The claim has its own mark. */
    static const struct smf_listener listener = {
        .access = hear_access, .fault = hear_fault, .ignores_accesses = has_no_made_up_data};
    *subscription = (struct smf_subscription){&listener, sample};
    sample->machine.watch = sample->plan.recording ? watch_op : NULL;
    sample->unsure_cluster = UINT64_MAX;
    sample->claims_before_branch = sample->claims_before_address = SIZE_MAX;
}

bool smf_was_steered(const struct smf_sample *sample) {
    return sample->claims_before_branch != SIZE_MAX || sample->claims_before_address != SIZE_MAX;
}

/* Two stores of one value are accepted, and made-up values cannot show that they are that. */
static bool needs_true_values(const struct smf_sample *sample, const struct smf_claim *claim) {
    return sample->copy.has_made_up_data && claim->is_race && claim->op && claim->other &&
           claim->op->form->action == SMF_DO_STORE && claim->other->form->action == SMF_DO_STORE;
}

static void sift_claims(struct smf_sample *sample) {
    size_t kept = 0;
    for (size_t i = 0; i < sample->claims.items.count; i++) {
        struct smf_claim *claim = sample->claims.items.items[i];
        if (sample->copy.has_failed_read || claim->cluster >= sample->unsure_cluster ||
            claim->has_made_up_address || i >= sample->claims_before_address)
            continue;
        if (claim->severity == SMEMFIX_ERROR &&
            (i >= sample->claims_before_branch || needs_true_values(sample, claim)))
            claim->severity = SMEMFIX_WARNING;
        sample->claims.items.items[kept++] = claim;
    }
    sample->claims.items.count = kept;
}

static const char *say_remainder(const struct smf_sample *sample) {
    const struct smf_run *run = &sample->run;
    uint64_t blocks = smf_volume(run->cluster_shape);
    if (sample->copy.has_made_up_allocation)
        return "it touches an allocation that was not recorded; record it again";
    if (smf_was_steered(sample))
        return "data that was not recorded decides its branches or addresses";
    if (run->status == SMF_LAUNCH_OUT_OF_BUDGET)
        return run->failed_cluster == run->cluster_count
                   ? "its sample waits for more blocks than a sample may run"
                   : "a block ran for longer than a sample may";
    if (run->clusters_run < run->cluster_count)
        return smf_format(run->arena, "a sample ran %" PRIu64 " of its %" PRIu64 " blocks",
                          run->clusters_run * blocks, run->cluster_count * blocks);
    return NULL;
}

void smf_weigh_sample(struct smf_sample *sample) {
    sift_claims(sample);
    smf_settle_claims(&sample->claims);
    if (sample->copy.has_failed_read)
        sample->loss = "the GPU's memory could not be read";
    else if (sample->unsure_fault && sample->unsure_cluster <= sample->run.failed_cluster)
        sample->loss = sample->unsure_fault;
    else if (sample->run.status == SMF_LAUNCH_OUT_OF_BUDGET)
        sample->loss = sample->claims.gap;
    else
        sample->loss = smf_say_shortfall(&sample->claims);
    if (sample->loss && smf_was_steered(sample))
        sample->loss =
            smf_format(sample->run.arena, "with data that was not recorded, %s", sample->loss);
    sample->remainder = say_remainder(sample);
}
