#include "results/launch_wire.h"

#include "results/carry.h"

/* A struct goes field by field, and not with its pointers, so that equal launches give equal bytes:
 * a compiler's cache takes their hash. */
#define CARRY_FIELD(wire, field) carry_bytes(wire, &(field), sizeof(field))

#define CARRY_LIST(wire, vector, carry_item)                                                       \
    do {                                                                                           \
        CARRY_FIELD(wire, (vector).count);                                                         \
        if ((wire)->arena)                                                                         \
            (vector).items = smf_alloc((wire)->arena, (vector).count, sizeof *(vector).items);     \
        SMF_EACH (item, vector)                                                                    \
            carry_item(wire, item);                                                                \
    } while (0)

static void carry_optional_text(struct wire *wire, const char **text) {
    bool is_there = *text;
    CARRY_FIELD(wire, is_there);
    if (is_there)
        carry_text(wire, text);
}

static void carry_argument(struct wire *wire, struct smf_argument *argument) {
    CARRY_FIELD(wire, argument->kind);
    CARRY_FIELD(wire, argument->offset);
    CARRY_FIELD(wire, argument->bytes);
    CARRY_FIELD(wire, argument->integer);
    CARRY_FIELD(wire, argument->real);
    CARRY_FIELD(wire, argument->contents);
    CARRY_FIELD(wire, argument->has_real_elements);
    CARRY_FIELD(wire, argument->map);
    CARRY_VECTOR(wire, argument->elements);
    CARRY_LIST(wire, argument->fields, carry_argument);
}

static void carry_contents(struct wire *wire, struct smf_recorded_bytes *contents) {
    CARRY_FIELD(wire, contents->offset);
    CARRY_FIELD(wire, contents->size);
    CARRY_FIELD(wire, contents->period);
    contents->bytes = carry_array(wire, contents->bytes, contents->period, 1);
}

static void carry_memory(struct wire *wire, struct smf_recorded_memory *memory) {
    CARRY_FIELD(wire, memory->address);
    CARRY_FIELD(wire, memory->size);
    CARRY_FIELD(wire, memory->free_before);
    CARRY_FIELD(wire, memory->free_after);
    CARRY_FIELD(wire, memory->is_initial);
    carry_optional_text(wire, &memory->variable);
    CARRY_LIST(wire, memory->contents, carry_contents);
    CARRY_VECTOR(wire, memory->maps);
}

static void carry_recording(struct wire *wire, struct smf_recording *recording) {
    carry_text(wire, &recording->kernel);
    CARRY_FIELD(wire, recording->code);
    CARRY_FIELD(wire, recording->arch);
    CARRY_FIELD(wire, recording->gpu);
    CARRY_FIELD(wire, recording->multiprocessors);
    CARRY_FIELD(wire, recording->grid);
    CARRY_FIELD(wire, recording->block);
    CARRY_FIELD(wire, recording->cluster);
    CARRY_FIELD(wire, recording->dynamic_bytes);
    CARRY_FIELD(wire, recording->dynamic_opt_in);
    CARRY_FIELD(wire, recording->is_cooperative);
    CARRY_VECTOR(wire, recording->sample);
    CARRY_LIST(wire, recording->parameters, carry_memory);
    CARRY_LIST(wire, recording->memory, carry_memory);
}

static void carry_launch(struct wire *wire, struct smf_launch *launch) {
    bool is_recorded = launch->recording;
    CARRY_FIELD(wire, is_recorded);
    if (is_recorded && wire->arena)
        launch->recording = SMF_NEW(wire->arena, struct smf_recording);
    if (launch->recording) {
        carry_recording(wire, (struct smf_recording *)launch->recording);
        return;
    }
    carry_text(wire, &launch->kernels);
    CARRY_FIELD(wire, launch->block);
    CARRY_FIELD(wire, launch->grid);
    CARRY_FIELD(wire, launch->cluster);
    CARRY_FIELD(wire, launch->has_dynamic_bytes);
    CARRY_FIELD(wire, launch->dynamic_bytes);
    carry_optional_text(wire, &launch->arguments_text);
    CARRY_LIST(wire, launch->arguments, carry_argument);
}

void launch_encode(const struct smf_launch *launch, FILE *file) {
    struct smf_launch view = *launch;
    carry_launch(&(struct wire){.file = file}, &view);
}

bool launch_decode(struct smf_arena *arena, FILE *file, struct smf_launch *launch) {
    struct wire wire = {.file = file, .arena = arena};
    *launch = (struct smf_launch){0};
    carry_launch(&wire, launch);
    return !wire.has_failed;
}
