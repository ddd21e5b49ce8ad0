/* What the user or a host says of a kernel's launch. docs/simulation.md has the notation.
 *
 * This is for smemfix's own tools, and is not installed. */
#ifndef SMF_LAUNCH_H
#define SMF_LAUNCH_H

#include "recording.h"
#include "smemfix.h"

#include <stdint.h>

enum { SMF_MOST_THREADS = 1024, SMF_LARGEST_CLUSTER = 16, SMF_MOST_DYNAMIC_BYTES = 1 << 23 };

enum smf_argument_kind {
    SMF_ARGUMENT_UNKNOWN,
    SMF_ARGUMENT_INTEGER,
    SMF_ARGUMENT_REAL,
    SMF_ARGUMENT_BUFFER,
    SMF_ARGUMENT_STRUCT,
    SMF_ARGUMENT_TENSOR_MAP,
};

enum smf_contents {
    SMF_CONTENTS_UNKNOWN,
    SMF_CONTENTS_LISTED,
    SMF_CONTENTS_IOTA,
    SMF_CONTENTS_FILL
};

struct smf_tensor_map {
    uint32_t box[5]; /* in elements, innermost first; 1 past the last dimension */
    uint32_t element_bytes;
    uint32_t swizzle; /* 0, 32, 64 or 128 */
};

typedef SMF_VECTOR(struct smf_argument) smf_arguments;

struct smf_argument {
    enum smf_argument_kind kind;
    uint64_t offset; /* of a field, in its struct */
    uint8_t bytes;   /* of a number or of a buffer's elements, where a type is given; else 0 */
    int64_t integer;
    double real;
    enum smf_contents contents;
    bool has_real_elements;
    SMF_VECTOR(int64_t) elements; /* their bits, as `integer` has those of a buffer's filling */
    smf_arguments fields;         /* of a struct; or the tensor maps in a buffer */
    struct smf_tensor_map map;
};

/* All zeros says nothing. */
struct smf_launch {
    const char *kernels; /* a glob, or NULL for all */
    uint32_t block[3], grid[3], cluster[3];
    bool has_dynamic_bytes;
    uint32_t dynamic_bytes;
    const char *arguments_text; /* for messages; NULL if none were given */
    smf_arguments arguments;
    /* NULL, or all of the launch. It is for the one kernel that it names. */
    const struct smf_recording *recording;
};

typedef SMF_VECTOR(struct smf_launch) smf_launches;

/* As smemfix_options_add_launch. The options borrow all that the launch points to. */
smemfix_status smf_options_add_launch(smemfix_options *options, const struct smf_launch *launch);

static inline uint64_t smf_volume(const uint32_t shape[3]) {
    uint64_t area = (uint64_t)shape[0] * shape[1];
    return area >> 32 ? UINT32_MAX : area * shape[2];
}

/* A number has 32 bits unless its type is given. */
static inline unsigned smf_field_bytes(const struct smf_argument *field) {
    if (field->kind == SMF_ARGUMENT_BUFFER || field->kind == SMF_ARGUMENT_TENSOR_MAP)
        return 8;
    return field->bytes ? field->bytes : 4;
}

/* The bytes of the type that this names, as "u32" does; else 0. */
unsigned smf_bytes_of_type(const char *name);

/* The bits of a float or a double. */
uint64_t smf_real_bits(double real, unsigned bytes);

bool smf_is_launch_option(const char *name, size_t length);

/* Returns what is wrong with the value, or NULL. */
const char *smf_launch_set(struct smf_arena *arena, struct smf_launch *launch, const char *name,
                           const char *value);

/* In the notation, for messages. A long list is cut short. */
const char *smf_say_given_arguments(struct smf_arena *arena, const smf_arguments *arguments);

/* Takes from `other` whatever `launch` does not say. */
void smf_launch_complete(struct smf_launch *launch, const struct smf_launch *other);

#endif
