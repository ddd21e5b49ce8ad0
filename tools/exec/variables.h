/* The names by which the processes under `smemfix exec` find each other and know their part. */
#ifndef SMF_EXEC_VARIABLES_H
#define SMF_EXEC_VARIABLES_H

#include "results/session.h"

/* Among the installation's private files. */
#define SMF_HOOK_FOLDER "hook"
#define SMF_HOOK "libsmemfix-hook.so"

/* Set for a compiler that is already inside its wrapper. */
#define SMF_WRAPPED "SMEMFIX_WRAPPED"

#endif
