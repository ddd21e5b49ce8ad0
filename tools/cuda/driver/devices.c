/* What the program is told of the GPU. It has no textures, surfaces, peers or shared handles, and
 * says so. */
#include "cuda/driver/state.h"

#include <limits.h>
#include <string.h>

enum { KIB = 1024, FIRST_TO_RESERVE = 80, FIRST_WITH_L2_POLICIES = 80, FIRST_WITH_CLUSTERS = 90 };

/* The best-known GPU of each architecture, or the one before it. */
static const struct model {
    unsigned sm;
    int sms, sm_threads, gib;
} models[] = {
    {0, 56, 2048, 16},   {70, 80, 2048, 32},    {75, 40, 1024, 16},  {80, 108, 2048, 80},
    {86, 82, 1536, 24},  {89, 128, 1536, 24},   {90, 132, 2048, 80}, {100, 148, 2048, 180},
    {101, 20, 1536, 64}, {103, 148, 2048, 270}, {110, 20, 1536, 64}, {120, 170, 1536, 32},
};

static const int constants[DEVICE_ATTRIBUTE_COUNT] = {
    [DEVICE_BLOCK_THREADS] = 1024,
    [DEVICE_BLOCK_X] = 1024,
    [DEVICE_BLOCK_Y] = 1024,
    [DEVICE_BLOCK_Z] = 64,
    [DEVICE_GRID_X] = INT_MAX,
    [DEVICE_GRID_Y] = 65535,
    [DEVICE_GRID_Z] = 65535,
    [DEVICE_BLOCK_SHARED] = 48 * KIB,
    [DEVICE_CONSTANT_BYTES] = 64 * KIB,
    [DEVICE_WARP_SIZE] = 32,
    [DEVICE_PITCH] = INT_MAX,
    [DEVICE_BLOCK_REGISTERS] = 64 * KIB,
    [DEVICE_CLOCK] = 1980000,
    [DEVICE_TEXTURE_ALIGNMENT] = 512,
    [DEVICE_OVERLAPS_COPIES] = 1,
    [DEVICE_MAPS_HOST] = 1,
    [DEVICE_SURFACE_ALIGNMENT] = 512,
    [DEVICE_MEMORY_CLOCK] = 2619000,
    [DEVICE_BUS_WIDTH] = 5120,
    [DEVICE_L2_BYTES] = 50 * KIB * KIB,
    [DEVICE_COPY_ENGINES] = 1,
    [DEVICE_UNIFIED_ADDRESSES] = 1,
    [DEVICE_PITCH_ALIGNMENT] = 32,
    [DEVICE_STREAM_PRIORITIES] = 1,
    [DEVICE_GLOBAL_L1] = 1,
    [DEVICE_LOCAL_L1] = 1,
    [DEVICE_SM_REGISTERS] = 64 * KIB,
    [DEVICE_MANAGED] = 1,
    [DEVICE_DOUBLE_RATIO] = 2,
    [DEVICE_CONCURRENT_MANAGED] = 1,
    [DEVICE_PREEMPTS] = 1,
    [DEVICE_USES_HOST_POINTERS] = 1,
    [DEVICE_COOPERATIVE] = 1,
    [DEVICE_REGISTERS_HOST] = 1,
    [DEVICE_REGISTERS_READ_ONLY] = 1,
    [DEVICE_POOLS] = 1,
    [DEVICE_NUMA_NODE] = -1,
};

static const char bus_id[] = "0000:00:00.0";

static const struct model *model(void) {
    const struct model *found = &models[SMF_COUNT(models) - 1];
    while (found->sm > checker.sm)
        found--;
    return found;
}

static int blocks_on_one_sm(void) {
    unsigned blocks = 1;
    while (smemfix_block_budget(checker.settings.arch, blocks + 1))
        blocks++;
    return (int)blocks;
}

