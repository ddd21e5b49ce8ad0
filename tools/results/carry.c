#include "results/carry.h"

#include <string.h>

void carry_bytes(struct wire *wire, void *bytes, size_t size) {
    if (!size)
        return;
    if (!wire->arena) {
        fwrite(bytes, size, 1, wire->file);
    } else if (wire->has_failed || fread(bytes, size, 1, wire->file) != 1) {
        wire->has_failed = true;
        memset(bytes, 0, size);
    }
}

void *carry_array(struct wire *wire, const void *items, size_t count, size_t size) {
    void *array = wire->arena ? smf_alloc(wire->arena, count, size) : (void *)items;
    carry_bytes(wire, array, count * size);
    return count ? array : NULL;
}

void carry_text(struct wire *wire, const char **text) {
    size_t length = wire->arena || !*text ? 0 : strlen(*text);
    carry_bytes(wire, &length, sizeof length);
    char *bytes = wire->arena ? smf_alloc(wire->arena, length + 1, 1) : (char *)*text;
    carry_bytes(wire, bytes, length);
    if (wire->arena)
        *text = bytes;
}
