/* Contexts. They share the one device, and each owns the memory, modules, streams and events that
 * were made in it. */
#include "cuda/driver/memory.h"
#include "cuda/driver/modules.h"
#include "cuda/driver/streams.h"

#include <string.h>

enum { MOST_PUSHED = 64 };

struct context {
    struct handle handle;
    unsigned flags, cache_config;
    size_t limits[LIMIT_COUNT];
};

static const size_t usual_limits[LIMIT_COUNT] = {[LIMIT_STACK] = 1024,
                                                 [LIMIT_PRINTF] = 8650752,
                                                 [LIMIT_HEAP] = 8 << 20,
                                                 [LIMIT_PENDING_LAUNCHES] = 2048,
                                                 [LIMIT_L2_FETCH] = 64};

static struct context *primary;
static unsigned primary_users;

static _Thread_local struct {
    struct context *items[MOST_PUSHED];
    size_t count;
} pushed;

struct context *current_context(void) {
    struct context *top = pushed.count ? pushed.items[pushed.count - 1] : NULL;
    return handle_is(top, CONTEXT) ? top : NULL;
}

static struct context *new_context(unsigned flags) {
    struct context *context = handle_new(CONTEXT, sizeof *context, NULL);
    context->flags = flags;
    memcpy(context->limits, usual_limits, sizeof usual_limits);
    return context;
}

static struct context *primary_context(void) {
    return primary = primary ? primary : new_context(0);
}

/* A GPU does not recover from a fault until the process ends. */
static void empty_context(struct context *context) {
    if (queue_synchronize(queue_last()))
        driver.fault = DEVICE_UNAVAILABLE;
    idle_device();
    streams_end_with(context);
    memory_end_with(context);
    modules_end_with(context, context == primary);
    memcpy(context->limits, usual_limits, sizeof usual_limits);
}

static status push(struct context *context) {
    if (!handle_is(context, CONTEXT))
        return BAD_CONTEXT;
    if (pushed.count == MOST_PUSHED)
        return NO_MEMORY;
    pushed.items[pushed.count++] = context;
    return SUCCESS;
}

status cuDevicePrimaryCtxRetain(struct context **context, int device) {
    ENTER(NEEDS_DEVICE);
    TRY(device ? BAD_DEVICE : ANSWER(context, primary_context()));
    primary_users++;
    return SUCCESS;
}

status cuDevicePrimaryCtxRelease_v2(int device) {
    ENTER(NEEDS_DEVICE);
    if (device || !primary_users)
        return device ? BAD_DEVICE : BAD_CONTEXT;
    if (!--primary_users)
        empty_context(primary);
    return SUCCESS;
}

status cuDevicePrimaryCtxReset_v2(int device) {
    ENTER(NEEDS_DEVICE);
    if (device)
        return BAD_DEVICE;
    empty_context(primary_context());
    return SUCCESS;
}

status cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
    ENTER(NEEDS_DEVICE);
    if (device)
        return BAD_DEVICE;
    primary_context()->flags = flags;
    return SUCCESS;
}

status cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    ENTER(NEEDS_DEVICE);
    TRY(device ? BAD_DEVICE : ANSWER(flags, primary_context()->flags));
    return ANSWER(is_active, primary_users > 0);
}

status cuCtxCreate_v2(struct context **context, unsigned flags, int device) {
    ENTER(NEEDS_DEVICE);
    TRY(device ? BAD_DEVICE : ANSWER(context, new_context(flags)));
    return push(*context);
}

status cuCtxCreate_v3(struct context **context, const void *affinities, int count, unsigned flags,
                      int device) {
    return affinities && count ? smemfix_refuse("a context with execution affinity")
                               : cuCtxCreate_v2(context, flags, device);
}

status cuCtxCreate_v4(struct context **context, const struct context_parameters *parameters,
                      unsigned flags, int device) {
    if (parameters && parameters->graphics)
        return smemfix_refuse("a context for graphics");
    return parameters ? cuCtxCreate_v3(context, parameters->affinities, parameters->affinity_count,
                                       flags, device)
                      : cuCtxCreate_v2(context, flags, device);
}

status cuCtxDestroy_v2(struct context *context) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(context, CONTEXT) || context == primary)
        return BAD_CONTEXT;
    empty_context(context);
    pushed.count -= context == current_context();
    handle_free(context);
    return SUCCESS;
}

