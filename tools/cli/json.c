#include "cli/json.h"

#include "support/printable.h"

#include <stdio.h>

void json_string(const char *before, const char *text) {
    printf("%s\"", before);
    while (*text) {
        size_t length = smf_utf8_length(text);
        unsigned char first = (unsigned char)*text;
        if (!length)
            fputs("\\ufffd", stdout);
        else if (first == '"' || first == '\\')
            printf("\\%c", first);
        else if (smf_is_control(text))
            printf("\\u%04x", (unsigned char)text[length - 1]);
        else
            fwrite(text, 1, length, stdout);
        text += length ? length : 1;
    }
    putchar('"');
}
