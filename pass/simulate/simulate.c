#include "simulate/simulate.h"

#include "model/coverage.h"
#include "model/reach.h"
#include "model/selection.h"
#include "model/window.h"
#include "simulate/findings.h"
#include "simulate/inputs.h"
#include "simulate/order/cures.h"
#include "simulate/plan.h"
#include "simulate/search.h"
#include "support/demangle.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_WINDOW = 1 << 22 };

typedef SMF_VECTOR(size_t) indices;

struct simulation {
    struct smf_kernel like;
    struct smf_map windows;   /* by kernel */
    struct smf_names earlier; /* the indices of each kernel's findings from before it ran */
    uint32_t *place_of;
};

static int by_address(const void *a, const void *b) {
    const struct smf_place *left = a;
    const struct smf_place *right = b;
    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    return (left->variable->index < right->variable->index) -
           (left->variable->index > right->variable->index);
}

/* All of the dynamic symbols name the rest of the window. */
static void lay_out(struct smf_kernel *kernel, const struct smf_window *window,
                    uint32_t *place_of) {
    uint32_t reserved = kernel->target.reserved;
    uint32_t limit = kernel->target.opt_in_limit;
    kernel->static_bytes = (uint32_t)window->static_bytes;
    kernel->dynamic_offset = reserved + kernel->static_bytes;
    uint32_t room = limit > kernel->static_bytes ? limit - kernel->static_bytes : 0;
    uint32_t dynamic_bytes = kernel->given.has_dynamic_bytes ? kernel->given.dynamic_bytes : room;
    kernel->window_bytes = kernel->dynamic_offset + dynamic_bytes;
    SMF_EACH (placed, window->placements) {
        struct smf_place place = {placed->variable, reserved + (uint32_t)placed->offset,
                                  (uint32_t)smf_static_size(placed->variable),
                                  placed->variable->storage == SMF_DYNAMIC};
        if (place.is_dynamic) {
            place.size =
                kernel->window_bytes > place.offset ? kernel->window_bytes - place.offset : 0;
            kernel->has_dynamic = true;
        }
        SMF_PUSH(kernel->arena, kernel->places, place);
    }
    qsort(kernel->places.items, kernel->places.count, sizeof *kernel->places.items, by_address);
    for (size_t i = 0; i < kernel->places.count; i++)
        place_of[kernel->places.items[i].variable->index] = (uint32_t)i + 1;
    kernel->place_of = place_of;
}

static bool gives_contents(const smf_arguments *arguments) {
    SMF_EACH (argument, *arguments)
        if (argument->contents || gives_contents(&argument->fields))
            return true;
    return false;
}

/* Returns why the kernel cannot be simulated, or NULL. */
static const char *open_kernel(struct smf_kernel *kernel) {
    kernel->has_given_contents = gives_contents(&kernel->given.arguments);
    kernel->code = smf_kernel_code(kernel, kernel->function);
    if (!kernel->code || kernel->code->obstacle)
        return kernel->code ? kernel->code->obstacle : "it has no body";
    struct smf_launch declared = {0};
    memcpy(declared.block, kernel->code->required_block, sizeof declared.block);
    memcpy(declared.cluster, kernel->code->cluster, sizeof declared.cluster);
    smf_launch_complete(&kernel->given, &declared);
    kernel->guessed = smf_launch_guesses(&kernel->given, kernel->code->parameters.count);

    smemfix_report *report = kernel->unit->report;
    const char *misfit = smf_launch_misfit(kernel);
    if (misfit && !report->misfit)
        report->misfit = smf_format(report->arena, "the launch does not fit '%s': %s",
                                    smf_demangle(kernel->arena, kernel->function->name), misfit);
    return misfit;
}

static bool has_listener(const struct smf_kernel *kernel, const char *rule) {
    for (size_t i = 0; i < kernel->subscription_count; i++)
        if (kernel->subscriptions[i].rule == rule &&
            kernel->subscriptions[i].listener->settles_warnings)
            return true;
    return false;
}

