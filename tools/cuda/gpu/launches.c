#include "cuda/gpu/launches.h"

#include "cuda/checker/reports.h"
#include "cuda/gpu/memory.h"
#include "io/terminal.h"
#include "results/record.h"
#include "support/demangle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_SHARED_BYTES = 48 << 10, DEEPEST_GRAPH = 16 };

static int attribute_of(void *function, enum function_attribute attribute) {
    int value = 0;
    return real.cuFuncGetAttribute(&value, attribute, function) ? 0 : value;
}

static void list_without_ptx(struct smf_arena *arena, void *context) {
    const struct function *function = context;
    char *entry =
        smf_format(arena, "sm_%u\n%s\n%s", checker.sm, function->module->name, function->name);
    size_t size = strlen(entry) + 1;
    *strchr(entry, '\n') = entry[size - strlen(function->name) - 2] = '\0';
    int file = open(smf_format(arena, "%s/" SMF_RUN_WITHOUT_PTX, checker.session),
                    O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, entry, size) != (ssize_t)size)
        smf_record_loss_in(checker.session);
    if (file >= 0)
        close(file);
}

/* A fatbin's PTX may be for an older GPU than its machine code, and then be another program. */
static bool has_its_ptx(struct function *function, void *loaded) {
    if (!registry_resolve(function))
        return false;
    const char *digits = strpbrk(function->facts->arch, "0123456789");
    int compiled_for = loaded ? attribute_of(loaded, FUNCTION_PTX_ARCH) : 0;
    return !function->module->code.has_machine_code || !compiled_for || !digits ||
           strtol(digits, NULL, 10) == compiled_for;
}

/* `loaded` is the kernel's CUfunction, or NULL. It takes the lock. */
static bool can_check(struct function *function, void *loaded) {
    lock();
    bool is_wanted = kernel_is_selected(function->name);
    bool has_ptx = is_wanted && has_its_ptx(function, loaded);
    if (is_wanted && !has_ptx)
        with_arena(list_without_ptx, function);
    unlock();
    if (!has_ptx)
        registry_give_up(function);
    return has_ptx;
}

static void name_gap(const struct function *function, enum gap_kind kind, const char *reason) {
    lock();
    report_gap(function, kind, reason);
    unlock();
}

static struct smf_launch_request request_of(const struct gpu_launch *launch,
                                            const struct function *function, void *loaded) {
    const struct launch_shape *shape = &launch->shape;
    struct smf_launch_request request = {
        .kernel = function->kernel,
        .grid = {shape->grid.x, shape->grid.y, shape->grid.z},
        .block = {shape->block.x, shape->block.y, shape->block.z},
        .cluster = {shape->cluster.x, shape->cluster.y, shape->cluster.z},
        .dynamic_bytes = shape->dynamic_bytes,
        .is_cooperative = launch->is_cooperative};
    for (unsigned axis = 0; axis < 3 && !shape->cluster.x; axis++)
        request.cluster[axis] = (uint32_t)attribute_of(loaded, FUNCTION_CLUSTER_X + axis);
    /* Until it is set, the attribute is what the static variables leave. */
    int allowed = attribute_of(loaded, FUNCTION_DYNAMIC_BYTES);
    if (allowed + attribute_of(loaded, FUNCTION_STATIC_BYTES) != USUAL_SHARED_BYTES)
        request.dynamic_opt_in = (uint32_t)allowed;
    return request;
}

/* The report comes when the command ends, which it may now never do. */
static void warn_of_hang(struct smf_arena *arena, void *function) {
    say(arena, "smemfix", "note", "%s may now hang the GPU; interrupt the command to see why",
        smf_demangle(arena, ((const struct function *)function)->name));
}

static void run_sample(const struct gpu_launch *launch, struct function *function,
                       struct smf_launch_request request, struct gpu_memory memory) {
    struct call_stack caller = call_stack_here();
    caller.python = python_place_of(NULL);
    char *parameters = smemfix_allocate(function->facts->parameter_bytes, 1);
    request.parameters = parameters;
    lock();
    /* Another thread may have unloaded it, and the driver refuses bad arguments itself. */
    if (registry_resolve(function) &&
        !function_read_parameters(function, parameters, launch->arguments, launch->extra)) {
        reports_begin(function);
        smemfix_report *report = NULL;
        if (sample_launch(hook_device(), &request, gpu_memory_open(&memory), &report) ==
            SMF_LAUNCH_DEADLOCKED)
            with_arena(warn_of_hang, function);
        gpu_memory_close(&memory);
        if (report && smemfix_report_has_errors(report))
            registry_mark_shape(function, launch->shape);
        reports_end(function, report, &caller, false);
        reports_flush(function);
    }
    unlock();
    free(parameters);
}

/* `outcome` is NULL before the driver's call. Our word on what a GPU refuses waits for the GPU's.
 */
