/* All the inputs of `check` or `layout`, to one set of results. */
#ifndef SMF_SURVEY_H
#define SMF_SURVEY_H

#include "results/results.h"
#include "survey/request.h"

/* The order is that of the inputs, however many cores there are. */
struct results survey(struct request *request, enum layout_need layout);

#endif
