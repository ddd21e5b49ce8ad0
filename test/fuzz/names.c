/* Any name can be demangled and shortened. */
#include "support/demangle.h"
#include "support/headline.h"
#include "support/shorten.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct smf_arena *arena = smf_arena_new();
    const char *name = smf_copy_text(arena, size ? (const char *)data : "", size);
    smf_shorten(arena, smf_demangle(arena, name), size % 64);
    smf_first_difference(arena, name, smf_copy_text(arena, name, strlen(name) / 2));
    const char *headline = name;
    const char *note = NULL;
    smf_fit_headline(arena, &headline, &note);
    if (strlen(headline) > SMF_WIDEST_HEADLINE)
        abort();
    smf_arena_free(arena);
    return 0;
}
