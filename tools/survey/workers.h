/* Runs jobs on all cores, each in a process of its own: its memory goes back to the system when it
 * ends, and a crash of LLVM on one input costs no other its results. */
#ifndef SMF_WORKERS_H
#define SMF_WORKERS_H

#include "results/results.h"
#include "survey/request.h"

struct workers;

/* Those that this process may use. */
unsigned count_cores(void);

struct workers *workers_new(struct request *request);

/* How many jobs run at once. */
unsigned workers_capacity(const struct workers *workers);

/* Waits for a free core, and starts `job`, which sees memory as it is now. `*results` is set by the
 * time that workers_finish returns; if the job dies, it says that `name` is unusable. */
void workers_start(struct workers *workers, const char *name, struct results *results,
                   struct results (*job)(void *context), void *context);

void workers_finish(struct workers *workers);

/* Ends the job of this worker early, with these results. */
_Noreturn void workers_leave(const struct results *results);

#endif
