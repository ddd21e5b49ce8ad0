/* Runs some blocks of a launch on a private copy of memory: that of a GPU, of the stand-in, or of a
 * recording. Whatever the copy cannot show for certain becomes a gap, and not a finding. */
#ifndef SMF_SAMPLE_H
#define SMF_SAMPLE_H

#include "explore/replay.h"
#include "explore/sampling/copy.h"

struct smf_sample_plan {
    const struct smf_replay_source *code;
    struct smf_unit *unit;
    const struct smf_function *function;
    struct smf_device_settings settings;
    /* One of these two gives the launch. A recording's parameters must fit the kernel. */
    const struct smf_memory_source *source;
    const struct smf_recording *recording;
    struct smf_launch_request request; /* with a source; its `sample` is not read */
    bool notes_reads;                  /* for smf_record_sample */
};

struct smf_sample {
    struct smf_sample_plan plan;
    struct smf_machine machine;
    struct smf_copy copy;
    struct smf_run run;
    struct smf_claims claims; /* settled */

    /* Each is NULL, or says what was not checked: what should have been, and what a sample may well
     * leave out. */
    const char *loss, *remainder;

    /* For doubts.c. */
    const char *unsure_fault;
    uint64_t unsure_cluster;
    bool needs_more_memory;                             /* than could be mapped beforehand */
    size_t claims_before_branch, claims_before_address; /* that were made up; else SIZE_MAX */
};

/* It lasts as long as the arena. */
struct smf_sample *smf_run_sample(struct smf_arena *arena, const struct smf_sample_plan *plan);

/* doubts.c */

void smf_watch_sample(struct smf_sample *sample, struct smf_subscription *subscription);
/* Drops or weakens the claims that are not certain, settles the others, and names the gaps. */
void smf_weigh_sample(struct smf_sample *sample);
/* Whether made-up data decided a branch or an address. */
bool smf_was_steered(const struct smf_sample *sample);

/* record.c */

uint64_t smf_hash_kernel(const struct smf_loaded_kernel *kernel);
void smf_record_sample(struct smf_sample *sample, struct smf_arena *arena,
                       struct smf_recording *recording);

#endif
