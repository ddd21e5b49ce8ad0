/* Executable graphs: a graph's nodes in an order that keeps its edges, given to a stream in turn.
 */
#include "cuda/driver/streams.h"

#include <stdlib.h>

static bool is_ready(const struct node *node, const bool *is_placed) {
    SMF_EACH (earlier, node->after)
        if (!is_placed[(*earlier)->index])
            return false;
    return !is_placed[node->index];
}

/* Nodes are mostly added in order, and then one sweep places all. Returns false for a cycle. */
static bool put_in_order(struct graph *graph) {
    size_t count = graph->nodes.count;
    struct nodes *order = &graph->order;
    order->items = smemfix_allocate(count, sizeof(struct node *));
    bool *is_placed = smemfix_allocate(count, sizeof *is_placed);
    for (size_t before = SIZE_MAX; order->count != before;) {
        before = order->count;
        SMF_EACH (node, graph->nodes)
            if (is_ready(*node, is_placed)) {
                is_placed[(*node)->index] = true;
                order->items[order->count++] = *node;
            }
    }
    free(is_placed);
    return order->count == count;
}

/* The flags concern memory nodes, priorities and launches from the device. */
status cuGraphInstantiateWithFlags(struct graph **executable, struct graph *graph, uint64_t flags) {
    (void)flags;
    ENTER(NEEDS_CONTEXT);
    if (!executable || !handle_is(graph, GRAPH))
        return BAD_VALUE;
    struct graph *clone = graph_clone(graph, EXECUTABLE);
    if (!put_in_order(clone)) {
        graph_free(clone);
        return BAD_VALUE;
    }
    *executable = clone;
    return SUCCESS;
}

status cuGraphInstantiateWithParams(struct graph **executable, struct graph *graph,
                                    struct instantiation *how) {
    if (!how)
        return BAD_VALUE;
    status error = cuGraphInstantiateWithFlags(executable, graph, how->flags);
    how->node = NULL;
    how->has_failed = error != SUCCESS;
    return error;
}

status cuGraphExecDestroy(struct graph *executable) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(executable, EXECUTABLE))
        return BAD_VALUE;
    graph_free(executable);
    return SUCCESS;
}

status cuGraphUpload(struct graph *executable, struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    return handle_is(executable, EXECUTABLE) ? stream_resolve(&stream) : BAD_VALUE;
}

/* From a copy, since another thread may change or destroy the graph while a node runs. */
status cuGraphLaunch(struct graph *executable, struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    TRY(handle_is(executable, EXECUTABLE) ? stream_resolve(&stream) : BAD_VALUE);
    size_t count = executable->order.count;
    struct work *works = smemfix_allocate(count, sizeof *works);
    for (size_t i = 0; i < count; i++)
        works[i] = work_copy(&executable->order.items[i]->work);
    status error = SUCCESS;
    for (size_t i = 0; i < count; i++)
        error = stream_submit(stream, works[i]);
    free(works);
    return error;
}

status cuGraphExecKernelNodeSetParams_v2(struct graph *executable, struct node *node,
                                         const struct kernel_node *kernel) {
    ENTER(NEEDS_CONTEXT);
    return node_set_kernel(handle_is(executable, EXECUTABLE) ? graph_find(executable, node) : NULL,
                           kernel);
}

static bool has_same_edges(const struct node *a, const struct node *b) {
    bool is_same = a->after.count == b->after.count;
    for (size_t i = 0; is_same && i < a->after.count; i++)
        is_same = a->after.items[i]->index == b->after.items[i]->index;
    return is_same;
}

static struct update_result compare(const struct nodes *old, const struct nodes *new) {
    if (old->count != new->count)
        return (struct update_result){.result = UPDATE_OTHER_SHAPE};
    for (size_t i = 0; i < old->count; i++) {
        if (!has_same_edges(old->items[i], new->items[i]))
            return (struct update_result){.result = UPDATE_OTHER_SHAPE, .node = new->items[i]};
        if (old->items[i]->work.type != new->items[i]->work.type)
            return (struct update_result){.result = UPDATE_OTHER_TYPE, .node = new->items[i]};
    }
    return (struct update_result){.result = UPDATE_DONE};
}

status cuGraphExecUpdate_v2(struct graph *executable, struct graph *graph,
                            struct update_result *result) {
    ENTER(NEEDS_CONTEXT);
    if (!handle_is(executable, EXECUTABLE) || !handle_is(graph, GRAPH) || !result)
        return BAD_VALUE;
    *result = compare(&executable->nodes, &graph->nodes);
    if (result->result != UPDATE_DONE)
        return UPDATE_FAILED;
    SMF_EACH (node, executable->nodes) {
        work_free(&(*node)->work);
        (*node)->work = work_copy(&graph->nodes.items[(*node)->index]->work);
    }
    return SUCCESS;
}
