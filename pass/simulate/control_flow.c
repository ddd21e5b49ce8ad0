/* Basic blocks, and where the sides of a branch meet again. A path into a trap does not count. */
#include "simulate/plan.h"

#include <string.h>

bool smf_op_traps(const struct smf_kernel *kernel, const struct smf_op *op) {
    if (op->form->action != SMF_DO_CALL)
        return op->form->action == SMF_DO_TRAP;
    const struct smf_term *target = smf_call_target(op);
    if (target->kind != SMF_TERM_FUNCTION)
        return false;
    const char *name = smf_program_function(kernel->program, target->index)->name;
    return strcmp(name, "__assertfail") == 0 || strcmp(name, "__assert_fail") == 0 ||
           strcmp(name, "__trap") == 0;
}

static bool ends_block(const struct smf_kernel *kernel, const struct smf_op *op) {
    enum smf_action action = op->form->action;
    return action == SMF_DO_BRANCH || action == SMF_DO_BRANCH_INDEXED || action == SMF_DO_RETURN ||
           action == SMF_DO_EXIT || smf_op_traps(kernel, op);
}

static void find_blocks(struct smf_kernel *kernel, struct smf_code *code) {
    struct smf_plan *plan = code->plan;
    uint32_t count = (uint32_t)code->ops.count;
    uint32_t *starts = plan->block_of = smf_alloc(kernel->arena, count + 1, sizeof *starts);
    starts[0] = starts[count - 1] = 1;
    for (uint32_t i = 0; i < count; i++) {
        const struct smf_op *op = &code->ops.items[i];
        if (!ends_block(kernel, op))
            continue;
        starts[i + 1] = 1;
        for (uint32_t j = 0; j < op->term_count; j++)
            if (op->terms[j].kind == SMF_TERM_LABEL)
                starts[op->terms[j].index] = 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (starts[i])
            SMF_PUSH(kernel->arena, plan->blocks,
                     (struct smf_basic_block){i, .meeting = SMF_NEVER, .distance = SMF_NEVER});
        plan->block_of[i] = (uint32_t)plan->blocks.count - 1;
        plan->blocks.items[plan->block_of[i]].end = i + 1;
    }
}

static void link(struct smf_arena *arena, struct smf_plan *plan, uint32_t from, uint32_t to) {
    SMF_PUSH(arena, plan->blocks.items[from].successors, to);
    SMF_PUSH(arena, plan->blocks.items[to].predecessors, from);
}

static void link_blocks(struct smf_kernel *kernel, struct smf_code *code) {
    struct smf_plan *plan = code->plan;
    uint32_t last = (uint32_t)plan->blocks.count - 1;
    for (uint32_t i = 0; i < last; i++) {
        const struct smf_op *op = &code->ops.items[plan->blocks.items[i].end - 1];
        if (op->guard.kind || !ends_block(kernel, op))
            link(kernel->arena, plan, i, i + 1);
        if (op->form->action == SMF_DO_RETURN || op->form->action == SMF_DO_EXIT)
            link(kernel->arena, plan, i, last);
        for (uint32_t j = 0; j < op->term_count; j++)
            if (op->terms[j].kind == SMF_TERM_LABEL)
                link(kernel->arena, plan, i, plan->block_of[op->terms[j].index]);
    }
}

/* Breadth first from the end. Returns how many blocks reach it. */
static uint32_t measure_distances(struct smf_plan *plan, uint32_t *order) {
    struct smf_basic_block *blocks = plan->blocks.items;
    uint32_t count = 1;
    order[0] = (uint32_t)plan->blocks.count - 1;
    blocks[order[0]].distance = 0;
    for (uint32_t next = 0; next < count; next++) {
        SMF_EACH (before, blocks[order[next]].predecessors) {
            if (blocks[*before].distance != SMF_NEVER)
                continue;
            blocks[*before].distance = blocks[order[next]].distance + 1;
            order[count++] = *before;
        }
    }
    return count;
}

