#include "survey/survey.h"

#include "binaries/walk.h"
#include "survey/examine.h"
#include "survey/parts.h"
#include "survey/workers.h"

/* Few findings depend on the other inputs, so the last two passes are made only then. */
enum pass { EXAMINE_ALL, ADD_TO_PROGRAM, EXAMINE_DEPENDENTS };

/* A module, or something that was passed over. */
struct unit {
    struct results *parts;
    unsigned part_count;
    bool depends_on_others;
};

struct survey {
    struct request *request;
    enum layout_need layout;
    struct workers *workers;
    struct input **streams; /* by input; NULL for a path */
    enum pass pass;
    SMF_VECTOR(struct unit) units;
    size_t next_unit;
};

struct job {
    struct survey *survey;
    const struct found_module *module;
    unsigned part, part_count;
};

static bool is_left_open(const struct request *request, const struct found_module *module) {
    return module->is_relocatable && !request->is_whole_program;
}

static struct results examine_part(void *context) {
    const struct job *job = context;
    struct request *request = job->survey->request;
    if (is_left_open(request, job->module))
        smemfix_options_set(request->options, "relocatable");
    if (job->part_count > 1)
        smemfix_options_set(request->options,
                            smf_format(request->arena, "part=%u/%u", job->part, job->part_count));
    struct input *input = input_of_module(request, job->module);
    /* Compiling IR takes longer than simulating it, so the first part does it all. */
    if (job->part_count > 1 && !input_is_ptx(request, input)) {
        if (job->part)
            return (struct results){0};
        smemfix_options_set(request->options, "part=0/1");
    }
    return examine_input(request, input, job->survey->layout);
}

/* Each part reads the whole module, so a split has to pay for that. */
static unsigned count_parts(const struct survey *survey, const struct found_module *module) {
    enum { ALONE_BYTES = 8 << 10, AMONG_OTHERS_BYTES = 4 << 20, MOST_PARTS = 16 };
    if (!smemfix_options_simulates(survey->request->options) || survey->request->is_split_by_user)
        return 1;
    bool is_alone = survey->request->inputs.count == 1 && !survey->units.count;
    uint64_t parts =
        1 + module->payload.unpacked_size / (is_alone ? ALONE_BYTES : AMONG_OTHERS_BYTES);
    unsigned cores = workers_capacity(survey->workers);
    unsigned most = cores < MOST_PARTS ? cores : MOST_PARTS;
    return parts < most ? (unsigned)parts : most;
}

static void start(struct survey *survey, const struct unit *unit,
                  const struct found_module *module) {
    for (unsigned part = 0; part < unit->part_count; part++)
        workers_start(survey->workers, module->name, &unit->parts[part], examine_part,
                      &(struct job){survey, module, part, unit->part_count});
}

static struct unit *add_unit(struct survey *survey, unsigned part_count) {
    struct smf_arena *arena = survey->request->arena;
    struct results *parts = smf_alloc(arena, part_count, sizeof *parts);
    parts->arena = arena;
    SMF_PUSH(arena, survey->units, (struct unit){parts, part_count, false});
    return &survey->units.items[survey->units.count - 1];
}

static void add_to_program(struct request *request, const struct found_module *module) {
    struct input *input = input_of_module(request, module);
    if (input_open(request, input) &&
        (input->is_ptx ? smemfix_options_add_ptx(request->options, input->bytes, input->size)
                       : input->ir.engine->add_module(request->options, input->ir.module)) ==
            SMEMFIX_OUT_OF_MEMORY)
        smf_arena_abandon(request->arena);
    input_close(input);
}

static void on_module(void *context, const struct found_module *module) {
    struct survey *survey = context;
    bool is_linkable = !module->is_in_fatbin || module->is_relocatable;
    if (survey->pass == EXAMINE_ALL) {
        struct unit *unit = add_unit(survey, count_parts(survey, module));
        unit->depends_on_others = is_linkable && !is_left_open(survey->request, module);
        start(survey, unit, module);
    } else if (survey->next_unit < survey->units.count) {
        const struct unit *unit = &survey->units.items[survey->next_unit++];
        if (survey->pass == ADD_TO_PROGRAM && is_linkable && unit->parts->module_count)
            add_to_program(survey->request, module);
        if (survey->pass == EXAMINE_DEPENDENTS && unit->depends_on_others)
            start(survey, unit, module);
    }
}

static void on_unchecked(void *context, const char *name, enum gap_kind kind, const char *reason) {
    struct survey *survey = context;
    if (survey->pass == EXAMINE_ALL)
        results_add_unchecked(add_unit(survey, 1)->parts, name, kind, "%s", reason);
    survey->next_unit++;
}

static void make_pass(struct survey *survey, enum pass pass) {
    struct request *request = survey->request;
    struct walker walker = {request->arena, request->folder, request->scans_data,
                            survey,         on_module,       on_unchecked};
    survey->pass = pass;
    survey->next_unit = 0;
    for (size_t i = 0; i < request->inputs.count; i++) {
        const struct input *stream = survey->streams[i];
        if (!stream)
            walk_path(&walker, request->inputs.items[i]);
        else if (stream->fault.reason)
            on_unchecked(survey, stream->name, GAP_UNUSABLE, stream->fault.reason);
        else
            walk_bytes(&walker, stream->name, (struct span){stream->bytes, stream->size});
    }
    workers_finish(survey->workers);
}

static bool has_finding_about_linking(const struct results *results) {
    SMF_EACH (each, results->findings)
        if (smemfix_rule_has(each->finding.rule, SMEMFIX_SEES_PROGRAM))
            return true;
    return false;
}

struct results survey(struct request *request, enum layout_need layout) {
    struct survey survey = {.request = request, .layout = layout, .workers = workers_new(request)};
    survey.streams = smf_alloc(request->arena, request->inputs.count, sizeof(struct input *));
    for (size_t i = 0; i < request->inputs.count; i++)
        survey.streams[i] = input_read_stream(request, request->inputs.items[i]);
    make_pass(&survey, EXAMINE_ALL);

    bool has_dependents = false;
    SMF_EACH (unit, survey.units) {
        unit->depends_on_others &= has_finding_about_linking(unit->parts);
        has_dependents |= unit->depends_on_others;
    }
    if (has_dependents && survey.units.count > 1) {
        make_pass(&survey, ADD_TO_PROGRAM);
        make_pass(&survey, EXAMINE_DEPENDENTS);
    }

    struct results results = {.arena = request->arena};
    SMF_EACH (unit, survey.units)
        results_merge(&results, smemfix_options_simulates(request->options)
                                    ? parts_join(unit->parts, unit->part_count)
                                    : unit->parts);
    return results;
}
