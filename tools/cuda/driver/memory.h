/* Allocations of every kind. */
#ifndef SMF_CUDA_MEMORY_H
#define SMF_CUDA_MEMORY_H

#include "cuda/driver/addresses.h"
#include "cuda/driver/state.h"

enum memory_kind { DEVICE_MEMORY, MANAGED_MEMORY, PINNED_MEMORY, REGISTERED_MEMORY };

struct allocation {
    struct handle handle;
    struct range range;
    enum memory_kind kind;
    unsigned flags;
    struct pool *pool;
};

status memory_allocate(void **pointer, struct allocation wanted);

/* Makes the host's own bytes device memory, with a name for findings. */
status memory_lend(void *bytes, size_t size, const char *name);

/* The one that starts here, or NULL. */
struct allocation *memory_at(const void *pointer);
void memory_release(struct allocation *allocation);
void memory_end_with(const struct context *context);

/* Copies the one that holds this address, which may be a module's variable. */
bool memory_find(uint64_t address, struct allocation *found);

/* Whether a kernel may wait for the host to change some memory. */
bool memory_is_shared_with_host(void);
void memory_share_variable(void);

/* pools.c. */
void pool_take_back(struct pool *pool, uint64_t size);

#endif
