#include "exec/summary.h"

#include "formats/writers.h"
#include "io/terminal.h"
#include "results/record.h"

#include <stdlib.h>
#include <string.h>

struct sorted_record {
    struct smf_session_record record;
    const char *key;
};

typedef SMF_VECTOR(struct sorted_record) sorted_records;

static const char *key_of(struct smf_arena *arena, const struct results *results, size_t index) {
    const struct result_kernel *kernel = results->kernels.count ? results->kernels.items : NULL;
    const char *file = results->unchecked.count ? results->unchecked.items->file : "";
    file = results->findings.count ? results->findings.items->input : file;
    /* By length first, so that sm_90 comes before sm_100. */
    const char *arch = kernel ? kernel->coverage.arch : "";
    return smf_format(arena, "%s\n%zu%s\n%020zu", kernel ? kernel->file : file, strlen(arch), arch,
                      index);
}

static int compare_records(const void *a, const void *b) {
    return strcmp(((const struct sorted_record *)a)->key, ((const struct sorted_record *)b)->key);
}

static sorted_records read_records(struct smf_arena *arena, struct text text,
                                   struct results *results) {
    sorted_records records = {0};
    if (!text.size)
        return records;
    FILE *file = fmemopen((void *)text.bytes, text.size, "r");
    if (!file)
        smf_arena_abandon(arena);
    smf_arena_defer_close(arena, file);
    long end = 0;
    for (struct smf_session_record record; smf_record_read(arena, file, &record); end = ftell(file))
        SMF_PUSH(arena, records,
                 (struct sorted_record){record, key_of(arena, &record.results, records.count)});
    if ((size_t)end != text.size)
        results_add_unchecked(results, "smemfix", GAP_FAILURE, "some results were cut short");
    if (records.count)
        qsort(records.items, records.count, sizeof *records.items, compare_records);
    return records;
}

static size_t *counter(struct smf_arena *arena, struct smf_names *counters, const char *key) {
    void **slot = smf_names_slot(arena, counters, key, strlen(key));
    return *slot = *slot ? *slot : SMF_NEW(arena, size_t);
}

static struct compiler_count *count_of(struct smf_arena *arena, struct summary *summary,
                                       const char *compiler) {
    SMF_EACH (count, summary->counts)
        if (strcmp(count->compiler, compiler) == 0)
            return count;
    SMF_PUSH(arena, summary->counts, (struct compiler_count){compiler, 0});
    return &summary->counts.items[summary->counts.count - 1];
}

/* A run-time compiler makes many kernels of one name, so a name counts as often as it comes for any
 * one architecture. */
static void count_kernels(struct smf_arena *arena, struct summary *summary,
                          struct smf_names *counters, const struct smf_session_record *record) {
    SMF_EACH (kernel, record->results.kernels) {
        const char *name =
            smf_format(arena, "%s\n%s\n%s", record->compiler, kernel->file, kernel->coverage.name);
        size_t *most = counter(arena, counters, name);
        size_t *on_arch =
            counter(arena, counters, smf_format(arena, "%s\n%s", name, kernel->coverage.arch));
        if (++*on_arch > *most) {
            ++*most;
            count_of(arena, summary, record->compiler)->kernels++;
        }
    }
}

static void write_log(struct smf_arena *arena, const struct results *module, FILE *log) {
    SMF_EACH (each, module->findings) {
        size_t size = smemfix_finding_format(&each->finding, NULL, NULL, 0) + 1;
        char *line = smf_alloc(arena, size, 1);
        smemfix_finding_format(&each->finding, NULL, line, size);
        fprintf(log, "%s\n", line);
    }
    fputc('\n', log);
    fflush(log);
}

/* Several architectures of one source are passed over for one reason. */
static void drop_repeated_unchecked(struct smf_arena *arena, struct results *results) {
    struct smf_names seen = {0};
    size_t kept = 0;
    SMF_EACH (each, results->unchecked)
        if (!(*counter(arena, &seen, smf_format(arena, "%s\n%s", each->file, each->reason)))++)
            results->unchecked.items[kept++] = *each;
    results->unchecked.count = kept;
}

struct summary summary_of_records(struct smf_arena *arena, struct text records, FILE *log) {
    struct summary summary = {.results.arena = arena};
    struct smf_names counters = {0};
    sorted_records sorted = read_records(arena, records, &summary.results);
    SMF_EACH (each, sorted) {
        results_merge(&summary.results, &each->record.results);
        count_kernels(arena, &summary, &counters, &each->record);
        if (log)
            write_log(arena, &each->record.results, log);
    }
    drop_repeated_unchecked(arena, &summary.results);
    return summary;
}

static const char *describe_kernels(struct smf_arena *arena, const struct summary *summary) {
    size_t total = 0;
    const char *shares = "";
    SMF_EACH (count, summary->counts) {
        total += count->kernels;
        shares = smf_format(arena, "%s%s%zu from %s", shares, *shares ? ", " : "", count->kernels,
                            count->compiler);
    }
    if (summary->counts.count == 1)
        return smf_format(arena, "%s from %s", counted(arena, total, "kernel"),
                          summary->counts.items->compiler);
    return total ? smf_format(arena, "%zu kernels (%s)", total, shares) : "0 kernels";
}

static void print_closing_line(struct smf_arena *arena, const struct summary *summary) {
    const struct results *results = &summary->results;
    if (!results->module_count && !results->unchecked.count) {
        fputs("smemfix: the command compiled nothing for a GPU that smemfix saw; "
              "what is already built is not checked\n",
              stderr);
        return;
    }
    size_t repairs = 0;
    SMF_EACH (each, results->findings)
        repairs += each->finding.repaired;
    size_t unchecked = results->unchecked.count;
    fprintf(stderr, "smemfix: checked %s%s: %s%s%s\n", describe_kernels(arena, summary),
            describe_simulation(results), describe_totals(results),
            repairs ? smf_format(arena, "; %s", counted(arena, repairs, "repair")) : "",
            unchecked ? smf_format(arena, "; %zu not checked", unchecked) : "");
}

void summary_print(struct summary *summary, struct style style, bool has_closing_line) {
    write_findings(&summary->results, style);
    write_unchecked(&summary->results, SMEMFIX_ERROR);
    if (has_closing_line)
        print_closing_line(summary->results.arena, summary);
}
