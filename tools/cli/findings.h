/* Printing findings. */
#ifndef SMF_FINDINGS_H
#define SMF_FINDINGS_H

#include "cli/input.h"

typedef SMF_VECTOR(smemfix_finding) located_findings;

/* Gives each finding a file. In IR text without debug info, it gets the line of its symbol. */
located_findings findings_locate(struct cli *cli, const struct input *input,
                                 const smemfix_report *report);

void findings_print(struct cli *cli, const located_findings *findings);
void findings_print_json(const located_findings *findings);

#endif
