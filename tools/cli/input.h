/* One input file, from its bytes to a report. */
#ifndef SMF_INPUT_H
#define SMF_INPUT_H

#include "cli/cli.h"

struct input {
    const char *path;
    const char *name; /* for messages */
    char *bytes;
    size_t size;
    bool can_reread;
    bool is_ptx;
    struct smf_ir ir;
};

/* Its memory is released with the arena at the latest. */
struct input *input_new(struct cli *cli, const char *path);

/* Reads the file, and parses it if it is IR. These functions say why they fail. */
bool input_open(struct cli *cli, struct input *input);

/* The report lasts as long as the arena. Returns NULL on failure. */
const smemfix_report *input_examine(struct cli *cli, struct input *input, bool repairs);

/* Takes over the outcome of a library call on the input. Returns the report, or NULL on failure. */
const smemfix_report *input_accept(struct cli *cli, const struct input *input,
                                   smemfix_status status, smemfix_report *report);

/* Frees what input_open can get back. */
void input_close(struct input *input);

#endif
