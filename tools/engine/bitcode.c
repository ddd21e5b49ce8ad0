/* The format is in LLVM's "Bitcode File Format". */
#include "engine/bitcode.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* These two are numbered as in the bitstream, and compared. */
enum { END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD, FIRST_ABBREVIATION };
enum { LITERAL, FIXED, VARIABLE, ARRAY, CHAR6, BLOB };
enum { MODULE_BLOCK = 8, IDENTIFICATION_BLOCK = 13 };
enum { PRODUCER_RECORD = 1, VERSION_RECORD = 1, GLOBAL_RECORD = 7, FUNCTION_RECORD = 8 };
enum { MOST_ABBREVIATIONS = 16, MOST_FIELDS = 32, WRAPPER_OFFSET_FIELD = 8 };

static const char magic[] = "BC\xc0\xde";
static const char wrapper_magic[] = "\xde\xc0\x17\x0b";

struct bit_stream {
    const unsigned char *bytes;
    uint64_t position, size; /* in bits */
    bool failed;
};

struct abbreviated_field {
    unsigned encoding;
    uint64_t value;
};

struct bitcode_block {
    unsigned id_width;
    size_t abbreviation_count;
    struct abbreviation {
        size_t count;
        struct abbreviated_field fields[MOST_FIELDS];
    } abbreviations[MOST_ABBREVIATIONS];
};

/* The code, then the first operands. */
struct record {
    size_t count;
    uint64_t values[MOST_FIELDS];
};

static uint64_t read_fixed(struct bit_stream *stream, uint64_t width) {
    stream->failed |= width > 64 || width > stream->size - stream->position;
    if (stream->failed)
        return 0;
    const unsigned char *byte = stream->bytes + (stream->position / 8);
    uint64_t skipped = stream->position % 8;
    stream->position += width;
    uint64_t value = 0;
    for (uint64_t done = 0; done < width; done += 8 - skipped, skipped = 0)
        value |= (uint64_t)(*byte++ >> skipped) << done;
    return width < 64 ? value & (((uint64_t)1 << width) - 1) : value;
}

static uint64_t read_variable(struct bit_stream *stream, uint64_t width) {
    stream->failed |= width < 2 || width > 32;
    uint64_t value = 0;
    for (uint64_t shift = 0; shift < 64 && !stream->failed; shift += width - 1) {
        uint64_t part = read_fixed(stream, width);
        uint64_t goes_on = (uint64_t)1 << (width - 1);
        value |= (part & ~goes_on) << shift;
        if (!(part & goes_on))
            return value;
    }
    stream->failed = true;
    return 0;
}

static void skip_to_word(struct bit_stream *stream) {
    read_fixed(stream, (32 - stream->position % 32) % 32);
}

static uint64_t read_field(struct bit_stream *stream, struct abbreviated_field field) {
    static const char char6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    if (field.encoding == LITERAL)
        return field.value;
    if (field.encoding == FIXED || (field.encoding == VARIABLE && !field.value))
        return read_fixed(stream, field.value);
    if (field.encoding == VARIABLE)
        return read_variable(stream, field.value);
    stream->failed |= field.encoding != CHAR6;
    return (uint64_t)char6[read_fixed(stream, 6)];
}

static void read_fields(struct bit_stream *stream, struct record *record,
                        struct abbreviated_field field, uint64_t count) {
    stream->failed |= count > stream->size - stream->position + 1;
    for (uint64_t i = 0; i < count && !stream->failed; i++) {
        uint64_t before = stream->position;
        uint64_t value = read_field(stream, field);
        stream->failed |= count > 1 && stream->position == before;
        if (record->count < MOST_FIELDS)
            record->values[record->count++] = value;
    }
}

static void read_abbreviation(struct bit_stream *stream, struct bitcode_block *block) {
    uint64_t count = read_variable(stream, 5);
    stream->failed |= count > MOST_FIELDS || block->abbreviation_count == MOST_ABBREVIATIONS;
    if (stream->failed)
        return;
    struct abbreviation *abbreviation = &block->abbreviations[block->abbreviation_count++];
    abbreviation->count = count;
    for (struct abbreviated_field *field = abbreviation->fields;
         field != abbreviation->fields + count; field++) {
        bool is_literal = read_fixed(stream, 1);
        *field =
            (struct abbreviated_field){is_literal ? LITERAL : (unsigned)read_fixed(stream, 3), 0};
        if (field->encoding <= VARIABLE)
            field->value = read_variable(stream, is_literal ? 8 : 5);
    }
}

