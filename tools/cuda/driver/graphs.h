/* Graphs of work. */
#ifndef SMF_CUDA_GRAPHS_H
#define SMF_CUDA_GRAPHS_H

#include "cuda/driver/queue.h"

/* A set, in the order of adding. All zeros is an empty one. */
struct nodes {
    struct node **items;
    size_t count;
};

void nodes_add(struct nodes *nodes, struct node *node);
void nodes_add_all(struct nodes *nodes, const struct nodes *more);
bool nodes_have(const struct nodes *nodes, const struct node *node);
void nodes_clear(struct nodes *nodes);

struct node {
    struct handle handle;
    struct graph *graph;
    size_t index;
    struct work work;
    struct nodes after;
    const struct node *original; /* in a clone; it may have been freed */
};

struct graph {
    struct handle handle;
    struct nodes nodes;
    bool is_being_captured;
    struct nodes order; /* of an executable one */
};

/* The kind is GRAPH or EXECUTABLE. */
struct graph *graph_new(enum handle_kind kind);
struct graph *graph_clone(const struct graph *graph, enum handle_kind kind);
void graph_free(struct graph *graph);

/* The graph takes the work. */
struct node *graph_add(struct graph *graph, const struct nodes *after, struct work work);

/* A clone's copy of a node, or NULL. */
struct node *graph_find(const struct graph *clone, const struct node *original);

/* The node may be NULL. */
status node_set_kernel(struct node *node, const struct kernel_node *kernel);

#endif
