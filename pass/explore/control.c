#include "explore/control.h"

#include <stdlib.h>
#include <string.h>

bool smf_op_traps(const struct smf_op *op) {
    if (op->form->action != SMF_DO_CALL)
        return op->form->action == SMF_DO_TRAP;
    static const char name[] = "__assertfail";
    for (const char *at = op->at; *at != ';'; at++)
        if (*at == *name && strncmp(at, name, strlen(name)) == 0)
            return true;
    return false;
}

static bool ends_block(const struct smf_op *op) {
    return (op->flags & (SMF_BRANCHES | SMF_ENDS)) || smf_op_traps(op);
}

static void find_blocks(struct smf_arena *arena, struct smf_control *control) {
    const struct smf_code *code = control->instance->code;
    uint32_t count = (uint32_t)code->ops.count;
    uint32_t *starts = control->block_of = smf_alloc(arena, count + 1, sizeof *starts);
    starts[0] = starts[count - 1] = 1;
    SMF_EACH (op, code->ops) {
        starts[op->index + 1] |= ends_block(op);
        for (uint32_t i = 0; i < op->target_count; i++)
            starts[op->targets[i]] = 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (starts[i])
            SMF_PUSH(arena, control->blocks,
                     (struct smf_basic_block){i, .join = SMF_NOWHERE, .distance = SMF_NOWHERE});
        control->block_of[i] = (uint32_t)control->blocks.count - 1;
        control->blocks.items[control->block_of[i]].end = i + 1;
    }
}

static void link(struct smf_arena *arena, struct smf_control *control, uint32_t from, uint32_t to) {
    SMF_PUSH(arena, control->blocks.items[from].successors, to);
    SMF_PUSH(arena, control->blocks.items[to].predecessors, from);
}

static void link_blocks(struct smf_arena *arena, struct smf_control *control) {
    uint32_t last = (uint32_t)control->blocks.count - 1;
    for (uint32_t i = 0; i < last; i++) {
        const struct smf_op *op =
            &control->instance->code->ops.items[control->blocks.items[i].end - 1];
        if ((op->flags & SMF_GUARDED) || !((op->flags & SMF_ENDS) || smf_op_traps(op)))
            link(arena, control, i, i + 1);
        if (op->form->action == SMF_DO_RETURN || op->form->action == SMF_DO_EXIT)
            link(arena, control, i, last);
        for (uint32_t j = 0; j < op->target_count; j++)
            link(arena, control, i, control->block_of[op->targets[j]]);
    }
}

/* Breadth first from the end. Returns how many blocks reach it. */
static uint32_t measure_distances(struct smf_control *control, uint32_t *order) {
    struct smf_basic_block *blocks = control->blocks.items;
    uint32_t count = 1;
    order[0] = (uint32_t)control->blocks.count - 1;
    blocks[order[0]].distance = 0;
    for (uint32_t next = 0; next < count; next++) {
        SMF_EACH (before, blocks[order[next]].predecessors) {
            if (blocks[*before].distance != SMF_NOWHERE)
                continue;
            blocks[*before].distance = blocks[order[next]].distance + 1;
            order[count++] = *before;
        }
    }
    return count;
}

/* A post-dominator is nearer to the end than the blocks that lead to it. */
static uint32_t common_join(const struct smf_basic_block *blocks, uint32_t a, uint32_t b) {
    while (a != b) {
        if (blocks[a].distance >= blocks[b].distance)
            a = blocks[a].join;
        else
            b = blocks[b].join;
    }
    return a;
}

static bool refine_joins(struct smf_basic_block *blocks, const uint32_t *order, uint32_t count) {
    bool changed = false;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t join = SMF_NOWHERE;
        SMF_EACH (after, blocks[order[i]].successors)
            if (blocks[*after].join != SMF_NOWHERE)
                join = join == SMF_NOWHERE ? *after : common_join(blocks, join, *after);
        changed |= join != blocks[order[i]].join;
        blocks[order[i]].join = join;
    }
    return changed;
}