static void read_record(struct bit_stream *stream, const struct bitcode_block *block, uint64_t id,
                        struct record *record) {
    const struct abbreviated_field plain = {VARIABLE, 6};
    *record = (struct record){0};
    if (id == PLAIN_RECORD) {
        read_fields(stream, record, plain, 1);
        read_fields(stream, record, plain, read_field(stream, plain));
        return;
    }
    stream->failed |= id - FIRST_ABBREVIATION >= block->abbreviation_count;
    if (stream->failed)
        return;
    const struct abbreviation *abbreviation = &block->abbreviations[id - FIRST_ABBREVIATION];
    for (size_t i = 0; i < abbreviation->count; i++) {
        bool is_array = abbreviation->fields[i].encoding == ARRAY && i + 1 < abbreviation->count;
        i += is_array;
        read_fields(stream, record, abbreviation->fields[i],
                    is_array ? read_field(stream, plain) : 1);
    }
}

/* Returns the block's id, and sets where it ends. */
static uint64_t enter_block(struct bit_stream *stream, unsigned *id_width, uint64_t *end) {
    uint64_t id = read_variable(stream, 8);
    *id_width = (unsigned)read_variable(stream, 4);
    skip_to_word(stream);
    uint64_t length = 32 * read_fixed(stream, 32);
    stream->failed |= length > stream->size - stream->position || *id_width < 2;
    *end = stream->failed ? stream->position : stream->position + length;
    return id;
}

/* Passes over nested blocks. Returns false at the end of this one. */
static bool next_record(struct bit_stream *stream, struct bitcode_block *block,
                        struct record *record) {
    while (!stream->failed) {
        uint64_t id = read_fixed(stream, block->id_width);
        unsigned width = 0;
        uint64_t end = 0;
        if (id == END_BLOCK)
            return false;
        if (id == ENTER_BLOCK) {
            enter_block(stream, &width, &end);
            stream->position = end;
        } else if (id == DEFINE_ABBREVIATION) {
            read_abbreviation(stream, block);
        } else {
            read_record(stream, block, id, record);
            return !stream->failed;
        }
    }
    return false;
}

/* As in "LLVM21.1.8". */
static unsigned read_producer(struct bit_stream *stream, struct bitcode_block *block) {
    struct record record;
    if (!next_record(stream, block, &record) || record.values[0] != PRODUCER_RECORD)
        return 0;
    char name[MOST_FIELDS] = "";
    for (size_t i = 1; i < record.count; i++)
        name[i - 1] = (char)record.values[i];
    return strncmp(name, "LLVM", 4) == 0 ? (unsigned)strtoul(name + 4, NULL, 10) : 0;
}

static bool may_have_shared_variables(struct bit_stream *stream, struct bitcode_block *block) {
    enum { HAS_VALUE_TYPE = 2, SPACE_SHIFT = 2, SHARED_SPACE = 3 };
    size_t flags_field = 2;
    for (struct record record; next_record(stream, block, &record);) {
        /* LLVM writes the variables first, and libdevice has hundreds of functions. */
        if (record.values[0] == FUNCTION_RECORD)
            return false;
        /* From version 2 on, a name's offset and size come first. */
        if (record.values[0] == VERSION_RECORD && record.values[1] >= 2)
            flags_field = 4;
        uint64_t flags = record.values[flags_field];
        if (record.values[0] == GLOBAL_RECORD &&
            (!(flags & HAS_VALUE_TYPE) || flags >> SPACE_SHIFT == SHARED_SPACE))
            return true;
    }
    return stream->failed;
}

static bool starts_with(const char *bytes, size_t size, const char *four) {
    return size >= 4 && memcmp(bytes, four, 4) == 0;
}

bool smf_is_bitcode(const char *bytes, size_t size) {
    return starts_with(bytes, size, magic) || starts_with(bytes, size, wrapper_magic);
}

struct smf_bitcode_summary smf_summarize_bitcode(const char *bytes, size_t size) {
    struct smf_bitcode_summary summary = {.may_have_shared_variables = true};
    struct bit_stream stream = {(const unsigned char *)bytes, 0, (uint64_t)size * 8, false};
    if (starts_with(bytes, size, wrapper_magic)) {
        read_fixed(&stream, (uint64_t)WRAPPER_OFFSET_FIELD * 8);
        uint64_t offset = read_fixed(&stream, 32);
        stream.position = offset < size ? offset * 8 : stream.size;
    }
    read_fixed(&stream, 32);
    while (read_fixed(&stream, 2) == ENTER_BLOCK && !stream.failed) {
        struct bitcode_block block = {0};
        uint64_t end = 0;
        uint64_t id = enter_block(&stream, &block.id_width, &end);
        if (id == IDENTIFICATION_BLOCK)
            summary.llvm_major = read_producer(&stream, &block);
        if (id == MODULE_BLOCK) {
            summary.may_have_shared_variables = may_have_shared_variables(&stream, &block);
            break;
        }
        stream.position = end;
    }
    return summary;
}
