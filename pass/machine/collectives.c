/* Instructions by which the lanes of a mask exchange values: shfl, vote, match, redux, elect and
 * bar.warp.sync. The lanes may come at different times, and by different instructions. Each leaves
 * its operands in the warp's exchange, and the last to come computes the results of all. */
#include "machine/families.h"
#include "machine/schedule.h"

#include <math.h>

// clang-format off
/* The order is relied on: shuffles, votes and reductions each lie together, as their modifiers are listed. */
enum collective_kind {
    SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX,
    VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT, MATCH_ANY, MATCH_ALL,
    REDUCE_ADD, REDUCE_MIN, REDUCE_MAX, REDUCE_AND, REDUCE_OR, REDUCE_XOR, ELECT, SYNCHRONIZE,
};
// clang-format on

/* An op's `mode`, beside its kind. */
enum { KIND_BITS = 0xff, SIGNED = 1 << 8, REAL = 1 << 9, ABSOLUTE = 1 << 10, KEEPS_NAN = 1 << 11 };

/* Every op has all of these, though some are implied. */
enum { RESULT, FLAG, VALUE, SELECTOR, CLAMP, MASK };

struct smf_exchange {
    uint64_t values[SMF_LANES], unwritten_values[SMF_LANES];
    uint32_t modes[SMF_LANES], masks[SMF_LANES], selectors[SMF_LANES], clamps[SMF_LANES];
    uint32_t results[SMF_LANES], unwritten_results[SMF_LANES];
    uint32_t flags, unwritten, made_up, made_up_results;
    uint32_t unsure_results; /* the lanes for which `unwritten_results` is set */
    struct smf_origin origin;
};

uint32_t smf_lanes_named(const struct smf_warp *warp, unsigned lane) {
    return warp->exchange->masks[lane];
}

