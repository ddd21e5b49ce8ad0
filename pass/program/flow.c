/* Ranks a function's instructions for reconvergence: in reverse postorder, with each loop in one
 * piece. Lanes that always run the lowest rank first then wait for each other wherever their ways
 * meet, and after a loop until the last has left it. */
#include "program/decoder.h"

#define NONE UINT32_MAX

struct dominator_node {
    uint32_t order;  /* in reverse postorder; NONE if it cannot be reached */
    uint32_t header; /* of the innermost loop around it, or NONE */
    uint32_t merged; /* toward the header of the outermost loop found so far */
    uint32_t size;   /* in ops, with all of the loop that it heads */
    uint32_t next;   /* the position for that loop's next member */
    uint32_t visited_successors;
    bool is_seen, is_header;
};

static bool goes_on(const struct smf_op *op) {
    return !(op->flags & SMF_ENDS) || (op->flags & SMF_GUARDED);
}

static void add_edge(struct smf_decoder *decoder, uint32_t from, uint32_t to) {
    SMF_PUSH(decoder->arena, decoder->blocks.items[from].successors, to);
    SMF_PUSH(decoder->arena, decoder->blocks.items[to].predecessors, from);
}

static void find_blocks(struct smf_decoder *decoder) {
    struct smf_op *ops = decoder->code->ops.items;
    uint32_t count = (uint32_t)decoder->code->ops.count;
    uint32_t *block_at = smf_alloc(decoder->arena, count + 1, sizeof *block_at);
    block_at[0] = 1;
    SMF_EACH (op, decoder->code->ops) {
        block_at[op->index + 1] |= (op->flags & (SMF_BRANCHES | SMF_ENDS)) != 0;
        for (uint32_t i = 0; i < op->target_count; i++)
            block_at[op->targets[i]] = 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (block_at[i])
            SMF_PUSH(decoder->arena, decoder->blocks, (struct smf_decoded_block){.first = i});
        if (block_at[i] || (ops[i - 1].flags & (SMF_MAY_WAIT | SMF_WHOLE_WARP)))
            ops[i].flags |= SMF_JOINS;
        block_at[i] = (uint32_t)decoder->blocks.count - 1;
        decoder->blocks.items[block_at[i]].end = i + 1;
    }
    for (uint32_t block = 0; block < decoder->blocks.count; block++) {
        const struct smf_op *last = &ops[decoder->blocks.items[block].end - 1];
        /* The next block is visited last, and so keeps its place. */
        for (uint32_t i = 0; i < last->target_count; i++)
            add_edge(decoder, block, block_at[last->targets[i]]);
        if (goes_on(last) && last->index + 1 < count)
            add_edge(decoder, block, block + 1);
    }
}

/* Returns the blocks in reverse postorder, after them those that cannot be reached. */
static uint32_t *order_blocks(struct smf_decoder *decoder, struct dominator_node *nodes,
                              uint32_t *reached) {
    uint32_t count = (uint32_t)decoder->blocks.count;
    uint32_t *stack = smf_alloc(decoder->arena, count, sizeof *stack);
    uint32_t *postorder = smf_alloc(decoder->arena, count, sizeof *postorder);
    uint32_t *ordered = smf_alloc(decoder->arena, count, sizeof *ordered);
    uint32_t done = 0;
    nodes[0].is_seen = true;
    for (uint32_t depth = 1; depth;) {
        uint32_t top = stack[depth - 1];
        const struct smf_decoded_block *block = &decoder->blocks.items[top];
        if (nodes[top].visited_successors == block->successors.count) {
            postorder[done++] = stack[--depth];
            continue;
        }
        uint32_t after = block->successors.items[nodes[top].visited_successors++];
        if (!nodes[after].is_seen)
            stack[depth++] = after;
        nodes[after].is_seen = true;
    }
    for (uint32_t i = 0; i < done; i++) {
        ordered[i] = postorder[done - 1 - i];
        nodes[ordered[i]].order = i;
    }
    *reached = done;
    for (uint32_t block = 0; block < count; block++)
        if (!nodes[block].is_seen)
            ordered[done++] = block;
    return ordered;
}

static uint32_t outermost(struct dominator_node *nodes, uint32_t block) {
    while (nodes[block].merged != block)
        block = nodes[block].merged = nodes[nodes[block].merged].merged;
    return block;
}

