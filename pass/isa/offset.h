/* What is known of an integer, or of an address's distance from its variable: a constant, plus
 * unknown multiples of powers of two. Only powers of two matter for alignment, and they survive
 * wrapping and changes of width. This is the one evaluator for IR, inline assembly and PTX. */
#ifndef SMF_OFFSET_H
#define SMF_OFFSET_H

#include "isa/instructions.h"

/* Larger steps are recorded as this one, which no operand needs. */
enum { SMF_LARGEST_STEP = 4096 };

/* For `self_aligned`: the program rounded the address on some paths only. */
enum { SMF_PARTLY_ROUNDED = 1 };

/* What decides an unknown term. A product of two takes the later source. */
enum smf_source {
    SMF_FROM_DATA,    /* thread indices, loop counters, loaded values */
    SMF_FROM_LAUNCH,  /* a kernel argument */
    SMF_FROM_ADDRESS, /* the bits of an address: the program sees to alignment itself */
    SMF_SOURCE_COUNT,
};

/* All zeros is exactly zero. */
struct smf_offset {
    int64_t constant;
    union {
        struct {
            uint16_t step[SMF_SOURCE_COUNT]; /* 0 where there is no such term */
            /* Of an address that the program rounded to this boundary, whatever its variable's
             * alignment. The other fields then count from the boundary. */
            uint16_t self_aligned;
        };
        uint64_t lanes; /* all four, so that the frequent operations stay in a register */
    };
};

_Static_assert(SMF_SOURCE_COUNT == 3 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the steps must be the three low lanes");
#define SMF_STEP_LANES UINT64_C(0xffffffffffff)

/* The largest power of two that divides `value`, at most SMF_LARGEST_STEP. */
static inline uint32_t smf_low_bit(uint64_t value) {
    value |= SMF_LARGEST_STEP;
    return (uint32_t)(value & (~value + 1));
}

/* Constants are kept this way, whatever their width. */
static inline int64_t smf_sign_extend(int64_t value, unsigned bits) {
    unsigned spare = (64 - bits) % 64;
    return (int64_t)((uint64_t)value << spare) >> spare;
}

static inline struct smf_offset smf_offset_exact(int64_t constant) {
    return (struct smf_offset){.constant = constant};
}

static inline struct smf_offset smf_offset_unknown(enum smf_source source) {
    return (struct smf_offset){.lanes = (uint64_t)1 << (16 * source)};
}

static inline bool smf_offset_is_exact(struct smf_offset offset) {
    return !(offset.lanes & SMF_STEP_LANES);
}

/* The smallest step; SMF_LARGEST_STEP for an exact offset. */
static inline uint32_t smf_offset_stride(struct smf_offset offset) {
    uint64_t steps = offset.lanes & SMF_STEP_LANES;
    return smf_low_bit(steps | steps >> 16 | steps >> 32);
}

static inline bool smf_offset_equal(struct smf_offset a, struct smf_offset b) {
    return a.constant == b.constant && a.lanes == b.lanes;
}

/* `a` with the smaller of each pair of steps: the lowest bit of each lane. */
static inline struct smf_offset smf_offset_with_terms_of(struct smf_offset a, struct smf_offset b) {
    const uint64_t ones = 0x0001000100010001;
    uint64_t both = a.lanes | (b.lanes & SMF_STEP_LANES);
    a.lanes = both & ~((both | ones << 15) - ones);
    return a;
}

/* Either of the two. Keeps a's constant, so that repeated joins settle. */
struct smf_offset smf_offset_join(struct smf_offset a, struct smf_offset b);

/* `a` may be an address; `b` is an integer. */
static inline struct smf_offset smf_offset_add(struct smf_offset a, struct smf_offset b) {
    a.constant = (int64_t)((uint64_t)a.constant + (uint64_t)b.constant);
    return smf_offset_with_terms_of(a, b);
}

/* On integers. An operation that is not followed gives an unknown result. */
struct smf_offset smf_offset_multiply(struct smf_offset a, struct smf_offset b);
struct smf_offset smf_offset_compute(enum smf_operation operation, struct smf_width width,
                                     struct smf_offset a, struct smf_offset b);
/* Whether one of the `outcomes`, such as SMF_LESS, holds; true is all ones. */
struct smf_offset smf_offset_compare(unsigned outcomes, struct smf_width width, struct smf_offset a,
                                     struct smf_offset b);
struct smf_offset smf_offset_convert(struct smf_offset a, struct smf_width from, unsigned bits);
/* The result of anything else that is done to `a` and `b`. */
struct smf_offset smf_offset_scramble(struct smf_offset a, struct smf_offset b);

/* How a value holds an address. All zeros is the plain address. */
struct smf_encoding {
    uint16_t shift; /* it has been shifted right by this much */
    uint16_t high;  /* the top 16 bits that were put beside it, as in a matrix descriptor */
};

/* A matrix descriptor's shift, and its base offset among the high bits. That is also set where the
 * high bits are not known. */
enum { SMF_DESCRIPTOR_SHIFT = 4, SMF_BASE_OFFSET_BITS = 0xe };

/* What an operation makes of an address: any of these, or none. */
enum smf_fate {
    SMF_STAYS_ADDRESS = 1,
    SMF_SHOWS_LOW_BITS = 2,
    SMF_SHOWS_ROW = 4, /* its row in a swizzle's pattern, and no other bit */
};

static inline bool smf_commutes(enum smf_operation operation) {
    return operation == SMF_INT_ADD || operation == SMF_INT_MUL || operation == SMF_INT_AND ||
           operation == SMF_INT_OR || operation == SMF_INT_XOR;
}

/* Each updates an address, which is the first input, and returns its enum smf_fate. */
unsigned smf_address_compute(enum smf_operation operation, struct smf_offset *address,
                             struct smf_encoding *encoding, struct smf_offset other);
unsigned smf_address_convert(unsigned bits, struct smf_offset *address,
                             struct smf_encoding *encoding);

/* An address that counts `inner` from a pointer which itself lies at `outer`. */
struct smf_offset smf_address_compose(struct smf_offset outer, struct smf_offset inner);

#endif
