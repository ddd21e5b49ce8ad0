/* How any process under `smemfix exec` hands its results to the summary. Outside exec, these do
 * nothing. Thread-safe. */
#ifndef SMF_RECORD_H
#define SMF_RECORD_H

#include "launch.h"
#include "results/results.h"

/* NULL outside exec, and once it has ended. */
const char *smf_session_folder(void);

/* `compiler` is as the summary names it, and `name` is the module's. */
void smf_record(struct smf_arena *arena, const char *compiler, const struct results *results);
void smf_record_unseen(struct smf_arena *arena, const char *compiler, const char *name,
                       enum gap_kind kind, const char *reason);

/* Passes on whole records, as another process encoded them. */
void smf_record_bytes(struct smf_arena *arena, const char *bytes, size_t size);

/* Tells the summary that it lacks results. Needs neither memory nor room on the disk. */
void smf_record_loss(void);

/* The same for `smemfix run`, whose processes name their session themselves. */
bool smf_is_live_session(const char *folder);
void smf_record_in(struct smf_arena *arena, const char *session, const struct results *results);
void smf_record_loss_in(const char *session);

/* The launches that `exec` was given, or that `run` records, as launch_encode writes them. The
 * options borrow from the arena. */
const char *smf_launches_path(struct smf_arena *arena, const char *session);
bool smf_session_add_launches(struct smf_arena *arena, smemfix_options *options);
void smf_record_launch_in(struct smf_arena *arena, const char *session,
                          const struct smf_launch *launch);

struct smf_session_record {
    const char *compiler;
    struct results results;
};

/* The file of a session's records, and the next one in it. */
const char *smf_records_path(struct smf_arena *arena, const char *session);
bool smf_record_read(struct smf_arena *arena, FILE *file, struct smf_session_record *record);

#endif
