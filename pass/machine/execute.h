/* What a family of instructions needs of the machine. Each family is a file with a table of rows,
 * which instructions.c lists. */
#ifndef SMF_EXECUTE_H
#define SMF_EXECUTE_H

#include "machine/events.h"
#include "program/binder.h"

#define SMF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SMF_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Operands, by their index among the op's slots. A source must not be written. */

static inline void *smf_slot_at(const struct smf_warp *warp, struct smf_slot slot) {
    return __builtin_assume_aligned(warp->banks[slot.bank] + slot.offset, 64);
}

static inline uint32_t *smf_u32(const struct smf_warp *warp, const struct smf_op *op, size_t slot) {
    return smf_slot_at(warp, op->slots[slot]);
}

static inline uint64_t *smf_u64(const struct smf_warp *warp, const struct smf_op *op, size_t slot) {
    return smf_slot_at(warp, op->slots[slot]);
}

/* machine/ is compiled without strict aliasing. */
static inline float *smf_f32(const struct smf_warp *warp, const struct smf_op *op, size_t slot) {
    return smf_slot_at(warp, op->slots[slot]);
}

static inline double *smf_f64(const struct smf_warp *warp, const struct smf_op *op, size_t slot) {
    return smf_slot_at(warp, op->slots[slot]);
}

/* A bit for each lane. */
static inline uint32_t *smf_predicate(const struct smf_warp *warp, const struct smf_op *op,
                                      size_t slot) {
    return smf_slot_at(warp, op->slots[slot]);
}

/* One lane of a slot of any width, without the bits above its type's. */
static inline uint64_t smf_get(const struct smf_warp *warp, const struct smf_op *op, size_t slot,
                               unsigned lane) {
    struct smf_slot at = op->slots[slot];
    if (at.bytes == 8)
        return smf_u64(warp, op, slot)[lane];
    return at.bytes ? smf_u32(warp, op, slot)[lane] & UINT32_MAX >> (32 - at.bits)
                    : *smf_predicate(warp, op, slot) >> lane & 1;
}

static inline void smf_put(const struct smf_warp *warp, const struct smf_op *op, size_t slot,
                           unsigned lane, uint64_t value) {
    uint32_t *words = smf_u32(warp, op, slot);
    if (op->slots[slot].bytes == 8)
        smf_u64(warp, op, slot)[lane] = value;
    else if (op->slots[slot].bytes)
        words[lane] = (uint32_t)value;
    else
        *words = (*words & ~(1U << lane)) | (uint32_t)(value != 0) << lane;
}

/* Handlers for each kind of processor. SMF_VECTORIZED(name) { ... } is a handler's body, with
 * `warp`, `op`, `lanes` and the constant `simd`, and makes the table name[enum smf_simd]. What it
 * calls must be SMF_INLINE, or that stays portable code. */

#define SMF_INLINE static inline __attribute__((always_inline))
#define SMF_HANDLER_PARAMETERS                                                                     \
    struct smf_warp *warp __attribute__((unused)), const struct smf_op *op,                        \
        uint32_t lanes __attribute__((unused))
#define SMF_BODY_PARAMETERS SMF_HANDLER_PARAMETERS, enum smf_simd simd __attribute__((unused))

/* Three copies of each handler only slow a build that is not for speed. */
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(SMF_SANITIZED) &&                     \
    !defined(__clang_analyzer__)
#define SMF_HAS_X86_PATHS 1
#define SMF_AVX2 __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt,lzcnt")))
#define SMF_AVX512                                                                                 \
    __attribute__((target("avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx2,fma,f16c,bmi,bmi2,"    \
                          "popcnt,lzcnt")))
