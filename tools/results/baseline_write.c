#include "io/json.h"
#include "io/output.h"
#include "results/baseline.h"

#include <stdlib.h>
#include <string.h>

struct baseline_row {
    const char *key;
    struct fingerprint print;
    smemfix_severity severity;
};

static int by_key(const void *a, const void *b) {
    return strcmp(((const struct baseline_row *)a)->key, ((const struct baseline_row *)b)->key);
}

static void write_rows(FILE *file, const struct baseline_row *rows, size_t count) {
    struct json json = {.file = file};
    json_open(&json, NULL, '{');
    json_number(&json, "version", 1);
    json_open(&json, "baseline", '[');
    for (size_t i = 0; i < count; i++) {
        const struct baseline_row *row = &rows[i];
        json_open(&json, NULL, '{');
        json_text(&json, "rule", row->print.rule);
        json_text(&json, "severity", smemfix_severity_name(row->severity));
        json_text(&json, "kernel", row->print.kernel);
        json_text(&json, "variable", row->print.variable);
        json_text(&json, "source", row->print.source);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}

/* Sorted, so that a new baseline differs from the old only where the findings do. */
bool baseline_write(struct results *results, const char *path) {
    struct smf_arena *arena = results->arena;
    struct baseline_row *rows = smf_alloc(arena, results->findings.count, sizeof *rows);
    size_t count = 0;
    SMF_EACH (each, results->findings) {
        if (each->silence == SILENCED_BY_COMMENT || each->finding.repaired)
            continue;
        struct fingerprint print = fingerprint_of(results, each);
        smemfix_severity severity = each->finding.severity;
        const char *key = smf_format(arena, "%s\n%s\n%s\n%s\n%d", print.rule, print.kernel,
                                     print.variable, print.source, severity);
        rows[count++] = (struct baseline_row){key, print, severity};
    }
    qsort(rows, count, sizeof *rows, by_key);

    char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    if (memory)
        write_rows(memory, rows, count);
    if (!memory || fclose(memory) != 0)
        smf_arena_abandon(arena);
    smf_arena_defer(arena, free, bytes);
    return output_write(arena, path, bytes, size);
}
