/* The options behind the public handle. pass/options.c parses them. */
#ifndef SMF_OPTIONS_H
#define SMF_OPTIONS_H

#include "launch.h"
#include "smemfix.h"
#include "support/glob.h"
#include "support/map.h"

enum { SMF_MOST_RULES = 64 };

enum smf_linking { SMF_LINKING_DEFAULT, SMF_LINKING_RELOCATABLE, SMF_LINKING_WHOLE_PROGRAM };

/* What the user or another unit of the program says about a symbol. */
enum smf_mark {
    SMF_MARK_KEEP,
    SMF_MARK_DYNAMIC,
    SMF_MARK_DEFINED,         /* a shared variable that some unit defines and exports */
    SMF_MARK_PROGRAM_POINTER, /* a managed pointer that some unit defines or declares as external */
    SMF_MARK_COUNT,
};

typedef SMF_VECTOR(const struct smf_recording *) smf_recordings;

struct smemfix_options {
    struct smf_arena *arena;
    struct smf_names marks[SMF_MARK_COUNT];
    struct smf_names source_names; /* by symbol: what only the IR showed, for use in its PTX */
    bool disabled[SMF_MOST_RULES]; /* by index in the table of rules */
    enum smf_linking linking;
    smemfix_stage stage;
    uint32_t dynamic_align; /* 0 when not given */
    bool warnings_are_errors;
    char arch[16]; /* empty when not given */
    bool simulates;
    bool guesses; /* at launches too, which recordings alone do not ask for */
    bool notes_all_conflicts;
    SMF_VECTOR(const char *) kernels; /* globs; none means all */
    struct smf_launch launch;         /* for every kernel */
    smf_launches launches;
    struct smf_globs launch_globs; /* the `kernels` of each */
    struct smf_names recordings;   /* by smf_lasting_name: an smf_recordings */
    bool has_recordings;
    uint32_t part, part_count; /* 0 when not given */
    char error[512];
};

const smemfix_options *smf_options_or_defaults(const smemfix_options *options);

/* Allocates, so it belongs inside smf_options_update. */
void smf_options_mark(smemfix_options *options, enum smf_mark mark, const char *name,
                      size_t length);
bool smf_options_marked(const smemfix_options *options, enum smf_mark mark, const char *name);
bool smf_options_any_marked(const smemfix_options *options, enum smf_mark mark);

/* Runs `body`, which may allocate in the options' arena. */
smemfix_status smf_options_update(smemfix_options *options, void (*body)(void *context),
                                  void *context);

#endif