#define SMF_VECTORIZED(name)                                                                       \
    SMF_INLINE void name##_body(SMF_BODY_PARAMETERS);                                              \
    static void name##_portable(SMF_HANDLER_PARAMETERS) {                                          \
        name##_body(warp, op, lanes, SMF_SIMD_PORTABLE);                                           \
    }                                                                                              \
    SMF_AVX2 static void name##_avx2(SMF_HANDLER_PARAMETERS) {                                     \
        name##_body(warp, op, lanes, SMF_SIMD_AVX2);                                               \
    }                                                                                              \
    SMF_AVX512 static void name##_avx512(SMF_HANDLER_PARAMETERS) {                                 \
        name##_body(warp, op, lanes, SMF_SIMD_AVX512);                                             \
    }                                                                                              \
    static const smf_handler name[SMF_SIMD_COUNT] = {name##_portable, name##_avx2, name##_avx512}; \
    SMF_INLINE void name##_body(SMF_BODY_PARAMETERS)
#else
#define SMF_HAS_X86_PATHS 0
#define SMF_VECTORIZED(name)                                                                       \
    SMF_INLINE void name##_body(SMF_BODY_PARAMETERS);                                              \
    static void name##_any(SMF_HANDLER_PARAMETERS) {                                               \
        name##_body(warp, op, lanes, SMF_SIMD_PORTABLE);                                           \
    }                                                                                              \
    static const smf_handler name[SMF_SIMD_COUNT] = {name##_any, name##_any, name##_any};          \
    SMF_INLINE void name##_body(SMF_BODY_PARAMETERS)
#endif

/* A loop over all 32 lanes, in which no lane reads what another writes. */
#ifdef __clang__
#define SMF_ALL(lane) for (unsigned(lane) = 0; (lane) < SMF_LANES; (lane)++)
#else
#define SMF_ALL(lane) _Pragma("GCC ivdep") for (unsigned lane = 0; lane < SMF_LANES; lane++)
#endif

/* All ones if the lane is in the mask, in a way that vectorises. */
SMF_INLINE uint32_t smf_lane_mask(uint32_t lanes, unsigned lane) {
    // clang-format off
    static const uint32_t bits[SMF_LANES] = {
        1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
        1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
        1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
        1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};
    // clang-format on
    return lanes & bits[lane] ? UINT32_MAX : 0;
}

/* paths.c: for an op with SMF_MAY_WAIT. */

/* Some of the running lanes stay at this op. */
void smf_park(struct smf_warp *warp, uint32_t lanes, enum smf_wait wait);
/* Of any warp's lanes that wait so, these run their op again, or go on past it. */
void smf_retry(struct smf_warp *warp, uint32_t lanes, enum smf_wait wait);
void smf_release(struct smf_warp *warp, uint32_t lanes, enum smf_wait wait);
/* Some of the running lanes go on at `to`. `from` is the op of that frame which leads there. */
void smf_send(struct smf_warp *warp, uint32_t lanes, struct smf_frame *frame,
              const struct smf_op *from, const struct smf_op *to);
/* The lanes that wait so. */
uint32_t smf_waiting(const struct smf_warp *warp, enum smf_wait wait);

/* collectives.c: the mask that a lane gives, which waits at a collective instruction. */
uint32_t smf_lanes_named(const struct smf_warp *warp, unsigned lane);

/* scheduler.c */

/* A GPU would fail the launch so. The cluster runs on for a little, to show what else is wrong. */
void smf_fail(struct smf_warp *warp, const struct smf_op *op, enum smf_launch_status status);
/* The same, and it stops at once. */
void smf_halt(struct smf_warp *warp, const struct smf_op *op, enum smf_launch_status status);
/* The machine cannot carry the op out, for a reason such as "its swizzle mode is not implemented".
 */
void smf_unsupported(struct smf_warp *warp, const struct smf_op *op, const char *format, ...)
    SMF_PRINTF(3, 4);
/* The PTX manual leaves this undefined. The phrase follows the name of the first lane's thread. */
void smf_undefined(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                   const char *format, ...) SMF_PRINTF(4, 5);

SMF_INLINE void smf_tell_cluster(const struct smf_cluster *cluster,
                                 const struct smf_sync_event *event) {
    for (const struct smf_sync_hearer *hearer = cluster->sync_hearers; hearer->sync; hearer++)
        hearer->sync(hearer->state, event);
}

/* Fills in the cluster, the block and the warp. */
SMF_INLINE void smf_tell_sync(struct smf_warp *warp, struct smf_sync_event event) {
    event.cluster = warp->cluster;
    event.block = warp->block;
    event.warp = warp;
    smf_tell_cluster(warp->cluster, &event);
}

/* The op has read something that another thread may change. `hash` is of where and what. */
void smf_polled(struct smf_warp *warp, const struct smf_op *op, uint64_t hash);

static inline uint64_t smf_mix(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
    return value ^ value >> 29;
}

/* marks.c. Before an op that is not pure, its results get `made_up_sources` and no other mark. */

/* Zeros for a slot that has none. */
struct smf_marks smf_marks_of(const struct smf_warp *warp, struct smf_slot slot);
/* The unwritten bits of one lane. */
uint64_t smf_unwritten_bits(const struct smf_warp *warp, struct smf_slot slot, unsigned lane);
void smf_mark_made_up(struct smf_warp *warp, struct smf_slot slot, uint32_t lanes);
/* A result that is a source too keeps its unwritten bits until this is called. */
void smf_clear_unwritten(struct smf_warp *warp, struct smf_slot slot, uint32_t lanes);
/* Does nothing if `bits` is 0. */
void smf_mark_unwritten(struct smf_warp *warp, struct smf_slot slot, unsigned lane, uint64_t bits,
                        struct smf_origin origin, bool is_raw);
void smf_expose(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes, enum smf_sink sink,
                struct smf_origin origin);

/* access.c: every access is checked, and told to the listeners, by way of these. */

/* Each lane's address for an operand of the op, in the operand's state space. */
void smf_addresses(const struct smf_warp *warp, const struct smf_op *op,
                   const struct smf_address *operand, uint64_t addresses[SMF_LANES]);

/* The bytes of an access, `size` for each lane in turn, and their marks. */
struct smf_payload {
    uint8_t *bytes;
    uint8_t
        *unwritten_bits; /* laid out alike; set only for the lanes in `unwritten`. May be NULL */
    uint32_t unwritten, made_up;
    uint32_t numbers; /* as in smf_marks, for elements of `number_size` bytes */
    uint32_t number_size;
    struct smf_origin origin;
    bool is_raw;
};

/* Each takes an access whose first part is set but for `effects`, `stored` and `made_up_values`,
 * and returns the lanes that had no fault that fails the launch. A load gives the others zeros. */
uint32_t smf_load(struct smf_access *access, const uint64_t addresses[SMF_LANES], uint32_t lanes,
                  struct smf_payload *payload);
uint32_t smf_store(struct smf_access *access, const uint64_t addresses[SMF_LANES], uint32_t lanes,
                   const struct smf_payload *payload);

/* The steps of those two, for other instructions:
 *
 *     for (uint32_t left = lanes; smf_next_access(&access, &cursor, addresses, &left);)
 *         ... read or write access.memory ...
 *
 * Each round has the lanes that lie in one memory, and has told the listeners; the allocation is
 * locked if the op is not weak. Faults are reported on the way. Lanes that overrun a variable and
 * still take effect have rounds of their own, of which no listener hears. Do not leave it early. */
struct smf_cursor {
    uint32_t steps[SMF_LANES];
};
bool smf_next_access(struct smf_access *access, struct smf_cursor *cursor,
                     const uint64_t addresses[SMF_LANES], uint32_t *left);
void smf_access_read(const struct smf_access *access, struct smf_payload *payload);
void smf_access_write(const struct smf_access *access, const struct smf_payload *payload);

/* For a memory that has no addresses of these kinds, whose family finds the second part itself. */
void smf_tell_access(const struct smf_access *access);
/* Also fails the launch, if the kind does. */
void smf_tell_fault(const struct smf_fault *fault);

/* Between a payload and `count` slots from `first` on, each of which has its type's bytes in a
 * lane's, one after another. Both carry the marks. */
void smf_payload_from_slots(struct smf_payload *payload, const struct smf_warp *warp,
                            const struct smf_op *op, size_t first, size_t count, uint32_t lanes);
void smf_payload_to_slots(const struct smf_payload *payload, struct smf_warp *warp,
                          const struct smf_op *op, size_t first, size_t count, uint32_t lanes);

/* mbarriers.c */

/* Numbers the operation, and tells the listeners. */
struct smf_async smf_async_issue(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                                 enum smf_queue queue, bool uses_async_proxy);

struct smf_signal {
    struct smf_async async;
    struct smf_mbarrier *mbarrier;
    uint32_t bytes, arrivals;
};

/* The mbarrier at an address of the operand's state space, checked as an access by this lane. NULL
 * after a fault. */
struct smf_mbarrier *smf_mbarrier_at(struct smf_warp *warp, const struct smf_op *op,
                                     const struct smf_address *operand, unsigned lane,
                                     uint64_t address);
/* It is delivered as late as it can be, so that a wait for the wrong phase passes as it may on a
 * GPU. A signal whose mbarrier is NULL is dropped. */
void smf_signal_later(struct smf_cluster *cluster, struct smf_signal signal);

#endif
