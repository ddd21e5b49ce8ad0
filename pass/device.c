/* The calls of device.h: images and their kernels, and launches that the rules listen to. */
#include "explore/sampling/sample.h"
#include "model/reach.h"
#include "model/selection.h"
#include "ptx/input.h"
#include "rules/phrases.h"
#include "rules/table.h"
#include "rules/unreached.h"

#include <stdlib.h>
#include <string.h>

struct smf_device {
    struct smf_machine machine;
    const smemfix_options *options;
    struct smf_image *images;
    char arch[16], problem[512];
};

struct image_module {
    struct smf_unit *unit;
    struct smf_map window_of; /* by kernel */
    bool has_windows;
};

struct smf_kernel {
    struct smf_image *image;
    struct image_module *module;
    const struct smf_function *function;
    struct smf_loaded_kernel *loaded; /* NULL until it is needed */
    struct smf_kernel_facts facts;
    const char *short_name;
    struct smf_replay_source replay;
    bool is_checked;
    /* Of `loaded`, which only ever reaches more: as they were when it had missed so many. */
    smf_lines unreached;
    uint64_t missed_accesses;
};

struct smf_image {
    struct smf_device *device;
    struct smf_image *next, **link;
    struct smf_arena *arena;
    smemfix_report unheard; /* a unit needs one */
    struct image_module *modules;
    struct smf_unit **units; /* of those */
    size_t module_count;
    struct smf_program *program;
    SMF_VECTOR(struct smf_kernel *) kernels;
    struct smf_names kernel_of;
};

struct smf_device *smf_device_new(const smemfix_options *options,
                                  const struct smf_device_settings *settings) {
    struct smf_device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    snprintf(device->arch, sizeof device->arch, "%s", settings->arch);
    device->options = smf_options_or_defaults(options);
    device->machine.settings = *settings;
    device->machine.settings.arch = device->arch;
    device->machine.target = smf_target_find(device->arch);
    return device;
}

void smf_device_free(struct smf_device *device) {
    if (!device)
        return;
    for (struct smf_image *image = device->images, *next = NULL; image; image = next) {
        next = image->next;
        smf_image_unload(image);
    }
    smf_space_free(&device->machine.space);
    free(device);
}

bool smf_device_map(struct smf_device *device, const struct smf_mapping *mapping) {
    return smf_space_map(&device->machine.space, mapping);
}

void smf_device_unmap(struct smf_device *device, uint64_t address) {
    smf_space_unmap(&device->machine.space, address);
}

const struct smf_mapping *smf_device_find(const struct smf_device *device, uint64_t address) {
    const struct smf_allocation *allocation = smf_space_find(&device->machine.space, address);
    return allocation ? &allocation->mapping : NULL;
}

unsigned smf_device_occupancy(const struct smf_device *device, uint32_t threads,
                              uint64_t shared_bytes) {
    return smf_occupancy(&device->machine.target, threads, shared_bytes);
}

static void place_variable(void *context, struct smf_global *variable) {
    struct smf_image *image = context;
    smf_space_place(&image->device->machine.space, image->arena, variable);
}

struct loading {
    struct smf_image *image;
    const struct smf_ptx *texts;
    const char *problem;
};

static void list_kernels(struct smf_image *image, struct image_module *module) {
    SMF_EACH (function, module->unit->kernels) {
        const char *name = (*function)->name;
        void **slot = smf_names_slot(image->arena, &image->kernel_of, name, strlen(name));
        if (*slot)
            continue;
        struct smf_kernel *kernel = *slot = SMF_NEW(image->arena, struct smf_kernel);
        *kernel = (struct smf_kernel){.image = image, .module = module, .function = *function};
        SMF_PUSH(image->arena, image->kernels, kernel);
    }
}

static void load_image(void *context) {
    struct loading *loading = context;
    struct smf_image *image = loading->image;
    struct smf_arena *arena = image->arena;
    const struct smf_unit like = {
        .arena = arena, .options = image->device->options, .report = &image->unheard};
    struct smf_unit **units = image->units =
        (struct smf_unit **)smf_alloc(arena, image->module_count, sizeof(struct smf_unit *));
    image->modules = smf_alloc(arena, image->module_count, sizeof *image->modules);
    for (size_t i = 0; i < image->module_count; i++) {
        const struct smf_ptx *text = &loading->texts[i];
        units[i] = image->modules[i].unit = smf_ptx_open(
            &like, smf_copy_text(arena, text->text, text->size), text->size, &loading->problem);
        if (!units[i])
            return;
        list_kernels(image, &image->modules[i]);
    }
    image->program = smf_program_open(
        arena, units, image->module_count,
        &(struct smf_program_settings){.instructions = &smf_instructions,
                                       .simd = image->device->machine.settings.simd,
                                       .place = place_variable,
                                       .context = image});
}

