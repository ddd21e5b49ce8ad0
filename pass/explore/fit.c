/* Whether a launch fits its kernel. */
#include "explore/maps.h"

#include <inttypes.h>
#include <string.h>

enum { POINTER_BYTES = 8, MOST_LISTED = 64 };

static const char *describe_parameter(struct smf_arena *arena,
                                      const struct smf_parameter *parameter) {
    if (parameter->is_array)
        return smf_format(arena, "a struct of %u bytes", parameter->size);
    if (parameter->type.kind == SMF_TYPE_FLOAT)
        return smf_format(arena, "f%u", parameter->type.bits);
    return smf_format(arena, "%u bits", parameter->type.bits);
}

static const char *list_parameters(struct smf_arena *arena, const smf_parameters *parameters) {
    const char *list = parameters->count ? "its parameters are" : "it has no parameters";
    for (size_t i = 0; i < parameters->count && i < MOST_LISTED; i++)
        list = smf_format(arena, "%s%s %zu: %s", list, i ? "," : "", i + 1,
                          describe_parameter(arena, &parameters->items[i]));
    return list;
}

static bool fits_in(int64_t number, uint64_t bytes) {
    return bytes >= 8 ||
           (number >= -((int64_t)1 << (8 * bytes - 1)) && number < (int64_t)1 << (8 * bytes));
}

static const char *misfit_of_number(const struct smf_argument *argument, uint64_t size) {
    if (!size || size > 8)
        return "is a number, but a struct is written {OFFSET:VALUE,...}";
    if (argument->bytes && argument->bytes != size)
        return "has a type of another size";
    if (argument->kind == SMF_ARGUMENT_REAL)
        return size == 4 || size == 8 ? NULL : "is a real number, which needs 32 or 64 bits";
    return fits_in(argument->integer, size) ? NULL : "is too large";
}

static const char *misfit_of(const struct smf_argument *argument, uint64_t size) {
    switch (argument->kind) {
    case SMF_ARGUMENT_UNKNOWN:
        return NULL;
    case SMF_ARGUMENT_BUFFER:
        return size == POINTER_BYTES ? NULL : "is a pointer, which needs 64 bits";
    case SMF_ARGUMENT_TENSOR_MAP:
        return size == POINTER_BYTES || size >= SMF_TENSOR_MAP_BYTES
                   ? NULL
                   : "is a tensor map, which needs 128 bytes or a pointer";
    case SMF_ARGUMENT_STRUCT:
        SMF_EACH (field, argument->fields) {
            if (field->offset + smf_field_bytes(field) > size)
                return "has a field beyond its end";
            if (misfit_of(field, smf_field_bytes(field)))
                return "has a field that needs a wider type, as in 8:u64=VALUE";
        }
        return NULL;
    default:
        return misfit_of_number(argument, size);
    }
}

static const char *misfit_of_maps(const struct smf_argument *argument) {
    const char *misfit =
        argument->kind == SMF_ARGUMENT_TENSOR_MAP ? smf_map_misfit(&argument->map) : NULL;
    SMF_EACH (field, argument->fields)
        misfit = misfit ? misfit : misfit_of_maps(field);
    return misfit;
}

static const char *misfit_of_arguments(const struct smf_subject *subject) {
    const smf_arguments *arguments = &subject->given.arguments;
    const smf_parameters *parameters = &subject->kernel->code->parameters;
    if (subject->given.arguments_text && arguments->count != parameters->count)
        return smf_format(subject->arena, "it takes %zu argument%s, not %zu", parameters->count,
                          parameters->count == 1 ? "" : "s", arguments->count);
    for (size_t i = 0; i < arguments->count; i++) {
        const char *misfit = misfit_of(&arguments->items[i], parameters->items[i].size);
        if (misfit)
            return smf_format(subject->arena, "argument %zu %s", i + 1, misfit);
        misfit = misfit_of_maps(&arguments->items[i]);
        if (misfit)
            return smf_format(subject->arena, "argument %zu has a tensor map in which %s", i + 1,
                              misfit);
    }
    return NULL;
}

static const char *misfit_of_shape(const struct smf_subject *subject) {
    const struct smf_launch *given = &subject->given;
    const struct smf_code *code = subject->kernel->code;
    const uint32_t *required = code->required_block;
    if (required[0] && memcmp(required, given->block, sizeof given->block) != 0)
        return smf_format(subject->arena, "it requires a block of %u,%u,%u", required[0],
                          required[1], required[2]);
    if (smf_volume(given->block) > SMF_MOST_THREADS ||
        smf_volume(given->cluster) > SMF_LARGEST_CLUSTER ||
        (given->block[0] && !smf_volume(given->block)) ||
        (given->cluster[0] && !smf_volume(given->cluster)))
        return "it declares a block or cluster that no GPU can launch";
    if (code->largest_block[0] && smf_volume(given->block) > smf_volume(code->largest_block))
        return smf_format(subject->arena, "it takes at most %" PRIu64 " threads",
                          smf_volume(code->largest_block));
    if (code->cluster[0] && memcmp(code->cluster, given->cluster, sizeof given->cluster) != 0)
        return smf_format(subject->arena, "it requires a cluster of %u,%u,%u", code->cluster[0],
                          code->cluster[1], code->cluster[2]);
    for (size_t i = 0; given->cluster[0] && i < 3; i++)
        if (given->grid[i] % given->cluster[i])
            return "the grid is no multiple of the cluster";
    return NULL;
}

const char *smf_launch_misfit(const struct smf_subject *subject) {
    const char *misfit = misfit_of_shape(subject);
    misfit = misfit ? misfit : misfit_of_arguments(subject);
    return misfit ? smf_format(subject->arena, "%s; %s", misfit,
                               list_parameters(subject->arena, &subject->kernel->code->parameters))
                  : NULL;
}
