/* The places where libNVVM is installed. Each function offers paths to `accept` until it returns
 * true, and returns whether it did. */
#ifndef SMF_SEARCH_H
#define SMF_SEARCH_H

#include <stdbool.h>

typedef bool path_acceptor(const char *path);

/* In a library folder, or a toolkit's, conda's or Python's prefix. */
bool search_folder(const char *folder, path_acceptor *accept);

/* In the order in which the host would most likely have found it by itself. */
bool search_usual_places(path_acceptor *accept);

#endif
