#include "cli/findings.h"

#include <string.h>

struct unit {
    struct input *input;
    const smemfix_report *report; /* NULL if the input is unusable */
    located_findings findings;
};

static void examine(struct cli *cli, struct unit *unit) {
    unit->report = input_open(cli, unit->input) ? input_examine(cli, unit->input, false) : NULL;
    unit->findings = findings_locate(cli, unit->input, unit->report);
    input_close(unit->input);
}

static bool depends_on_other_units(const struct unit *unit) {
    SMF_EACH (finding, unit->findings)
        if (strcmp(finding->rule, "sized-extern") == 0 ||
            strcmp(finding->rule, "managed-pointer") == 0)
            return true;
    return false;
}

static void add_to_program(struct cli *cli, struct unit *unit) {
    struct input *input = unit->input;
    if (!input_open(cli, input))
        unit->report = NULL;
    else if ((input->is_ptx
                  ? smemfix_options_add_ptx(cli->options, input->bytes, input->size)
                  : input->ir.engine->add_module(cli->options, input->ir.module)) != SMEMFIX_OK)
        smf_arena_abandon(cli->arena);
    input_close(input);
}

/* Few findings depend on the other inputs, so those are read again only then, and only one input is
 * in memory at a time. */
static void examine_as_program(struct cli *cli, struct unit *units, size_t count) {
    bool is_needed = false;
    for (size_t i = 0; i < count; i++)
        is_needed |= depends_on_other_units(&units[i]);
    for (size_t i = 0; is_needed && i < count; i++)
        if (units[i].report)
            add_to_program(cli, &units[i]);
    for (size_t i = 0; is_needed && i < count; i++)
        if (units[i].report && depends_on_other_units(&units[i]))
            examine(cli, &units[i]);
}

int cli_check(struct cli *cli) {
    size_t count = cli->inputs.count;
    struct unit *units = smf_alloc(cli->arena, count, sizeof *units);
    for (size_t i = 0; i < count; i++) {
        units[i].input = input_new(cli, cli->inputs.items[i]);
        examine(cli, &units[i]);
    }
    if (count > 1)
        examine_as_program(cli, units, count);

    located_findings all = {0};
    bool has_errors = false;
    bool is_usable = true;
    for (size_t i = 0; i < count; i++) {
        SMF_EACH (finding, units[i].findings)
            SMF_PUSH(cli->arena, all, *finding);
        has_errors |= smemfix_report_has_errors(units[i].report);
        is_usable &= units[i].report != NULL;
    }
    /* JSON that leaves an input out would pass for a clean result. */
    if (cli->is_json && is_usable)
        findings_print_json(&all);
    else
        findings_print(cli, &all);
    if (!is_usable)
        return EXIT_UNUSABLE;
    return has_errors ? EXIT_ERRORS : EXIT_CLEAN;
}
