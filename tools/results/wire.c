/* Results between processes. */
#include "results/carry.h"
#include "results/results.h"

static void carry_finding(struct wire *wire, struct result_finding *each) {
    smemfix_finding *finding = &each->finding;
    CARRY_TEXTS(wire, &each->input, &finding->rule, &finding->symbol, &finding->demangled,
                &finding->message, &finding->function, &finding->file, &finding->kernel,
                &finding->arch, &finding->space, &finding->label, &finding->launch, &finding->help,
                &finding->note);
    finding->witness =
        carry_array(wire, finding->witness, finding->witness != NULL, sizeof *finding->witness);
    smemfix_related *related =
        carry_array(wire, finding->related, finding->related_count, sizeof *related);
    for (size_t i = 0; i < finding->related_count; i++)
        CARRY_TEXTS(wire, &related[i].file, &related[i].message);
    finding->related = related;
}

static void carry_kernel(struct wire *wire, struct result_kernel *kernel) {
    smemfix_coverage *coverage = &kernel->coverage;
    CARRY_TEXTS(wire, &kernel->file, &coverage->name, &coverage->demangled, &coverage->arch,
                &coverage->reason, &coverage->launch);
    coverage->spans =
        carry_array(wire, coverage->spans, coverage->span_count, sizeof *coverage->spans);
    smemfix_line *lines =
        carry_array(wire, coverage->unreached, coverage->unreached_count, sizeof *lines);
    for (size_t i = 0; i < coverage->unreached_count; i++)
        carry_text(wire, &lines[i].file);
    coverage->unreached = lines;
    kernel->layout.name = coverage->name;
    kernel->layout.demangled = coverage->demangled;
    carry_text(wire, &kernel->layout.arch);
    size_t count = kernel->layout.variable_count;
    kernel->variables = carry_array(wire, kernel->variables, count, sizeof *kernel->variables);
    for (size_t i = 0; i < count; i++)
        CARRY_TEXTS(wire, &kernel->variables[i].variable.name,
                    &kernel->variables[i].variable.demangled);
}

static void carry_results(struct wire *wire, struct results *results) {
    carry_bytes(wire, &results->module_count, sizeof results->module_count);
    CARRY_VECTOR(wire, results->findings);
    SMF_EACH (finding, results->findings)
        carry_finding(wire, finding);
    CARRY_VECTOR(wire, results->kernels);
    SMF_EACH (kernel, results->kernels)
        carry_kernel(wire, kernel);
    CARRY_VECTOR(wire, results->unchecked);
    SMF_EACH (unchecked, results->unchecked)
        CARRY_TEXTS(wire, &unchecked->file, &unchecked->reason, &unchecked->subject);
    CARRY_VECTOR(wire, results->matched);
    SMF_EACH (name, results->matched)
        carry_text(wire, name);
}

void results_encode(const struct results *results, FILE *file) {
    struct results view = *results;
    carry_results(&(struct wire){.file = file}, &view);
}

bool results_decode(struct smf_arena *arena, FILE *file, struct results *results) {
    struct wire wire = {.file = file, .arena = arena};
    struct results read = {.arena = arena};
    carry_results(&wire, &read);
    *results = wire.has_failed ? (struct results){.arena = arena} : read;
    return !wire.has_failed;
}
