#ifndef SMF_JSON_H
#define SMF_JSON_H

/* Prints `before`, then `text` as a JSON string, on standard output. A byte that is not UTF-8
 * becomes U+FFFD. */
void json_string(const char *before, const char *text);

static inline const char *json_bool(int value) {
    return value ? "true" : "false";
}

#endif
