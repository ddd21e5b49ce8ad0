/* Whatever the bytes, the walk ends and stays inside them. */
#include "binaries/walk.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void unpack(void *context, const struct found_module *module) {
    enum { LARGEST = 1 << 20 };
    (void)context;
    if (module->payload.unpacked_size > LARGEST)
        return;
    char *buffer = malloc(module->payload.unpacked_size + 1);
    if (buffer)
        payload_unpack(&module->payload, buffer);
    free(buffer);
}

static void require_reason(void *context, const char *name, enum gap_kind kind,
                           const char *reason) {
    (void)context, (void)kind;
    if (!*name || !*reason)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct walker walker = {smf_arena_new(), "", size % 2, NULL, unpack, require_reason};
    /* libelf may write to it. */
    char *copy = memcpy(smf_alloc(walker.arena, size, 1), data, size);
    walk_bytes(&walker, "input", (struct span){copy, size});
    smf_arena_free(walker.arena);
    return 0;
}
