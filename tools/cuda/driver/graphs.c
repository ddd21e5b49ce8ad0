/* Builds graphs, and tells what is in them. */
#include "cuda/driver/graphs.h"

#include <stdlib.h>
#include <string.h>

static void append(struct nodes *nodes, struct node *node) {
    if (!(nodes->count & (nodes->count - 1)))
        nodes->items = resize(nodes->items, 2 * nodes->count, sizeof(struct node *));
    nodes->items[nodes->count++] = node;
}

bool nodes_have(const struct nodes *nodes, const struct node *node) {
    SMF_EACH (each, *nodes)
        if (*each == node)
            return true;
    return false;
}

void nodes_add(struct nodes *nodes, struct node *node) {
    if (!nodes_have(nodes, node))
        append(nodes, node);
}

void nodes_add_all(struct nodes *nodes, const struct nodes *more) {
    SMF_EACH (each, *more)
        nodes_add(nodes, *each);
}

void nodes_clear(struct nodes *nodes) {
    free(nodes->items);
    *nodes = (struct nodes){0};
}

struct graph *graph_new(enum handle_kind kind) {
    return handle_new(kind, sizeof(struct graph), NULL);
}

struct node *graph_add(struct graph *graph, const struct nodes *after, struct work work) {
    struct node *node = handle_new(NODE, sizeof *node, NULL);
    node->graph = graph;
    node->index = graph->nodes.count;
    node->work = work;
    nodes_add_all(&node->after, after);
    append(&graph->nodes, node);
    return node;
}

struct graph *graph_clone(const struct graph *graph, enum handle_kind kind) {
    struct graph *clone = graph_new(kind);
    SMF_EACH (node, graph->nodes)
        graph_add(clone, &(struct nodes){0}, work_copy(&(*node)->work))->original = *node;
    SMF_EACH (node, clone->nodes)
        SMF_EACH (earlier, (*node)->original->after)
            append(&(*node)->after, clone->nodes.items[(*earlier)->index]);
    return clone;
}

struct node *graph_find(const struct graph *clone, const struct node *original) {
    SMF_EACH (node, clone->nodes)
        if (original && (*node)->original == original)
            return *node;
    return NULL;
}

void graph_free(struct graph *graph) {
    SMF_EACH (node, graph->nodes) {
        work_free(&(*node)->work);
        nodes_clear(&(*node)->after);
        handle_free(*node);
    }
    nodes_clear(&graph->nodes);
    nodes_clear(&graph->order);
    handle_free(graph);
}

status cuGraphCreate(struct graph **graph, unsigned flags) {
    ENTER(NEEDS_DEVICE);
    return flags ? BAD_VALUE : ANSWER(graph, graph_new(GRAPH));
}

status cuGraphDestroy(struct graph *graph) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(graph, GRAPH) || graph->is_being_captured)
        return BAD_VALUE;
    graph_free(graph);
    return SUCCESS;
}

status cuGraphClone(struct graph **clone, struct graph *graph) {
    ENTER(NEEDS_DEVICE);
    return handle_is(graph, GRAPH) ? ANSWER(clone, graph_clone(graph, GRAPH)) : BAD_VALUE;
}

status cuGraphNodeFindInClone(struct node **found, struct node *node, struct graph *clone) {
    ENTER(NEEDS_DEVICE);
    struct node *copy = handle_is(clone, GRAPH) ? graph_find(clone, node) : NULL;
    return copy ? ANSWER(found, copy) : BAD_VALUE;
}

static bool are_in(const struct graph *graph, struct node *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!nodes || !handle_is(nodes[i], NODE) || nodes[i]->graph != graph)
            return false;
    return handle_is(graph, GRAPH);
}

static status add_node(struct node **node, struct graph *graph, struct node *const *after,
                       size_t count, struct work work) {
    if (!node || !are_in(graph, after, count)) {
        work_free(&work);
        return BAD_VALUE;
    }
    *node = graph_add(graph, &(struct nodes){(struct node **)after, count}, work);
    return SUCCESS;
}

static status prepare_kernel(struct work *work, const struct kernel_node *kernel) {
    if (!kernel)
        return BAD_VALUE;
    struct launch_config config = {
        .grid = kernel->grid, .block = kernel->block, .dynamic_bytes = kernel->dynamic_bytes};
    return launch_prepare(work, &config, kernel->function ? kernel->function : kernel->kernel,
                          kernel->arguments, kernel->extra);
}

status node_set_kernel(struct node *node, const struct kernel_node *kernel) {
    struct work work;
    TRY(node && node->work.type == NODE_KERNEL ? prepare_kernel(&work, kernel) : BAD_VALUE);
    work_free(&node->work);
    node->work = work;
    return SUCCESS;
}

