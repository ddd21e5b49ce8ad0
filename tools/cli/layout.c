#include "cli/layout.h"

#include "cli/guard.h"
#include "cli/input.h"
#include "cli/json.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool layout_is_misplaced(const struct layout *layout, const smemfix_variable *variable) {
    return smf_names_get(&layout->misplaced, variable->name, strlen(variable->name));
}

static void find_misplaced(struct cli *cli, struct layout *layout, const smemfix_report *report) {
    for (size_t i = 0; i < smemfix_report_count(report); i++) {
        const smemfix_finding *finding = smemfix_report_finding(report, i);
        if (finding->severity == SMEMFIX_ERROR &&
            (strcmp(finding->rule, "sized-extern") == 0 ||
             strcmp(finding->rule, "zero-size-definition") == 0))
            *smf_names_slot(cli->arena, &layout->misplaced, finding->symbol,
                            strlen(finding->symbol)) = layout;
    }
}

static const char *compile(struct cli *cli, const struct input *input) {
    void *library =
        dlopen(smf_format(cli->arena, "%s/codegen.so", cli->folder), RTLD_LAZY | RTLD_LOCAL);
    __typeof__(&smemfix_compile) entry = NULL;
    *(void **)&entry = library ? dlsym(library, "smemfix_compile") : NULL;
    if (!entry) {
        cli_say(cli, input->name, "error",
                "cannot load the code generator (%s); give 'layout' the PTX instead", dlerror());
        return NULL;
    }
    struct smf_read_error error;
    char *ptx = entry(input->ir.bytes, input->ir.size, input->ir.is_bitcode, cli->arch,
                      guard_fatal_error, &error);
    smf_arena_defer(cli->arena, free, ptx);
    if (!ptx)
        cli_say(cli, input->name, "error", "cannot compile it to PTX: %s", error.message);
    return ptx;
}

static void print_number_or_null(const char *key, bool is_known, uint64_t number) {
    printf(", \"%s\": ", key);
    if (is_known)
        printf("%" PRIu64, number);
    else
        fputs("null", stdout);
}

static void print_json_variable(const struct layout *layout, const smemfix_variable *variable) {
    static const char *const storages[] = {[SMEMFIX_STATIC] = "static",
                                           [SMEMFIX_DYNAMIC] = "dynamic",
                                           [SMEMFIX_SIZED_EXTERN] = "sized-extern"};
    json_string("\n    {\"name\": ", variable->name);
    json_string(", \"demangled\": ", variable->demangled);
    json_string(", \"storage\": ", storages[variable->storage]);
    printf(", \"offset\": %" PRIu64 ", \"size\": %" PRIu64 ", \"align\": %u, \"padding\": %" PRIu64
           ", \"misplaced\": %s}",
           variable->offset, variable->size, variable->align, variable->padding,
           json_bool(layout_is_misplaced(layout, variable)));
}

static void print_json(const struct layout *layout) {
    fputs("{\"version\": 1, \"kernels\": [", stdout);
    const smemfix_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = smemfix_report_kernel(layout->report, i)); i++) {
        json_string(i ? ",\n  {\"name\": " : "\n  {\"name\": ", kernel->name);
        json_string(", \"demangled\": ", kernel->demangled);
        json_string(", \"arch\": ", kernel->arch);
        printf(", \"reserved_bytes\": %" PRIu64 ", \"static_bytes\": %" PRIu64,
               kernel->reserved_bytes, kernel->static_bytes);
        print_number_or_null("dynamic_offset", kernel->has_dynamic, kernel->dynamic_offset);
        print_number_or_null("dynamic_limit", kernel->has_limits, kernel->dynamic_limit);
        print_number_or_null("dynamic_limit_opt_in", kernel->has_limits,
                             kernel->dynamic_limit_opt_in);
        printf(", \"may_grow\": %s, \"may_shrink\": %s, \"variables\": [",
               json_bool(kernel->may_grow),
               json_bool(kernel->may_shrink || (layout->is_from_ir && kernel->static_bytes)));
        for (size_t j = 0; j < kernel->variable_count; j++) {
            fputs(j ? "," : "", stdout);
            print_json_variable(layout, kernel->variables[j]);
        }
        fputs("]}", stdout);
    }
    puts("\n]}");
}

int cli_layout(struct cli *cli) {
    struct input *input = input_new(cli, cli->inputs.items[0]);
    if (!input_open(cli, input))
        return EXIT_UNUSABLE;
    struct layout layout = {.is_from_ir = !input->is_ptx};
    /* PTX no longer shows an empty definition, or which front end made a sized extern. */
    const smemfix_report *ir_report = layout.is_from_ir ? input_examine(cli, input, false) : NULL;
    const char *ptx = layout.is_from_ir ? compile(cli, input) : input->bytes;
    if (!ptx || (layout.is_from_ir && !ir_report))
        return EXIT_UNUSABLE;

    smemfix_report *report = NULL;
    smemfix_status status = smemfix_ptx_layout(ptx, layout.is_from_ir ? strlen(ptx) : input->size,
                                               cli->options, &report);
    if (layout.is_from_ir)
        input->name = smf_format(cli->arena, "<PTX of %s>", input->name);
    layout.report = input_accept(cli, input, status, report);
    if (!layout.report)
        return EXIT_UNUSABLE;
    find_misplaced(cli, &layout, layout.is_from_ir ? ir_report : layout.report);
    if (cli->is_json)
        print_json(&layout);
    else
        layout_print_map(cli, &layout);
    return EXIT_CLEAN;
}
