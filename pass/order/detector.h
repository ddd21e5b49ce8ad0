/* The race detector: it hears the machine, and tells of each conflict that has no excuse. */
#ifndef SMF_DETECTOR_H
#define SMF_DETECTOR_H

#include "order/collisions.h"
#include "order/filter.h"
#include "order/grid.h"
#include "order/lifetimes.h"
#include "order/shadow.h"

/* Races between clusters are not told here, but gathered in the detection. */
struct smf_race_handlers {
    void (*conflict)(void *context, const struct smf_conflict *conflict);
    void (*stray)(void *context, const struct smf_stray *stray);
    void (*gap)(void *context, const char *reason);
};

/* Of a launch. */
struct smf_detection {
    const struct smf_run *run;
    const struct smf_race_handlers *handlers;
    struct smf_grid *grid; /* NULL if the launch has one cluster */
    struct smf_excuses excuses;
    SMF_VECTOR(struct smf_grid_race) grid_races;
};

/* Shadow memory with what is known of its records. */
struct smf_watched {
    struct smf_shadow shadow;
    bool has_async;    /* which a barrier does not settle */
    size_t next_sweep; /* when it has this many records */
};

enum { SMF_RECENT_ALLOCATIONS = 32 };

/* Of one cluster object. */
struct smf_detector {
    struct smf_filter filter; /* of shared memory; it is never open in a cluster of several */
    struct smf_collisions collisions;
    struct smf_order order;
    struct smf_detection *detection;
    void *context; /* of the handlers */
    struct smf_conflict_handler handler;
    struct smf_tags tags;
    struct smf_watched shared, global; /* tensor memory is with the first */
    struct smf_lifetimes lifetimes;
    struct smf_grid_user grid;
    smf_touch_pieces pieces;
    struct smf_map allocations;
    struct smf_allocation_state *recent[SMF_RECENT_ALLOCATIONS];
    SMF_VECTOR(struct smf_allocation_state *) touched; /* since the last barrier of all threads */
};

/* These are for the functions of the same names in a struct smf_listener. */
void smf_detection_start(struct smf_detection *detection, const struct smf_run *run,
                         const struct smf_race_handlers *handlers);
void smf_detector_attach(struct smf_detector *detector, struct smf_detection *detection,
                         const struct smf_cluster *cluster, void *context);
void smf_detector_begin(void *state);
void smf_detector_end(void *state);
void smf_detector_access(void *state, const struct smf_access *access);
void smf_detector_sync(void *state, const struct smf_sync_event *event);
void smf_detector_detach(void *state);
/* Leaves `grid_races` sorted by address. */
void smf_detection_finish(struct smf_detection *detection);

#endif
