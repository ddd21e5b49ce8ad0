#include "explore/clues.h"

enum { MOST_OF_A_KIND = 48, LONGEST_ROW = 4096, WARP_SHIFT = 5 };

struct reader {
    const struct smf_flow *flow;
    struct smf_arena *arena;
    struct smf_clues clues;
};

static void note(struct reader *reader, smf_indices *list, int64_t number, int64_t most) {
    SMF_EACH (earlier, *list)
        if (*earlier == number)
            return;
    if (number > 0 && number <= most && list->count < MOST_OF_A_KIND)
        SMF_PUSH(reader->arena, *list, (uint32_t)number);
}

static const struct smf_node *operand(const struct reader *reader, const struct smf_node *node,
                                      unsigned number) {
    return smf_operand_of(reader->flow, node, number);
}

static bool constant(const struct reader *reader, const struct smf_node *node, unsigned number,
                     int64_t *value) {
    return smf_constant_of(reader->flow, node, smf_source_slot(node->op, number), value);
}

static enum smf_special special_of(const struct smf_node *node) {
    return node ? smf_special_of(node) : SMF_SPECIAL_COUNT;
}

/* The constant that the node multiplies its first operand by, or 0. */
static int64_t factor_of(const struct reader *reader, const struct smf_node *node) {
    enum smf_operation operation = smf_operation_of(node);
    int64_t number = 0;
    if ((operation != SMF_INT_MUL && operation != SMF_INT_MUL_WIDE && operation != SMF_INT_SHL) ||
        !constant(reader, node, 1, &number))
        return 0;
    return operation == SMF_INT_SHL ? (int64_t)1 << (number & 31) : number;
}

/* How many threads one unit of the node stands for, if it counts them along x; else 0. */
static int64_t threads_in_unit(const struct reader *reader, const struct smf_node *node,
                               unsigned depth) {
    int64_t shift = 0;
    if (special_of(node) == SMF_TID)
        return 1;
    if (!depth || !node || !node->op)
        return 0;
    if (node->op->form->action == SMF_DO_SHUFFLE)
        return threads_in_unit(reader, operand(reader, node, 0), depth - 1);
    if (smf_operation_of(node) == SMF_INT_SHR && constant(reader, node, 1, &shift) &&
        (uint64_t)shift <= 8)
        return threads_in_unit(reader, operand(reader, node, 0), depth - 1) << shift;
    return 0;
}

static void read_comparison(struct reader *reader, const struct smf_node *node) {
    const struct smf_node *left = operand(reader, node, 0);
    enum smf_special special = special_of(left);
    int64_t number = 0;
    if (!constant(reader, node, 1, &number) || number < 0 || number > SMF_MOST_THREADS)
        return;
    if (special >= SMF_NTID && special < SMF_CTAID && !smf_is_ordered(node->op->form))
        note(reader, &reader->clues.tested[special - SMF_NTID], number, SMF_MOST_THREADS);
    note(reader, &reader->clues.limits, threads_in_unit(reader, left, 3) * number,
         SMF_MOST_THREADS - 1);
}

/* As in threadIdx.z * 32 + (threadIdx.y * 8 + threadIdx.x). */
static void read_plane(struct reader *reader, const struct smf_node *product,
                       const struct smf_node *addend) {
    int64_t factor = factor_of(reader, product);
    if (factor <= 1 || factor > SMF_MOST_THREADS ||
        special_of(operand(reader, product, 0)) != SMF_TID + 2)
        return;
    for (unsigned i = 0; smf_operation_of(addend) && i < 3; i++)
        if (special_of(operand(reader, addend, i)) == SMF_TID)
            reader->clues.plane = (uint32_t)factor;
}

/* As in blockIdx.x * 256 + threadIdx.x, or threadIdx.y * 16 + threadIdx.x. */
static void read_sum(struct reader *reader, const struct smf_node *product,
                     const struct smf_node *addend) {
    enum smf_special inner = special_of(addend);
    read_plane(reader, product, addend);
    int64_t factor = inner < SMF_NTID ? factor_of(reader, product) : 0;
    enum smf_special outer = factor ? special_of(operand(reader, product, 0)) : SMF_SPECIAL_COUNT;
    if ((outer >= SMF_CTAID && outer < SMF_NCTAID) || (inner == SMF_TID && outer == SMF_TID + 1))
        note(reader, &reader->clues.strides[inner], factor, SMF_MOST_THREADS);
    if (inner == SMF_TID && outer == SMF_TID + 1 && !reader->clues.row &&
        factor <= SMF_MOST_THREADS)
        reader->clues.row = (uint32_t)factor;
}

/* Compilers scale an index before they mask it. */
static bool splits_into_warps(const struct reader *reader, const struct smf_node *node) {
    const struct smf_node *index = operand(reader, node, 0);
    int64_t number = 0, scale = 1;
    if (smf_operation_of(index) == SMF_INT_SHL) {
        scale = factor_of(reader, index);
        index = operand(reader, index, 0);
    }
    if (special_of(index) != SMF_TID || !scale || !constant(reader, node, 1, &number))
        return false;
    return smf_operation_of(node) == SMF_INT_AND ? number == (SMF_LANES - 1) * scale
                                                 : number == WARP_SHIFT && scale == 1;
}

