/* The PTX that each cubin was made from. It is kept in the user's cache folder under the cubin's
 * hash, so that a cubin which a program has cached still runs in a later process. These need no
 * lock. */
#ifndef SMF_CUDA_KEPT_H
#define SMF_CUDA_KEPT_H

#include "exec/files.h"

/* A cubin's sources are images, as a driver would load them, each after its size as a uint64_t. */
void kept_add_source(FILE *sources, const void *image, size_t size);
/* Takes the first off the list. Its `bytes` are NULL at the end. */
struct text kept_next_source(struct text *sources);

void kept_store(const void *cubin, struct text sources);
void kept_store_one(const void *cubin, const void *image, size_t size);

/* Reads at most `room` bytes of the cubin. Unless it returns false, the caller frees the sources.
 */
bool kept_find(const void *cubin, size_t room, struct text *sources);

#endif
