/* LLVM's readers are not hardened: damaged input can crash them, or make them allocate or loop
 * without end. The guard turns each of those into a message and exit status 2. */
#ifndef SMF_GUARD_H
#define SMF_GUARD_H

#include <stddef.h>

enum { GUARD_LONGEST_MESSAGE = 2048 };

/* From now on the message goes there, without the input's name. */
void guard_report_to(int descriptor);

/* Catches crashes from now on, and caps memory and time by the input's size. */
void guard_start(const char *input_name, size_t input_size);
void guard_lift_limits(void);

/* For LLVM's fatal errors. */
_Noreturn void guard_fatal_error(const char *reason);

#endif
