/* Writes JSON as it goes, so that a report of any size needs no memory, and a build no library. */
#ifndef SMF_JSON_H
#define SMF_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with {.file = FILE}. */
struct json {
    FILE *file;
    bool is_in_html; /* so no '<' may be written as it is */
    unsigned depth;
    bool needs_comma;
};

/* `key` is NULL at the top and inside an array. `bracket` is one of "{[" or "}]". */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* A byte that is not UTF-8 becomes U+FFFD. */
void json_text(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, uint64_t number);
void json_signed(struct json *json, const char *key, int64_t number);
void json_number_or_null(struct json *json, const char *key, bool is_known, uint64_t number);
void json_bool(struct json *json, const char *key, bool value);

#endif
