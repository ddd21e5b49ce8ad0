/* What a process tells `smemfix run`. It goes to the session's records at once, so that a crash
 * loses nothing. */
#ifndef SMF_CUDA_REPORTS_H
#define SMF_CUDA_REPORTS_H

#include "cuda/checker/host_line.h"
#include "cuda/checker/state.h"
#include "results/results.h"

/* These two make the status 2. The second returns NOT_SUPPORTED. */
void report_failure(const char *file, const char *format, ...) SMF_PRINTF(2, 3);
status refuse(const char *feature_format, ...) SMF_PRINTF(1, 2);

void report_note(const char *file, const char *format, ...) SMF_PRINTF(2, 3);

/* `reason` follows "a launch of KERNEL". */
void report_gap(const struct function *function, enum gap_kind kind, const char *reason);

/* By --kernel. */
bool kernel_is_selected(const char *kernel);

/* A launch that a GPU would refuse too. */
void report_refusal(const struct function *function, const char *reason);

/* Around a launch. The second takes the report, which may be NULL. */
void reports_begin(const struct function *function);
void reports_end(struct function *function, smemfix_report *report, const struct call_stack *caller,
                 bool is_our_failure);

/* The counts of launches that found nothing new may wait until these. */
void reports_flush(struct function *function);
void reports_flush_all(void);

/* Flushes, and forgets what has been told. */
void reports_start_over(void);

/* In the child of a fork. */
void reports_forget(void);

/* static_rules.c. */

/* New ones, which the caller frees. */
smemfix_options *options_of_user(void);

/* Adds what a kernel's declarations show, and its layout if that is wanted. */
void static_rules_apply(struct function *function, struct results *results);

#endif