static bool is_same_fault(const struct smf_kernel *kernel, const smemfix_finding *earlier,
                          const smemfix_finding *finding, const struct smf_op *op) {
    if (earlier->rule != finding->rule || (op && strcmp(earlier->symbol, finding->symbol) != 0))
        return false;
    return !op || smemfix_rule_has(finding->rule, SMEMFIX_JUDGES_PLACE) ||
           earlier->line == finding->line ||
           earlier->line == smf_program_site(kernel->program, op, op->location).line;
}

/* A finding that is taken back loses its rule. */
static void report_claims(struct smf_kernel *kernel, const struct smf_outcome *outcome,
                          const indices *earlier) {
    smemfix_report *report = kernel->unit->report;
    bool is_whole_story = outcome->trial.is_shape_certain && kernel->given.arguments_text &&
                          !outcome->shortfall && !outcome->cap && !outcome->has_guessed &&
                          smf_volume(outcome->trial.grid) == smf_volume(outcome->trial.cluster);
    SMF_EACH (index, *earlier) {
        smemfix_finding *old = &report->findings.items[*index];
        if (is_whole_story && old->severity == SMEMFIX_WARNING && has_listener(kernel, old->rule))
            old->rule = NULL;
    }
    SMF_EACH (claim, outcome->claims) {
        const char *cure =
            (*claim)->symptom ? smf_find_cure(kernel, &(*claim)->trial, (*claim)->symptom) : NULL;
        (*claim)->advice = cure ? cure : (*claim)->advice;
        smemfix_finding finding = smf_finding_of(kernel, *claim);
        bool is_news = true;
        SMF_EACH (index, *earlier) {
            smemfix_finding *old = &report->findings.items[*index];
            if (!is_same_fault(kernel, old, &finding, (*claim)->op))
                continue;
            is_news &= !old->repaired && (finding.severity > old->severity ||
                                          (finding.severity == old->severity &&
                                           (!(*claim)->op || has_listener(kernel, old->rule))));
            old->rule = is_news ? NULL : old->rule;
        }
        if (is_news)
            smf_report_add(report, finding);
    }
}

static uint64_t count_reached(const struct smf_kernel *kernel) {
    uint64_t count = 0;
    SMF_EACH (code, kernel->planned)
        SMF_EACH (op, (*code)->ops)
            count += (*code)->plan->has_run[smf_op_index(op)] &&
                     smf_map_get(&kernel->unit->shared_accesses, op->at);
    return count;
}

static struct smf_shortfall run_kernel(struct simulation *simulation, struct smf_kernel *kernel,
                                       const indices *earlier, smemfix_coverage *coverage) {
    const struct smf_unit *unit = kernel->unit;
    const struct smf_window *window = smf_map_get(&simulation->windows, kernel->function);
    bool has_shared = window && window->placements.count;
    /* A launch for a module is not meant for its kernels without shared memory. */
    bool is_singled_out = unit->kernels.count == 1 || unit->options->kernels.count;
    const char *obstacle = NULL;
    if (has_shared || (is_singled_out && (kernel->given.arguments_text || kernel->given.block[0])))
        obstacle = open_kernel(kernel);
    if (unit->is_too_large || (has_shared && window->static_bytes > LARGEST_WINDOW))
        obstacle = "it reaches too much shared memory";
    if (!obstacle && !has_shared && kernel->function->reaches_external)
        obstacle = "any shared memory that it has is in another unit";
    if (!obstacle && !has_shared)
        kernel->guessed = 0;
    if (obstacle || !has_shared)
        return (struct smf_shortfall){.stop = obstacle};

    lay_out(kernel, window, simulation->place_of);
    struct smf_outcome outcome = smf_search(kernel);
    report_claims(kernel, &outcome, earlier);
    SMF_EACH (place, kernel->places)
        simulation->place_of[place->variable->index] = 0;
    *coverage = (smemfix_coverage){.launch = smf_say_launch(kernel, &outcome.trial),
                                   .dynamic_bytes_used = outcome.dynamic_bytes_used,
                                   .accesses_reached = count_reached(kernel),
                                   .span_count = outcome.spans.count,
                                   .spans = outcome.spans.items,
                                   .launches = 1,
                                   .blocks = smf_volume(outcome.trial.grid),
                                   .blocks_run = smf_volume(outcome.trial.cluster)};
    return (struct smf_shortfall){outcome.shortfall, outcome.cap, outcome.excuse};
}

