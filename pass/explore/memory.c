#include "explore/memory.h"

#include <stdlib.h>
#include <string.h>

/* Each input's pointer is in the middle of a range of its own. */
#define FIRST_BUFFER ((uint64_t)1 << 45)
#define FIRST_VARIABLE ((uint64_t)1 << 43)
enum { BUFFER_SHIFT = 36, POINTER_BYTES = 8 };

/* One bulk copy must lie in one mapping, so a kernel that has any gets large ones. */
enum { SMALL_CHUNK = 1 << 17, LARGE_CHUNK = 1 << 24, MOST_BYTES = 1 << 29 };

struct smf_placed_variable {
    const struct smf_global *variable;
    uint64_t address; /* generic */
};

struct smf_chunk_storage {
    uint8_t *bytes; /* and after them their marks */
    uint64_t size;
};

struct made_up_chunk {
    struct smf_trial_memory *memory;
    struct smf_allocation *allocation;
    struct smf_element element;
};

static void *allocate(struct smf_arena *arena, size_t size) {
    void *bytes = calloc(size, 1);
    if (!bytes)
        smf_arena_abandon(arena);
    smf_arena_defer(arena, free, bytes);
    return bytes;
}

void smf_place_variable(void *pool, struct smf_global *variable) {
    struct smf_storage_pool *storage = pool;
    uint64_t *end = &storage->variable_bytes[variable->is_constant];
    uint64_t align = variable->align > SMALL_CHUNK ? variable->align : SMALL_CHUNK;
    uint64_t offset = smf_align_up(*end + 1, align);
    uint64_t base = variable->is_constant ? SMF_CONSTANT_BASE : FIRST_VARIABLE;
    *end = offset + variable->size;
    variable->address = variable->is_constant ? offset : base + offset;
    variable->bytes = allocate(storage->arena, variable->size + 1);
    SMF_PUSH(storage->arena, storage->variables[variable->is_constant],
             (struct smf_placed_variable){variable, base + offset});
}

static uint64_t pointer_of(size_t input) {
    return FIRST_BUFFER + ((uint64_t)input << BUFFER_SHIFT);
}

