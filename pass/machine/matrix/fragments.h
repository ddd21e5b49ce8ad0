/* Matrices in the registers of a warp.
 *
 * A register of a factor holds one chunk of 8 rows: lanes 4g to 4g+3 have row g. An accumulator is
 * made of tiles of 8 by 8, in which lane 4g+t has columns 2t and 2t+1 of row g. */
#ifndef SMF_MATRIX_FRAGMENTS_H
#define SMF_MATRIX_FRAGMENTS_H

#include "machine/matrix/product.h"

enum { SMF_TILE = 8 };

/* Of a factor's registers, the one for this chunk of this tile of rows. `paired` is 2 if tiles come
 * in pairs, as those of A do, and else 1. */
static inline unsigned smf_register_of(unsigned tile, unsigned chunk, unsigned chunks,
                                       unsigned paired) {
    return (((tile / paired * chunks) + chunk) * paired) + (tile % paired);
}

/* Takes .sync.aligned. */
void smf_take_whole_warp(struct smf_binder *binder);
/* Takes modifiers that widen 4 or 6 bits to a byte, and gives that number; 0 if there are none. */
unsigned smf_take_packed_bits(struct smf_binder *binder);
/* Takes an operand of exactly `count` registers, and returns its first slot. */
unsigned smf_take_registers(struct smf_binder *binder, unsigned count, enum smf_scalar type,
                            void (*take)(struct smf_binder *binder, enum smf_scalar type));
/* The type of the registers that hold such elements. */
enum smf_scalar smf_register_type(enum smf_scalar element);

/* Fills `bits`, laid out as the registers are, and returns true, if any of them is unwritten. */
bool smf_get_unwritten(const struct smf_warp *warp, const struct smf_op *op, size_t first,
                       size_t count, uint8_t *bits, struct smf_marks *marks);
void smf_put_unwritten(struct smf_warp *warp, const struct smf_op *op, size_t first, size_t count,
                       const uint8_t *bits, struct smf_origin origin, bool is_raw);
void smf_put_made_up(struct smf_warp *warp, const struct smf_op *op, size_t first, size_t count);

/* The value of a source that all these lanes must agree on, called `name` if they do not. */
uint64_t smf_agreed(struct smf_warp *warp, const struct smf_op *op, size_t slot, uint32_t lanes,
                    const char *name);

/* `rows` may be half of a strip, whose rest is then zeros. */
void smf_factor_from_registers(struct smf_product *product, struct smf_factor *factor,
                               const struct smf_warp *warp, const struct smf_op *op, size_t first,
                               unsigned rows);

/* The number of values that a sparsity selector can have. */
unsigned smf_selector_count(const struct smf_factor_format *a);
void smf_metadata_from_register(struct smf_product *product, const struct smf_warp *warp,
                                const struct smf_op *op, size_t slot, unsigned selector);

/* D = C + the sums of one strip. C's registers may be D's, but then in the same order. */
struct smf_accumulation {
    const struct smf_product *product;
    struct smf_warp *warp;
    const struct smf_op *op;
    size_t d, c; /* slots */
    enum smf_scalar d_type, c_type;
    unsigned panels, halves; /* of the strip */
    bool ignores_c, saturates;
};
void smf_accumulate(const struct smf_accumulation *job);

#endif
