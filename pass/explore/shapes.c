/* Lists the blocks and clusters that a kernel may be meant for. */
#include "explore/clues.h"

#include <string.h>

enum { MOST_BLOCKS = 160, ARRAYS_CONSIDERED = 8, WARPGROUP = 128, DEEPEST_BLOCK = 64 };

struct list {
    const struct smf_subject *subject;
    struct smf_clues clues;
    uint32_t most;
    smf_shapes shapes;
};

static void add(struct list *list, uint32_t x, uint32_t y, uint32_t z, bool is_unusual) {
    struct smf_shape shape = {{x, y, z}, .is_unusual = is_unusual};
    for (unsigned axis = 0; axis < 3; axis++)
        if (list->clues.widest[axis] && shape.block[axis] > list->clues.widest[axis])
            shape.block[axis] = list->clues.widest[axis];
    uint64_t threads = smf_volume(shape.block);
    if (!threads || threads > list->most || threads < list->clues.least || z > DEEPEST_BLOCK ||
        (list->clues.has_warpgroups && threads < WARPGROUP) || list->shapes.count == MOST_BLOCKS)
        return;
    SMF_EACH (earlier, list->shapes)
        if (memcmp(earlier->block, shape.block, sizeof shape.block) == 0)
            return;
    SMF_PUSH(list->subject->arena, list->shapes, shape);
}

static void add_total(struct list *list, uint32_t threads) {
    static const uint32_t widths[] = {32, 16, 8, 64, 128, 4};
    const struct smf_clues *clues = &list->clues;
    /* A kernel that is bounded to several warps is seldom meant for one. */
    if (list->subject->kernel->code->largest_block[0] && threads * 4 <= list->most &&
        threads <= SMF_LANES)
        return;
    SMF_EACH (width, clues->strides[0])
        if (clues->plane && clues->plane % *width == 0 && threads % clues->plane == 0)
            add(list, *width, clues->plane / *width, threads / clues->plane, false);
    if (!clues->reads[0])
        add(list, 1, clues->reads[1] ? threads : 1, 1, false);
    else if (!clues->reads[1] || clues->flattens)
        add(list, threads, 1, 1, false);
    if (!clues->reads[0] || !clues->reads[1])
        return;
    SMF_EACH (width, clues->strides[0])
        if (threads % *width == 0 && threads > *width)
            add(list, *width, threads / *width, 1, clues->flattens);
    for (size_t i = 0; i < SMF_COUNT(widths); i++)
        if (threads % widths[i] == 0 && threads > widths[i])
            add(list, widths[i], threads / widths[i], 1, clues->flattens);
}

/* Sizes that the kernel names along each axis that it reads. */
static void add_named(struct list *list, const smf_indices sizes[3], uint32_t least) {
    uint32_t z = sizes[2].count ? *sizes[2].items : 1;
    SMF_EACH (x, sizes[0]) {
        if ((!list->clues.reads[1] || list->clues.flattens) && *x >= least)
            add(list, *x, 1, z, false);
        SMF_EACH (y, sizes[1])
            if (*x * *y >= least)
                add(list, *x, *y, z, false);
    }
}

/* An array often has one element for each thread. */
static void add_array_sizes(struct list *list, bool is_unusual) {
    static const uint32_t element_sizes[] = {4, 8, 2, 16, 1};
    const struct smf_loaded_kernel *kernel = list->subject->kernel;
    uint32_t fewest = list->clues.knows_warps ? SMF_LANES : 4;
    for (size_t i = 0; i < SMF_COUNT(element_sizes); i++) {
        for (size_t j = 0; j < kernel->places.count && j < ARRAYS_CONSIDERED; j++) {
            uint32_t count = kernel->places.items[j].size / element_sizes[i];
            if (kernel->places.items[j].is_dynamic || count < fewest)
                continue;
            if (is_unusual)
                add(list, count, 1, 1, true);
            else if (count % SMF_LANES == 0 && count > SMF_LANES && i < 2 && count <= list->most)
                add_total(list, count);
        }
    }
}

/* A tile of this many rows and columns, with or without a column of padding. */
static void add_tile(struct list *list, uint32_t rows, uint32_t columns) {
    for (uint32_t width = columns; rows > 1 && width + 1 >= columns && width >= 4; width--) {
        add(list, width, rows, 1, true);
        add(list, rows < 4 ? 0 : rows, width, 1, true);
    }
}

static void add_tiles(struct list *list, uint32_t bytes) {
    static const uint32_t element_sizes[] = {4, 8, 2, 1};
    SMF_EACH (factor, list->clues.factors) {
        for (size_t i = 0; i < SMF_COUNT(element_sizes); i++) {
            uint32_t size = element_sizes[i];
            if (bytes % *factor == 0 && *factor % size == 0)
                add_tile(list, bytes / *factor, *factor / size);
            if (bytes % (*factor * size) == 0)
                add_tile(list, bytes / size / *factor, *factor);
        }
    }
}

