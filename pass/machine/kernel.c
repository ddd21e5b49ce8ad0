#include "machine/kernel.h"

#include "model/swizzle.h"

#include <stdlib.h>

enum { LARGEST_WINDOW = 1 << 23 };

struct kernel_loading {
    struct smf_arena *arena;
    struct smf_loaded_kernel *kernel;
    bool has_descriptors;
    struct smf_map seen; /* variables, and in the end their places */
};

static void add_code(void *context, struct smf_code *code) {
    struct kernel_loading *loading = context;
    struct smf_loaded_kernel *kernel = loading->kernel;
    if (smf_map_get(&kernel->instance_of, code))
        return;
    smf_program_decode(kernel->program, code);
    struct smf_instance *instance = SMF_NEW(loading->arena, struct smf_instance);
    instance->code = code;
    instance->reached = smf_alloc(loading->arena, code->ops.count, sizeof *instance->reached);
    *smf_map_slot(loading->arena, &kernel->instance_of, code) = instance;
    SMF_PUSH(loading->arena, kernel->instances, instance);
    if (code->obstacle && !kernel->obstacle)
        kernel->obstacle = smf_format(loading->arena, "'%s' cannot be decoded: %s",
                                      code->function->name, code->obstacle);
    SMF_EACH (op, code->ops)
        loading->has_descriptors |= smf_form_takes_descriptors(op->form);
    kernel->specials |= code->specials;
    kernel->uses_heap |= code->uses_heap;
}

static void add_callees(struct kernel_loading *loading) {
    struct smf_loaded_kernel *kernel = loading->kernel;
    bool has_targets = false;
    for (size_t i = 0; i < kernel->instances.count; i++) {
        const struct smf_code *code = kernel->instances.items[i]->code;
        SMF_EACH (callee, code->callees)
            if (!(*callee)->function->is_kernel)
                add_code(loading, *callee);
        if (code->calls_through_pointer && !has_targets)
            smf_program_visit_targets(kernel->program, add_code, loading);
        has_targets |= code->calls_through_pointer;
    }
}

static bool add_place(struct kernel_loading *loading, struct smf_variable *variable,
                      struct smf_unit *unit, uint64_t offset) {
    if (!smf_map_mark(loading->arena, &loading->seen, variable))
        return false;
    bool is_dynamic = variable->storage == SMF_DYNAMIC;
    uint64_t size = is_dynamic ? 0 : smf_static_size(variable);
    if (offset + size > LARGEST_WINDOW) {
        loading->kernel->obstacle = "it has more static shared memory than any GPU";
        offset = size = 0;
    }
    smf_variable_name(unit, variable);
    SMF_PUSH(loading->arena, loading->kernel->places,
             (struct smf_place){variable, unit, (uint32_t)offset, (uint32_t)size, is_dynamic, 0});
    return true;
}

/* Returns whether any was new. */
static bool add_named_places(struct kernel_loading *loading) {
    bool has_added = false;
    SMF_EACH (instance, loading->kernel->instances)
        SMF_EACH (variable, (*instance)->code->variables)
            has_added |= add_place(loading, *variable, (*instance)->code->unit, 0);
    return has_added;
}

/* nvlink aligns the dynamic region to 16 only. */
static void lay_out_in_turn(struct smf_loaded_kernel *kernel) {
    uint64_t end = 0;
    SMF_EACH (place, kernel->places) {
        if (place->is_dynamic)
            continue;
        end = smf_align_up(end, place->variable->align);
        if (end + place->size > LARGEST_WINDOW) {
            kernel->obstacle = "it has more static shared memory than any GPU";
            end = 0;
        }
        place->offset = (uint32_t)end;
        end += place->size;
    }
    SMF_EACH (place, kernel->places)
        if (place->is_dynamic)
            place->offset = (uint32_t)smf_align_up(end, SMF_DYNAMIC_BASE_ALIGN);
    kernel->static_bytes = (uint32_t)end;
}

