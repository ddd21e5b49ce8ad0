/* A register of a warp.
 *
 * Every lane has a concrete value, even where that stems from data or arguments that nobody gave:
 * those are made up, and marked. So guesses agree with each other, and each path that is taken is
 * one that some input really takes. The marks decide what may be claimed. */
#ifndef SMF_VALUE_H
#define SMF_VALUE_H

#include "isa/integer.h"

enum { SMF_LANES = 32 };
#define SMF_ALL_LANES UINT32_MAX

/* Declares `lane` as each set bit's number in turn. */
#define SMF_EACH_LANE(lane, mask)                                                                  \
    for (uint32_t lane##_left = (mask), (lane) = 0;                                                \
         lane##_left && ((lane) = (uint32_t)__builtin_ctz(lane##_left), true);                     \
         lane##_left &= lane##_left - 1)

/* For loops that build a mask, which then vectorise. */
static const uint32_t smf_lane_bits[SMF_LANES] = {
#define SMF_EIGHT(n)                                                                               \
    1U << (n), 2U << (n), 4U << (n), 8U << (n), 16U << (n), 32U << (n), 64U << (n), 128U << (n)
    SMF_EIGHT(0), SMF_EIGHT(8), SMF_EIGHT(16), SMF_EIGHT(24)};

/* A byte of memory has the low eight of these; a register has the first three for each lane. */
enum smf_taint {
    SMF_GUESSED = 1,   /* another guess could give another value, if only by way of a branch */
    SMF_UNKNOWN = 2,   /* it is computed from made-up data or arguments; implies SMF_GUESSED */
    SMF_UNWRITTEN = 4, /* it is computed from shared bytes that nothing wrote; implies both */
    SMF_WILD = 8,      /* the program has set no bound to its unknown part */
    SMF_MIXED = 16,    /* data has met a value of the program's, which it may be meant to bound */
    SMF_CHOSEN = 32,   /* it hangs on a guess that the kernel's contract may rule out */
    SMF_NARROW = 64,   /* its type has kept it small, so that is no bound of the program's */
    SMF_HASHED = 128,  /* it stands in for a result that was not computed */
    SMF_SIZED = 256,   /* it tells whether a thread lies within a size that was made up */
};

/* For `variable`: no address, or one whose variable is not certain. Others are 1 + a placement. */
enum { SMF_NO_VARIABLE = 0, SMF_SOME_VARIABLE = 255 };

struct smf_marks {
    uint32_t guessed, unknown, unwritten; /* lanes */
    uint16_t origin;                      /* of unwritten lanes: an index in the machine's */
    uint16_t taints;                      /* the other enum smf_taint, of the guessed lanes */
    uint8_t variable;                     /* that this is an address in */
};

/* The bits above the width of the type that wrote it mean nothing. A predicate has its lanes as the
 * bits of `scalar`. */
struct smf_value {
    struct smf_marks marks;
    uint64_t scalar;  /* of every lane, unless it varies */
    uint64_t *lanes;  /* a register keeps this room once it has it */
    uint32_t defined; /* of a register: the lanes that hold something */
    bool varies;
};

SMF_INLINE uint64_t smf_lane(const struct smf_value *value, unsigned lane) {
    return value->varies ? value->lanes[lane] : value->scalar;
}

SMF_INLINE unsigned smf_first_lane(uint32_t lanes) {
    return (unsigned)__builtin_ctz(lanes);
}

/* Of a value that is not followed at all. */
static const struct smf_marks smf_unknown_marks = {.guessed = SMF_ALL_LANES,
                                                   .unknown = SMF_ALL_LANES,
                                                   .taints = SMF_WILD | SMF_MIXED | SMF_CHOSEN};

/* For a result that depends on `input` too. Leaves `variable` alone. */
SMF_INLINE void smf_marks_add(struct smf_marks *marks, const struct smf_marks *input) {
    marks->guessed |= input->guessed;
    marks->unknown |= input->unknown;
    marks->unwritten |= input->unwritten;
    marks->taints |= input->taints;
    if (input->unwritten)
        marks->origin = input->origin;
}

SMF_INLINE uint64_t smf_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ (bits >> 29);
}

#endif
