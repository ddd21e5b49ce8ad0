/* The two forms of `smemfix layout`. */
#ifndef SMF_CLI_LAYOUT_H
#define SMF_CLI_LAYOUT_H

#include "cli/cli.h"
#include "support/map.h"

struct layout {
    const smemfix_report *report;
    /* The variables that are meant for the dynamic region but lie among the static ones. */
    struct smf_names misplaced;
    bool is_from_ir;
};

bool layout_is_misplaced(const struct layout *layout, const smemfix_variable *variable);

void layout_print_map(struct cli *cli, const struct layout *layout);

#endif
