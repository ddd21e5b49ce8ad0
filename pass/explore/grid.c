/* The grid of a trial, and which of its clusters run. */
#include "explore/trial.h"

#include <stdlib.h>
#include <string.h>

static bool reads_axis(const struct smf_loaded_kernel *kernel, unsigned axis) {
    static const enum smf_special firsts[] = {SMF_CTAID, SMF_NCTAID, SMF_CLUSTERID, SMF_NCLUSTERID};
    for (size_t i = 0; i < SMF_COUNT(firsts); i++)
        if (kernel->specials >> (firsts[i] + axis) & 1)
            return true;
    return false;
}

static int by_number(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* The corners of the grid, and then an even spread. */
static void sample_grid(struct smf_trial *trial, uint64_t count) {
    enum { CORNERS = 8 };
    struct smf_launch_request *request = &trial->run.request;
    uint64_t extents[3], all = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        extents[axis] = request->grid[axis] / trial->plan.guess.shape.cluster[axis];
        all *= extents[axis];
    }
    if (count >= all)
        return;
    uint64_t *sample = smf_alloc(trial->arena, count + CORNERS, sizeof *sample);
    size_t used = 0, kept = 0;
    for (unsigned corner = 0; corner < (count > 1 ? CORNERS : 1); corner++, used++)
        for (unsigned axis = 3; axis-- > 0;)
            sample[used] =
                (sample[used] * extents[axis]) + (corner >> axis & 1 ? extents[axis] - 1 : 0);
    /* Each is one further along its stretch, so that they do not all fall in one column. */
    for (uint64_t i = 0; count > 2 && i < count - 2; i++) {
        uint64_t stretch = all / (count - 2);
        sample[used++] = (i * stretch) + ((i + 1) % stretch);
    }
    qsort(sample, used, sizeof *sample, by_number);
    for (size_t i = 0; i < used; i++)
        if (!kept || sample[i] != sample[kept - 1])
            sample[kept++] = sample[i];
    request->sample = sample;
    request->sample_count = kept;
}

void smf_choose_grid(const struct smf_subject *subject, struct smf_trial *trial) {
    const struct smf_shape *shape = &trial->plan.guess.shape;
    struct smf_choice choice = trial->plan.guess.choices[SMF_THE_GRID];
    struct smf_launch_request *request = &trial->run.request;
    memcpy(request->block, shape->block, sizeof request->block);
    memcpy(request->grid, subject->given.grid, sizeof request->grid);
    if (subject->given.cluster[0] || smf_volume(shape->cluster) > 1 ||
        subject->kernel->code->needs_cluster)
        memcpy(request->cluster, shape->cluster, sizeof request->cluster);
    if (subject->given.grid[0]) {
        sample_grid(trial, trial->plan.clusters ? trial->plan.clusters : 1);
        return;
    }
    uint64_t *chosen = SMF_NEW(trial->arena, uint64_t);
    for (unsigned axis = 3; axis-- > 0;) {
        uint32_t count = reads_axis(subject->kernel, axis) ? (uint32_t)choice.value : 1;
        request->grid[axis] = count * shape->cluster[axis];
        *chosen = (*chosen * count) + (choice.pattern == SMF_FILLED ? count - 1 : count > 1);
        trial->run.made_up_specials |= (uint64_t)1 << (SMF_NCTAID + axis);
        trial->run.made_up_specials |= (uint64_t)1 << (SMF_NCLUSTERID + axis);
    }
    request->sample = chosen;
    request->sample_count = 1;
}
