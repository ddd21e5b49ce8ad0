/* The tensor maps that the program has had encoded. A map's bytes are opaque, so one is known only
 * by being equal to what such a call gave. Any thread may call these, with or without the lock. */
#ifndef SMF_CUDA_KNOWN_MAPS_H
#define SMF_CUDA_KNOWN_MAPS_H

#include "cuda/checker/state.h"

void known_maps_add(const void *map, struct smf_tensor_arguments arguments);

/* As the `find_map` of a struct smf_memory_source. */
bool known_maps_find(void *unused, const uint8_t *bytes, struct smf_tensor_arguments *arguments);

bool known_maps_exist(void);

#endif