static void read_integer(struct reader *reader, const struct smf_node *node) {
    enum smf_operation operation = smf_operation_of(node);
    int64_t factor = factor_of(reader, node);
    if (factor > 4)
        note(reader, &reader->clues.factors, factor, LONGEST_ROW);
    if (factor)
        read_sum(reader, node, operand(reader, node, 2));
    if (operation == SMF_INT_ADD || operation == SMF_INT_OR) {
        read_sum(reader, operand(reader, node, 0), operand(reader, node, 1));
        read_sum(reader, operand(reader, node, 1), operand(reader, node, 0));
    }
    if (operation == SMF_INT_AND || operation == SMF_INT_SHR)
        reader->clues.knows_warps |= splits_into_warps(reader, node);
}

static void read_count(struct reader *reader, const struct smf_node *node) {
    int64_t count = 0;
    if (constant(reader, node, 1, &count) && count % SMF_LANES == 0 &&
        count > reader->clues.least && count <= SMF_MOST_THREADS)
        reader->clues.least = (uint32_t)count;
}

static void read_op(struct reader *reader, const struct smf_node *node) {
    struct smf_clues *clues = &reader->clues;
    const struct smf_form *form = node->op->form;
    enum smf_action action = form->action;
    if (action == SMF_DO_INTEGER)
        read_integer(reader, node);
    else if (action == SMF_DO_COMPARE)
        read_comparison(reader, node);
    else if (action == SMF_DO_BARRIER)
        read_count(reader, node);
    else if (action == SMF_DO_NOTHING)
        clues->trades_registers |= smf_spelling_is(form->spelling, "setmaxnreg");
    bool is_collective = (action >= SMF_DO_ELECT && action <= SMF_DO_MOVE_FRAGMENT) ||
                         action == SMF_DO_WGMMA || action == SMF_DO_TCGEN05;
    clues->has_block_barrier |= action == SMF_DO_BARRIER;
    clues->has_warp_barrier |= action == SMF_DO_WARP_BARRIER;
    clues->knows_warps |= is_collective;
    clues->reads[0] |= is_collective || action == SMF_DO_SHUFFLE;
    clues->has_warpgroups |= action == SMF_DO_WGMMA || clues->trades_registers;
    clues->uses_cluster |=
        action == SMF_DO_MAP_ADDRESS ||
        (action == SMF_DO_ASYNC_STORE && smf_spelling_has(form->spelling, "shared::cluster")) ||
        (action == SMF_DO_BULK_COPY && form->spaces[0] == SMF_IN_CLUSTER &&
         form->spaces[1] == SMF_IN_SHARED) ||
        (action >= SMF_DO_BULK_COPY && (smf_spelling_has(form->spelling, "multicast::cluster") ||
                                        smf_spelling_has(form->spelling, "cta_group::2")));
}

/* Threads that differ only in bits that the kernel masks off would do the same work twice. */
static void read_masks(struct reader *reader) {
    uint64_t used[3] = {0};
    SMF_EACH (node, reader->flow->nodes) {
        for (size_t i = 0; i < node->source_count; i++) {
            enum smf_special axis =
                node->sources[i] == SMF_NOWHERE
                    ? SMF_SPECIAL_COUNT
                    : smf_special_of(&reader->flow->nodes.items[node->sources[i]]);
            int64_t mask = 0;
            if (axis < SMF_NTID)
                used[axis] |=
                    smf_operation_of(node) == SMF_INT_AND && constant(reader, node, 1, &mask)
                        ? (uint64_t)mask
                        : UINT64_MAX;
        }
    }
    for (unsigned axis = 1; axis < 3; axis++)
        if (used[axis] && used[axis] < SMF_MOST_THREADS && !(used[axis] & (used[axis] + 1)))
            reader->clues.widest[axis] = (uint32_t)used[axis] + 1;
}

struct smf_clues smf_read_clues(const struct smf_subject *subject) {
    struct reader reader = {.flow = &subject->flow, .arena = subject->arena};
    uint64_t specials = subject->kernel->specials;
    for (unsigned axis = 0; axis < 3; axis++)
        reader.clues.reads[axis] = specials >> (SMF_TID + axis) & 1;
    reader.clues.flattens = !subject->kernel->code->largest_block[0] && reader.clues.reads[2] &&
                            (specials >> SMF_NTID & 3) == 3;
    reader.clues.reads[0] |= (specials >> SMF_LANEID & 1) || (specials >> SMF_WARPID & 1);
    SMF_EACH (node, subject->flow.nodes)
        if (node->op && !node->result)
            read_op(&reader, node);
    read_masks(&reader);
    reader.clues.flattens &= !reader.clues.row;
    return reader.clues;
}
