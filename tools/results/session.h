/* The names by which a process under `smemfix exec` finds where its results go. */
#ifndef SMF_SESSION_H
#define SMF_SESSION_H

/* The folder that collects the results. */
#define SMF_SESSION "SMEMFIX_SESSION"

/* Set under ccache and sccache. Results then go to standard error, which the cache keeps with the
 * object, as a line of hexadecimal digits after this mark. */
#define SMF_IN_CACHE "SMEMFIX_IN_CACHE"
#define SMF_RECORD_MARK "smemfix-record "

#endif