struct smf_image *smf_image_load(struct smf_device *device, const struct smf_ptx *modules,
                                 size_t count, const char **problem) {
    struct smf_image *image = calloc(1, sizeof *image);
    *problem = "out of memory";
    if (!image)
        return NULL;
    *image = (struct smf_image){.device = device,
                                .next = device->images,
                                .link = &device->images,
                                .arena = smf_arena_new(),
                                .module_count = count};
    image->unheard.arena = image->arena;
    if (image->next)
        image->next->link = &image->next;
    device->images = image;
    struct loading loading = {image, modules, NULL};
    if (image->arena && smf_arena_try(image->arena, load_image, &loading) && !loading.problem)
        return image;
    if (loading.problem) {
        snprintf(device->problem, sizeof device->problem, "%s", loading.problem);
        *problem = device->problem;
    }
    smf_image_unload(image);
    return NULL;
}

void smf_image_unload(struct smf_image *image) {
    if (!image)
        return;
    *image->link = image->next;
    if (image->next)
        image->next->link = image->link;
    smf_arena_free(image->arena);
    free(image);
}

struct look_up {
    struct smf_image *image;
    const char *name;
    const struct smf_global *found;
};

static void look_up_variable(void *context) {
    struct look_up *look_up = context;
    look_up->found = smf_program_global(look_up->image->program, look_up->name);
}

const struct smf_mapping *smf_image_variable(struct smf_image *image, const char *name) {
    struct look_up look_up = {image, name, NULL};
    if (!smf_arena_try(image->arena, look_up_variable, &look_up) || !look_up.found)
        return NULL;
    return smf_device_find(image->device, (uintptr_t)look_up.found->bytes);
}

struct smf_kernel *smf_image_kernel(struct smf_image *image, const char *name) {
    return smf_names_get(&image->kernel_of, name, strlen(name));
}

struct smf_kernel *smf_image_kernel_at(struct smf_image *image, size_t index) {
    return index < image->kernels.count ? image->kernels.items[index] : NULL;
}

static const struct smf_window *window_of(const struct smf_kernel *kernel) {
    struct image_module *module = kernel->module;
    struct smf_unit *unit = module->unit;
    if (!module->has_windows) {
        bool is_linked = unit->is_debug || kernel->image->module_count > 1;
        struct smf_window *windows = smf_unit_windows(unit, unit->arena, is_linked);
        const smf_functions *entries = smf_unit_entries(unit);
        for (size_t i = 0; i < entries->count; i++)
            *smf_map_slot(unit->arena, &module->window_of, entries->items[i]) = &windows[i];
        module->has_windows = true;
    }
    return smf_map_get(&module->window_of, kernel->function);
}

static bool has_plain_shared(const struct smf_function *kernel) {
    size_t dynamic_names = 0;
    SMF_EACH (each, kernel->reached) {
        const struct smf_variable *variable = *each;
        bool is_static =
            variable->storage == SMF_STATIC && variable->size && !variable->may_be_empty;
        if (variable->kept || variable->forced_dynamic ||
            (!is_static && (variable->storage != SMF_DYNAMIC || dynamic_names++)))
            return false;
    }
    return true;
}

