/* How a variable is used, and what each use means for its alignment. */
#ifndef SMF_ACCESS_H
#define SMF_ACCESS_H

#include "isa/offset.h"
#include "support/arena.h"

enum smf_effect {
    SMF_READS = 1,
    SMF_WRITES = 2,
    SMF_ESCAPES = 4,  /* the address goes where it cannot be followed */
    SMF_EXAMINES = 8, /* the program picks out the address's low bits */
};

/* Whether an access happens as it is described. Of two reasons, the later one counts. */
enum smf_certainty {
    /* Every launch reaches it, with this address. Nothing else makes an error. */
    SMF_CERTAIN,
    /* A branch, a trap or another pointer may come between, or the instruction may make do. */
    SMF_POSSIBLE,
    /* Only after the program has tested the address, so it has another way. */
    SMF_SELF_TESTED,
    SMF_NEVER,
};

static inline uint8_t smf_less_certain(unsigned a, unsigned b) {
    return (uint8_t)(a > b ? a : b);
}

struct smf_traced_access {
    struct smf_offset offset;
    uint64_t size; /* 0 when not known */
    uint32_t need; /* a power of two */
    uint8_t effects;
    uint8_t certainty;
    bool is_advisory;      /* as in struct smf_demand */
    bool writes_constant;  /* so it does not matter which element goes where */
    const char *operation; /* for messages: "store", "cp.async.bulk.tensor" */
    const void *origin;    /* the instruction, for the unit's `locate` */
    const void *element;   /* the LLVM type of a plain load or store, else NULL */
};

/* Keeps, of the accesses that every rule would judge alike, only the one that starts lowest and the
 * one that ends highest. So its size does not grow with the program. */
struct smf_accesses {
    SMF_VECTOR(struct smf_traced_access) kept;
    uint8_t effects; /* of them all */

    /* A user can silence one fault, and it must not stand for another. So each access that is
     * misaligned, or at a constant offset outside `safe_bytes`, can be kept as well, up to a bound.
     */
    bool keeps_faults, has_dropped_faults;
    uint64_t safe_bytes;
};

enum { SMF_MOST_KEPT_ACCESSES = 128 };

/* Through an address operand. One that the table of instructions does not know escapes. */
struct smf_traced_access smf_access_of(struct smf_demand demand);

/* Through a matrix descriptor: what any matrix needs, then what its swizzle does, if it is known to
 * have one. Returns how many there are. */
size_t smf_descriptor_accesses(const struct smf_table_row *row, struct smf_encoding encoding,
                               struct smf_traced_access accesses[2]);

/* Returns whether the set changed. */
bool smf_accesses_add(struct smf_arena *arena, struct smf_accesses *set,
                      const struct smf_traced_access *access);

/* For an effect that is no access of its own. */
void smf_accesses_add_effect(struct smf_arena *arena, struct smf_accesses *set,
                             enum smf_effect effect);

/* For a complete set, given the variable's effects. A test of some address excuses an access only
 * if the program examines this variable's; otherwise it is of another pointer, such as a copy's
 * source. */
void smf_accesses_settle(struct smf_accesses *set, unsigned effects);

/* Whether its need is that of a swizzle, which gives wrong data and no fault. */
bool smf_access_is_swizzled(const struct smf_traced_access *access);

/* The alignment that the variable needs for this access; 1 if the program aligns the address
 * itself, or if no alignment would help. */
uint32_t smf_access_base_need(const struct smf_traced_access *access);

/* How far the address lies past the boundary that it needs, as far as that is known. */
uint32_t smf_access_misalignment(const struct smf_traced_access *access);

/* Whether its offset is constant, and not within a variable of this size. */
bool smf_access_is_outside(const struct smf_traced_access *access, uint64_t size);

/* Whether nothing but a launch argument decides if the address is aligned. */
bool smf_access_depends_on_launch(const struct smf_traced_access *access);

#endif
