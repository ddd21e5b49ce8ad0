#include "io/json.h"
#include "formats/writers.h"

static void write_place(struct json *json, const char *file, unsigned line, unsigned column) {
    json_text(json, "file", file);
    json_number(json, "line", line);
    json_number(json, "column", column);
}

static void write_witness(struct json *json, const smemfix_witness *witness) {
    json_open(json, "witness", '{');
    json_number(json, "offset", witness->offset);
    json_number(json, "size", witness->size);
    json_open(json, "threads", '[');
    for (size_t i = 0; i < witness->thread_count; i++) {
        json_open(json, NULL, '[');
        for (size_t axis = 0; axis < SMF_COUNT(witness->threads[i]); axis++)
            json_number(json, NULL, witness->threads[i][axis]);
        json_close(json, ']');
    }
    json_close(json, ']');
    if (witness->lane_mask) {
        json_open(json, "lane_offsets", '[');
        for (size_t lane = 0; lane < SMF_COUNT(witness->lane_offsets); lane++)
            json_number_or_null(json, NULL, witness->lane_mask >> lane & 1,
                                witness->lane_offsets[lane]);
        json_close(json, ']');
        json_number(json, "passes", witness->passes);
        json_number(json, "passes_needed", witness->passes_needed);
    }
    json_close(json, '}');
}

void write_finding_json(struct json *json, const smemfix_finding *finding) {
    json_open(json, NULL, '{');
    json_text(json, "rule", finding->rule);
    json_text(json, "severity", smemfix_severity_name(finding->severity));
    json_text(json, "symbol", finding->symbol);
    json_text(json, "demangled", finding->demangled);
    json_text(json, "function", finding->function);
    json_text(json, "message", finding->message);
    write_place(json, finding->file, finding->line, finding->column);
    json_text(json, "kernel", finding->kernel);
    json_text(json, "arch", finding->arch);
    json_text(json, "space", finding->space);
    json_text(json, "label", finding->label);
    json_text(json, "launch", finding->launch);
    json_text(json, "note", finding->note);
    json_text(json, "help", finding->help);
    json_open(json, "related", '[');
    for (size_t i = 0; i < finding->related_count; i++) {
        const smemfix_related *related = &finding->related[i];
        json_open(json, NULL, '{');
        write_place(json, related->file, related->line, related->column);
        json_text(json, "message", related->message);
        json_close(json, '}');
    }
    json_close(json, ']');
    if (finding->repaired)
        json_bool(json, "repaired", true);
    if (finding->witness)
        write_witness(json, finding->witness);
    json_close(json, '}');
}

static void write_findings_list(struct json *json, const char *key, const struct results *results,
                                bool silenced) {
    json_open(json, key, '[');
    SMF_EACH (each, results->findings)
        if ((each->silence != NOT_SILENCED) == silenced)
            write_finding_json(json, &each->finding);
    json_close(json, ']');
}

static void write_coverage(struct json *json, const struct result_kernel *kernel) {
    const smemfix_coverage *coverage = &kernel->coverage;
    json_text(json, "name", coverage->name);
    json_text(json, "demangled", coverage->demangled);
    json_text(json, "file", kernel->file);
    json_text(json, "arch", kernel->has_layout ? kernel->layout.arch : coverage->arch);
    json_text(json, "simulated", smemfix_simulated_name(coverage->simulated));
    json_text(json, "reason", coverage->reason);
    json_text(json, "launch", coverage->launch);
    json_number_or_null(json, "dynamic_bytes_used", coverage->simulated != SMEMFIX_SIMULATED_NO,
                        coverage->dynamic_bytes_used);
    json_number(json, "accesses", coverage->accesses);
    json_number(json, "accesses_reached", coverage->accesses_reached);
    json_open(json, "unreached", '[');
    for (size_t i = 0; i < coverage->unreached_count; i++) {
        json_open(json, NULL, '{');
        json_text(json, "file", coverage->unreached[i].file);
        json_number(json, "line", coverage->unreached[i].line);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "guessed", '[');
    for (unsigned guess = 1; smemfix_guess_name(guess); guess *= 2)
        if (coverage->guessed & guess)
            json_text(json, NULL, smemfix_guess_name(guess));
    json_close(json, ']');
    json_number(json, "launches", coverage->launches);
    json_number(json, "blocks", coverage->blocks);
    json_number(json, "blocks_run", coverage->blocks_run);
    json_open(json, "excuses", '{');
    for (size_t i = 0; smemfix_excuse_name(i); i++)
        if (coverage->excuses[i])
            json_number(json, smemfix_excuse_name(i), coverage->excuses[i]);
    json_close(json, '}');
}

