#include "results/launches.h"

#include "results/comments.h"

#include <stdlib.h>
#include <string.h>

const char *launch_finding_key(struct smf_arena *arena, const struct result_finding *each) {
    const smemfix_finding *finding = &each->finding;
    const char *key =
        smf_format(arena, "finding\n%s\n%d\n%s\n%s\n%s:%u:%u", finding->rule, finding->severity,
                   finding->kernel, finding->symbol, finding->file, finding->line, finding->column);
    for (size_t i = 0; i + each->names_host_line < finding->related_count; i++) {
        const smemfix_related *related = &finding->related[i];
        if (related->line)
            key = smf_format(arena, "%s\n%s:%u:%u", key, related->file, related->line,
                             related->column);
    }
    return key;
}

static void **slot_of(struct launch_log *log, const char *key) {
    return smf_names_slot(log->whole.arena, &log->by_key, key, strlen(key));
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* A line stays unreached only if every process says so. */
static void keep_common_lines(struct smf_arena *arena, smemfix_coverage *sum,
                              const smemfix_coverage *more) {
    struct smf_arena *scratch = smf_arena_child(arena);
    struct smf_names theirs = {0};
    for (size_t i = 0; i < more->unreached_count; i++) {
        const char *key =
            smf_format(scratch, "%s:%u", more->unreached[i].file, more->unreached[i].line);
        *smf_names_slot(scratch, &theirs, key, strlen(key)) = sum;
    }
    smemfix_line *common = smf_alloc(arena, sum->unreached_count, sizeof *common);
    size_t count = 0;
    for (size_t i = 0; i < sum->unreached_count; i++) {
        const char *key =
            smf_format(scratch, "%s:%u", sum->unreached[i].file, sum->unreached[i].line);
        if (smf_names_get(&theirs, key, strlen(key)))
            common[count++] = sum->unreached[i];
    }
    sum->unreached = common;
    sum->unreached_count = count;
    smf_arena_reset(scratch);
}

static void add_coverage(smemfix_coverage *sum, const smemfix_coverage *more) {
    if (more->simulated < sum->simulated) {
        sum->simulated = SMEMFIX_SIMULATED_PARTIAL;
        sum->reason = more->reason;
    } else if (more->simulated > sum->simulated) {
        sum->simulated = SMEMFIX_SIMULATED_PARTIAL;
    }
    if (more->accesses_reached > sum->accesses_reached) {
        sum->accesses_reached = more->accesses_reached;
        sum->launch = more->launch;
        sum->spans = more->spans;
        sum->span_count = more->span_count;
    }
    sum->accesses = larger(sum->accesses, more->accesses);
    sum->dynamic_bytes_used = larger(sum->dynamic_bytes_used, more->dynamic_bytes_used);
    sum->launches += more->launches;
    sum->blocks += more->blocks;
    sum->blocks_run += more->blocks_run;
    for (size_t i = 0; i < SMEMFIX_MOST_EXCUSES; i++)
        sum->excuses[i] = (uint32_t)larger(sum->excuses[i], more->excuses[i]);
}

static struct results *add_kernel(struct launch_log *log, const struct result_kernel *kernel) {
    struct smf_arena *arena = log->whole.arena;
    const char *key = smf_format(arena, "kernel\n%s\n%s\n%s", kernel->file, kernel->coverage.name,
                                 kernel->coverage.arch);
    void **slot = slot_of(log, key);
    struct results *known = *slot;
    if (known) {
        add_coverage(&known->kernels.items->coverage, &kernel->coverage);
        if (known->kernels.items->coverage.unreached_count)
            keep_common_lines(arena, &known->kernels.items->coverage, &kernel->coverage);
    } else {
        *slot = known = SMF_NEW(arena, struct results);
        *known = (struct results){.arena = arena, .module_count = 1};
        SMF_PUSH(arena, known->kernels, *kernel);
        SMF_PUSH(arena, log->kernels, known);
    }
    void **shape = slot_of(log, smf_format(arena, "%s\n%s", key, kernel->coverage.launch));
    if (!*shape)
        SMF_PUSH(arena, known->kernels.items->shapes, kernel->coverage.launch);
    *shape = log;
    return known;
}

struct logged_finding {
    struct results *kernel;
    size_t index;
};

/* A comment on the line of one launch does not speak for the others. */
static void add_finding(struct launch_log *log, struct results *kernel,
                        const struct result_finding *each) {
    struct smf_arena *arena = log->whole.arena;
    void **slot = slot_of(log, launch_finding_key(arena, each));
    struct logged_finding *place = *slot;
    if (!place) {
        *slot = place = SMF_NEW(arena, struct logged_finding);
        *place = (struct logged_finding){kernel, kernel->findings.count};
        SMF_PUSH(arena, kernel->findings, *each);
        return;
    }
    struct result_finding *known = &place->kernel->findings.items[place->index];
    if (is_ignored_by_comment(&log->whole, &known->finding))
        *known = *each;
}

void launch_log_add(struct launch_log *log, const struct results *launches) {
    struct smf_arena *arena = log->whole.arena;
    SMF_EACH (gap, launches->unchecked) {
        void **slot = slot_of(log, smf_format(arena, "gap\n%s\n%s", gap->file, gap->reason));
        if (!*slot)
            SMF_PUSH(arena, log->whole.unchecked, *gap);
        *slot = log;
    }
    SMF_EACH (name, launches->matched)
        SMF_PUSH(arena, log->whole.matched, *name);
    struct results *kernel =
        launches->kernels.count ? add_kernel(log, launches->kernels.items) : NULL;
    for (size_t i = 0; kernel && i < launches->findings.count; i++)
        add_finding(log, kernel, &launches->findings.items[i]);
}

static int compare_kernels(const void *a, const void *b) {
    const struct result_kernel *first = (*(struct results *const *)a)->kernels.items;
    const struct result_kernel *second = (*(struct results *const *)b)->kernels.items;
    int order = strcmp(first->file, second->file);
    return order ? order : strcmp(first->coverage.demangled, second->coverage.demangled);
}

/* Each kernel goes in as a module, so that the page shows a finding beside its own kernel. */
struct results *launch_log_close(struct launch_log *log) {
    if (log->kernels.count)
        qsort(log->kernels.items, log->kernels.count, sizeof(struct results *), compare_kernels);
    size_t files = 0;
    const char *file = NULL;
    SMF_EACH (kernel, log->kernels) {
        results_merge(&log->whole, *kernel);
        files += !file || strcmp(file, (*kernel)->kernels.items->file) != 0;
        file = (*kernel)->kernels.items->file;
    }
    log->whole.module_count = files;
    return &log->whole;
}
