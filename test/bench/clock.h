#ifndef CLOCK_H
#define CLOCK_H

#include <time.h>

/* Processor time, which other work on the machine disturbs less. */
static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec / 1e9);
}

#endif
