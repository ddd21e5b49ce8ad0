/* wgmma. Each warp of the warpgroup reads its own 16 rows of A, and all of B. */
#include "machine/families.h"
#include "machine/matrix/descriptors.h"
#include "machine/matrix/fragments.h"
#include "machine/matrix/state.h"

struct wgmma {
    struct smf_product_settings settings;
    struct smf_factor_format formats[2];
    enum smf_scalar d_type;
    unsigned factors[2], metadata, keeps_d; /* slots; D's come first */
    unsigned selector;
    bool has_a_in_registers, saturates;
};

static void multiply(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes);

static bool is_same_line(const struct smf_location *a, const struct smf_location *b) {
    for (; a && b && a != b; a = a->inlined_at, b = b->inlined_at)
        if (a->file != b->file || a->line != b->line)
            return false;
    return a == b;
}

/* The wgmma of the same source line that a whole warp runs next, with only arithmetic between. */
static const struct smf_op *next_product(const struct smf_op *op) {
    const struct smf_op *next = op + 1;
    while (next->flags & SMF_PURE)
        next++;
    bool is_certain = next->run == multiply && !(next->flags & SMF_GUARDED);
    return is_certain && is_same_line(op->location, next->location) ? next : NULL;
}

/* Nothing can happen between such products, so the last tells what all of them have read. */
static void read_shared(struct smf_product *product, struct smf_warp *warp,
                        const struct smf_async *async, const uint64_t descriptors[2]) {
    const struct wgmma *wgmma = async->op->data;
    struct smf_cluster *cluster = warp->cluster;
    struct smf_matrix_state *state = cluster->matrix;
    if (!state->backlogs)
        state->backlogs = smf_alloc(cluster->arena, 2, sizeof *state->backlogs);
    bool follows = state->next_product == async->op && state->cluster_number == cluster->number;
    bool is_plain = async->lanes == SMF_ALL_LANES && !(warp->made_up_addresses | warp->steered);
    state->next_product = is_plain ? next_product(async->op) : NULL;
    state->cluster_number = cluster->number;
    for (size_t i = 0; i < 2; i++) {
        struct smf_backlog *backlog = &state->backlogs[i];
        if (!follows) /* a cluster that was halted may have left some */
            smf_backlog_tell(backlog, warp, NULL);
        if (i || !wgmma->has_a_in_registers)
            smf_factor_from_shared(
                product, i ? &product->b : &product->a,
                &(struct smf_reading){
                    warp, async, warp->block, smf_wgmma_descriptor(descriptors[i]),
                    i ? 0 : warp->index_in_block % SMF_WARPGROUP * SMF_STRIP, 0,
                    wgmma->formats[i].rows, follows || state->next_product ? backlog : NULL});
        if (!state->next_product)
            smf_backlog_tell(backlog, warp, async);
    }
}

static void multiply(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct wgmma *wgmma = op->data;
    struct smf_product *product =
        smf_product_begin(warp->cluster, &wgmma->settings, &wgmma->formats[0], &wgmma->formats[1]);
    uint64_t descriptors[2] = {0};
    product->is_made_up = warp->made_up_sources;
    for (size_t i = wgmma->has_a_in_registers; i < 2; i++)
        descriptors[i] =
            smf_descriptor_in(warp, op, wgmma->factors[i], lanes) & SMF_WGMMA_DESCRIPTOR_BITS;
    smf_warpgroup_runs(warp, op, lanes, descriptors);

    struct smf_async async = smf_async_issue(warp, op, lanes, SMF_WGMMA_GROUPS, true);
    unsigned columns = wgmma->formats[1].rows;
    if (wgmma->has_a_in_registers)
        smf_factor_from_registers(product, &product->a, warp, op, wgmma->factors[0], SMF_STRIP);
    read_shared(product, warp, &async, descriptors);
    if (wgmma->settings.is_sparse)
        smf_metadata_from_register(product, warp, op, wgmma->metadata, wgmma->selector);

    smf_product_decode(product, warp, op, lanes);
    smf_product_multiply(product, 0, 0, columns / SMF_PANEL);
    bool keeps_d = *smf_predicate(warp, op, wgmma->keeps_d) & lanes;
    smf_accumulate(&(struct smf_accumulation){product, warp, op, 0, 0, wgmma->d_type, wgmma->d_type,
                                              columns / SMF_PANEL, 2, !keeps_d, wgmma->saturates});
}

static bool take_modifiers(struct smf_binder *binder, struct wgmma *wgmma) {
    unsigned m, n, k;
    smf_take_whole_warp(binder);
    smf_take_shape(binder, &m, &n, &k);
    wgmma->settings.simd = binder->simd;
    wgmma->settings.is_sparse = smf_take(binder, "sp");
    wgmma->d_type = smf_take_type(binder);
    wgmma->saturates = wgmma->d_type == SMF_S32 && smf_take(binder, "satfinite");
    struct smf_factor_format *a = &wgmma->formats[0], *b = &wgmma->formats[1];
    *a = (struct smf_factor_format){.type = smf_take_type(binder), .rows = SMF_STRIP, .chunks = 2};
    *b = (struct smf_factor_format){
        .type = smf_take_type(binder), .rows = n, .chunks = wgmma->settings.is_sparse ? 4 : 2};
    a->bits = b->bits = smf_bits_of(a->type);
    if (a->type == SMF_B1 &&
        (wgmma->settings.is_sparse || !smf_take(binder, "and") || !smf_take(binder, "popc")))
        return false;
    return smf_can_multiply(a->type, b->type, wgmma->d_type) && smf_bits_of(b->type) == a->bits &&
           m == SMF_WARPGROUP * SMF_STRIP && n % SMF_PANEL == 0 && n <= SMF_MOST_COLUMNS &&
           k * b->bits == b->chunks * SMF_CHUNK * 8;
}

static smf_handler bind_mma(struct smf_binder *binder) {
    struct wgmma *wgmma = smf_binder_alloc(binder, 1, sizeof *wgmma);
    if (!take_modifiers(binder, wgmma))
        return NULL;
    binder->op.data = wgmma;
    binder->op.flags |= SMF_TOUCHES_SHARED;
    smf_take_registers(binder, wgmma->formats[1].rows / (wgmma->d_type == SMF_F16 ? 4 : 2), SMF_B32,
                       smf_updated);
    wgmma->has_a_in_registers = smf_members(binder) == 4;
    wgmma->factors[0] = wgmma->has_a_in_registers
                            ? smf_take_registers(binder, 4, SMF_B32, smf_source)
                            : smf_take_registers(binder, 1, SMF_B64, smf_source);
    wgmma->factors[1] = smf_take_registers(binder, 1, SMF_B64, smf_source);
    if (wgmma->settings.is_sparse) {
        wgmma->metadata = smf_take_registers(binder, 1, SMF_B32, smf_source);
        wgmma->selector = (unsigned)smf_immediate(binder);
    }
    wgmma->keeps_d = smf_take_registers(binder, 1, SMF_PRED, smf_source);
    for (size_t i = 0; wgmma->d_type != SMF_S32 && i < 2; i++)
        wgmma->settings.is_negated ^= smf_immediate(binder) < 0;
    for (size_t i = wgmma->has_a_in_registers; wgmma->formats->bits == 16 && i < 2; i++)
        wgmma->formats[i].is_transposed = smf_immediate(binder) != 0;
    return wgmma->selector < smf_selector_count(&wgmma->formats[0]) ? multiply : NULL;
}

const struct smf_instruction_row smf_wgmma_rows[] = {
    {"wgmma.mma_async", bind_mma},
    {NULL, NULL},
};
