/* An access as shadow memory sees it, and its parts in each line of 128 bytes. */
#ifndef SMF_TOUCHES_H
#define SMF_TOUCHES_H

#include "order/order.h"

enum { SMF_LINE_SHIFT = 7, SMF_LINE_BYTES = 1 << SMF_LINE_SHIFT };

/* A bit for each byte of a line. */
__extension__ typedef unsigned __int128 smf_byte_mask;

/* `count` is at least 1, and they end in the line. */
static inline smf_byte_mask smf_bytes(unsigned first, unsigned count) {
    return ~(smf_byte_mask)0 >> (SMF_LINE_BYTES - count) << first;
}

static inline unsigned smf_first_byte(smf_byte_mask mask) {
    return (uint64_t)mask ? (unsigned)__builtin_ctzll((uint64_t)mask)
                          : 64 + (unsigned)__builtin_ctzll((uint64_t)(mask >> 64));
}

/* Two of one kind never race, unless they are writes. An atomic whose scope may leave out another
 * thread is therefore a write, and a use of an mbarrier is a read. */
enum smf_touch_kind { SMF_READ, SMF_UPDATE, SMF_WRITE, SMF_TOUCH_KINDS };

static inline bool smf_kinds_conflict(unsigned a, unsigned b) {
    return a != b || a == SMF_WRITE;
}

enum smf_touch_flag {
    SMF_STRONG = 1 << 0,
    SMF_ATOMIC = 1 << 1,
    SMF_ON_MBARRIER = 1 << 2, /* mbarrier.init and .inval too */
    SMF_COLLECTIVE = 1 << 3,  /* each of the moment's lanes touches all of it */
    SMF_MADE_UP_ADDRESS = 1 << 4,
    SMF_MADE_UP_PATH = 1 << 5,
    SMF_SILENT = 1 << 6, /* of a record or a party: the store left its bytes as they were */
};

/* What one instruction of a warp did to one memory. */
struct smf_touch {
    const struct smf_op *op;
    uint64_t low;             /* see smf_address_in */
    struct smf_moment moment; /* of its end */
    uint32_t issued;          /* the time of its start */
    uint32_t lanes, size;     /* as in its access */
    uint32_t silent;          /* the lanes that store what was there */
    uint32_t steps;           /* in a log, where those of a scattered one are */
    uint16_t warp;
    uint8_t kind, flags, shape;
    uint8_t syncs; /* of its warp, modulo 256 */
};

/* Some bytes of one line, and who touches which. */
struct smf_piece {
    smf_byte_mask mask;
    uint64_t line;
    uint32_t lanes;  /* of the moment */
    uint32_t parts;  /* the lanes of the access that it comes from */
    int32_t origin;  /* byte b is touched by lane (b - origin) / stride */
    uint32_t stride; /* or with 0, by all the lanes; the origin is then 0 */
};

typedef SMF_VECTOR(struct smf_piece) smf_touch_pieces;

static inline uint32_t smf_lanes_at(uint32_t lanes, int32_t origin, uint32_t stride,
                                    unsigned byte) {
    return stride ? 1U << (uint32_t)((int32_t)byte - origin) / stride : lanes;
}

/* The rest of smf_describe, for all but a plain load or store. */
void smf_describe_unusual(struct smf_touch *touch, const struct smf_order *order,
                          const struct smf_access *access);
/* The lanes of a store that leave memory as it is. What nothing wrote is equal to nothing. */
uint32_t smf_silent_lanes(const struct smf_access *access);

static inline void smf_describe(struct smf_touch *touch, const struct smf_order *order,
                                const struct smf_access *access) {
    const struct smf_warp *warp = access->warp;
    touch->op = access->op;
    touch->low = smf_address_in(access->memory, access->low);
    touch->moment = (struct smf_moment){warp->index, access->lanes, order->now};
    touch->issued = order->now;
    touch->lanes = access->lanes;
    touch->size = access->size;
    touch->silent = access->stored ? smf_silent_lanes(access) : 0;
    touch->warp = (uint16_t)warp->index;
    touch->kind = access->effects == SMF_ACCESS_READS ? SMF_READ : SMF_WRITE;
    touch->flags = 0;
    touch->shape = access->shape;
    touch->syncs = (uint8_t)order->views[warp->index].syncs;
    if (access->async || access->threads | warp->made_up_addresses | warp->steered ||
        access->op->order != SMF_WEAK || access->effects & SMF_ACCESS_IS_ATOMIC ||
        (touch->kind == SMF_WRITE && !access->stored))
        smf_describe_unusual(touch, order, access);
}

/* Replaces the pieces. `steps` is needed only for a scattered one. */
void smf_cut(struct smf_arena *arena, const struct smf_touch *touch, const uint32_t *steps,
             smf_touch_pieces *pieces);

/* One of the two accesses of a conflict. */
struct smf_party {
    const struct smf_op *op;
    uint32_t thread, issued;
    uint32_t actor, time; /* of its end */
    uint8_t kind, flags;
};

static inline bool smf_is_async(const struct smf_party *party) {
    return smf_actor_kind(party->actor) != SMF_THREADS;
}

/* Two accesses to one byte, of which one writes, that nothing orders. */
struct smf_conflict {
    struct smf_party earlier, later;
    const struct smf_memory *memory;
    uint64_t offset;
    uint32_t size;            /* of an element */
    bool is_one_instruction;  /* two lanes of it, at once */
    bool is_between_clusters; /* the threads and the times are then not known */
    /* Between clusters: the kernel reads flags but releases nothing, and the later has read one. */
    bool has_relaxed_flags, has_looked_back;
    bool shares_multiprocessor; /* between clusters, in a kernel that reads %smid */
    bool is_equal;              /* two stores of one value */
    bool is_made_up_and_common; /* that value is made up, and so small that it may be chance */
    bool has_own_value; /* a read and a store, whose value the reader's warp has stored too */
};

#endif
