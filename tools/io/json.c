#include "io/json.h"

#include "support/printable.h"

#include <inttypes.h>

static size_t plain_length(const char *text) {
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
           text[length] != '\\' && text[length] != '<')
        length++;
    return length;
}

static void put_string(const struct json *json, const char *text) {
    FILE *file = json->file;
    putc('"', file);
    while (*text) {
        size_t length = plain_length(text);
        length = length ? length : smf_utf8_length(text);
        if (!length)
            fputs("\\ufffd", file);
        else if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else if (smf_is_control(text) || (*text == '<' && json->is_in_html))
            fprintf(file, "\\u%04x", smf_code_point(text, length));
        else
            fwrite(text, 1, length, file);
        text += length ? length : 1;
    }
    putc('"', file);
}

/* An object in an array gets a line of its own, which suits diff and grep. */
static void start_value(struct json *json, const char *key, bool is_object) {
    if (json->needs_comma)
        putc(',', json->file);
    if (is_object && !key && json->depth)
        fprintf(json->file, "\n%*s", (int)json->depth, "");
    else if (json->needs_comma)
        putc(' ', json->file);
    if (key) {
        put_string(json, key);
        fputs(": ", json->file);
    }
    json->needs_comma = true;
}

void json_open(struct json *json, const char *key, char bracket) {
    start_value(json, key, bracket == '{');
    putc(bracket, json->file);
    json->depth++;
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket) {
    json->depth--;
    if (json->depth == 1 && bracket == ']' && json->needs_comma)
        putc('\n', json->file);
    putc(bracket, json->file);
    json->needs_comma = true;
    if (!json->depth)
        putc('\n', json->file);
}

void json_text(struct json *json, const char *key, const char *text) {
    start_value(json, key, false);
    put_string(json, text);
}

void json_number(struct json *json, const char *key, uint64_t number) {
    json_number_or_null(json, key, true, number);
}

void json_signed(struct json *json, const char *key, int64_t number) {
    start_value(json, key, false);
    fprintf(json->file, "%" PRId64, number);
}

void json_number_or_null(struct json *json, const char *key, bool is_known, uint64_t number) {
    start_value(json, key, false);
    if (is_known)
        fprintf(json->file, "%" PRIu64, number);
    else
        fputs("null", json->file);
}

void json_bool(struct json *json, const char *key, bool value) {
    start_value(json, key, false);
    fputs(value ? "true" : "false", json->file);
}