static void check(struct gpu_launch *launch, struct launched launched, struct context *context,
                  const status *outcome) {
    struct function *function = launched.function;
    void *loaded = launch->handle;
    if (launched.is_of_library && real.cuKernelGetFunction(&loaded, launch->handle))
        loaded = NULL;
    if (!can_check(function, loaded))
        return;
    if (launched.is_one_too_many) {
        registry_give_up(function);
        name_gap(function, GAP_NOTE, "has a new shape, after 64 others that were checked");
        return;
    }
    if (!loaded || real_capability() != checker.sm) {
        name_gap(function, GAP_WARNING,
                 loaded ? "is on a GPU of another kind than the first" : "cannot be loaded");
        return;
    }
    struct smf_launch_request request = request_of(launch, function, loaded);
    struct gpu_memory memory = {.context = context};
    real.cuFuncGetModule(&memory.module, loaded);
    enum smf_launch_status verdict = smf_device_admit(hook_device(), &request);
    if (verdict && !outcome) {
        launch->refused = launched;
        return;
    }
    if (verdict && (!*outcome || verdict != SMF_LAUNCH_OVER_BUDGET)) {
        name_gap(function, GAP_WARNING,
                 *outcome ? "was refused by the GPU"
                          : "goes beyond the limits that smemfix knows for this GPU");
        return;
    }
    status waited = verdict ? SUCCESS : await_stream(launch->stream);
    if (waited)
        name_gap(function, GAP_WARNING,
                 waited == NOT_READY
                     ? "follows work on its stream that did not end within 10 seconds"
                     : "follows work that has failed");
    else
        run_sample(launch, function, request, memory);
}

static void check_in_context(struct gpu_launch *launch, struct launched launched,
                             const status *outcome) {
    int error = errno;
    struct context *context = NULL;
    enum capture_state capture = CAPTURE_NONE;
    /* A captured launch does not run now. With a bad stream it does not run at all. */
    if (real.cuStreamIsCapturing(launch->stream, &capture) || capture != CAPTURE_NONE ||
        real.cuStreamGetCtx(launch->stream, &context)) {
        registry_forget_shape(launched.function, launch->shape);
    } else {
        struct visit visit = visit_begin(context);
        check(launch, launched, context, outcome);
        visit_end(&visit);
    }
    errno = error;
}

void launch_before(struct gpu_launch *launch) {
    struct launched launched = {0};
    if (launch->handle && hook_start())
        launched = registry_note_launch(launch->handle, launch->shape);
    if (launched.function)
        check_in_context(launch, launched, NULL);
}

void launch_after(struct gpu_launch *launch, status outcome) {
    if (launch->refused.function)
        check_in_context(launch, launch->refused, &outcome);
}

void launch_note_unseen(const char *way) {
    lock();
    report_note(program_invocation_name, "the launches by %s", way);
    unlock();
}

void graph_note_kernel(struct kernel_node given) {
    /* The program may know only one of the two handles. */
    const struct launch_shape shape = {given.grid, given.block, given.dynamic_bytes, {0}};
    void *handle = given.function && !registry_knows(given.kernel) ? given.function : given.kernel;
    struct function *function = registry_note_node(handle, shape).function;
    if (function && can_check(function, given.function))
        name_gap(function, GAP_WARNING,
                 "is in a graph; launch it once in that shape before the graph is instantiated");
}

static void note_nodes(struct graph *graph, unsigned depth) {
    size_t count = 0;
    if (real.cuGraphGetNodes(graph, NULL, &count) || !count)
        return;
    struct node **nodes = (struct node **)smemfix_allocate(count, sizeof(struct node *));
    count = real.cuGraphGetNodes(graph, nodes, &count) ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        enum node_type type = NODE_EMPTY;
        struct graph *child = NULL;
        bool is_known = !real.cuGraphNodeGetType(nodes[i], &type);
        struct kernel_node kernel = {0};
        if (type == NODE_KERNEL && !real.cuGraphKernelNodeGetParams_v2(nodes[i], &kernel)) {
            graph_note_kernel(kernel);
        } else if (type == NODE_GRAPH && depth < DEEPEST_GRAPH &&
                   !real.cuGraphChildGraphNodeGetGraph(nodes[i], &child)) {
            note_nodes(child, depth + 1);
        } else if (!is_known || type == NODE_KERNEL || type == NODE_GRAPH ||
                   type == NODE_CONDITIONAL) {
            launch_note_unseen("a graph's node that is conditional or cannot be read");
        }
    }
    free((void *)nodes);
}

void graph_note_kernels(struct graph *graph) {
    if (hook_start())
        note_nodes(graph, 0);
}

/* For the pytest plugin. A launch that had an error is checked again, so that it fails each test.
 */
status smemfix_end_test(void) {
    lock();
    registry_forget_marked_shapes();
    reports_start_over();
    unlock();
    return SUCCESS;
}
