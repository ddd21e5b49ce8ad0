/* How the lanes of a warp part and meet again. Shared by the files that steer them. */
#ifndef SMF_PATHS_H
#define SMF_PATHS_H

#include "simulate/plan.h"

/* Where the lanes that took a branch or made a call come together again. A guessed branch has one
 * even if all lanes agree, which marks how far the guess reaches. */
struct smf_join {
    const struct smf_op *op;
    struct smf_frame *frame;
    struct smf_join *outer;
    struct smf_join *next; /* in the warp's list, which has the newest first */
    const struct smf_op *branch;
    const struct smf_region *region; /* if this branch itself was guessed */
    struct smf_frame *callee;
    uint32_t pending, parked; /* lanes that are still to come, and those that wait here */
    uint32_t rounds;          /* of a guessed loop */
    bool is_guessed, is_chosen, is_sized, is_own_guess;
};

/* paths.c */

void smf_path_add(struct smf_warp *warp, struct smf_path path);
/* Inside the path's present join, which it replaces. */
struct smf_join *smf_join_open(const struct smf_step *step, const struct smf_op *op);
/* The path is at its join. Returns whether it can go on; if not, it has ended. */
bool smf_join_arrive(struct smf_machine *machine, struct smf_warp *warp, struct smf_path *path);
/* Ends the path and its threads. */
void smf_execute_exit(struct smf_step *step);
/* Marks these lanes of a register as hanging on a guessed branch. */
void smf_steer(struct smf_value *value, uint32_t lanes);

/* branches.c: each moves the path on itself. */

/* A branch, return, exit or trap, with its guard. */
void smf_execute_jump(struct smf_step *step);
/* Leaves the path with the lanes in `holds`. The others wait for them at the next instruction. */
void smf_split_guarded(struct smf_step *step, uint32_t holds, bool is_guess);
/* A test with these marks decides whether the step's lanes run the region. */
void smf_note_guess(struct smf_step *step, const struct smf_marks *marks,
                    const struct smf_region *region);

/* calls.c */

struct smf_frame *smf_frame_make(struct smf_machine *machine, struct smf_code *code);
void smf_execute_call(struct smf_step *step);
/* At the last instruction of a function that is no kernel. */
void smf_execute_return(struct smf_step *step);

/* dispatch.c: runs the path until it ends or waits. Returns true if it has only paused, to let
 * others change what it is watching. */
bool smf_path_run(struct smf_machine *machine, struct smf_warp *warp, struct smf_path *path);

/* scheduler.c: runs all threads to their ends, or until the machine is stopped. */
void smf_schedule(struct smf_machine *machine);

#endif
