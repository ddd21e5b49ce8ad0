/* The names by which the processes under `smemfix exec` find each other and know their part. */
#ifndef SMF_EXEC_VARIABLES_H
#define SMF_EXEC_VARIABLES_H

#include "results/session.h"

/* Among the installation's private files. */
#define SMF_HOOK_FOLDER "hook"
#define SMF_HOOK "libsmemfix-hook.so"

/* Names the folder of `smemfix run`, which uses the hook too. Either command may run the other. */
#define SMF_RUN_SESSION "SMEMFIX_RUN"

/* Set for a compiler that is already inside its wrapper. */
#define SMF_WRAPPED "SMEMFIX_WRAPPED"

#endif
