/* One open input, through the library, to its results. */
#ifndef SMF_EXAMINE_H
#define SMF_EXAMINE_H

#include "survey/input.h"

/* Gives the input's fault if it is unusable. Only for a worker. */
struct results examine_input(struct request *request, struct input *input, enum layout_need layout);

/* In IR text without debug info, a finding gets the line of its symbol. */
struct results examine_results(struct request *request, const struct input *input,
                               const smemfix_report *report);

/* The results of an input that failed. */
struct results examine_fault(struct request *request, const struct input *input);

#endif
