#include "cli/session.h"

#include "exec/files.h"
#include "io/output.h"
#include "results/record.h"
#include "results/session.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void set_variable(struct cli *cli, const char *name, const char *value) {
    if ((value ? setenv(name, value, 1) : unsetenv(name)) != 0)
        smf_arena_abandon(cli->arena);
}

void add_to_variable(struct cli *cli, const char *name, const char *value, char separator,
                     bool goes_first) {
    const char *old = getenv(name);
    if (old && *old)
        value = smf_format(cli->arena, "%s%c%s", goes_first ? value : old, separator,
                           goes_first ? old : value);
    set_variable(cli, name, value);
}

/* LD_PRELOAD cannot hold a space. LD_LIBRARY_PATH can. */
void preload(struct cli *cli, const char *folder, const char *name) {
    if (strchr(folder, ' '))
        add_to_variable(cli, "LD_LIBRARY_PATH", folder, ':', true);
    else
        name = smf_format(cli->arena, "%s/%s", folder, name);
    add_to_variable(cli, "LD_PRELOAD", name, ':', false);
    /* AddressSanitizer otherwise refuses to start behind a preloaded library. */
    add_to_variable(cli, "ASAN_OPTIONS", "verify_asan_link_order=0", ':', true);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_session(void *session) {
    enum { MOST_OPEN_FOLDERS = 8 };
    nftw(session, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *session_open(struct cli *cli, struct smf_arena *lifetime,
                         bool (*fill)(struct cli *cli, const char *session)) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder == '/' ? folder : "/tmp";
    char *session = smf_format(cli->arena, "%s/smemfix-XXXXXX", folder);
    if (mkdtemp(session)) {
        smf_arena_defer(lifetime, remove_session, session);
        if (write_file(smf_records_path(cli->arena, session), (struct text){0}) &&
            write_file(smf_format(cli->arena, "%s/" SMF_NOTHING_LOST, session), (struct text){0}) &&
            fill(cli, session))
            return session;
    }
    say(cli->arena, folder, "error", "cannot make a temporary folder: %s", strerror(errno));
    return NULL;
}

const char *session_loss(struct cli *cli, const char *session) {
    bool is_whole = access(smf_records_path(cli->arena, session), R_OK) == 0 &&
                    access(smf_format(cli->arena, "%s/" SMF_NOTHING_LOST, session), F_OK) == 0;
    return is_whole ? NULL
                    : "results were lost: the temporary folder (TMPDIR) is full, or the command "
                      "cleared it";
}

bool can_access(struct cli *cli, const char *path, int mode) {
    bool can = access(path, mode) == 0;
    if (!can)
        say(cli->arena, path, "error", "%s", strerror(errno));
    return can;
}

bool can_write(struct cli *cli, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return can_access(cli, dirname(smf_format(cli->arena, "%s", path)), W_OK);
    if (S_ISDIR(status.st_mode))
        say(cli->arena, path, "error", "%s", strerror(EISDIR));
    return !S_ISDIR(status.st_mode) && can_access(cli, path, W_OK);
}

bool can_write_report(struct cli *cli) {
    return !cli->report || strcmp(cli->report, "-") == 0 || can_write(cli, cli->report);
}

bool write_report(struct cli *cli, struct results *results) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    if (!file)
        smf_arena_abandon(cli->arena);
    if (cli->format == FORMAT_SARIF)
        write_sarif(results, file);
    else if (cli->format == FORMAT_HTML)
        write_html(&cli->inputs, results, file);
    else
        write_check_json(results, file);
    bool is_whole = fclose(file) == 0;
    smf_arena_defer(cli->arena, free, bytes);
    if (!is_whole)
        smf_arena_abandon(cli->arena);
    return output_write(cli->arena, cli->report, bytes, size);
}
