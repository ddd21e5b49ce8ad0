/* Tells the kind of an input from its content. */
#ifndef SMF_SNIFF_H
#define SMF_SNIFF_H

#include <stdbool.h>
#include <stddef.h>

/* Neither PTX nor rejected means LLVM IR or bitcode. */
struct sniffed {
    bool is_ptx;
    const char *rejection; /* what it is instead, and how to get something usable */
};

/* `bytes` is followed by a NUL. */
struct sniffed sniff(const char *bytes, size_t size);

#endif