static void add_unusual(struct list *list) {
    static const uint32_t totals[] = {256, 128, 64,  32,  512, 1024, 96,
                                      160, 192, 288, 320, 384, 640,  768};
    static const uint32_t cubes[][3] = {{8, 8, 8}, {8, 8, 4}, {4, 4, 4}, {32, 2, 2}};
    const struct smf_clues *clues = &list->clues;
    const struct smf_loaded_kernel *kernel = list->subject->kernel;
    for (size_t i = 0; clues->reads[1] && i < kernel->places.count && i < ARRAYS_CONSIDERED; i++)
        if (!kernel->places.items[i].is_dynamic)
            add_tiles(list, kernel->places.items[i].size);
    for (size_t i = 0; i < SMF_COUNT(totals); i++) {
        add(list, totals[i], 1, 1, true);
        add(list, SMF_LANES, clues->reads[1] ? totals[i] / SMF_LANES : 0, 1, true);
    }
    for (size_t i = 0; clues->reads[2] && i < SMF_COUNT(cubes); i++)
        add(list, cubes[i][0], cubes[i][1], cubes[i][2], true);
    add_array_sizes(list, true);
    for (uint32_t side = 16; !clues->knows_warps && side >= 2; side /= 2) {
        add(list, side, 1, 1, true);
        add(list, side, clues->reads[1] ? side : 0, 1, true);
    }
}

/* Warps that have roles of their own come after the last that the kernel tests for. */
static void add_roles(struct list *list) {
    uint32_t last = 0;
    SMF_EACH (limit, list->clues.limits)
        last = *limit > last ? *limit : last;
    uint32_t unit = list->clues.trades_registers ? WARPGROUP : SMF_LANES;
    if (last)
        add_total(list, (last + 1 + unit) / unit * unit);
}

/* From `first` on, the blocks whose width is the kernel's row go ahead of the others. */
static void prefer_rows(struct list *list, size_t first) {
    struct smf_shape *shapes = list->shapes.items;
    for (size_t i = first; i < list->shapes.count; i++) {
        struct smf_shape shape = shapes[i];
        if (shape.block[0] != list->clues.row)
            continue;
        memmove(shapes + first + 1, shapes + first, (i - first) * sizeof shape);
        shapes[first++] = shape;
    }
}

static void add_blocks(struct list *list) {
    static const uint32_t usual[] = {256, 128, 64, 32, 512, 1024};
    const uint32_t *bound = list->subject->kernel->code->largest_block;
    const struct smf_clues *clues = &list->clues;
    if (smf_volume(bound) && smf_volume(bound) < list->most)
        list->most = (uint32_t)smf_volume(bound);
    if (bound[0] && bound[2] && (bound[1] > 1 || bound[2] > 1))
        add(list, bound[0], bound[1], bound[2], false);
    add_named(list, clues->tested, 1);
    if (bound[0])
        add_total(list, list->most);
    /* ptxas divides the registers among all the threads of the bound. */
    if (bound[0] && clues->trades_registers && list->shapes.count)
        return;
    if (clues->has_warpgroups)
        add_roles(list);
    if (clues->has_warp_barrier && !clues->has_block_barrier && !clues->knows_warps)
        add_total(list, SMF_LANES);
    add_named(list, clues->strides, 2 * SMF_LANES);
    size_t evident = list->shapes.count;
    if (!bound[0])
        add_array_sizes(list, false);
    for (size_t i = 0; i < SMF_COUNT(usual); i++)
        add_total(list, usual[i]);
    prefer_rows(list, evident);
    add_roles(list);
    add_total(list, clues->least);
    if (!list->shapes.count) {
        list->clues.least = list->clues.has_warpgroups = 0;
        add(list, list->most, 1, 1, false);
    }
    add_unusual(list);
}

/* The first block goes with each cluster before any other block is tried. */
static smf_shapes with_clusters(const struct list *list) {
    static const uint32_t clusters[][3] = {{1, 1, 1}, {2, 1, 1}, {1, 2, 1}, {2, 2, 1}, {4, 1, 1},
                                           {4, 2, 1}, {1, 4, 1}, {2, 4, 1}, {8, 1, 1}};
    const struct smf_subject *subject = list->subject;
    const struct smf_code *code = subject->kernel->code;
    const uint32_t *grid = subject->given.grid;
    bool is_open = !subject->given.cluster[0] &&
                   (code->needs_cluster || (list->clues.uses_cluster && !grid[0]));
    smf_shapes shapes = {0};
    struct smf_shape first = *list->shapes.items;
    for (size_t i = code->needs_cluster; is_open && i < SMF_COUNT(clusters); i++) {
        memcpy(first.cluster, clusters[i], sizeof first.cluster);
        if (grid[0] % clusters[i][0] == 0 && grid[1] % clusters[i][1] == 0 &&
            (!code->largest_cluster || smf_volume(clusters[i]) <= code->largest_cluster))
            SMF_PUSH(subject->arena, shapes, first);
    }
    const uint32_t *cluster = subject->given.cluster[0] ? subject->given.cluster : clusters[0];
    memcpy(first.cluster, shapes.count ? shapes.items->cluster : cluster, sizeof first.cluster);
    for (size_t i = shapes.count != 0; i < list->shapes.count; i++) {
        struct smf_shape shape = list->shapes.items[i];
        memcpy(shape.cluster, first.cluster, sizeof shape.cluster);
        SMF_PUSH(subject->arena, shapes, shape);
    }
    return shapes;
}

smf_shapes smf_plausible_shapes(const struct smf_subject *subject, const struct smf_clues *clues) {
    struct list list = {.subject = subject, .clues = *clues, .most = SMF_MOST_THREADS};
    const uint32_t *given = subject->given.block;
    if (given[0])
        SMF_PUSH(subject->arena, list.shapes,
                 (struct smf_shape){.block = {given[0], given[1], given[2]}});
    else
        add_blocks(&list);
    return with_clusters(&list);
}