static void write_variable(struct json *json, const struct result_variable *each) {
    static const char *const storages[] = {[SMEMFIX_STATIC] = "static",
                                           [SMEMFIX_DYNAMIC] = "dynamic",
                                           [SMEMFIX_SIZED_EXTERN] = "sized-extern"};
    const smemfix_variable *variable = &each->variable;
    json_open(json, NULL, '{');
    json_text(json, "name", variable->name);
    json_text(json, "demangled", variable->demangled);
    json_text(json, "storage", storages[variable->storage]);
    json_number(json, "offset", variable->offset);
    json_number(json, "size", variable->size);
    json_number(json, "align", variable->align);
    json_number(json, "padding", variable->padding);
    json_bool(json, "misplaced", each->is_misplaced);
    json_close(json, '}');
}

static void write_layout(struct json *json, const struct result_kernel *kernel) {
    const smemfix_kernel *layout = &kernel->layout;
    json_number(json, "reserved_bytes", layout->reserved_bytes);
    json_number(json, "static_bytes", layout->static_bytes);
    json_number_or_null(json, "dynamic_offset", layout->has_dynamic, layout->dynamic_offset);
    json_number_or_null(json, "dynamic_limit", layout->has_limits, layout->dynamic_limit);
    json_number_or_null(json, "dynamic_limit_opt_in", layout->has_limits,
                        layout->dynamic_limit_opt_in);
    json_bool(json, "may_grow", layout->may_grow);
    json_bool(json, "may_shrink",
              layout->may_shrink || (kernel->is_from_ir && layout->static_bytes));
    json_open(json, "variables", '[');
    for (size_t i = 0; i < layout->variable_count; i++)
        write_variable(json, &kernel->variables[i]);
    json_close(json, ']');
}

void write_kernel_fields(struct json *json, const struct result_kernel *kernel, bool with_layout) {
    write_coverage(json, kernel);
    if (with_layout)
        write_layout(json, kernel);
}

static void write_kernels(struct json *json, const struct results *results, bool with_layout) {
    json_open(json, "kernels", '[');
    SMF_EACH (kernel, results->kernels) {
        json_open(json, NULL, '{');
        write_kernel_fields(json, kernel, with_layout);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_unchecked_list(struct json *json, const struct results *results) {
    json_open(json, "unchecked", '[');
    SMF_EACH (each, results->unchecked) {
        json_open(json, NULL, '{');
        json_text(json, "file", each->file);
        json_text(json, "reason", each->reason);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void write_check_json(const struct results *results, FILE *file) {
    struct json json = {.file = file};
    json_open(&json, NULL, '{');
    json_number(&json, "version", 1);
    write_findings_list(&json, "findings", results, false);
    write_kernels(&json, results, false);
    write_unchecked_list(&json, results);
    bool has_silenced = false;
    SMF_EACH (each, results->findings)
        has_silenced |= each->silence != NOT_SILENCED;
    if (has_silenced)
        write_findings_list(&json, "silenced", results, true);
    json_close(&json, '}');
}

void write_layout_json(const struct results *results, FILE *file) {
    struct json json = {.file = file};
    json_open(&json, NULL, '{');
    json_number(&json, "version", 1);
    write_kernels(&json, results, true);
    write_unchecked_list(&json, results);
    json_close(&json, '}');
}
