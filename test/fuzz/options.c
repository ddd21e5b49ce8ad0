/* Whatever the text, the parser either takes it or says why not. */
#include "smemfix.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    smemfix_options *options = smemfix_options_new();
    if (smemfix_options_parse(options, text) != SMEMFIX_OK && !*smemfix_options_error(options))
        abort();
    if (smemfix_options_set(options, text) != SMEMFIX_OK && !*smemfix_options_error(options))
        abort();
    smemfix_options_free(options);
    free(text);
    return 0;
}