int device_attribute(enum device_attribute attribute) {
    int reserved = checker.sm >= FIRST_TO_RESERVE ? KIB : 0;
    switch (attribute) {
    case DEVICE_MAJOR:
        return (int)checker.sm / 10;
    case DEVICE_MINOR:
        return (int)checker.sm % 10;
    case DEVICE_SMS:
        return model()->sms;
    case DEVICE_SM_THREADS:
        return model()->sm_threads;
    case DEVICE_SM_BLOCKS:
        return blocks_on_one_sm();
    case DEVICE_RESERVED_SHARED:
        return reserved;
    case DEVICE_OPT_IN_SHARED:
        return (int)smemfix_block_budget(checker.settings.arch, 1);
    case DEVICE_SM_SHARED: /* Four blocks divide every SM evenly. */
        return 4 * ((int)smemfix_block_budget(checker.settings.arch, 4) + reserved);
    case DEVICE_PERSISTING_L2: /* These two limit hints, which change no result. */
        return checker.sm >= FIRST_WITH_L2_POLICIES ? 30 * KIB * KIB : 0;
    case DEVICE_POLICY_WINDOW:
        return checker.sm >= FIRST_WITH_L2_POLICIES ? 128 * KIB * KIB : 0;
    case DEVICE_CLUSTERS:
    case DEVICE_TENSOR_MAPS:
        return checker.sm >= FIRST_WITH_CLUSTERS;
    case DEVICE_SYNC_DOMAINS:
        return checker.sm >= FIRST_WITH_CLUSTERS ? 4 : 1;
    default:
        return constants[attribute];
    }
}

uint64_t device_memory(void) {
    return (uint64_t)model()->gib << 30;
}

status cuDriverGetVersion(int *version) {
    return ANSWER(version, STAND_IN_VERSION);
}

status cuDeviceGetCount(int *count) {
    ENTER(NEEDS_DEVICE);
    return ANSWER(count, 1);
}

status cuDeviceGet(int *device, int ordinal) {
    ENTER(NEEDS_DEVICE);
    return ordinal ? BAD_DEVICE : ANSWER(device, 0);
}

status cuDeviceGetAttribute(int *value, enum device_attribute attribute, int device) {
    ENTER(NEEDS_DEVICE);
    if (device)
        return BAD_DEVICE;
    bool exists = attribute && attribute < DEVICE_ATTRIBUTE_COUNT;
    return exists ? ANSWER(value, device_attribute(attribute)) : BAD_VALUE;
}

status cuDeviceComputeCapability(int *major, int *minor, int device) {
    TRY(cuDeviceGetAttribute(major, DEVICE_MAJOR, device));
    return cuDeviceGetAttribute(minor, DEVICE_MINOR, device);
}

status cuDeviceTotalMem_v2(size_t *bytes, int device) {
    ENTER(NEEDS_DEVICE);
    return device ? BAD_DEVICE : ANSWER(bytes, device_memory());
}

static status check_text(const char *text, int room, int device) {
    TRY(cuDeviceGet(&device, device));
    return text && room > 0 ? SUCCESS : BAD_VALUE;
}

status cuDeviceGetName(char *name, int room, int device) {
    TRY(check_text(name, room, device));
    snprintf(name, (size_t)room, "smemfix sm_%u", checker.sm);
    return SUCCESS;
}

status cuDeviceGetUuid_v2(char uuid[16], int device) {
    TRY(check_text(uuid, 16, device));
    memcpy(uuid, "smemfix: no GPU", 16);
    return SUCCESS;
}

status cuDeviceGetUuid(char uuid[16], int device) {
    return cuDeviceGetUuid_v2(uuid, device);
}

status cuDeviceGetPCIBusId(char *text, int room, int device) {
    TRY(check_text(text, room, device));
    snprintf(text, (size_t)room, "%s", bus_id);
    return SUCCESS;
}

status cuDeviceGetByPCIBusId(int *device, const char *text) {
    return text ? cuDeviceGet(device, text[strspn(text, "0:.")]) : BAD_VALUE;
}

status cuDeviceCanAccessPeer(int *can, int device, int peer) {
    return cuDeviceGet(can, device | peer);
}
