#include "survey/parts.h"

#include <stdlib.h>
#include <string.h>

struct ranked_finding {
    struct result_finding finding;
    size_t kernel, position;
};

static int compare_sizes(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int by_kernel(const void *left, const void *right) {
    const struct ranked_finding *a = left;
    const struct ranked_finding *b = right;
    int order = compare_sizes(a->kernel, b->kernel);
    order = order ? order : strcmp(a->finding.finding.arch, b->finding.finding.arch);
    return order ? order : compare_sizes(a->position, b->position);
}

/* Findings that are of no one kernel come first. */
static void sort_by_kernel(struct results *results) {
    struct smf_arena *scratch = smf_arena_child(results->arena);
    struct smf_names kernels = {0};
    SMF_EACH (kernel, results->kernels)
        *smf_names_slot(scratch, &kernels, kernel->coverage.name, strlen(kernel->coverage.name)) =
            kernel;
    size_t count = results->findings.count;
    struct ranked_finding *all = smf_alloc(scratch, count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        const char *name = results->findings.items[i].finding.kernel;
        const struct result_kernel *kernel = smf_names_get(&kernels, name, strlen(name));
        all[i] =
            (struct ranked_finding){results->findings.items[i],
                                    kernel ? (size_t)(kernel - results->kernels.items) + 1 : 0, i};
    }
    qsort(all, count, sizeof *all, by_kernel);
    for (size_t i = 0; i < count; i++)
        results->findings.items[i] = all[i].finding;
    smf_arena_reset(scratch);
}

/* Each part lists every kernel, but has simulated only its own. */
static void add_part(struct results *whole, const struct results *part) {
    SMF_EACH (finding, part->findings)
        SMF_PUSH(whole->arena, whole->findings, *finding);
    SMF_EACH (gap, part->unchecked)
        SMF_PUSH(whole->arena, whole->unchecked, *gap);
    for (size_t i = 0; i < part->kernels.count && i < whole->kernels.count; i++) {
        const smemfix_coverage *own = &part->kernels.items[i].coverage;
        smemfix_coverage *kept = &whole->kernels.items[i].coverage;
        if (own->simulated > kept->simulated || (!kept->simulated && !*kept->reason))
            *kept = *own;
    }
}

const struct results *parts_join(struct results *parts, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (!parts[i].module_count && results_have_unusable(&parts[i]))
            return &parts[i];
    for (unsigned i = 1; i < count; i++)
        add_part(parts, &parts[i]);
    if (parts->findings.count > 1)
        sort_by_kernel(parts);
    return parts;
}
