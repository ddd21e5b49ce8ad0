/* Kernel launches: refused at the call as a GPU refuses them, and then run on the machine. */
#include "cuda/checker/reports.h"
#include "cuda/driver/modules.h"
#include "cuda/driver/output.h"
#include "cuda/driver/recording.h"
#include "cuda/driver/streams.h"

#include <string.h>

static const struct outcome {
    status error;
    const char *refusal; /* why a GPU would not start it */
    bool is_our_failure;
} outcomes[] = {
    [SMF_LAUNCH_DONE] = {.error = SUCCESS},
    [SMF_LAUNCH_BAD_SHAPE] = {BAD_VALUE, .refusal = "a dimension is zero or too large"},
    [SMF_LAUNCH_BAD_BLOCK] = {BAD_VALUE, .refusal = "its block goes against its launch bounds"},
    [SMF_LAUNCH_BAD_CLUSTER] = {BAD_CLUSTER, .refusal = "its cluster size is not allowed"},
    [SMF_LAUNCH_OVER_BUDGET] = {BAD_VALUE, .refusal = "it asks for too much shared memory"},
    [SMF_LAUNCH_NOT_ALL_RESIDENT] = {GRID_NOT_RESIDENT,
                                     .refusal = "its cooperative grid does not fit on the GPU"},
    [SMF_LAUNCH_ILLEGAL_ADDRESS] = {.error = ILLEGAL_ADDRESS},
    [SMF_LAUNCH_MISALIGNED_ADDRESS] = {.error = MISALIGNED_ADDRESS},
    [SMF_LAUNCH_ILLEGAL_INSTRUCTION] = {.error = ILLEGAL_INSTRUCTION},
    [SMF_LAUNCH_TRAPPED] = {.error = LAUNCH_FAILED},
    [SMF_LAUNCH_ASSERTION_FAILED] = {.error = ASSERTION_FAILED},
    [SMF_LAUNCH_DEADLOCKED] = {.error = LAUNCH_TIMEOUT},
    [SMF_LAUNCH_UNSUPPORTED] = {NOT_SUPPORTED, .is_our_failure = true},
    [SMF_LAUNCH_OUT_OF_BUDGET] = {LAUNCH_TIMEOUT, .is_our_failure = true},
    [SMF_LAUNCH_OUT_OF_MEMORY] = {NO_MEMORY, .is_our_failure = true},
};

status launch_perform(const struct launch *launch) {
    struct smf_device *device = idle_device();
    struct function *function = launch->function;
    if (function_resolve(function) || function->handle.id != launch->function_id)
        return BAD_HANDLE;
    struct smf_launch_request request = launch->request;
    request.kernel = function->kernel;
    reports_begin(function);
    output_begin(function->name);
    driver.is_device_busy = true;
    bool is_due = checker.settings.records_launches && recording_is_due(function, &request);
    unlock();
    if (is_due)
        recording_make(function, &request);
    smemfix_report *report = NULL;
    const struct outcome *outcome = &outcomes[smf_device_launch(device, &request, &report)];
    lock();
    driver.is_device_busy = false;
    announce_change();
    output_end();
    reports_end(function, report, &launch->caller, outcome->is_our_failure);
    return outcome->error;
}

static enum smf_launch_status judge(const struct function *function,
                                    const struct smf_launch_request *request) {
    enum smf_launch_status verdict = smf_device_admit(driver.device, request);
    const uint32_t *cluster = request->cluster;
    if (verdict)
        return verdict;
    if ((uint64_t)cluster[0] * cluster[1] * cluster[2] > function_largest_cluster(function))
        return SMF_LAUNCH_BAD_CLUSTER;
    /* To the machine, an attribute of zero is one that was never set. */
    bool forbids_dynamic = function->has_opted_in && !request->dynamic_opt_in;
    return forbids_dynamic && request->dynamic_bytes ? SMF_LAUNCH_OVER_BUDGET : SMF_LAUNCH_DONE;
}

