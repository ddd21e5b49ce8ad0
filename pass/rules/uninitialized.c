/* Shared memory starts with whatever the last block left there. Reading it is no fault until the
 * value matters, since vector loads and padded tiles read more than they use. */
#include "rules/phrases.h"
#include "rules/rules.h"

#include <string.h>

/* The merges of CUB and Thrust compare one key past the end, and then discard what that decides. */
static bool stays_in_library(const struct smf_exposure *exposure) {
    return exposure->sink != SMF_INTO_GLOBAL && smf_is_written_by_library(exposure->origin.op) &&
           exposure->op->location && exposure->op->location->line &&
           !smf_is_own_frame(exposure->op, exposure->op->location);
}

/* These read only storage that they fill themselves, a place for each thread or warp that they
 * expect. */
static bool is_in_cub_collective(const struct smf_op *op) {
    const char *header = smf_cub_header_of(op);
    return header && (strstr(header, "/block_reduce") || strstr(header, "/block_scan"));
}

static void report_exposure(void *claimant, const struct smf_exposure *exposure) {
    static const char *const sinks[] = {[SMF_INTO_GLOBAL] = "a global store",
                                        [SMF_INTO_ADDRESS] = "an address",
                                        [SMF_INTO_BRANCH] = "a branch"};
    const struct smf_cluster *cluster = exposure->warp->cluster;
    const struct smf_op *op = exposure->origin.op;
    struct smf_arena *arena = cluster->arena;
    bool is_fault = !stays_in_library(exposure);
    /* A store that a fault kept from happening may be why. */
    if (cluster->status || !smf_may_claim(claimant, cluster, op, NULL, is_fault))
        return;
    struct smf_claim claim = {
        .severity = is_fault ? SMEMFIX_ERROR : SMEMFIX_NOTE,
        .weight = is_fault,
        .op = op,
        .warp = exposure->warp,
        .lane = smf_first_lane(exposure->lanes),
        .needs_order = true,
        .reads_unwritten = true,
        .mentions = {{exposure->op == op ? NULL : exposure->op,
                      smf_format(arena, "the value reaches %s here", sinks[exposure->sink])}},
        .advice = op->form->action == SMF_DO_ATOMIC
                      ? "clear it first, since shared memory does not start at zero"
                      : "write it first, or leave it out with a test rather than a factor of zero"};
    if (is_in_cub_collective(op))
        claim.advice = smf_say_shape_for_cub(arena, cluster->run);
    if (!is_fault)
        claim.advice = "a library may do this on purpose; it is an error if the value is stored";
    const char *what = "shared memory";
    const struct smf_unwritten_read *read = smf_find_unwritten_read(cluster, exposure->origin);
    if (read) {
        uint32_t own =
            read->warp == exposure->warp && !read->threads ? read->lanes & exposure->lanes : 0;
        unsigned lane = smf_first_lane(own ? own : read->lanes);
        uint32_t offset = read->offsets[lane];
        claim.warp = read->warp;
        claim.lane = read->threads ? smf_first_lane(read->threads) : lane;
        claim.memory = read->memory->kind;
        claim.place =
            claim.memory == SMF_SHARED_MEMORY ? smf_place_at(cluster->run->kernel, offset) : NULL;
        claim.witness =
            smf_witness(cluster->run, smf_thread_of(claim.warp, claim.lane), offset, read->size);
        what = smf_say_offset(arena, cluster->run, read->memory, offset, read->size);
    }
    smf_claim(claimant, cluster, claim, "%s reads %s, which nothing has written, and it reaches %s",
              smf_say_thread(arena, cluster->run, smf_thread_of(claim.warp, claim.lane)), what,
              sinks[exposure->sink]);
}

const struct smf_listener smf_listener_uninitialized = {.exposure = report_exposure};