static bool are_zeros(const uint8_t *bytes, uint64_t size) {
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* The one that holds this page, or NULL. */
static const struct smf_placed_variable *variable_at(const struct smf_storage_pool *storage,
                                                     uint64_t address) {
    const __typeof__(*storage->variables) *list =
        &storage->variables[address - SMF_CONSTANT_BASE < SMF_WINDOW_BYTES];
    for (size_t low = 0, high = list->count; low < high;) {
        const struct smf_placed_variable *middle = &list->items[(low + high) / 2];
        if (address - middle->address < middle->variable->size)
            return middle;
        *(address < middle->address ? &high : &low) =
            (size_t)(middle - list->items) + (address > middle->address);
    }
    return NULL;
}

/* The host fills in a variable that has no initial value, and may change one that has. */
static void give_variable(const struct smf_global *variable, uint64_t offset, uint8_t *page) {
    enum { LOOKED_AT = 1 << 16 };
    uint64_t left = variable->size - offset;
    if (!are_zeros(variable->bytes, variable->size < LOOKED_AT ? variable->size : LOOKED_AT))
        memcpy(page, variable->bytes + offset, left < SMF_PAGE_BYTES ? left : SMF_PAGE_BYTES);
}

static void give_map(struct smf_trial_memory *memory, const struct smf_argument *map,
                     uint64_t address, uint8_t *bytes, uint8_t *made_up) {
    if (smf_encode_given_map(&memory->maps, (struct smf_given_map){address, &map->map}, bytes))
        memset(made_up, 0, SMF_TENSOR_MAP_BYTES);
}

static void give_buffer(struct smf_trial_memory *memory, const struct smf_argument *buffer,
                        uint64_t address, int64_t offset, uint8_t *page, uint8_t *made_up) {
    smf_give_page(page, made_up, offset, buffer);
    if (buffer->kind == SMF_ARGUMENT_TENSOR_MAP && !offset)
        give_map(memory, buffer, address, page, made_up);
    SMF_EACH (map, buffer->fields) {
        uint64_t at = map->offset - (uint64_t)offset;
        if (at < SMF_PAGE_BYTES)
            give_map(memory, map, address + at, page + at, made_up + at);
    }
}

static void fetch(void *context, uint64_t address, void *bytes, size_t size) {
    const struct made_up_chunk *chunk = context;
    struct smf_trial_memory *memory = chunk->memory;
    const struct smf_subject *subject = memory->maps.subject;
    struct smf_trial *trial = memory->maps.trial;
    uint64_t from_middle = address - FIRST_BUFFER + ((uint64_t)1 << (BUFFER_SHIFT - 1));
    uint64_t input = from_middle >> BUFFER_SHIFT;
    int64_t offset = (int64_t)(address - pointer_of(input));
    if (input >= subject->inputs.count || subject->inputs.items[input].kind != SMF_BUFFER_INPUT)
        input = SMF_OTHER_MEMORY;
    const struct smf_placed_variable *placed = variable_at(subject->storage, address);
    offset = placed ? (int64_t)(address - placed->address) : offset;
    uint8_t *made_up =
        chunk->allocation->memory.made_up + (address - chunk->allocation->mapping.address);
    memset(made_up, true, size);
    /* Its pointer may have gone by way of the stack. */
    size_t chooser = subject->inputs.items[input].is_read ? input : SMF_OTHER_MEMORY;
    smf_make_up_page(bytes, offset, chunk->element, trial->plan.guess.choices[chooser],
                     pointer_of(subject->inputs.count));
    if (subject->inputs.items[input].given)
        give_buffer(memory, subject->inputs.items[input].given, address, offset, bytes, made_up);
    else if (placed)
        give_variable(placed->variable, (uint64_t)offset, bytes);
}

/* The first access tells what lies there. */
static struct smf_element element_of(const struct smf_subject *subject, const struct smf_op *op) {
    const struct smf_form *form = op->form;
    if (form->action < SMF_DO_LOAD || form->action > SMF_DO_ATOMIC || form->type.bits < 8)
        return (struct smf_element){SMF_REAL_ELEMENT, 4};
    unsigned uses = smf_node_of(&subject->flow, op)->uses;
    struct smf_element element = {SMF_INTEGER_ELEMENT,
                                  form->type.bits > 64 ? 8U : form->type.bits / 8U};
    if (element.bytes == POINTER_BYTES && (uses & (SMF_USED_AS_POINTER | SMF_ADDED_TO_ADDRESS)) &&
        smf_is_pointer(uses))
        element.kind = SMF_POINTER_ELEMENT;
    else if (element.bytes > 1 && (form->type.kind >= SMF_TYPE_FLOAT || (uses & SMF_USED_AS_REAL)))
        element.kind = SMF_REAL_ELEMENT;
    return element;
}

static uint8_t *take_storage(struct smf_trial_memory *memory) {
    struct smf_chunk_pool *storage = memory->maps.subject->chunks;
    if (memory->chunk_count == storage->chunks.count)
        SMF_PUSH(storage->arena, storage->chunks, (struct smf_chunk_storage){0});
    struct smf_chunk_storage *chunk = &storage->chunks.items[memory->chunk_count++];
    if (chunk->size < memory->chunk_bytes)
        *chunk = (struct smf_chunk_storage){allocate(storage->arena, 2 * memory->chunk_bytes),
                                            memory->chunk_bytes};
    return chunk->bytes;
}

void smf_memory_map(struct smf_trial_memory *memory, const struct smf_access *access,
                    uint64_t address) {
    struct smf_trial *trial = memory->maps.trial;
    bool is_constant = address - SMF_CONSTANT_BASE < SMF_WINDOW_BYTES;
    /* Null, and the addresses of other state spaces, are faults. */
    if (address < SMF_WINDOW_BYTES || address + SMF_WINDOW_BYTES < address ||
        (address - SMF_SHARED_BASE < SMF_FUNCTION_BASE - SMF_SHARED_BASE && !is_constant))
        return;
    if (memory->chunk_count * memory->chunk_bytes >= MOST_BYTES) {
        trial->lacks_memory = true;
        return;
    }
    struct made_up_chunk *chunk = SMF_NEW(trial->arena, struct made_up_chunk);
    struct smf_mapping mapping = {.address = address & ~(memory->chunk_bytes - 1),
                                  .size = memory->chunk_bytes,
                                  .bytes = take_storage(memory),
                                  .is_read_only = is_constant,
                                  .fetch = fetch,
                                  .context = chunk};
    *chunk = (struct made_up_chunk){memory, smf_space_map(memory->space, &mapping),
                                    element_of(memory->maps.subject, access->op)};
    if (chunk->allocation)
        chunk->allocation->memory.made_up = (uint8_t *)mapping.bytes + mapping.size;
    trial->lacks_memory |= !chunk->allocation;
    trial->has_made_up_data = true;
}

void smf_memory_close(void *memory) {
    struct smf_address_space *space = ((struct smf_trial_memory *)memory)->space;
    /* The pool keeps the marks. */
    for (size_t i = 0; i < space->count; i++)
        if (space->items[i]->mapping.fetch == fetch)
            space->items[i]->memory.made_up = NULL;
    smf_space_free(space);
}

struct parameters {
    uint8_t *bytes, *made_up;
};

static void give_number(struct parameters to, const struct smf_argument *argument, uint64_t offset,
                        uint32_t size, bool is_real) {
    uint64_t bits = (uint64_t)argument->integer;
    if (argument->kind != SMF_ARGUMENT_INTEGER && argument->kind != SMF_ARGUMENT_REAL)
        return;
    if (argument->kind == SMF_ARGUMENT_REAL || is_real)
        bits = smf_real_bits(argument->real, size);
    memcpy(to.bytes + offset, &bits, size);
    memset(to.made_up + offset, 0, size);
}

static void give_arguments(struct smf_trial_memory *memory, struct parameters to) {
    const struct smf_subject *subject = memory->maps.subject;
    for (size_t i = 0; i < subject->given.arguments.count; i++) {
        const struct smf_argument *argument = &subject->given.arguments.items[i];
        const struct smf_parameter *parameter = &subject->kernel->code->parameters.items[i];
        uint32_t offset = parameter->offset;
        give_number(to, argument, offset, parameter->size, parameter->type.kind == SMF_TYPE_FLOAT);
        if (argument->kind == SMF_ARGUMENT_TENSOR_MAP && parameter->size > POINTER_BYTES)
            give_map(memory, argument, SMF_PARAMETER_BASE + offset, to.bytes + offset,
                     to.made_up + offset);
        SMF_EACH (field, argument->fields)
            if (argument->kind == SMF_ARGUMENT_STRUCT)
                give_number(to, field, offset + field->offset, smf_field_bytes(field), false);
    }
}

/* A field that the kernel never loads is no pointer to a map, but the map itself. */
static bool holds_map(const struct smf_subject *subject, const struct smf_input *input) {
    if (!input->given || input->given->kind != SMF_ARGUMENT_TENSOR_MAP || input->is_loaded)
        return false;
    SMF_EACH (parameter, subject->kernel->code->parameters)
        if (input->offset - parameter->offset < parameter->size)
            return input->offset + SMF_TENSOR_MAP_BYTES <= parameter->offset + parameter->size;
    return false;
}

static void give_input(struct smf_trial_memory *memory, struct parameters to, size_t index) {
    const struct smf_subject *subject = memory->maps.subject;
    const struct smf_input *input = &subject->inputs.items[index];
    struct smf_choice choice = memory->maps.trial->plan.guess.choices[index];
    uint64_t bits = (uint64_t)choice.value;
    if (holds_map(subject, input)) {
        give_map(memory, input->given, SMF_PARAMETER_BASE + input->offset, to.bytes + input->offset,
                 to.made_up + input->offset);
        return;
    }
    if (input->kind == SMF_BUFFER_INPUT)
        bits = choice.pattern == SMF_NO_BUFFER ? 0 : pointer_of(index);
    else if (input->kind == SMF_REAL_INPUT)
        bits = smf_whole_real(choice.value, input->size);
    memcpy(to.bytes + input->offset, &bits, input->size);
    memset(to.made_up + input->offset, !input->given, input->size);
}

void smf_memory_open(struct smf_trial_memory *memory) {
    enum { UNREAD_WORD = 64 }; /* two of them are a pointer */
    const struct smf_subject *subject = memory->maps.subject;
    struct smf_trial *trial = memory->maps.trial;
    uint32_t size = subject->kernel->code->parameter_bytes;
    struct parameters to = {smf_alloc(trial->arena, size + 1U, 1),
                            smf_alloc(trial->arena, size + 1U, 1)};
    memset(to.made_up, true, size);
    for (uint32_t at = 0; at < size; at += sizeof(uint32_t))
        to.bytes[at] = UNREAD_WORD;
    for (size_t i = 0; i < subject->inputs.count; i++)
        give_input(memory, to, i);
    give_arguments(memory, to);
    trial->run.request.parameters = to.bytes;
    trial->run.made_up_parameters = to.made_up;
    memory->chunk_bytes = subject->copies_in_bulk ? LARGE_CHUNK : SMALL_CHUNK;
}