static void load_kernel(void *context) {
    enum { NAME_WIDTH = 60 };
    struct smf_kernel *kernel = context;
    struct smf_image *image = kernel->image;
    struct smf_unit *unit = kernel->module->unit;
    struct smf_code *code = smf_program_code(image->program, unit, kernel->function);
    struct smf_loaded_kernel *loaded = smf_kernel_load(
        image->arena, image->program, code, window_of(kernel), &image->device->machine.target);
    struct smf_parameter_place *places =
        smf_alloc(image->arena, code->parameters.count, sizeof *places);
    for (size_t i = 0; i < code->parameters.count; i++)
        places[i] = (struct smf_parameter_place){code->parameters.items[i].offset,
                                                 code->parameters.items[i].size};
    struct smf_kernel_facts *facts = &kernel->facts;
    *facts = (struct smf_kernel_facts){.name = kernel->function->name,
                                       .arch = unit->arch,
                                       .parameter_count = code->parameters.count,
                                       .parameters = places,
                                       .parameter_bytes = code->parameter_bytes,
                                       .static_bytes = loaded->static_bytes,
                                       .local_bytes = code->local_bytes,
                                       .most_registers = code->most_registers,
                                       .largest_cluster = code->largest_cluster,
                                       .needs_cluster = code->needs_cluster,
                                       .has_plain_shared = has_plain_shared(kernel->function)};
    memcpy(facts->required_block, code->required_block, sizeof code->required_block);
    memcpy(facts->largest_block, code->largest_block, sizeof code->largest_block);
    memcpy(facts->cluster, code->cluster, sizeof code->cluster);
    kernel->short_name = smf_say_kernel(image->arena, facts->name, NAME_WIDTH);
    kernel->is_checked = smf_selects_kernel(unit, facts->name);
    kernel->replay = (struct smf_replay_source){.arena = image->arena,
                                                .units = image->units,
                                                .unit_count = image->module_count,
                                                .window = window_of(kernel),
                                                .options = image->device->options};
    kernel->loaded = loaded;
}

const struct smf_kernel_facts *smf_kernel_facts(struct smf_kernel *kernel) {
    return kernel->loaded || smf_arena_try(kernel->image->arena, load_kernel, kernel)
               ? &kernel->facts
               : NULL;
}

struct launching {
    struct smf_device *device;
    const struct smf_launch_request *request;
    enum smf_launch_status status;
    /* Of a sample. */
    const struct smf_memory_source *source;
    struct smf_arena *arena;
    struct smf_recording *recording;
};

static const char *say_launch(const struct smf_run *run) {
    return smf_say_request(run->arena, run->request.kernel->short_name, &run->request);
}

static void report_finding(smemfix_report *report, const smemfix_options *options,
                           smemfix_finding finding) {
    if (finding.severity == SMEMFIX_WARNING && options->warnings_are_errors)
        finding.severity = SMEMFIX_ERROR;
    smf_report_add(report, finding);
}

/* The finding of a fault that ends the launch may yet be silenced, so that is a gap too. It is the
 * one kind with advice. A launch that was refused for a fault has left nothing half done. */
static void report_gap(smemfix_report *report, const struct smf_claims *claims,
                       const smemfix_options *options, const char *shortfall) {
    const struct smf_run *run = claims->run;
    bool has_fault =
        run->status && run->status < SMF_LAUNCH_UNSUPPORTED && smemfix_report_has_errors(report);
    if (has_fault && run->status < SMF_LAUNCH_ILLEGAL_ADDRESS)
        return;
    const struct smf_rule *rule = NULL;
    for (size_t i = 0; (rule = smf_rule_at(i)); i++) {
        if (!(rule->traits & SMEMFIX_NAMES_GAP) || options->disabled[i])
            continue;
        struct smf_claim gap = {
            .severity = SMEMFIX_WARNING,
            .op = run->failed_op,
            .rule = rule->name,
            .advice = has_fault ? "mend the fault, which hides what follows it" : NULL,
            .message =
                smf_format(run->arena, "the launch was not checked to its end: %s", shortfall)};
        report_finding(report, options, smf_finding_of(claims, &gap, say_launch(run)));
    }
}

static void report_claims(smemfix_report *report, const struct smf_claims *claims,
                          const smemfix_options *options) {
    SMF_EACH (claim, claims->items)
        report_finding(report, options, smf_finding_of(claims, *claim, say_launch(claims->run)));
}

/* A sample runs a kernel of its own. */
static smf_lines unreached_lines(const struct smf_run *run, uint64_t missed_accesses) {
    struct smf_kernel *kernel = run->request.kernel;
    if (!missed_accesses)
        return (smf_lines){0};
    if (run->kernel != kernel->loaded)
        return smf_unreached_lines(run->arena, run->kernel);
    if (missed_accesses != kernel->missed_accesses) {
        smf_lines lines = smf_unreached_lines(run->arena, run->kernel);
        kernel->unreached.count = 0;
        SMF_EACH (line, lines)
            SMF_PUSH(kernel->image->arena, kernel->unreached, *line);
        kernel->missed_accesses = missed_accesses;
    }
    return kernel->unreached;
}

