/* Checks that all four warps of a warpgroup run the same products.
 *
 * Each warp computes its own rows. The first to run a product notes it, and the others compare
 * theirs with the note. A product is over when all four have run it, since one thread may then free
 * its operands for them all. */
#include "machine/matrix/state.h"

#include <string.h>

struct note {
    const struct smf_op *op;
    struct smf_warp *warp;
    uint64_t descriptors[2];
};

struct smf_warpgroup {
    uint64_t cluster_number;
    bool has_failed;
    SMF_VECTOR(struct note) notes;
    size_t passed[SMF_WARPGROUP]; /* how many of them each warp has run */
    uint64_t commits[SMF_WARPGROUP];
};

static struct smf_warpgroup *warpgroup_of(const struct smf_warp *warp) {
    enum { IN_BLOCK = SMF_MOST_WARPS / SMF_WARPGROUP };
    struct smf_cluster *cluster = warp->cluster;
    struct smf_matrix_state *state = smf_matrix_state(cluster);
    if (!state->warpgroups)
        state->warpgroups = smf_alloc(cluster->arena, (size_t)cluster->block_count * IN_BLOCK,
                                      sizeof *state->warpgroups);
    struct smf_warpgroup *group =
        &state->warpgroups[(warp->block->rank * IN_BLOCK) + (warp->index_in_block / SMF_WARPGROUP)];
    if (group->cluster_number != cluster->number) {
        group->cluster_number = cluster->number;
        group->has_failed = false;
        group->notes.count = 0;
        memset(group->passed, 0, sizeof group->passed);
        memset(group->commits, 0, sizeof group->commits);
    }
    return group;
}

static void blame_absent(struct smf_warpgroup *group, const struct note *note, unsigned absent) {
    group->has_failed = true;
    smf_undefined(note->warp, note->op, note->warp->threads,
                  "runs a wgmma that its whole warpgroup must run, and warp %u never does", absent);
}

/* A compiler may copy an instruction, so two count as the same if they are spelled alike. */
static void compare(struct smf_warpgroup *group, const struct note *first, const struct note *note,
                    uint32_t lanes) {
    bool is_same = first->op->form == note->op->form;
    if (is_same && !memcmp(first->descriptors, note->descriptors, sizeof note->descriptors))
        return;
    group->has_failed = true;
    smf_undefined(note->warp, note->op, lanes, "%s than warp %u of its warpgroup",
                  is_same ? "gives wgmma another matrix descriptor" : "runs another wgmma",
                  first->warp->index_in_block);
}

static void forget_passed(struct smf_warpgroup *group) {
    size_t passed = group->notes.count;
    for (unsigned i = 0; i < SMF_WARPGROUP; i++)
        passed = SMF_MIN(passed, group->passed[i]);
    if (2 * passed < group->notes.count)
        return;
    group->notes.count -= passed;
    memmove(group->notes.items, group->notes.items + passed,
            group->notes.count * sizeof *group->notes.items);
    for (unsigned i = 0; i < SMF_WARPGROUP; i++)
        group->passed[i] -= passed;
}

void smf_warpgroup_runs(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                        const uint64_t descriptors[2]) {
    struct smf_warpgroup *group = warpgroup_of(warp);
    struct note note = {op, warp, {descriptors[0], descriptors[1]}};
    unsigned member = warp->index_in_block % SMF_WARPGROUP, first = warp->index_in_block - member;
    if (group->has_failed)
        return;
    if (group->passed[member] < group->notes.count) {
        compare(group, &group->notes.items[group->passed[member]++], &note, lanes);
        forget_passed(group);
        return;
    }
    SMF_PUSH(warp->cluster->arena, group->notes, note);
    group->passed[member]++;
    uint32_t absent = ~warp->block->live_warps & 0xfU << first;
    if (absent)
        blame_absent(group, &note, smf_first_lane(absent));
}

void smf_warpgroup_commits(struct smf_warp *warp) {
    unsigned member = warp->index_in_block % SMF_WARPGROUP, first = warp->index_in_block - member;
    warpgroup_of(warp)->commits[member]++;
    SMF_EACH_LANE (index, warp->block->live_warps & 0xfU << first) {
        struct smf_warp *other = &warp->block->warps[index];
        smf_retry(other, smf_waiting(other, SMF_AT_WARPGROUP), SMF_AT_WARPGROUP);
    }
}

bool smf_warpgroup_is_behind(const struct smf_warp *warp, uint32_t pending) {
    const struct smf_warpgroup *group = warpgroup_of(warp);
    unsigned member = warp->index_in_block % SMF_WARPGROUP, first = warp->index_in_block - member;
    SMF_EACH_LANE (other, group->has_failed ? 0 : warp->block->live_warps >> first & 0xfU)
        if (group->commits[other] + pending < group->commits[member])
            return true;
    return false;
}

void smf_warpgroup_left(struct smf_warp *warp) {
    struct smf_warpgroup *group = warpgroup_of(warp);
    size_t passed = group->passed[warp->index_in_block % SMF_WARPGROUP];
    if (!group->has_failed && passed < group->notes.count)
        blame_absent(group, &group->notes.items[passed], warp->index_in_block);
}