static int by_offset(const void *a, const void *b) {
    const struct smf_place *left = a;
    const struct smf_place *right = b;
    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    return (left->variable->index > right->variable->index) -
           (left->variable->index < right->variable->index);
}

static void lay_out(struct kernel_loading *loading, const struct smf_window *window) {
    struct smf_loaded_kernel *kernel = loading->kernel;
    if (window) {
        SMF_EACH (placed, window->placements)
            add_place(loading, placed->variable, kernel->code->unit, placed->offset);
        kernel->static_bytes = (uint32_t)window->static_bytes;
    }
    if (add_named_places(loading)) {
        kernel->places.count = 0;
        loading->seen = (struct smf_map){0};
        add_named_places(loading);
        lay_out_in_turn(kernel);
    }
    if (kernel->places.count > 1)
        qsort(kernel->places.items, kernel->places.count, sizeof(struct smf_place), by_offset);
    kernel->dynamic_offset = kernel->reserved_bytes +
                             (uint32_t)smf_align_up(kernel->static_bytes, SMF_DYNAMIC_BASE_ALIGN);
    SMF_EACH (place, kernel->places) {
        place->offset += kernel->reserved_bytes;
        if (place->is_dynamic && !kernel->has_dynamic)
            kernel->dynamic_offset = place->offset;
        kernel->has_dynamic |= place->is_dynamic;
        if (loading->has_descriptors && window && place->unit == kernel->code->unit)
            place->filling = smf_filling_in(place->unit, kernel->code->function, place->variable);
        *smf_map_slot(loading->arena, &loading->seen, place->variable) = place;
    }
}

struct smf_loaded_kernel *smf_kernel_load(struct smf_arena *arena, struct smf_program *program,
                                          struct smf_code *code, const struct smf_window *window,
                                          const struct smf_target *target) {
    const uint64_t reserved = (uint64_t)1 << SMF_RESERVED_BEGIN | (uint64_t)1 << SMF_RESERVED_END |
                              (uint64_t)1 << SMF_RESERVED_0 | (uint64_t)1 << SMF_RESERVED_1;
    struct smf_loaded_kernel *kernel = SMF_NEW(arena, struct smf_loaded_kernel);
    struct kernel_loading loading = {.arena = arena, .kernel = kernel};
    kernel->program = program;
    kernel->code = code;
    add_code(&loading, code);
    add_callees(&loading);
    kernel->obstacle = kernel->obstacle ? kernel->obstacle : smf_program_obstacle(program);
    kernel->uses_reserved = kernel->specials & reserved;
    kernel->reserved_bytes = kernel->uses_reserved ? SMF_WINDOW_ALIGN : target->reserved;
    lay_out(&loading, window);
    SMF_EACH (each, kernel->instances) {
        const smf_variables *variables = &(*each)->code->variables;
        (*each)->places = (const struct smf_place **)smf_alloc(arena, variables->count,
                                                               sizeof(struct smf_place *));
        for (size_t i = 0; i < variables->count; i++)
            (*each)->places[i] = smf_map_get(&loading.seen, variables->items[i]);
    }
    return kernel;
}

const struct smf_place *smf_place_at(const struct smf_loaded_kernel *kernel, uint64_t offset) {
    size_t low = 0;
    for (size_t high = kernel->places.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (kernel->places.items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    while (low > 1 && kernel->places.items[low - 2].offset == kernel->places.items[low - 1].offset)
        low--;
    return low ? &kernel->places.items[low - 1] : NULL;
}

void smf_kernel_count_accesses(const struct smf_loaded_kernel *kernel, uint64_t *accesses,
                               uint64_t *reached) {
    *accesses = *reached = 0;
    SMF_EACH (instance, kernel->instances)
        SMF_EACH (op, (*instance)->code->ops)
            if (op->flags & SMF_TOUCHES_SHARED) {
                ++*accesses;
                *reached += (*instance)->reached[op->index];
            }
}
