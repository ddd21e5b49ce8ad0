/* A driver for `run --gpu` to stand before. It runs no kernel. Like a real one, it has memory that
 * the host cannot address, copies that take a while, and tensor maps that only it understands. */
#include "cuda/abi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Its callers have the prototypes, and it reads only the first parameters. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { ROOM = 64 << 20, MOST = 64, POLLS_FOR_A_COPY = 3 };

static const uint64_t base = 0x7a0000000000;
static char memory[ROOM];
static struct range {
    uint64_t start, size, reserved;
} ranges[MOST];
static size_t range_count, used;

static struct {
    uint64_t to;
    const void *from;
    size_t size, polls;
} pending;

static struct stream *captured;
static _Thread_local int mode, depth;
static struct kernel_node nodes[MOST];
static size_t node_count;
static int opt_in = 48 << 10;

int launches, reads;

#define SUCCEEDS(name)                                                                             \
    int name(void) {                                                                               \
        return SUCCESS;                                                                            \
    }
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuLibraryUnload)
SUCCEEDS(cuGraphInstantiateWithFlags)

static void require(int condition, const char *fault) {
    if (!condition) {
        fprintf(stderr, "mock: %s\n", fault);
        abort();
    }
}

static int may_wait(void) {
    require(!captured || mode == CAPTURE_RELAXED, "a call has broken the capture");
    require(depth, "this thread has no context");
    return SUCCESS;
}

int cuGetProcAddress_v2(const char *name, void **address, int version, uint64_t flags,
                        int *outcome) {
    void *self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    char per_thread[64];
    snprintf(per_thread, sizeof per_thread, "%s_ptsz", name);
    *address = flags & LOOKUP_PER_THREAD ? dlsym(self, per_thread) : NULL;
    *address = *address ? *address : dlsym(self, name);
    return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute) {
    *value = attribute == DEVICE_MAJOR ? 9 : attribute == DEVICE_SMS ? 132 : 0;
    return SUCCESS;
}

int cuCtxPushCurrent_v2(void) {
    depth++;
    return SUCCESS;
}

int cuCtxPopCurrent_v2(void) {
    depth--;
    return SUCCESS;
}

int cuThreadExchangeStreamCaptureMode(int *other) {
    int old = mode;
    mode = *other;
    *other = old;
    return SUCCESS;
}

/* Memory. */

/* Several pieces lie side by side in one reserved range. */
uint64_t allocate(size_t size, size_t pieces) {
    uint64_t start = base + used;
    for (size_t i = 0; i < pieces; i++)
        ranges[range_count++] = (struct range){start + (i * size), size, start};
    used += ((size * pieces) + 4095) / 4096 * 4096 + 4096;
    return start;
}

char *host_view(uint64_t address) {
    return memory + (address - base);
}

static const struct range *range_at(uint64_t address) {
    for (size_t i = 0; i < range_count; i++)
        if (address - ranges[i].start < ranges[i].size)
            return &ranges[i];
    return NULL;
}

int cuMemGetAddressRange_v2(uint64_t *start, size_t *size, uint64_t address) {
    if (!range_at(address))
        return NOT_FOUND;
    *start = range_at(address)->start;
    *size = range_at(address)->size;
    return SUCCESS;
}

int cuPointerGetAttributes(unsigned count, const int *asked, void **values, uint64_t address) {
    const struct range *range = range_at(address);
    uint64_t size = 0;
    for (size_t i = 0; range && i < range_count; i++)
        size += ranges[i].reserved == range->reserved ? ranges[i].size : 0;
    for (unsigned i = 0; range && i < count; i++)
        if (asked[i] == POINTER_MEMORY_TYPE)
            *(int *)values[i] = MEMORY_DEVICE;
        else
            *(uint64_t *)values[i] = asked[i] == POINTER_START ? range->reserved : size;
    return SUCCESS;
}