/* The lane itself, with no flag, if the source is out of range. */
SMF_INLINE uint32_t source_lane(uint32_t kind, uint32_t lane, uint32_t selector, uint32_t clamp,
                                bool *is_inside) {
    uint32_t segment = clamp >> 8 & 31;
    int32_t last = (int32_t)((lane & segment) | (clamp & 31 & ~segment));
    uint32_t b = selector & 31;
    uint32_t sources[] = {lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
    int32_t source = (int32_t)sources[kind];
    *is_inside = kind == SHUFFLE_UP ? source >= last : source <= last;
    return *is_inside ? (uint32_t)source : lane;
}

static uint32_t extreme_real(uint32_t mode, uint32_t a, uint32_t b) {
    float x = 0;
    float y = 0;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    if (isnan(x) || isnan(y))
        return (mode & KEEPS_NAN) || (isnan(x) && isnan(y)) ? INT32_MAX : (isnan(x) ? b : a);
    bool is_less = x < y || (x == y && a > b);
    return is_less == ((mode & KIND_BITS) == REDUCE_MIN) ? a : b;
}

static uint32_t reduce(uint32_t mode, uint32_t a, uint32_t b) {
    uint32_t sign = mode & SIGNED ? 1U << 31 : 0;
    if (mode & REAL)
        return extreme_real(mode, a, b);
    switch (mode & KIND_BITS) {
    case REDUCE_ADD:
        return a + b;
    case REDUCE_MIN:
        return (a ^ sign) < (b ^ sign) ? a : b;
    case REDUCE_MAX:
        return (a ^ sign) > (b ^ sign) ? a : b;
    case REDUCE_AND:
        return a & b;
    case REDUCE_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

static uint32_t lanes_with(const uint64_t *values, uint32_t group, uint64_t value) {
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < SMF_LANES; lane++)
        lanes |= (uint32_t)(values[lane] == value) << lane;
    return lanes & group;
}

/* The result that all of the group get. */
static uint32_t common_result(uint32_t mode, const uint64_t *values, uint32_t group) {
    uint32_t kind = mode & KIND_BITS;
    uint32_t alike =
        lanes_with(values, group, kind <= VOTE_BALLOT ? 1 : values[smf_first_lane(group)]);
    uint32_t keep = mode & ABSOLUTE ? INT32_MAX : UINT32_MAX;
    uint32_t result = (uint32_t)values[smf_first_lane(group)] & keep;
    switch (kind) {
    case VOTE_ALL:
        return alike == group;
    case VOTE_ANY:
        return alike != 0;
    case VOTE_UNIFORM:
        return alike == group || !alike;
    case VOTE_BALLOT:
        return alike;
    case MATCH_ALL:
        return alike == group ? group : 0;
    case ELECT:
        return smf_first_lane(group);
    case SYNCHRONIZE:
        return 0;
    default:
        SMF_EACH_LANE (lane, mode & REAL ? group : group & (group - 1))
            result = reduce(mode, result, (uint32_t)values[lane] & keep);
        return result;
    }
}

/* Returns the lanes whose flag is set. */
static uint32_t compute(const struct smf_exchange *exchange, const uint64_t *values, uint32_t group,
                        uint32_t *results) {
    uint32_t mode = exchange->modes[smf_first_lane(group)];
    uint32_t kind = mode & KIND_BITS;
    uint32_t flags = 0;
    if (kind <= SHUFFLE_INDEX) {
        SMF_EACH_LANE (lane, group) {
            bool is_inside = false;
            uint32_t source = source_lane(kind, lane, exchange->selectors[lane],
                                          exchange->clamps[lane], &is_inside);
            results[lane] = group >> source & 1 ? (uint32_t)values[source] : 0;
            flags |= (uint32_t)is_inside << lane;
        }
        return flags;
    }
    uint32_t result = kind == MATCH_ANY ? 0 : common_result(mode, values, group);
    SMF_EACH_LANE (lane, group)
        results[lane] = kind == MATCH_ANY ? lanes_with(values, group, values[lane]) : result;
    if (kind == ELECT)
        return 1U << result;
    return result ? group : 0;
}

/* A result is marked where it differs between fillings of the marked bits. A sum, a minimum or a
 * maximum is one number, which is marked whole. */
static void compute_marks(struct smf_exchange *exchange, uint32_t group) {
    static const uint64_t fillings[] = {0, UINT64_MAX, 0x7f7fffff, 0x80000000, 0xff7fffff};
    uint64_t values[SMF_LANES] = {0};
    uint32_t results[2][SMF_LANES] = {0};
    uint32_t kind = exchange->modes[smf_first_lane(group)] & KIND_BITS;
    bool is_shuffle = kind <= SHUFFLE_INDEX;
    bool is_number = kind >= REDUCE_ADD && kind <= REDUCE_MAX;
    exchange->made_up_results &= ~group;
    if ((exchange->made_up & group) == group) {
        exchange->made_up_results |= group;
    } else if (exchange->made_up & group) {
        SMF_EACH_LANE (lane, group)
            values[lane] = exchange->made_up >> lane & 1;
        compute(exchange, values, group, results[0]);
        SMF_EACH_LANE (lane, group)
            exchange->made_up_results |= (is_shuffle ? results[0][lane] : 1) << lane;
    }
    exchange->unsure_results &= ~group;
    if (!(exchange->unwritten & group))
        return;
    exchange->unsure_results |= group;
    for (size_t i = 0; i < (is_number ? SMF_COUNT(fillings) : 2); i++) {
        SMF_EACH_LANE (lane, group) {
            uint64_t bits = exchange->unwritten >> lane & 1 ? exchange->unwritten_values[lane] : 0;
            values[lane] = (exchange->values[lane] & ~bits) | (fillings[i] & bits);
        }
        compute(exchange, values, group, results[i > 0]);
        SMF_EACH_LANE (lane, group) {
            uint32_t bits =
                i ? exchange->unwritten_results[lane] | (results[0][lane] ^ results[1][lane]) : 0;
            exchange->unwritten_results[lane] = bits && is_number ? UINT32_MAX : bits;
        }
    }
}

static void deposit(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_exchange *exchange = warp->exchange;
    struct smf_marks marks = smf_marks_of(warp, op->slots[VALUE]);
    SMF_EACH_LANE (lane, lanes) {
        exchange->modes[lane] = op->mode;
        exchange->values[lane] = smf_get(warp, op, VALUE, lane);
        exchange->selectors[lane] = smf_u32(warp, op, SELECTOR)[lane];
        exchange->clamps[lane] = smf_u32(warp, op, CLAMP)[lane];
        exchange->masks[lane] = smf_u32(warp, op, MASK)[lane];
    }
    exchange->made_up = (exchange->made_up & ~lanes) | (marks.made_up & lanes);
    exchange->unwritten = (exchange->unwritten & ~lanes) | (marks.unwritten & lanes);
    SMF_EACH_LANE (lane, marks.unwritten & lanes) {
        exchange->unwritten_values[lane] = smf_unwritten_bits(warp, op->slots[VALUE], lane);
        exchange->origin = marks.origin;
    }
    warp->exchange_lanes |= lanes;
}

static void complete(struct smf_warp *warp, const struct smf_op *op, uint32_t group) {
    struct smf_exchange *exchange = warp->exchange;
    exchange->flags =
        (exchange->flags & ~group) | compute(exchange, exchange->values, group, exchange->results);
    if (warp->has_marks)
        compute_marks(exchange, group);
    warp->exchange_lanes &= ~group;
    warp->exchange_done |= group;
    if (op->mode == SYNCHRONIZE)
        smf_tell_sync(warp,
                      (struct smf_sync_event){.kind = SMF_WARP_SYNCED, .lanes = group, .op = op});
    smf_retry(warp, group, SMF_AT_COLLECTIVE);
}

/* Completes each group of these lanes that is whole. */
static void meet(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct smf_exchange *exchange = warp->exchange;
    for (uint32_t left = lanes; left;) {
        unsigned first = smf_first_lane(left);
        uint32_t mask = exchange->masks[first];
        uint32_t come = 0;
        if (!(mask >> first & 1))
            smf_undefined(warp, op, 1U << first, "is not in the mask 0x%08x that it gives", mask);
        /* Masks that differ are undefined by the letter, but work where the lanes run together. */
        SMF_EACH_LANE (lane, warp->exchange_lanes)
            if (exchange->modes[lane] == op->mode && exchange->masks[lane] == mask)
                come |= 1U << lane;
        uint32_t missing = mask & warp->live & ~come & ~lanes;
        left &= ~come;
        if (missing && !(come & warp->missing_excused))
            continue;
        if (missing)
            smf_tell_sync(warp, (struct smf_sync_event){.kind = SMF_LANES_MISSING,
                                                        .lanes = come & lanes,
                                                        .op = op,
                                                        .missing = missing});
        complete(warp, op, come);
    }
    warp->missing_excused = 0;
}

static void collect(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct smf_exchange *exchange = warp->exchange;
    uint32_t *flags = smf_predicate(warp, op, FLAG);
    SMF_EACH_LANE (lane, lanes)
        smf_put(warp, op, RESULT, lane, exchange->results[lane]);
    *flags = (*flags & ~lanes) | (exchange->flags & lanes);
    warp->exchange_done &= ~lanes;
    if (!warp->has_marks)
        return;
    smf_mark_made_up(warp, op->slots[RESULT], exchange->made_up_results & lanes);
    smf_clear_unwritten(warp, op->slots[RESULT], lanes);
    SMF_EACH_LANE (lane, lanes & exchange->unsure_results)
        smf_mark_unwritten(warp, op->slots[RESULT], lane, exchange->unwritten_results[lane],
                           exchange->origin, false);
}

static void exchange_anyhow(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    if (!warp->exchange)
        warp->exchange = SMF_NEW(warp->cluster->arena, struct smf_exchange);
    uint32_t fresh = lanes & ~warp->exchange_done;
    deposit(warp, op, fresh);
    meet(warp, op, fresh);
    uint32_t done = lanes & warp->exchange_done;
    collect(warp, op, done);
    smf_park(warp, lanes & ~done, SMF_AT_COLLECTIVE);
}

SMF_INLINE bool is_whole_warp(const struct smf_warp *warp, const struct smf_op *op,
                              uint32_t lanes) {
    const uint32_t *masks = smf_u32(warp, op, MASK);
    uint32_t all = lanes;
    SMF_ALL (lane)
        all &= masks[lane];
    return all == SMF_ALL_LANES && !(warp->exchange_lanes | warp->exchange_done);
}

SMF_INLINE void shuffle(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                        uint32_t kind) {
    struct smf_marks marks =
        warp->has_marks ? smf_marks_of(warp, op->slots[VALUE]) : (struct smf_marks){0};
    if (marks.unwritten || !is_whole_warp(warp, op, lanes)) {
        exchange_anyhow(warp, op, lanes);
        return;
    }
    uint32_t values[SMF_LANES];
    uint32_t sources[SMF_LANES];
    uint32_t *result = smf_u32(warp, op, RESULT);
    const uint32_t *selectors = smf_u32(warp, op, SELECTOR);
    const uint32_t *clamps = smf_u32(warp, op, CLAMP);
    uint32_t flags = 0;
    memcpy(values, smf_u32(warp, op, VALUE), sizeof values);
    SMF_ALL (lane) {
        bool is_inside = false;
        sources[lane] = source_lane(kind, lane, selectors[lane], clamps[lane], &is_inside);
        flags |= (uint32_t)is_inside << lane;
    }
    SMF_ALL (lane)
        result[lane] = values[sources[lane]];
    *smf_predicate(warp, op, FLAG) = flags;
    if (!marks.made_up)
        return;
    uint32_t made_up = 0;
    SMF_ALL (lane)
        made_up |= (marks.made_up >> sources[lane] & 1) << lane;
    smf_mark_made_up(warp, op->slots[RESULT], made_up);
}

SMF_VECTORIZED(shuffle_up) {
    shuffle(warp, op, lanes, SHUFFLE_UP);
}

SMF_VECTORIZED(shuffle_down) {
    shuffle(warp, op, lanes, SHUFFLE_DOWN);
}

SMF_VECTORIZED(shuffle_butterfly) {
    shuffle(warp, op, lanes, SHUFFLE_BUTTERFLY);
}

SMF_VECTORIZED(shuffle_index) {
    shuffle(warp, op, lanes, SHUFFLE_INDEX);
}

SMF_VECTORIZED(ballot) {
    struct smf_marks marks =
        warp->has_marks ? smf_marks_of(warp, op->slots[VALUE]) : (struct smf_marks){0};
    if (marks.unwritten || !is_whole_warp(warp, op, lanes)) {
        exchange_anyhow(warp, op, lanes);
        return;
    }
    if (marks.made_up)
        smf_mark_made_up(warp, op->slots[RESULT], lanes);
    uint32_t *result = smf_u32(warp, op, RESULT);
    uint32_t votes = *smf_predicate(warp, op, VALUE);
    SMF_ALL (lane)
        result[lane] = votes;
}

SMF_VECTORIZED(synchronize) {
    if (is_whole_warp(warp, op, lanes))
        smf_tell_sync(warp,
                      (struct smf_sync_event){.kind = SMF_WARP_SYNCED, .lanes = lanes, .op = op});
    else
        exchange_anyhow(warp, op, lanes);
}

/* d, or d|p. Then the sources, of which a shuffle has three. */
static bool take_operands(struct smf_binder *binder, enum smf_scalar result, enum smf_scalar value,
                          size_t sources) {
    bool has_flag = result && smf_members(binder) == 2;
    binder->op.flags = SMF_MAY_WAIT;
    if (result)
        smf_result(binder, result);
    else
        smf_implied_result(binder, SMF_B32);
    (has_flag ? smf_result : smf_implied_result)(binder, SMF_PRED);
    for (size_t i = 0; i < 3; i++) {
        if (i < sources)
            smf_source(binder, i ? SMF_B32 : value);
        else
            smf_implied_source(binder, SMF_B32, 0);
    }
    smf_source(binder, SMF_B32);
    /* A value that is exchanged in place must keep its marks until the handler has seen them. */
    struct smf_slot *slots = binder->slots.items;
    if (!binder->has_failed && slots[VALUE].bank == SMF_REGISTERS &&
        slots[VALUE].offset == slots[RESULT].offset)
        slots[RESULT].roles |= SMF_SOURCE;
    return smf_take(binder, "sync");
}

static smf_handler bind_shuffle(struct smf_binder *binder) {
    const smf_handler *handlers[] = {shuffle_up, shuffle_down, shuffle_butterfly, shuffle_index};
    int kind = smf_take_one(binder, "up down bfly idx");
    if (kind < 0 || smf_take_type(binder) != SMF_B32 || !take_operands(binder, SMF_B32, SMF_B32, 3))
        return NULL;
    binder->op.mode = SHUFFLE_UP + (uint32_t)kind;
    return handlers[kind][binder->simd];
}

static smf_handler bind_vote(struct smf_binder *binder) {
    int kind = smf_take_one(binder, "all any uni ballot");
    binder->op.mode = VOTE_ALL + (uint32_t)kind;
    enum smf_scalar type = binder->op.mode == VOTE_BALLOT ? SMF_B32 : SMF_PRED;
    if (kind < 0 || smf_take_type(binder) != type || !take_operands(binder, type, SMF_PRED, 1))
        return NULL;
    return binder->op.mode == VOTE_BALLOT ? ballot[binder->simd] : exchange_anyhow;
}

static smf_handler bind_match(struct smf_binder *binder) {
    int kind = smf_take_one(binder, "any all");
    enum smf_scalar type = smf_take_type(binder);
    binder->op.mode = MATCH_ANY + (uint32_t)kind;
    return kind >= 0 && (type == SMF_B32 || type == SMF_B64) &&
                   take_operands(binder, SMF_B32, type, 1)
               ? exchange_anyhow
               : NULL;
}

static smf_handler bind_reduce(struct smf_binder *binder) {
    int kind = smf_take_one(binder, "add min max and or xor");
    enum smf_scalar type = smf_take_type(binder);
    uint32_t mode = REDUCE_ADD + (uint32_t)kind;
    if (type == SMF_F32 && (mode == REDUCE_MIN || mode == REDUCE_MAX))
        mode |= REAL | (smf_take(binder, "abs") ? ABSOLUTE : 0U) |
                (smf_take(binder, "NaN") ? KEEPS_NAN : 0U);
    else if (type != SMF_B32 && type != SMF_U32 && type != SMF_S32)
        return NULL;
    binder->op.mode = mode | (type == SMF_S32 ? SIGNED : 0U);
    return kind >= 0 && take_operands(binder, type, type, 1) ? exchange_anyhow : NULL;
}

static smf_handler bind_elect(struct smf_binder *binder) {
    binder->op.mode = ELECT;
    return take_operands(binder, SMF_B32, SMF_B32, 0) ? exchange_anyhow : NULL;
}

static smf_handler bind_synchronize(struct smf_binder *binder) {
    binder->op.mode = SYNCHRONIZE;
    return take_operands(binder, SMF_NO_TYPE, SMF_B32, 0) ? synchronize[binder->simd] : NULL;
}

static void active_mask(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint32_t *result = smf_u32(warp, op, 0);
    SMF_ALL (lane)
        result[lane] = lanes;
}

static smf_handler bind_active_mask(struct smf_binder *binder) {
    smf_result(binder, SMF_B32);
    return smf_take_type(binder) == SMF_B32 ? active_mask : NULL;
}

const struct smf_instruction_row smf_collective_rows[] = {{"shfl", bind_shuffle},
                                                          {"vote", bind_vote},
                                                          {"match", bind_match},
                                                          {"redux", bind_reduce},
                                                          {"elect", bind_elect},
                                                          {"bar.warp", bind_synchronize},
                                                          {"activemask", bind_active_mask},
                                                          {0}};