/* The kernel's first line in the source, where a comment can silence its gaps. */
static struct smf_site site_of(const struct smf_kernel *kernel) {
    if (!kernel->code || kernel->code->obstacle)
        return kernel->unit->format->locate(kernel->unit, kernel->function->origin);
    const struct smf_op *first = kernel->code->ops.items;
    return smf_program_site(kernel->program, first, smf_own_frame(kernel, first));
}

static void simulate_kernel(struct simulation *simulation, struct smf_kernel *kernel,
                            const indices *earlier) {
    kernel->target = smf_unit_target(kernel->unit, kernel->function);
    kernel->given = smf_given_launch(kernel->unit, kernel->function);
    kernel->guessed = smf_launch_guesses(&kernel->given, true);
    smemfix_coverage coverage = {0};
    struct smf_shortfall shortfall = run_kernel(simulation, kernel, earlier, &coverage);
    coverage.guessed = kernel->guessed;
    smf_cover_kernel(kernel->unit, kernel->function, coverage, shortfall, site_of(kernel));
}

static indices *findings_of(struct simulation *simulation, const char *kernel) {
    struct smf_arena *arena = simulation->like.unit->arena;
    void **slot = smf_names_slot(arena, &simulation->earlier, kernel, strlen(kernel));
    if (!*slot)
        *slot = SMF_NEW(arena, indices);
    return *slot;
}

static void take_back(smemfix_report *report, const indices *findings) {
    SMF_EACH (index, *findings)
        report->findings.items[*index].rule = NULL;
}

void smf_simulate(struct smf_unit *unit, const struct smf_subscription *subscriptions, size_t count,
                  size_t first_finding) {
    smemfix_report *report = unit->report;
    const smemfix_options *options = unit->options;
    struct simulation simulation = {
        .like = {.unit = unit,
                 .program = smf_program_open(unit),
                 .arena = smf_arena_child(unit->arena),
                 .scratch = smf_arena_child(unit->arena),
                 .subscriptions = subscriptions,
                 .subscription_count = count},
        .place_of = smf_alloc(unit->arena, unit->variables.count, sizeof(uint32_t))};
    const smf_functions *entries = smf_unit_entries(unit);
    struct smf_window *windows = smf_unit_windows(unit, unit->arena, unit->is_debug);
    for (size_t i = 0; i < entries->count; i++)
        *smf_map_slot(unit->arena, &simulation.windows, entries->items[i]) = &windows[i];
    for (size_t i = first_finding; i < report->findings.count; i++) {
        indices *list = findings_of(&simulation, report->findings.items[i].kernel);
        SMF_PUSH(unit->arena, *list, i);
    }

    /* Of several parts, a kernel's findings all go to one, and those of no kernel to the first. */
    if (options->part)
        take_back(report, findings_of(&simulation, ""));
    SMF_EACH (function, unit->kernels) {
        if (!smf_selects_kernel(unit, (*function)->name))
            continue;
        struct smf_kernel kernel = simulation.like;
        const indices *earlier = findings_of(&simulation, (*function)->name);
        kernel.function = *function;
        if (options->part_count && report->coverage.count % options->part_count != options->part) {
            take_back(report, earlier);
            smf_list_kernel(unit, *function);
        } else {
            simulate_kernel(&simulation, &kernel, earlier);
        }
        smf_arena_reset(kernel.arena);
    }
    size_t kept = first_finding;
    for (size_t i = first_finding; i < report->findings.count; i++)
        if (report->findings.items[i].rule)
            report->findings.items[kept++] = report->findings.items[i];
    report->findings.count = kept;
}