/* Inner loops have been found already, and count as their headers. */
static void find_loop(struct smf_decoder *decoder, struct dominator_node *nodes, uint32_t header) {
    SMF_VECTOR(uint32_t) pending = {0};
    for (uint32_t block = header;;) {
        SMF_EACH (before, decoder->blocks.items[block].predecessors)
            if (nodes[*before].order != NONE && nodes[*before].order >= nodes[header].order)
                SMF_PUSH(decoder->arena, pending, *before);
        nodes[header].is_header |= pending.count;
        do {
            if (!pending.count)
                return;
            block = outermost(nodes, pending.items[--pending.count]);
        } while (block == header);
        nodes[block].header = nodes[block].merged = header;
        nodes[header].size += nodes[block].size;
    }
}

void smf_rank_ops(struct smf_decoder *decoder) {
    find_blocks(decoder);
    uint32_t count = (uint32_t)decoder->blocks.count;
    struct dominator_node *nodes = smf_alloc(decoder->arena, count, sizeof *nodes);
    for (uint32_t i = 0; i < count; i++) {
        const struct smf_decoded_block *block = &decoder->blocks.items[i];
        nodes[i] = (struct dominator_node){
            .order = NONE, .header = NONE, .merged = i, .size = block->end - block->first};
    }
    uint32_t reached = 0;
    const uint32_t *ordered = order_blocks(decoder, nodes, &reached);
    for (uint32_t i = reached; i-- > 0;)
        find_loop(decoder, nodes, ordered[i]);

    uint32_t next_outside = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct dominator_node *node = &nodes[ordered[i]];
        const struct smf_decoded_block *block = &decoder->blocks.items[ordered[i]];
        uint32_t *next = node->header == NONE ? &next_outside : &nodes[node->header].next;
        node->next = *next;
        *next += node->size;
        for (uint32_t index = block->first; index < block->end; index++) {
            struct smf_op *op = &decoder->code->ops.items[index];
            op->loop_rank = op->rank = 2 * node->next++;
        }
        if (node->is_header)
            decoder->code->ops.items[block->first].loop_rank = (2 * *next) - 1;
    }
}

static bool is_way_out(const struct smf_op *op) {
    return (op->flags & SMF_ENDS) && !(op->flags & SMF_BRANCHES);
}

/* Whether a way that does not pass `avoided` leads from `from` to `to`, or for NULL out of the
 * function. */
static bool has_way(struct smf_arena *arena, const struct smf_op *from, const struct smf_op *to,
                    const struct smf_op *avoided) {
    const struct smf_op *ops = from->code->ops.items;
    size_t count = from->code->ops.count;
    bool *is_seen = smf_alloc(arena, count, sizeof *is_seen);
    uint32_t *pending = smf_alloc(arena, count + 1, sizeof *pending);
    bool leaves = false;
    pending[0] = from->index;
    for (size_t depth = 1; depth;) {
        const struct smf_op *op = &ops[pending[--depth]];
        leaves |= is_way_out(op);
        for (uint32_t i = 0; op != avoided && i < op->target_count + goes_on(op); i++) {
            uint32_t next = i < op->target_count ? op->targets[i] : op->index + 1;
            if (next < count && !is_seen[next]) {
                is_seen[next] = true;
                pending[depth++] = next;
            }
        }
    }
    bool leads = to ? is_seen[to->index] : leaves;
    smf_discard(pending, count + 1, sizeof *pending);
    smf_discard(is_seen, count, sizeof *is_seen);
    return leads;
}

bool smf_op_leads_to(struct smf_arena *arena, const struct smf_op *from, const struct smf_op *to) {
    return has_way(arena, from, to, NULL);
}

bool smf_loop_can_skip(struct smf_arena *arena, const struct smf_op *op) {
    SMF_EACH (branch, op->code->ops) {
        if (branch->target_count != 1 || !(branch->flags & SMF_GUARDED) ||
            branch->index + 1 == op->code->ops.count)
            continue;
        const struct smf_op *sides[] = {branch + 1, &op->code->ops.items[branch->targets[0]]};
        for (int i = 0; i < 2; i++)
            if (!has_way(arena, sides[i], NULL, op) && has_way(arena, sides[i], branch, NULL) &&
                has_way(arena, sides[!i], NULL, op) && has_way(arena, sides[!i], branch, op))
                return true;
    }
    return false;
}

uint32_t smf_count_jumps_back(struct smf_arena *arena, const struct smf_op *op) {
    uint32_t count = 0;
    SMF_EACH (jump, op->code->ops)
        count += jump->target_count && jump->targets[0] <= jump->index &&
                 smf_op_leads_to(arena, op, jump) && smf_op_leads_to(arena, jump, op);
    return count;
}
