#include "cuda/gpu/memory.h"

#include <sys/uio.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 10,
    LONGEST_NAP_NANOSECONDS = 200000,
    MOST_MAPPINGS = 1 << 12, /* that are joined on each side */
};

/* The work may itself wait for what the host does after this launch, so the wait has an end. */
status await_stream(struct stream *stream) {
    struct event *event = NULL;
    TRY(real.cuEventCreate(&event, EVENT_UNTIMED));
    status outcome = real.cuEventRecord(event, stream);
    double deadline = now_in_seconds() + (double)PATIENCE_SECONDS;
    struct timespec nap = {.tv_nsec = 1000};
    while ((!outcome || outcome == NOT_READY) &&
           (outcome = real.cuEventQuery(event)) == NOT_READY && now_in_seconds() < deadline) {
        nanosleep(&nap, NULL);
        nap.tv_nsec *= nap.tv_nsec < LONGEST_NAP_NANOSECONDS ? 2 : 1;
    }
    real.cuEventDestroy_v2(event);
    return outcome;
}

/* It fails, and does not crash, where the process has no memory. */
static bool read_host(uint64_t address, void *bytes, size_t size) {
    const struct iovec to = {bytes, size}, from = {pointer_to(address), size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

/* With virtual memory management, one buffer is several mappings side by side in a reserved range.
 */
static struct smf_extent join_mappings(struct smf_extent mapping, struct smf_extent reserved) {
    uint64_t low = mapping.address, high = mapping.address + mapping.size, start = 0;
    size_t size = 0;
    for (unsigned i = 0; i < MOST_MAPPINGS && low > reserved.address &&
                         !real.cuMemGetAddressRange_v2(&start, &size, low - 1) && size;
         i++)
        low = start;
    for (unsigned i = 0; i < MOST_MAPPINGS && high < reserved.address + reserved.size &&
                         !real.cuMemGetAddressRange_v2(&start, &size, high) && size;
         i++)
        high = start + size;
    return (struct smf_extent){low, high - low};
}

static bool find_in_driver(uint64_t address, struct smf_extent *allocation) {
    static const enum pointer_attribute asked[] = {POINTER_MEMORY_TYPE, POINTER_START,
                                                   POINTER_SIZE};
    int type = 0;
    struct smf_extent range = {0}, mapping = {0};
    if (real.cuPointerGetAttributes(SMF_COUNT(asked), asked,
                                    (void *[]){&type, &range.address, &range.size}, address))
        return false;
    if (!real.cuMemGetAddressRange_v2(&mapping.address, &mapping.size, address))
        *allocation = join_mappings(mapping, range.size ? range : mapping);
    else if (type == MEMORY_HOST)
        *allocation = range;
    else
        return false;
    return address - allocation->address < allocation->size;
}

static bool find(void *context, uint64_t address, struct smf_extent *allocation) {
    const struct gpu_memory *memory = context;
    struct visit visit = visit_begin(memory->context);
    bool is_found = find_in_driver(address, allocation);
    visit_end(&visit);
    char byte = 0;
    if (is_found || !memory->reaches_host || !read_host(address, &byte, 1))
        return is_found;
    *allocation = (struct smf_extent){address / SMF_PAGE_BYTES * SMF_PAGE_BYTES, SMF_PAGE_BYTES};
    return true;
}

static bool find_variable(void *context, const char *name, struct smf_extent *variable) {
    const struct gpu_memory *memory = context;
    return memory->module &&
           !real.cuModuleGetGlobal_v2(&variable->address, &variable->size, memory->module, name);
}

/* Its own stream does not wait for the program's, some of which may be running or captured. */
static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    struct gpu_memory *memory = context;
    struct visit visit = visit_begin(memory->context);
    bool is_read = (memory->stream || !real.cuStreamCreate(&memory->stream, STREAM_NON_BLOCKING)) &&
                   !real.cuMemcpyAsync((uintptr_t)bytes, address, size, memory->stream) &&
                   !real.cuStreamSynchronize(memory->stream);
    visit_end(&visit);
    return is_read;
}

struct smf_memory_source gpu_memory_open(struct gpu_memory *memory) {
    memory->reaches_host = real_attribute(DEVICE_REACHES_PAGEABLE);
    return (struct smf_memory_source){find, find_variable, read_memory, .context = memory};
}

void gpu_memory_close(struct gpu_memory *memory) {
    if (memory->stream)
        real.cuStreamDestroy_v2(memory->stream);
    memory->stream = NULL;
}
