/* The names by which a process under `smemfix exec` finds where its results go. */
#ifndef SMF_SESSION_H
#define SMF_SESSION_H

/* The folder that collects the results. */
#define SMF_SESSION "SMEMFIX_SESSION"

/* An empty file in it, which is there for as long as no result has been lost. A full disk still
 * lets it be removed, and whatever clears the folder removes it too. */
#define SMF_NOTHING_LOST "nothing-lost"

/* Set under ccache and sccache, to the working folder. Results then go to standard error, which the
 * cache keeps with the object. After this mark, a line of hexadecimal digits has that folder, a NUL
 * and the records. */
#define SMF_IN_CACHE "SMEMFIX_IN_CACHE"
#define SMF_RECORD_MARK "smemfix-record "

#endif
