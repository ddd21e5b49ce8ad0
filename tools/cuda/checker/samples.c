#include "cuda/checker/samples.h"

#include "cuda/checker/known_maps.h"
#include "results/record.h"

struct sampled_shape *shapes_add(struct function *function, struct launch_shape shape) {
    if (function->shape_count == MOST_SHAPES)
        return NULL;
    function->shapes =
        resize(function->shapes, function->shape_count + 1, sizeof *function->shapes);
    function->shapes[function->shape_count] = (struct sampled_shape){.shape = shape};
    return &function->shapes[function->shape_count++];
}

struct sampling {
    struct smf_device *device;
    const struct smf_launch_request *request;
    struct smf_memory_source source;
    smemfix_report *report;
    enum smf_launch_status status;
};

static void run_sample(struct smf_arena *arena, void *context) {
    struct sampling *sampling = context;
    struct smf_recording recording = {0};
    sampling->status =
        smf_device_sample(sampling->device, sampling->request, &sampling->source, &sampling->report,
                          checker.settings.records_launches ? arena : NULL, &recording);
    if (sampling->report && recording.kernel)
        smf_record_launch_in(arena, checker.session, &(struct smf_launch){.recording = &recording});
}

enum smf_launch_status sample_launch(struct smf_device *device,
                                     const struct smf_launch_request *request,
                                     struct smf_memory_source source, smemfix_report **report) {
    source.find_map = known_maps_exist() ? known_maps_find : NULL;
    struct sampling sampling = {device, request, source, NULL, SMF_LAUNCH_DONE};
    with_arena(run_sample, &sampling);
    *report = sampling.report;
    return sampling.status;
}
