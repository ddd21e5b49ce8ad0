/* One input file, from its bytes to a report. */
#ifndef SMF_INPUT_H
#define SMF_INPUT_H

#include "binaries/walk.h"
#include "results/results.h"
#include "survey/request.h"

struct input {
    const char *path;
    const char *name;   /* for messages */
    const char *origin; /* the file that it is a module of, or else its name */
    char *bytes;
    size_t size;
    const struct payload *payload; /* where the bytes come from, if not from the path */
    bool is_named_by_user;         /* rather than met in a folder or the like */
    bool is_ptx;
    struct smf_ir ir;
    struct result_unchecked fault; /* why the last call failed */
};

/* Its memory is released with the arena at the latest. */
struct input *input_new(struct request *request, const char *path);

/* Good only as long as the module is. */
struct input *input_of_module(struct request *request, const struct found_module *module);

/* Reads a pipe or the like, which can be read only once. NULL if the path is nothing of the kind.
 */
struct input *input_read_stream(struct request *request, const char *path);

void input_fail(struct request *request, struct input *input, const char *format, ...)
    SMF_PRINTF(3, 4);

/* Gets the bytes, which are followed by a NUL. */
bool input_read(struct request *request, struct input *input, size_t largest);

/* Reads it, but parses nothing. */
bool input_is_ptx(struct request *request, struct input *input);

/* Reads the file, and parses it if it is IR. */
bool input_open(struct request *request, struct input *input);

/* The report lasts as long as the arena. Returns NULL on failure. */
const smemfix_report *input_examine(struct request *request, struct input *input, bool repairs);

/* Takes over the outcome of a library call on the input. Returns the report, or NULL on failure. */
const smemfix_report *input_accept(struct request *request, struct input *input,
                                   smemfix_status status, smemfix_report *report);

/* Frees what input_open can get back. */
void input_close(struct input *input);

#endif
