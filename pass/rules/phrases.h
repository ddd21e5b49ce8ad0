/* The parts of a claim's message. Listeners may call these on any thread, with their cluster's
 * arena, once smf_may_claim has said yes. */
#ifndef SMF_PHRASES_H
#define SMF_PHRASES_H

#include "rules/claims.h"

/* `thread` is a number in its cluster. Its position in its block. */
void smf_locate_thread(const struct smf_run *run, uint32_t thread, uint32_t at[3]);
/* "thread (3,1)", with " of block 1" in a cluster of several. */
const char *smf_say_thread(struct smf_arena *arena, const struct smf_run *run, uint32_t thread);
/* A position, with as many numbers as its shape needs. */
const char *smf_say_position(struct smf_arena *arena, const uint32_t at[3],
                             const uint32_t shape[3]);
/* "4" or "(4,2)". */
const char *smf_say_shape(struct smf_arena *arena, const uint32_t shape[3]);
/* Demangled, without its parameters and result, and shortened to about this width. */
const char *smf_say_kernel(struct smf_arena *arena, const char *symbol, size_t width);
/* "transpose<<<(4,4), (32,8)>>>". */
const char *smf_say_request(struct smf_arena *arena, const char *kernel,
                            const struct smf_launch_request *request);
/* The variable's own name, without its function's. */
const char *smf_say_place(struct smf_arena *arena, const struct smf_place *place);
/* "tile[260]" for elements of `size` bytes, or "byte 1041 of 'tile'". `place` may be NULL. */
const char *smf_say_shared(struct smf_arena *arena, const struct smf_place *place, uint64_t address,
                           uint64_t size);
/* "byte 1024 of 'table'", or "byte 1024 of an allocation of 1024 bytes". */
const char *smf_say_global(struct smf_arena *arena, const struct smf_allocation *allocation,
                           uint64_t address);
/* One of those for an offset in any memory. */
const char *smf_say_offset(struct smf_arena *arena, const struct smf_run *run,
                           const struct smf_memory *memory, uint64_t offset, uint64_t size);
/* "kernel.cu:12", or "line 80 of the PTX". */
const char *smf_say_line(struct smf_arena *arena, const struct smf_op *op);
/* "cp.async.bulk": the opcode without its modifiers. */
const char *smf_say_opcode(struct smf_arena *arena, const struct smf_op *op);

/* The innermost frame of the instruction that is not in a library's header; NULL without lines. */
const struct smf_location *smf_own_frame(const struct smf_op *op);
/* Its first instruction that has a line of the user's, or else its first. */
const struct smf_op *smf_first_own_op(const struct smf_code *code);
/* Whether it is a line of the user's, and not of a toolkit's or library's header. */
bool smf_is_own_frame(const struct smf_op *op, const struct smf_location *frame);

/* Whether a library, and not the user, chose the addresses. One call of an atomic or of ldmatrix
 * does not. */
bool smf_is_written_by_library(const struct smf_op *op);

/* The header of CUB in which the op chooses its addresses, or NULL. */
const char *smf_cub_header_of(const struct smf_op *op);
/* Advice for a fault in CUB's own storage. */
const char *smf_say_shape_for_cub(struct smf_arena *arena, const struct smf_run *run);

/* Of a shared address, whatever its rank. */
int64_t smf_offset_in(const struct smf_place *place, uint64_t address);
/* Whether an access can be told as an index. A wider one is more likely a vector of elements. */
bool smf_is_element(const struct smf_place *place, uint64_t address, uint64_t size);

/* With this one thread, to which smf_witness_add adds another. */
smemfix_witness smf_witness(const struct smf_run *run, uint32_t thread, uint64_t offset,
                            uint64_t size);
void smf_witness_add(const struct smf_run *run, smemfix_witness *witness, uint32_t thread);

#endif
