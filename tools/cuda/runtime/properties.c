/* struct cudaDeviceProp, whose layout changes with each major version. */
#include "cuda/runtime/runtime.h"

#include <string.h>

enum { UUID_OFFSET = 256, MEMORY_OFFSET = 288, STRUCT_BYTES = RUNTIME_MAJOR == 12 ? 1032 : 1008 };

/* The fields that are not zero. An offset is 0 where a version lacks the field. */
static const struct property_field {
    enum device_attribute attribute;
    size_t offset_in_12, offset_in_13;
} fields[] = {
    {DEVICE_BLOCK_SHARED, 296, 296},
    {DEVICE_BLOCK_REGISTERS, 304, 304},
    {DEVICE_WARP_SIZE, 308, 308},
    {DEVICE_PITCH, 312, 312},
    {DEVICE_BLOCK_THREADS, 320, 320},
    {DEVICE_BLOCK_X, 324, 324},
    {DEVICE_BLOCK_Y, 328, 328},
    {DEVICE_BLOCK_Z, 332, 332},
    {DEVICE_GRID_X, 336, 336},
    {DEVICE_GRID_Y, 340, 340},
    {DEVICE_GRID_Z, 344, 344},
    {DEVICE_CONSTANT_BYTES, 352, 352},
    {DEVICE_MAJOR, 360, 360},
    {DEVICE_MINOR, 364, 364},
    {DEVICE_TEXTURE_ALIGNMENT, 368, 368},
    {DEVICE_PITCH_ALIGNMENT, 376, 376},
    {DEVICE_SMS, 388, 384},
    {DEVICE_MAPS_HOST, 400, 392},
    {DEVICE_SURFACE_ALIGNMENT, 568, 552},
    {DEVICE_COPY_ENGINES, 600, 584},
    {DEVICE_UNIFIED_ADDRESSES, 604, 588},
    {DEVICE_BUS_WIDTH, 612, 592},
    {DEVICE_L2_BYTES, 616, 596},
    {DEVICE_PERSISTING_L2, 620, 600},
    {DEVICE_SM_THREADS, 624, 604},
    {DEVICE_STREAM_PRIORITIES, 628, 608},
    {DEVICE_GLOBAL_L1, 632, 612},
    {DEVICE_LOCAL_L1, 636, 616},
    {DEVICE_SM_SHARED, 640, 624},
    {DEVICE_SM_REGISTERS, 648, 632},
    {DEVICE_MANAGED, 652, 636},
    {DEVICE_CONCURRENT_MANAGED, 676, 656},
    {DEVICE_PREEMPTS, 680, 660},
    {DEVICE_USES_HOST_POINTERS, 684, 664},
    {DEVICE_COOPERATIVE, 688, 668},
    {DEVICE_OPT_IN_SHARED, 696, 672},
    {DEVICE_SM_BLOCKS, 712, 688},
    {DEVICE_POLICY_WINDOW, 716, 692},
    {DEVICE_RESERVED_SHARED, 720, 696},
    {DEVICE_REGISTERS_HOST, 728, 704},
    {DEVICE_REGISTERS_READ_ONLY, 736, 712},
    {DEVICE_POOLS, 744, 720},
    {DEVICE_CLUSTERS, 772, 748},
    {DEVICE_CLOCK, 348, 0},
    {DEVICE_OVERLAPS_COPIES, 384, 0},
    {DEVICE_MEMORY_CLOCK, 608, 0},
    {DEVICE_DOUBLE_RATIO, 668, 0},
    {DEVICE_NUMA_NODE, 0, 760},
};

static status fill_properties(char *properties, int device) {
    if (!properties)
        return BAD_VALUE;
    size_t memory = 0;
    TRY(cuDeviceTotalMem_v2(&memory, device));
    memset(properties, 0, STRUCT_BYTES);
    memcpy(properties + MEMORY_OFFSET, &memory, sizeof memory);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        size_t offset = RUNTIME_MAJOR == 12 ? fields[i].offset_in_12 : fields[i].offset_in_13;
        int value = 0;
        TRY(cuDeviceGetAttribute(&value, fields[i].attribute, device));
        /* CUDA's hosts are little-endian, so the rest of a wider field stays zero. */
        if (offset)
            memcpy(properties + offset, &value, sizeof value);
    }
    TRY(cuDeviceGetName(properties, UUID_OFFSET, device));
    return cuDeviceGetUuid_v2(properties + UUID_OFFSET, device);
}

CALL(NEW_FORM(cudaGetDeviceProperties, _v2), (char *properties, int device),
     fill_properties(properties, device))
