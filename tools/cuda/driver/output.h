/* What a launch shows on the program's own streams: its printf, and its progress on a terminal. */
#ifndef SMF_CUDA_OUTPUT_H
#define SMF_CUDA_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For the machine, which calls them without the lock. */
void output_print(void *context, const char *text, size_t length, bool is_error);
void output_progress(void *context, uint64_t blocks_done, uint64_t blocks);

/* Around a launch. */
void output_begin(const char *kernel);
void output_end(void);

void output_flush(void);

/* In the child of a fork. */
void output_forget(void);

#endif
