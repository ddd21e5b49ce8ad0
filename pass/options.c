/* The one parser for the command line, pass parameters and SMEMFIX_OPTIONS. */
#include "report/options.h"

#include "isa/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No GPU has this much shared memory, so more is a typing error. */
enum { LARGEST_ALIGN = 1 << 20 };

struct parser {
    smemfix_options *options;
    const char *text;
    bool failed;
    const char *kernels;
    struct smf_launch *launch; /* if only its options may be given */
};

SMF_PRINTF(2, 3) static void fail(struct parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->options->error, sizeof parser->options->error, format, arguments);
    va_end(arguments);
    parser->failed = true;
}

static void mark_symbol(struct parser *parser, enum smf_mark mark, enum smf_mark contrary,
                        const char *name) {
    if (smf_options_marked(parser->options, contrary, name))
        fail(parser, "'%.200s' is given to both 'keep' and 'dynamic'", name);
    else
        smf_options_mark(parser->options, mark, name, strlen(name));
}

static void set_keep(struct parser *parser, const char *name) {
    mark_symbol(parser, SMF_MARK_KEEP, SMF_MARK_DYNAMIC, name);
}

static void set_dynamic(struct parser *parser, const char *name) {
    mark_symbol(parser, SMF_MARK_DYNAMIC, SMF_MARK_KEEP, name);
}

static void set_align(struct parser *parser, const char *value) {
    bool digits = strspn(value, "0123456789") == strlen(value);
    unsigned long align = digits ? strtoul(value, NULL, 10) : 0;
    if (!align || align > LARGEST_ALIGN || (align & (align - 1)))
        fail(parser, "'align' takes a power of two from 1 to %d, not '%.200s'", LARGEST_ALIGN,
             value);
    else
        parser->options->dynamic_align = (uint32_t)align;
}

static void set_arch(struct parser *parser, const char *value) {
    if (strlen(value) >= sizeof parser->options->arch || !smf_target_find(value).known)
        fail(parser, "'arch' takes a GPU architecture such as sm_90, not '%.200s'", value);
    else
        snprintf(parser->options->arch, sizeof parser->options->arch, "%s", value);
}

static void disable_rule(struct parser *parser, const char *name, size_t length) {
    const char *known = "";
    for (size_t rule = 0; smemfix_rule_name(rule); rule++) {
        const char *candidate = smemfix_rule_name(rule);
        if (strlen(candidate) == length && memcmp(candidate, name, length) == 0) {
            parser->options->disabled[rule] = true;
            return;
        }
    }
    for (size_t rule = 0; smemfix_rule_name(rule); rule++)
        known = smf_format(parser->options->arena, "%s %s", known, smemfix_rule_name(rule));
    fail(parser, "unknown rule '%.*s'; the rules are:%s", length < 200 ? (int)length : 200, name,
         known);
}

static void set_disable(struct parser *parser, const char *rules) {
    do {
        size_t length = strcspn(rules, ",");
        disable_rule(parser, rules, length);
        rules += length;
    } while (*rules++ && !parser->failed);
}

static void set_kernel(struct parser *parser, const char *glob) {
    smemfix_options *options = parser->options;
    SMF_PUSH(options->arena, options->kernels, smf_format(options->arena, "%s", glob));
}

static void set_part(struct parser *parser, const char *value) {
    char *end = NULL;
    unsigned long part = strtoul(value, &end, 10);
    unsigned long count = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
    if (*end || part >= count || count > UINT32_MAX) {
        fail(parser, "'part' takes I/N, with I below N, not '%.200s'", value);
        return;
    }
    parser->options->part = (uint32_t)part;
    parser->options->part_count = (uint32_t)count;
}

static void set_launch(struct parser *parser, const char *name, const char *value) {
    smemfix_options *options = parser->options;
    struct smf_launch *launch = parser->launch ? parser->launch : &options->launch;
    const char *fault = smf_launch_set(options->arena, launch, name, value);
    if (fault)
        fail(parser, "%s", fault);
    else
        options->simulates = options->guesses = true;
}

static void set_simulate(smemfix_options *options) {
    options->simulates = options->guesses = true;
}

static void set_relocatable(smemfix_options *options) {
    options->linking = SMF_LINKING_RELOCATABLE;
}

static void set_whole_program(smemfix_options *options) {
    options->linking = SMF_LINKING_WHOLE_PROGRAM;
}

static void set_all_conflicts(smemfix_options *options) {
    options->notes_all_conflicts = true;
}

static void set_werror(smemfix_options *options) {
    options->warnings_are_errors = true;
}

