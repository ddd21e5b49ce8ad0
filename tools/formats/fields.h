/* Takes values out of a launch file's JSON, and names the place of the first fault. */
#ifndef SMF_FIELDS_H
#define SMF_FIELDS_H

#include "support/arena.h"

#include <json-c/json.h>
#include <stdint.h>

struct file_reader {
    struct smf_arena *arena;
    const char *fault;
};

/* A value and its place, as "launches[1].args[0]". The value is NULL if it is absent or null. */
struct field {
    struct file_reader *reader;
    json_object *value;
    const struct field *parent;
    const char *key; /* NULL in a list */
    size_t index;
};

struct field field_member(const struct field *object, const char *key);
struct field field_item(const struct field *list, size_t index);
/* A list of one stands for its item. */
struct field field_unlisted(struct field field);

/* Returns false. Only the first fault is kept. */
bool field_fail(const struct field *field, const char *format, ...) SMF_PRINTF(2, 3);

static inline bool field_is(const struct field *field, json_type type) {
    return json_object_is_type(field->value, type);
}

/* Each of these fails unless the value is of its kind. */

/* `keys` is as "box, element". */
bool field_has_only(const struct field *object, const char *keys);
/* Of a list, or 0 if it is absent. */
size_t field_count(const struct field *list);
const char *field_text(const struct field *field);
/* A number may be in quotes, and then in hexadecimal too. A negative one gives its bits. */
uint64_t field_bits(const struct field *field);
double field_real(const struct field *field);
uint64_t field_within(const struct field *field, uint64_t least, uint64_t most);
/* One number, or a list of up to `room`; those that it lacks are 1. */
void field_shape(const struct field *field, uint32_t *sizes, size_t room, uint32_t most);

#endif
