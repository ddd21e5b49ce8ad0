/* What to examine, and how. */
#ifndef SMF_REQUEST_H
#define SMF_REQUEST_H

#include "engine/loader.h"
#include "results/results.h"

/* A layout that is only wanted changes no finding, and no exit status. */
enum layout_need { LAYOUT_UNWANTED, LAYOUT_WANTED, LAYOUT_NEEDED };

struct request {
    struct smf_arena *arena;
    const char *folder; /* of the engines */
    smemfix_options *options;
    word_list inputs;
    const char *arch;
    bool is_whole_program, is_split_by_user, scans_data, shows_progress;
    unsigned only_llvm;
    unsigned jobs; /* 0 for one on each core */
};

#endif