status cuGraphAddKernelNode_v2(struct node **node, struct graph *graph, struct node *const *after,
                               size_t count, const struct kernel_node *kernel) {
    ENTER(NEEDS_CONTEXT);
    struct work work;
    TRY(prepare_kernel(&work, kernel));
    return add_node(node, graph, after, count, work);
}

status cuGraphKernelNodeSetParams_v2(struct node *node, const struct kernel_node *kernel) {
    ENTER(NEEDS_CONTEXT);
    return node_set_kernel(handle_is(node, NODE) ? node : NULL, kernel);
}

status cuGraphAddMemcpyNode(struct node **node, struct graph *graph, struct node *const *after,
                            size_t count, const struct copy_3d *copy, struct context *context) {
    (void)context;
    ENTER(NEEDS_DEVICE);
    struct work work;
    TRY(copy_prepare(&work, copy));
    return add_node(node, graph, after, count, work);
}

status cuGraphAddMemsetNode(struct node **node, struct graph *graph, struct node *const *after,
                            size_t count, const struct fill *fill, struct context *context) {
    (void)context;
    ENTER(NEEDS_DEVICE);
    struct work work;
    TRY(fill_prepare(&work, fill));
    return add_node(node, graph, after, count, work);
}

status cuGraphAddHostNode(struct node **node, struct graph *graph, struct node *const *after,
                          size_t count, const struct host_node *host) {
    ENTER(NEEDS_DEVICE);
    if (!host || !host->call)
        return BAD_VALUE;
    struct work work = {.type = NODE_HOST, .host = {.call = host->call, .data = host->data}};
    return add_node(node, graph, after, count, work);
}

status cuGraphAddEmptyNode(struct node **node, struct graph *graph, struct node *const *after,
                           size_t count) {
    ENTER(NEEDS_DEVICE);
    return add_node(node, graph, after, count, (struct work){.type = NODE_EMPTY});
}

status cuGraphAddDependencies(struct graph *graph, struct node *const *from, struct node *const *to,
                              size_t count) {
    ENTER(NEEDS_DEVICE);
    if (!are_in(graph, from, count) || !are_in(graph, to, count))
        return BAD_VALUE;
    for (size_t i = 0; i < count; i++)
        nodes_add(&to[i]->after, from[i]);
    return SUCCESS;
}

/* An edge's data only lets a node start sooner. */
status cuGraphAddDependencies_v2(struct graph *graph, struct node *const *from,
                                 struct node *const *to, const void *data, size_t count) {
    (void)data;
    return cuGraphAddDependencies(graph, from, to, count);
}

status cuGraphNodeGetType(struct node *node, enum node_type *type) {
    ENTER(NEEDS_DEVICE);
    return handle_is(node, NODE) ? ANSWER(type, node->work.type) : BAD_VALUE;
}

/* Fills the program's array, if it gave one, and leaves nulls after the last. Clears `found`. */
static size_t list(struct node **array, size_t room, struct nodes *found) {
    size_t count = array && room < found->count ? room : found->count;
    for (size_t i = 0; array && i < room; i++)
        array[i] = i < count ? found->items[i] : NULL;
    nodes_clear(found);
    return count;
}

static status list_nodes(struct graph *graph, struct node **nodes, size_t *count, bool only_roots) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(graph, GRAPH) || !count)
        return BAD_VALUE;
    struct nodes found = {0};
    SMF_EACH (node, graph->nodes)
        if (!only_roots || !(*node)->after.count)
            append(&found, *node);
    *count = list(nodes, *count, &found);
    return SUCCESS;
}

status cuGraphGetNodes(struct graph *graph, struct node **nodes, size_t *count) {
    return list_nodes(graph, nodes, count, false);
}

status cuGraphGetRootNodes(struct graph *graph, struct node **nodes, size_t *count) {
    return list_nodes(graph, nodes, count, true);
}

status cuGraphGetEdges_v2(struct graph *graph, struct node **from, struct node **to, void *data,
                          size_t *count) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(graph, GRAPH) || !count)
        return BAD_VALUE;
    struct nodes starts = {0};
    struct nodes ends = {0};
    SMF_EACH (node, graph->nodes)
        SMF_EACH (earlier, (*node)->after) {
            append(&starts, *earlier);
            append(&ends, *node);
        }
    if (data)
        memset(data, 0, *count * EDGE_DATA_BYTES);
    list(from, *count, &starts);
    *count = list(to, *count, &ends);
    return SUCCESS;
}

status cuGraphGetEdges(struct graph *graph, struct node **from, struct node **to, size_t *count) {
    return cuGraphGetEdges_v2(graph, from, to, NULL, count);
}
