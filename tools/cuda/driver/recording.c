#include "cuda/driver/recording.h"

#include "cuda/checker/reports.h"
#include "cuda/checker/samples.h"

#include <string.h>

/* Of one shape, each with other numbers among its arguments. */
enum { MOST_VARIANTS = 4 };

static uint64_t hash_scalars(const struct function *function, const char *parameters) {
    uint64_t hash = 0;
    size_t size = function->facts->parameter_bytes;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, parameters + at, size - at < sizeof word ? size - at : sizeof word);
        hash = smf_hash_scalar(hash, word);
    }
    return hash;
}

bool recording_is_due(struct function *function, const struct smf_launch_request *request) {
    const uint32_t *grid = request->grid, *block = request->block, *cluster = request->cluster;
    const struct launch_shape shape = {{grid[0], grid[1], grid[2]},
                                       {block[0], block[1], block[2]},
                                       request->dynamic_bytes,
                                       {cluster[0], cluster[1], cluster[2]}};
    uint64_t scalars = hash_scalars(function, request->parameters);
    size_t variants = 0;
    for (size_t i = 0; i < function->shape_count; i++) {
        if (memcmp(&function->shapes[i].shape, &shape, sizeof shape) != 0)
            continue;
        if (function->shapes[i].scalars == scalars || ++variants == MOST_VARIANTS)
            return false;
    }
    enum smf_launch_status refusal = smf_device_admit(driver.device, request);
    if (!kernel_is_selected(function->name) || (refusal && refusal != SMF_LAUNCH_OVER_BUDGET))
        return false;
    struct sampled_shape *added = shapes_add(function, shape);
    if (added)
        added->scalars = scalars;
    else
        report_gap(function, GAP_NOTE, "was not recorded, since 64 others of it were");
    return added;
}

static bool find(void *function, uint64_t address, struct smf_extent *allocation) {
    (void)function;
    const struct smf_mapping *mapping = smf_device_find(driver.device, address);
    if (mapping)
        *allocation = (struct smf_extent){mapping->address, mapping->size};
    return mapping && mapping->size;
}

static bool find_variable(void *function, const char *name, struct smf_extent *variable) {
    const struct smf_mapping *mapping =
        smf_image_variable(((struct function *)function)->module->image, name);
    if (mapping)
        *variable = (struct smf_extent){mapping->address, mapping->size};
    return mapping;
}

static bool read_memory(void *function, uint64_t address, void *bytes, size_t size) {
    (void)function;
    const struct smf_mapping *mapping = smf_device_find(driver.device, address);
    if (mapping)
        memcpy(bytes, (const char *)mapping->bytes + (address - mapping->address), size);
    return mapping;
}

void recording_make(struct function *function, const struct smf_launch_request *request) {
    smemfix_report *report = NULL;
    sample_launch(driver.device, request,
                  (struct smf_memory_source){find, find_variable, read_memory, .context = function},
                  &report);
    if (!report)
        out_of_memory();
    smemfix_report_free(report);
}
