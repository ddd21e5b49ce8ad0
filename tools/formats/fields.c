#if SMF_HAS_JSON

#include "formats/fields.h"

#include "io/json_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct field field_member(const struct field *object, const char *key) {
    return (struct field){object->reader, json_object_object_get(object->value, key), object, key,
                          0};
}

struct field field_item(const struct field *list, size_t index) {
    return (struct field){list->reader, json_object_array_get_idx(list->value, index), list, NULL,
                          index};
}

struct field field_unlisted(struct field field) {
    if (field_is(&field, json_type_array) && json_object_array_length(field.value) == 1)
        field.value = json_object_array_get_idx(field.value, 0);
    return field;
}

static const char *place_of(const struct field *field) {
    struct smf_arena *arena = field->reader->arena;
    if (!field->parent)
        return field->key;
    return field->key ? smf_format(arena, "%s.%s", place_of(field->parent), field->key)
                      : smf_format(arena, "%s[%zu]", place_of(field->parent), field->index);
}

bool field_fail(const struct field *field, const char *format, ...) {
    struct file_reader *reader = field->reader;
    va_list arguments;
    va_start(arguments, format);
    if (!reader->fault)
        reader->fault = smf_format(reader->arena, "%s: %s", place_of(field),
                                   smf_vformat(reader->arena, format, arguments));
    va_end(arguments);
    return false;
}

static bool expected(const struct field *field, const char *what) {
    return field_fail(field, "expected %s, not %.40s", what,
                      json_object_to_json_string_ext(field->value, JSON_C_TO_STRING_PLAIN));
}

static bool is_among(const char *key, const char *list) {
    size_t length = strlen(key);
    for (const char *at = list; *at; at += strspn(at, ", ")) {
        size_t word = strcspn(at, ",");
        if (word == length && memcmp(at, key, length) == 0)
            return true;
        at += word;
    }
    return false;
}

bool field_has_only(const struct field *object, const char *keys) {
    if (!field_is(object, json_type_object))
        return field_fail(object, "expected an object with the fields %s", keys);
    json_object_object_foreach(object->value, key, value) {
        (void)value;
        if (!is_among(key, keys) && !json_file_is_remark(key))
            field_fail(object, "unknown field '%s'; the fields are %s", key, keys);
    }
    return !object->reader->fault;
}

size_t field_count(const struct field *list) {
    if (field_is(list, json_type_array))
        return json_object_array_length(list->value);
    return list->value && expected(list, "a list");
}

const char *field_text(const struct field *field) {
    const char *text =
        field_is(field, json_type_string) ? json_object_get_string(field->value) : NULL;
    if (text && strlen(text) == (size_t)json_object_get_string_len(field->value))
        return text;
    expected(field, "a text with no NUL");
    return "";
}

static bool ends_number(const struct field *field, const char *start, const char *end) {
    if (*end == ',')
        return field_fail(field, "'%.40s' could be one number or several; write 1024 or [32, 8]",
                          start);
    return (end > start && !errno && !end[strspn(end, " \t")]) || expected(field, "a number");
}

/* Spreadsheets write 256 as 256.0. */
uint64_t field_bits(const struct field *field) {
    double real = json_object_get_double(field->value);
    if (field_is(field, json_type_double) && real > -0x1p63 && real < 0x1p63 &&
        real == (double)(int64_t)real)
        return (uint64_t)(int64_t)real;
    if (field_is(field, json_type_int) || field_is(field, json_type_boolean))
        return real < 0 ? (uint64_t)json_object_get_int64(field->value)
                        : json_object_get_uint64(field->value);
    if (!field_is(field, json_type_string))
        return expected(field, field_is(field, json_type_double) ? "a whole number" : "a number");
    const char *text = field_text(field);
    char *end = NULL;
    errno = 0;
    uint64_t bits = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    return ends_number(field, text, end) ? bits : 0;
}

double field_real(const struct field *field) {
    if (field_is(field, json_type_double) || field_is(field, json_type_int) ||
        field_is(field, json_type_boolean))
        return json_object_get_double(field->value);
    if (!field_is(field, json_type_string))
        return expected(field, "a number");
    const char *text = field_text(field);
    char *end = NULL;
    double real = strtod(text, &end);
    errno = 0;
    return ends_number(field, text, end) ? real : 0;
}

uint64_t field_within(const struct field *field, uint64_t least, uint64_t most) {
    uint64_t number = field_bits(field);
    if (number >= least && number <= most)
        return number;
    expected(field, smf_format(field->reader->arena, "a number from %" PRIu64 " to %" PRIu64, least,
                               most));
    return least;
}

/* As the command line has it: "32x8". */
static void read_product(const struct field *field, uint32_t *sizes, size_t room, uint32_t most) {
    const char *text = field_text(field);
    char *end = (char *)text;
    errno = 0;
    for (size_t i = 0; i < room && (!i || *end == 'x'); i++) {
        const char *start = end + (i != 0);
        start += strspn(start, " \t");
        uint64_t size = strtoull(start, &end, strncmp(start, "0x", 2) == 0 ? 16 : 10);
        end += strspn(end, " \t");
        sizes[i] = (uint32_t)size;
        if (!size || size > most)
            expected(field, smf_format(field->reader->arena, "numbers from 1 to %u", most));
    }
    ends_number(field, text, end);
}

void field_shape(const struct field *field, uint32_t *sizes, size_t room, uint32_t most) {
    for (size_t i = 0; i < room; i++)
        sizes[i] = 1;
    if (field_is(field, json_type_string)) {
        read_product(field, sizes, room, most);
    } else if (!field_is(field, json_type_array)) {
        *sizes = (uint32_t)field_within(field, 1, most);
    } else if (field_count(field) - 1 >= room) {
        expected(field, smf_format(field->reader->arena, "1 to %zu numbers", room));
    } else {
        for (size_t i = 0; i < field_count(field); i++) {
            struct field item = field_item(field, i);
            sizes[i] = (uint32_t)field_within(&item, 1, most);
        }
    }
}

#else

typedef int without_json; /* C forbids an empty file */

#endif