/* The machine runs nothing of a launch that it refuses, but says what the fault is. */
static status admit(const struct launch *launch) {
    const struct outcome *outcome = &outcomes[judge(launch->function, &launch->request)];
    if (smf_device_admit(driver.device, &launch->request) == SMF_LAUNCH_OVER_BUDGET)
        launch_perform(launch);
    else if (outcome->refusal)
        report_refusal(launch->function, outcome->refusal);
    return outcome->error;
}

/* The other attributes tune the speed, or let the next kernel start sooner. */
static status read_attributes(struct smf_launch_request *request,
                              const struct launch_config *config) {
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const struct launch_attribute *each = &config->attributes[i];
        if (each->id == LAUNCH_COOPERATIVE)
            request->is_cooperative = each->value.number;
        if (each->id == LAUNCH_DEVICE_UPDATABLE && each->value.number)
            return refuse("a kernel node that the device updates");
    }
    return SUCCESS;
}

status launch_prepare(struct work *work, const struct launch_config *config,
                      struct function *function, void **arguments, void **extra) {
    TRY(config->attributes || !config->attribute_count ? function_resolve(function) : BAD_VALUE);
    struct dimensions cluster = function_cluster(function, config);
    int opt_in = function->has_opted_in ? function->attributes[FUNCTION_DYNAMIC_BYTES] : 0;
    char *parameters = smemfix_allocate(function->facts->parameter_bytes, 1);
    *work = (struct work){
        .type = NODE_KERNEL,
        .launch = {.function = function,
                   .function_id = function->handle.id,
                   .request = {.kernel = function->kernel,
                               .grid = {config->grid.x, config->grid.y, config->grid.z},
                               .block = {config->block.x, config->block.y, config->block.z},
                               .cluster = {cluster.x, cluster.y, cluster.z},
                               .dynamic_bytes = config->dynamic_bytes,
                               .dynamic_opt_in = (uint32_t)opt_in,
                               .parameters = parameters},
                   .parameter_bytes = function->facts->parameter_bytes,
                   .caller = call_stack_here()}};
    status error = function_read_parameters(function, parameters, arguments, extra);
    error = error ? error : read_attributes(&work->launch.request, config);
    error = error ? error : admit(&work->launch);
    if (error)
        work_free(work);
    return error;
}

static status submit(const struct launch_config *config, struct function *function,
                     void **arguments, void **extra) {
    struct python_place place = python_place_of(NULL);
    ENTER(NEEDS_CONTEXT);
    struct stream *stream = config->stream;
    TRY(stream == LEGACY_STREAM ? capture_forbids(BREAKS_BLOCKING_CAPTURE) : SUCCESS);
    TRY(stream_resolve(&stream));
    output_flush();
    struct work work;
    status error = launch_prepare(&work, config, function, arguments, extra);
    work.launch.caller.python = place;
    return error ? capture_break(stream, error) : stream_submit(stream, work);
}

/* An event that may come during the kernel may also come after it. */
status cuLaunchKernelEx(const struct launch_config *config, struct function *function,
                        void **arguments, void **extra) {
    TRY(config ? submit(config, function, arguments, extra) : BAD_VALUE);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const struct launch_attribute *each = &config->attributes[i];
        if (each->id == LAUNCH_PROGRAMMATIC_EVENT || each->id == LAUNCH_COMPLETION_EVENT)
            TRY(cuEventRecordWithFlags(each->value.event, config->stream, 0));
    }
    return SUCCESS;
}

status cuLaunchKernel(struct function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_bytes,
                      struct stream *stream, void **arguments, void **extra) {
    const struct launch_config config = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_bytes, stream, NULL, 0};
    return submit(&config, function, arguments, extra);
}

status cuLaunchCooperativeKernel(struct function *function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned dynamic_bytes, struct stream *stream,
                                 void **arguments) {
    const struct launch_attribute cooperative = {LAUNCH_COOPERATIVE, {.number = true}};
    const struct launch_config config = {{grid_x, grid_y, grid_z},
                                         {block_x, block_y, block_z},
                                         dynamic_bytes,
                                         stream,
                                         &cooperative,
                                         1};
    return submit(&config, function, arguments, NULL);
}
