/* Reads the files that users keep: launches and baselines. Needs SMF_HAS_JSON. */
#ifndef SMF_JSON_FILE_H
#define SMF_JSON_FILE_H

#include "support/arena.h"

struct json_object;

/* Such a file is {"version": 1, KEY: [...]}, or of a version up to `newest`. Returns the array,
 * which lasts as long as the arena, or says what is wrong and returns NULL. `kind` is "a launch
 * file" or the like. */
struct json_object *json_file_read(struct smf_arena *arena, const char *path, const char *kind,
                                   const char *key, int newest);

/* Whether the key is one that only people and editors read. */
bool json_file_is_remark(const char *key);

#endif