static void find_joins(struct smf_arena *arena, struct smf_control *control) {
    uint32_t *order = smf_alloc(arena, control->blocks.count, sizeof *order);
    uint32_t count = measure_distances(control, order);
    control->blocks.items[order[0]].join = order[0];
    while (refine_joins(control->blocks.items, order, count))
        ;
    SMF_EACH (block, control->blocks)
        if (block->join == SMF_NOWHERE)
            block->join = order[0];
}

/* A block that many branches lead to keeps only the first of them. */
static void find_controllers(struct smf_arena *arena, struct smf_control *control, uint32_t own) {
    enum { MOST_CONTROLLERS = 16 };
    struct smf_basic_block *blocks = control->blocks.items;
    if (blocks[own].successors.count < 2)
        return;
    SMF_PUSH(arena, blocks[blocks[own].join].branches, own);
    SMF_EACH (after, blocks[own].successors)
        for (uint32_t at = *after; at != blocks[own].join && at != blocks[at].join &&
                                   blocks[at].controllers.count < MOST_CONTROLLERS;
             at = blocks[at].join)
            SMF_PUSH(arena, blocks[at].controllers, own);
}

struct ranked {
    uint32_t rank, block;
};

static int by_rank(const void *a, const void *b) {
    const struct ranked *left = a, *right = b;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

/* The ranks of a loop's body lie between its head's two. */
static void find_loops(struct smf_arena *arena, struct smf_control *control) {
    const struct smf_op *ops = control->instance->code->ops.items;
    struct smf_basic_block *blocks = control->blocks.items;
    struct ranked *order = smf_alloc(arena, control->blocks.count, sizeof *order);
    for (uint32_t i = 0; i < control->blocks.count; i++)
        order[i] = (struct ranked){ops[blocks[i].first].rank, i};
    qsort(order, control->blocks.count, sizeof *order, by_rank);
    SMF_VECTOR(const struct smf_op *) heads = {0};
    for (size_t i = 0; i < control->blocks.count; i++) {
        struct smf_basic_block *block = &blocks[order[i].block];
        const struct smf_op *first = &ops[block->first];
        while (heads.count && heads.items[heads.count - 1]->loop_rank <= first->rank)
            heads.count--;
        if (first->loop_rank > first->rank)
            SMF_PUSH(arena, heads, first);
        block->is_in_loop = heads.count;
        for (size_t j = 0; heads.count && j < block->successors.count; j++) {
            const struct smf_basic_block *after = &blocks[block->successors.items[j]];
            const struct smf_op *head = heads.items[heads.count - 1];
            block->leaves_loop |=
                ops[after->first].rank >= head->loop_rank || ops[after->first].rank < head->rank;
        }
    }
}

void smf_add_effects(struct smf_effects *effects, const struct smf_instance *instance,
                     const struct smf_op *op) {
    enum smf_action action = op->form->action;
    bool calls = action == SMF_DO_CALL && instance->code->callees.count;
    bool fills = action == SMF_DO_STORE || action == SMF_DO_STORE_MATRIX ||
                 (action >= SMF_DO_ASYNC_COPY && op->address_count) ||
                 action == SMF_DO_MOVE_FRAGMENT ||
                 (action == SMF_DO_ATOMIC && (smf_spelling_has(op->form->spelling, "exch") ||
                                              smf_spelling_has(op->form->spelling, "cas")));
    effects->touches_shared |= (op->flags & SMF_TOUCHES_SHARED) || calls;
    bool is_global = op->address_count && op->addresses->space == SMF_IN_GLOBAL;
    effects->stores |= calls || ((fills || action == SMF_DO_ATOMIC) && !is_global);
    effects->synchronizes |= action >= SMF_DO_WARP_BARRIER || calls;
    effects->is_pipelined |= action >= SMF_DO_MBARRIER;
    if (calls)
        effects->fills = UINT64_MAX;
    if (!fills || !op->address_count)
        return;
    const struct smf_address *target = op->addresses;
    if (target->variable)
        effects->fills |= smf_place_bit(instance->places[target->variable - 1]);
    else if (target->space <= SMF_IN_CLUSTER)
        effects->fills = UINT64_MAX;
}

bool smf_unite_effects(struct smf_effects *into, const struct smf_effects *more) {
    struct smf_effects old = *into;
    into->fills |= more->fills;
    into->touches_shared |= more->touches_shared;
    into->stores |= more->stores;
    into->synchronizes |= more->synchronizes;
    into->is_pipelined |= more->is_pipelined;
    return old.fills != into->fills || old.touches_shared != into->touches_shared ||
           old.stores != into->stores || old.synchronizes != into->synchronizes ||
           old.is_pipelined != into->is_pipelined;
}

static void spread_effects(struct smf_arena *arena, struct smf_control *control) {
    struct smf_basic_block *blocks = control->blocks.items;
    smf_indices pending = {0};
    for (uint32_t i = 0; i < control->blocks.count; i++) {
        struct smf_effects own = {0};
        for (uint32_t j = blocks[i].first; j < blocks[i].end; j++)
            smf_add_effects(&own, control->instance, &control->instance->code->ops.items[j]);
        SMF_PUSH(arena, pending, i);
        while (pending.count) {
            const struct smf_basic_block *block = &blocks[pending.items[--pending.count]];
            SMF_EACH (controller, block->controllers)
                if (smf_unite_effects(&blocks[*controller].controlled, &own))
                    SMF_PUSH(arena, pending, *controller);
        }
    }
}

void smf_control_build(struct smf_arena *arena, struct smf_control *control,
                       const struct smf_instance *instance) {
    control->instance = instance;
    find_blocks(arena, control);
    link_blocks(arena, control);
    find_joins(arena, control);
    for (uint32_t i = 0; i < control->blocks.count; i++)
        find_controllers(arena, control, i);
    find_loops(arena, control);
    spread_effects(arena, control);
}

static void add_merged(struct smf_arena *arena, struct smf_control *control, uint32_t join,
                       const struct smf_op *op, struct smf_merged *merged) {
    const struct smf_code *code = op->code;
    uint32_t rank = code->ops.items[control->blocks.items[join].first].rank;
    for (unsigned i = 0; i < op->slot_count; i++) {
        if (!(op->slots[i].roles & SMF_RESULT))
            continue;
        uint32_t number = smf_register_behind(op, i);
        const struct smf_lifetime *lifetime = &code->lifetimes[number];
        if (control->merged_at[number] == join + 1 || rank < lifetime->first_rank ||
            rank > lifetime->last_rank)
            continue;
        control->merged_at[number] = join + 1;
        SMF_PUSH(arena, merged->slots, op->slots[i]);
    }
}

const struct smf_merged *smf_merged_at(struct smf_arena *arena, struct smf_control *control,
                                       uint32_t join) {
    const struct smf_code *code = control->instance->code;
    struct smf_basic_block *blocks = control->blocks.items;
    if (blocks[join].merged)
        return blocks[join].merged;
    if (!control->merged_at)
        control->merged_at = smf_alloc(arena, code->register_count, sizeof *control->merged_at);
    struct smf_merged *merged = SMF_NEW(arena, struct smf_merged);
    smf_indices pending = {0};
    SMF_EACH (branch, blocks[join].branches)
        SMF_PUSH(arena, pending, *branch);
    while (pending.count) {
        const struct smf_basic_block *block = &blocks[pending.items[--pending.count]];
        SMF_EACH (after, block->successors) {
            if (*after == join || blocks[*after].visitor == join + 1)
                continue;
            blocks[*after].visitor = join + 1;
            for (uint32_t i = blocks[*after].first; i < blocks[*after].end; i++)
                add_merged(arena, control, join, &code->ops.items[i], merged);
            SMF_PUSH(arena, pending, *after);
        }
    }
    return blocks[join].merged = merged;
}
