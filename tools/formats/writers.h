/* The output formats. */
#ifndef SMF_WRITERS_H
#define SMF_WRITERS_H

#include "io/json.h"
#include "results/results.h"

struct style {
    bool is_quiet; /* only errors and warnings */
    bool is_brief; /* no source lines, and no closing line */
};

/* On standard error. */
void write_findings(struct results *results, struct style style);

/* Likewise. Those that are no errors are also findings, once the gate has seen them. */
void write_unchecked(const struct results *results, smemfix_severity least);

/* Such as "1 error, 2 notes", or "no findings". */
const char *describe_totals(const struct results *results);

/* "; 2 idioms excused", or nothing. */
const char *describe_excuses(const struct results *results);

/* Such as " (2 simulated, 1 in full; 7 of 9 shared accesses reached)", or nothing. */
const char *describe_simulation(const struct results *results);

/* Such as "checked 3 kernels in 2 modules: no findings". */
const char *describe_run(const struct results *results);

/* The same for the launches of a command: "2 launches of 1 kernel: 1 error". */
const char *describe_launches(const struct results *results);

/* The same on standard error. */
void write_closing_line(const struct results *results);

/* The JSON of `check`, and that of `layout`. */
void write_check_json(const struct results *results, FILE *file);
void write_layout_json(const struct results *results, FILE *file);

/* Parts of those: an object, and the fields of one. */
void write_finding_json(struct json *json, const smemfix_finding *finding);
void write_kernel_fields(struct json *json, const struct result_kernel *kernel, bool with_layout);

void write_sarif(struct results *results, FILE *file);
void write_html(const word_list *inputs, struct results *results, FILE *file);

/* The windows as bars, on standard output. */
void write_layout_map(const struct results *results);

#endif
