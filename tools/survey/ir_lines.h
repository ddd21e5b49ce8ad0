/* Gives the findings that have no source line a line of the IR's text. */
#ifndef SMF_IR_LINES_H
#define SMF_IR_LINES_H

#include "survey/input.h"

/* A finding of one access gets its instruction, and any other its declaration. `report` is what the
 * results' first findings were made of, or NULL. */
void locate_in_ir(const struct input *input, const smemfix_report *report, struct results *results);

#endif