static const struct {
    const char *name;
    void (*set_value)(struct parser *parser, const char *value);
    void (*set_flag)(smemfix_options *options);
} known_options[] = {
    {"keep", set_keep, NULL},
    {"dynamic", set_dynamic, NULL},
    {"align", set_align, NULL},
    {"arch", set_arch, NULL},
    {"disable", set_disable, NULL},
    {"kernel", set_kernel, NULL},
    {"part", set_part, NULL},
    {"simulate", NULL, set_simulate},
    {"relocatable", NULL, set_relocatable},
    {"whole-program", NULL, set_whole_program},
    {"werror", NULL, set_werror},
    {"all-bank-conflicts", NULL, set_all_conflicts},
};

static void parse_option(struct parser *parser, const char *option) {
    const char *name = strncmp(option, "--", 2) == 0 ? option + 2 : option;
    size_t length = strcspn(name, "=");
    const char *value = name[length] ? name + length + 1 : NULL;
    if (smf_is_launch_option(name, length)) {
        set_launch(parser, smf_copy_text(parser->options->arena, name, length), value ? value : "");
        return;
    }
    for (size_t i = 0; !parser->launch && i < SMF_COUNT(known_options); i++) {
        const char *known = known_options[i].name;
        if (strlen(known) != length || memcmp(known, name, length) != 0)
            continue;
        if (known_options[i].set_flag && value)
            fail(parser, "option '%s' takes no value", known);
        else if (known_options[i].set_flag)
            known_options[i].set_flag(parser->options);
        else if (!value || !*value)
            fail(parser, "option '%s' needs a value, as in %s=VALUE", known, known);
        else
            known_options[i].set_value(parser, value);
        return;
    }
    fail(parser, "unknown %soption '%.200s'", parser->launch ? "launch " : "", option);
}

static void parse_one(void *context) {
    struct parser *parser = context;
    parse_option(parser, parser->text);
}

static void parse_list(void *context) {
    struct parser *parser = context;
    static const char separators[] = "; \t\r\n";
    const char *next = parser->text + strspn(parser->text, separators);
    while (*next && !parser->failed) {
        /* A launch's arguments may have spaces between them. */
        size_t length = strcspn(next, parser->launch ? ";" : separators);
        parse_option(parser, smf_copy_text(parser->options->arena, next, length));
        next += length;
        next += strspn(next, separators);
    }
}

struct launch_addition {
    smemfix_options *options;
    const struct smf_launch *launch;
};

static void add_recording(smemfix_options *options, const struct smf_recording *recording) {
    void **slot = smf_names_slot(options->arena, &options->recordings, recording->kernel,
                                 strlen(recording->kernel));
    if (!*slot)
        *slot = SMF_NEW(options->arena, smf_recordings);
    smf_recordings *list = *slot;
    SMF_PUSH(options->arena, *list, recording);
    options->has_recordings = true;
}

static void add_launch(void *context) {
    const struct launch_addition *addition = context;
    smemfix_options *options = addition->options;
    if (addition->launch->recording) {
        add_recording(options, addition->launch->recording);
    } else {
        SMF_PUSH(options->arena, options->launches, *addition->launch);
        /* If memory runs out in between, the two lists must still agree. */
        options->launches.count--;
        smf_globs_add(options->arena, &options->launch_globs, addition->launch->kernels);
        options->launches.count++;
        options->guesses = true;
    }
    options->simulates = true;
}

smemfix_status smf_options_add_launch(smemfix_options *options, const struct smf_launch *launch) {
    return smf_options_update(options, add_launch, &(struct launch_addition){options, launch});
}

static void parse_launch(void *context) {
    struct parser *parser = context;
    smemfix_options *options = parser->options;
    struct smf_launch launch = {.kernels = smf_format(options->arena, "%s", parser->kernels)};
    parser->launch = &launch;
    parse_list(parser);
    parser->launch = NULL;
    if (!parser->failed)
        add_launch(&(struct launch_addition){options, &launch});
}

static smemfix_status run_parser(smemfix_options *options, void (*parse)(void *context),
                                 const char *text, const char *kernels) {
    if (!options)
        return SMEMFIX_BAD_ARGUMENT;
    struct parser parser = {.options = options, .text = text ? text : "", .kernels = kernels};
    smemfix_status status = smf_options_update(options, parse, &parser);
    return parser.failed ? SMEMFIX_BAD_ARGUMENT : status;
}

smemfix_status smemfix_options_set(smemfix_options *options, const char *option) {
    return run_parser(options, parse_one, option, NULL);
}

smemfix_status smemfix_options_parse(smemfix_options *options, const char *list) {
    return run_parser(options, parse_list, list, NULL);
}

smemfix_status smemfix_options_add_launch(smemfix_options *options, const char *kernels,
                                          const char *list) {
    return run_parser(options, parse_launch, list, kernels ? kernels : "*");
}

bool smemfix_options_simulates(const smemfix_options *options) {
    return options && options->simulates;
}
