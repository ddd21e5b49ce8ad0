#ifndef SMF_OUTPUT_H
#define SMF_OUTPUT_H

#include "cli/cli.h"

/* Writes to the -o file, or standard output. A regular file is replaced only by the complete
 * result. Says why it fails. */
bool output_write(struct cli *cli, const char *bytes, size_t size);

#endif