status cuCtxPushCurrent_v2(struct context *context) {
    ENTER(NEEDS_DEVICE);
    return push(context);
}

status cuCtxPopCurrent_v2(struct context **context) {
    ENTER(NEEDS_DEVICE);
    if (!pushed.count)
        return BAD_CONTEXT;
    pushed.count--;
    if (context)
        *context = pushed.items[pushed.count];
    return SUCCESS;
}

status cuCtxSetCurrent(struct context *context) {
    ENTER(NEEDS_DEVICE);
    if (context && !handle_is(context, CONTEXT))
        return BAD_CONTEXT;
    pushed.count -= pushed.count > 0;
    return context ? push(context) : SUCCESS;
}

status cuCtxGetCurrent(struct context **context) {
    ENTER(NEEDS_DEVICE);
    return ANSWER(context, current_context());
}

static status choose(struct context **context) {
    *context = *context ? *context : current_context();
    return handle_is(*context, CONTEXT) ? SUCCESS : BAD_CONTEXT;
}

status cuCtxGetDevice_v2(int *device, struct context *context) {
    ENTER(NEEDS_DEVICE);
    TRY(choose(&context));
    return ANSWER(device, 0);
}

status cuCtxGetDevice(int *device) {
    return cuCtxGetDevice_v2(device, NULL);
}

status cuCtxGetId(struct context *context, uint64_t *id) {
    ENTER(NEEDS_DEVICE);
    TRY(choose(&context));
    return ANSWER(id, context->handle.id);
}

status cuCtxGetApiVersion(struct context *context, unsigned *version) {
    enum { FIRST_WITH_64_BITS = 3020 };
    ENTER(NEEDS_DEVICE);
    TRY(choose(&context));
    return ANSWER(version, FIRST_WITH_64_BITS);
}

status cuCtxSynchronize_v2(struct context *context) {
    ENTER(NEEDS_DEVICE);
    TRY(choose(&context));
    TRY(capture_forbids(BREAKS_EVERY_CAPTURE));
    return queue_synchronize(queue_last());
}

status cuCtxSynchronize(void) {
    return cuCtxSynchronize_v2(NULL);
}

status cuCtxGetFlags(unsigned *flags) {
    ENTER(NEEDS_CONTEXT);
    return ANSWER(flags, current_context()->flags);
}

status cuCtxSetFlags(unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    current_context()->flags = flags;
    return SUCCESS;
}

static status check_limit(enum limit limit) {
    if (limit >= LIMIT_COUNT)
        return BAD_VALUE;
    return limit == LIMIT_SYNC_DEPTH ? UNSUPPORTED_LIMIT : SUCCESS;
}

status cuCtxGetLimit(size_t *value, enum limit limit) {
    ENTER(NEEDS_CONTEXT);
    TRY(check_limit(limit));
    return ANSWER(value, current_context()->limits[limit]);
}

status cuCtxSetLimit(enum limit limit, size_t value) {
    ENTER(NEEDS_CONTEXT);
    TRY(check_limit(limit));
    current_context()->limits[limit] = value;
    return SUCCESS;
}

status cuCtxGetCacheConfig(unsigned *config) {
    ENTER(NEEDS_CONTEXT);
    return ANSWER(config, current_context()->cache_config);
}

status cuCtxSetCacheConfig(unsigned config) {
    ENTER(NEEDS_CONTEXT);
    if (config > LAST_CACHE_CONFIG)
        return BAD_VALUE;
    current_context()->cache_config = config;
    return SUCCESS;
}

status cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    ENTER(NEEDS_CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return SUCCESS;
}

/* Banks have one width on every GPU since Maxwell, which takes this setting and ignores it. */
status cuCtxGetSharedMemConfig(unsigned *config) {
    ENTER(NEEDS_CONTEXT);
    return ANSWER(config, FOUR_BYTE_BANKS);
}

status cuCtxSetSharedMemConfig(unsigned config) {
    ENTER(NEEDS_CONTEXT);
    return config > LAST_BANK_CONFIG ? BAD_VALUE : SUCCESS;
}

/* These act on a cache and on a profiler, and there is neither. */
status cuCtxResetPersistingL2Cache(void) {
    ENTER(NEEDS_CONTEXT);
    return SUCCESS;
}

status cuProfilerStart(void) {
    return cuCtxResetPersistingL2Cache();
}

status cuProfilerStop(void) {
    return cuCtxResetPersistingL2Cache();
}