/* A meeting point is nearer to the end than the blocks that lead to it. */
static uint32_t common_meeting(const struct smf_basic_block *blocks, uint32_t a, uint32_t b) {
    while (a != b) {
        if (blocks[a].distance >= blocks[b].distance)
            a = blocks[a].meeting;
        else
            b = blocks[b].meeting;
    }
    return a;
}

static bool refine_meetings(struct smf_basic_block *blocks, const uint32_t *order, uint32_t count) {
    bool changed = false;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t meeting = SMF_NEVER;
        SMF_EACH (after, blocks[order[i]].successors)
            if (blocks[*after].meeting != SMF_NEVER)
                meeting = meeting == SMF_NEVER ? *after : common_meeting(blocks, meeting, *after);
        changed |= meeting != blocks[order[i]].meeting;
        blocks[order[i]].meeting = meeting;
    }
    return changed;
}

void smf_plan_blocks(struct smf_kernel *kernel, struct smf_code *code) {
    struct smf_plan *plan = code->plan;
    find_blocks(kernel, code);
    link_blocks(kernel, code);
    uint32_t *order = smf_alloc(kernel->arena, plan->blocks.count, sizeof *order);
    uint32_t count = measure_distances(plan, order);
    plan->blocks.items[order[0]].meeting = order[0];
    while (refine_meetings(plan->blocks.items, order, count))
        ;
    SMF_EACH (block, plan->blocks)
        if (block->meeting == SMF_NEVER)
            block->meeting = order[0];
}

void smf_region_add(struct smf_region *region, const struct smf_op *op) {
    enum smf_action action = op->form->action;
    unsigned space = op->form->spaces[0];
    uint64_t writes = op->code->plan->writes[smf_op_index(op)];
    region->writes |= writes;
    region->fills |= smf_accumulates(op) ? 0 : writes;
    region->signals |= smf_may_signal(action);
    region->stores_locally |=
        action == SMF_DO_CALL ||
        (action == SMF_DO_STORE && (space == SMF_IN_LOCAL || space == SMF_IN_GENERIC));
}

static void add_op(struct smf_arena *arena, struct smf_region *region, const struct smf_op *op,
                   struct smf_map *seen) {
    const struct smf_plan *plan = op->code->plan;
    smf_region_add(region, op);
    for (uint32_t i = 0; op->is_needed && i < op->result_count; i++) {
        const struct smf_term *term = &op->terms[i];
        if (term->kind == SMF_TERM_REGISTER && plan->is_merged[term->index] &&
            smf_map_mark(arena, seen, &plan->is_merged[term->index]))
            SMF_PUSH(arena, region->merged, term->index);
    }
}

const struct smf_region *smf_region_of(struct smf_machine *machine, const struct smf_op *branch) {
    const struct smf_code *code = branch->code;
    struct smf_basic_block *blocks = code->plan->blocks.items;
    uint32_t own = smf_block_index(branch);
    if (blocks[own].region)
        return blocks[own].region;

    struct smf_arena *arena = machine->kernel->arena;
    struct smf_arena *scratch = machine->kernel->scratch;
    struct smf_region *region = SMF_NEW(arena, struct smf_region);
    struct smf_region found = {0};
    SMF_VECTOR(uint32_t) pending = {0};
    struct smf_map seen = {0};
    SMF_PUSH(scratch, pending, own);
    while (pending.count) {
        const struct smf_basic_block *block = &blocks[pending.items[--pending.count]];
        SMF_EACH (after, block->successors) {
            if (*after == blocks[own].meeting || blocks[*after].visitor == own + 1)
                continue;
            blocks[*after].visitor = own + 1;
            found.is_loop |= *after == own;
            for (uint32_t i = blocks[*after].first; i < blocks[*after].end; i++)
                add_op(scratch, &found, &code->ops.items[i], &seen);
            machine->steps += (blocks[*after].end - blocks[*after].first) / 8;
            SMF_PUSH(scratch, pending, *after);
        }
    }
    *region = found;
    region->merged.items = smf_alloc(arena, found.merged.count, sizeof *found.merged.items);
    if (found.merged.count)
        memcpy(region->merged.items, found.merged.items, found.merged.count * sizeof(uint32_t));
    smf_arena_reset(scratch);
    return blocks[own].region = region;
}
