/* What `exec` and `run` share: the command's environment, the folder in which its processes leave
 * their results, and the report. */
#ifndef SMF_CLI_SESSION_H
#define SMF_CLI_SESSION_H

#include "cli/cli.h"

/* A NULL value removes it. */
void set_variable(struct cli *cli, const char *name, const char *value);
void add_to_variable(struct cli *cli, const char *name, const char *value, char separator,
                     bool goes_first);

/* The folder must hold nothing else that a program might load. */
void preload(struct cli *cli, const char *folder, const char *name);

/* The folder goes when `lifetime` is reset. `fill` adds the command's own files to it. Returns
 * NULL, having said why. */
const char *session_open(struct cli *cli, struct smf_arena *lifetime,
                         bool (*fill)(struct cli *cli, const char *session));

/* NULL, or else why the results are not whole. */
const char *session_loss(struct cli *cli, const char *session);

/* These say why not. The first two are for asking now, rather than after an hour of building. */
bool can_write_report(struct cli *cli);
bool can_write(struct cli *cli, const char *path);
bool can_access(struct cli *cli, const char *path, int mode);
bool write_report(struct cli *cli, struct results *results);

#endif