static void report_coverage(smemfix_report *report, const struct smf_claims *claims,
                            const char *shortfall) {
    const struct smf_run *run = claims->run;
    const struct smf_kernel *kernel = run->request.kernel;
    const uint32_t *grid = run->request.grid;
    smemfix_coverage coverage = {.name = kernel->facts.name,
                                 .arch = kernel->facts.arch,
                                 .simulated = shortfall ? SMEMFIX_SIMULATED_PARTIAL
                                                        : SMEMFIX_SIMULATED_COMPLETE,
                                 .reason = shortfall,
                                 .launch = say_launch(run),
                                 .launches = 1,
                                 .blocks = (uint64_t)grid[0] * grid[1] * grid[2],
                                 .blocks_run = run->clusters_run * smf_volume(run->cluster_shape)};
    smf_kernel_count_accesses(run->kernel, &coverage.accesses, &coverage.accesses_reached);
    smf_lines unreached = unreached_lines(run, coverage.accesses - coverage.accesses_reached);
    coverage.unreached_count = unreached.count;
    coverage.unreached = unreached.items;
    memcpy(coverage.excuses, claims->excuses, sizeof coverage.excuses);
    smf_report_cover(report, coverage);
}

static void launch(smemfix_report *report, struct smf_arena *scratch, void *context) {
    struct launching *launching = context;
    struct smf_kernel *kernel = launching->request->kernel;
    const smemfix_options *options = launching->device->options;
    struct smf_run *run = SMF_NEW(scratch, struct smf_run);
    *run = (struct smf_run){.machine = &launching->device->machine,
                            .kernel = kernel->loaded,
                            .request = *launching->request,
                            .arena = scratch};
    struct smf_claims claims = {.run = run};
    smf_subscribe_rules(&claims, kernel->is_checked ? options : NULL, NULL, 0);
    smf_run_launch(run);
    launching->status = run->status;
    smf_settle_claims(&claims);
    smf_advise_cures(&kernel->replay, &claims);
    report_claims(report, &claims, options);
    const char *shortfall = smf_say_shortfall(&claims);
    if (shortfall && (kernel->is_checked || run->status >= SMF_LAUNCH_UNSUPPORTED))
        report_gap(report, &claims, options, shortfall);
    if (kernel->is_checked)
        report_coverage(report, &claims, shortfall);
}

static void launch_sample(smemfix_report *report, struct smf_arena *scratch, void *context) {
    struct launching *launching = context;
    struct smf_kernel *kernel = launching->request->kernel;
    const smemfix_options *options = launching->device->options;
    const struct smf_sample_plan plan = {.code = &kernel->replay,
                                         .unit = kernel->module->unit,
                                         .function = kernel->function,
                                         .settings = launching->device->machine.settings,
                                         .request = *launching->request,
                                         .source = launching->source,
                                         .notes_reads = launching->arena};
    struct smf_sample *sample = smf_run_sample(scratch, &plan);
    launching->status = sample->run.status;
    if (launching->arena)
        smf_record_sample(sample, launching->arena, launching->recording);
    smf_advise_cures(&kernel->replay, &sample->claims);
    report_claims(report, &sample->claims, options);
    if (sample->loss)
        report_gap(report, &sample->claims, options, sample->loss);
    report_coverage(report, &sample->claims, sample->loss ? sample->loss : sample->remainder);
}

enum smf_launch_status smf_device_admit(const struct smf_device *device,
                                        const struct smf_launch_request *request) {
    return smf_run_admit(&(struct smf_run){.machine = (struct smf_machine *)&device->machine,
                                           .kernel = request->kernel->loaded,
                                           .request = *request});
}

static enum smf_launch_status carry_out(struct launching launching,
                                        void (*body)(smemfix_report *report,
                                                     struct smf_arena *scratch, void *context),
                                        smemfix_report **report) {
    *report = NULL;
    if (!smf_kernel_facts(launching.request->kernel) ||
        smf_report_build(body, &launching, report) != SMEMFIX_OK)
        return SMF_LAUNCH_OUT_OF_MEMORY;
    return launching.status;
}

enum smf_launch_status smf_device_launch(struct smf_device *device,
                                         const struct smf_launch_request *request,
                                         smemfix_report **report) {
    return carry_out((struct launching){.device = device, .request = request}, launch, report);
}

enum smf_launch_status smf_device_sample(struct smf_device *device,
                                         const struct smf_launch_request *request,
                                         const struct smf_memory_source *source,
                                         smemfix_report **report, struct smf_arena *arena,
                                         struct smf_recording *recording) {
    return carry_out((struct launching){device, request, SMF_LAUNCH_DONE, source, arena, recording},
                     launch_sample, report);
}