int cuMemcpyAsync(void *to, uint64_t from, size_t size, struct stream *stream) {
    require(stream == (struct stream *)&reads, "a copy is on a stream of the program's");
    require(range_at(from) && range_at(from + size - 1), "a copy is not from one allocation");
    memcpy(to, host_view(from), size);
    reads++;
    return may_wait();
}

/* Streams. */

void copy_later(uint64_t to, const void *from, size_t size) {
    pending = (__typeof__(pending)){to, from, size, POLLS_FOR_A_COPY};
}

int cuEventRecord(void *event, struct stream *stream) {
    require(stream != captured, "an event is captured");
    return may_wait();
}

int cuEventQuery(void) {
    if (pending.polls == 1)
        memcpy(host_view(pending.to), pending.from, pending.size);
    pending.polls -= pending.polls != 0;
    return pending.polls ? NOT_READY : may_wait();
}

int cuStreamCreate(void **stream, unsigned flags) {
    require(flags == STREAM_NON_BLOCKING, "a stream waits for the legacy one");
    *stream = &reads;
    return may_wait();
}

int cuStreamSynchronize(void) {
    return may_wait();
}

int cuStreamGetCtx(struct stream *stream, void **context) {
    *context = &depth;
    return SUCCESS;
}

void capture(struct stream *stream) {
    captured = stream;
}

int cuStreamIsCapturing(struct stream *stream, int *state) {
    *state = stream == captured;
    return SUCCESS;
}

/* Code. */

int cuLibraryLoadData(void **library) {
    *library = malloc(1);
    return SUCCESS;
}

int cuLibraryGetKernel(void **kernel) {
    *kernel = malloc(2);
    return SUCCESS;
}

int cuKernelGetFunction(void **function, char *kernel) {
    *function = kernel + 1;
    return SUCCESS;
}

int cuFuncGetModule(void **module) {
    *module = memory;
    return SUCCESS;
}

/* The first allocation is the one variable. */
int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *name) {
    return strcmp(name, "stride") == 0 ? cuMemGetAddressRange_v2(address, size, base) : NOT_FOUND;
}

int cuFuncGetAttribute(int *value, int attribute) {
    *value = attribute == FUNCTION_DYNAMIC_BYTES ? opt_in : attribute == FUNCTION_PTX_ARCH ? 90 : 0;
    return SUCCESS;
}

int cuTensorMapEncodeTiled(uint8_t *map, unsigned type, unsigned rank, uint64_t address) {
    for (unsigned i = 0; i < 128; i++)
        map[i] = (uint8_t)(0xa5 + (i * 7) + (address >> (i % 8 * 8)));
    return SUCCESS;
}

int cuLaunchKernel(struct function *function, unsigned x, unsigned y, unsigned z, unsigned threads,
                   unsigned rows, unsigned layers, unsigned dynamic_bytes, struct stream *stream) {
    require(!depth && mode == CAPTURE_GLOBAL, "the thread's state was not restored");
    if (dynamic_bytes > (unsigned)opt_in)
        return BAD_VALUE;
    if (stream && stream == captured)
        nodes[node_count++] = (struct kernel_node){
            .kernel = function, .grid = {x, y, z}, .block = {threads, rows, layers}};
    else
        launches++;
    return SUCCESS;
}

int cuLaunchKernel_ptsz(void) {
    launches += 1000;
    return SUCCESS;
}

/* Graphs: there is one. */

int cuGraphGetNodes(void *graph, struct kernel_node **list, size_t *count) {
    for (size_t i = 0; list && i < node_count; i++)
        list[i] = &nodes[i];
    *count = node_count;
    return SUCCESS;
}

int cuGraphNodeGetType(void *node, int *type) {
    *type = NODE_KERNEL;
    return SUCCESS;
}

int cuGraphKernelNodeGetParams_v2(const struct kernel_node *node, struct kernel_node *parameters) {
    *parameters = *node;
    return SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
