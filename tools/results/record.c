/* A record is the compiler's name on a line, and then the encoded results. */
#include "results/record.h"

#include "results/launch_wire.h"
#include "results/session.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A server that the command started can outlive the folder, whose name is then anyone's to take. */
bool smf_is_live_session(const char *folder) {
    struct stat status;
    return folder && lstat(folder, &status) == 0 && status.st_uid == geteuid();
}

const char *smf_session_folder(void) {
    const char *folder = getenv(SMF_SESSION);
    return smf_is_live_session(folder) ? folder : NULL;
}

const char *smf_records_path(struct smf_arena *arena, const char *session) {
    return smf_format(arena, "%s/records", session);
}

const char *smf_launches_path(struct smf_arena *arena, const char *session) {
    return smf_format(arena, "%s/launches", session);
}

bool smf_session_add_launches(struct smf_arena *arena, smemfix_options *options) {
    const char *session = smf_session_folder();
    FILE *file = session ? fopen(smf_launches_path(arena, session), "re") : NULL;
    if (!file)
        return true;
    smf_arena_defer_close(arena, file);
    bool succeeds = true;
    for (struct smf_launch launch; succeeds && launch_decode(arena, file, &launch);)
        succeeds = smf_options_add_launch(options, &launch) == SMEMFIX_OK;
    return succeeds;
}

static char *put_digits(char *end, const char *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *end++ = digits[(unsigned char)bytes[i] >> 4];
        *end++ = digits[bytes[i] & 15];
    }
    return end;
}

static bool print_for_cache(struct smf_arena *arena, const char *folder, const char *bytes,
                            size_t size) {
    size_t folder_size = strlen(folder) + 1;
    char *line = smf_alloc(arena, sizeof SMF_RECORD_MARK + 2 * (folder_size + size), 1);
    char *end = put_digits(stpcpy(line, SMF_RECORD_MARK), folder, folder_size);
    end = put_digits(end, bytes, size);
    *end++ = '\n';
    return fwrite(line, (size_t)(end - line), 1, stderr) == 1;
}

/* One write, so that the jobs of a parallel build do not mix. Half a record is taken back, or it
 * would spoil those that follow. */
static bool append(const char *path, const char *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        return false;
    flock(file, LOCK_EX);
    off_t end = lseek(file, 0, SEEK_END);
    bool is_whole = write(file, bytes, size) == (ssize_t)size;
    if (!is_whole)
        (void)!ftruncate(file, end);
    /* A child that another thread has forked meanwhile would keep the lock. */
    flock(file, LOCK_UN);
    return close(file) == 0 && is_whole;
}

void smf_record_loss_in(const char *session) {
    char path[PATH_MAX];
    if (session && snprintf(path, sizeof path, "%s/" SMF_NOTHING_LOST, session) < PATH_MAX)
        unlink(path);
}

void smf_record_loss(void) {
    smf_record_loss_in(smf_session_folder());
}

void smf_record_bytes(struct smf_arena *arena, const char *bytes, size_t size) {
    const char *session = smf_session_folder();
    const char *folder = getenv(SMF_IN_CACHE);
    if (session && !(folder ? print_for_cache(arena, folder, bytes, size)
                            : append(smf_records_path(arena, session), bytes, size)))
        smf_record_loss();
}

static const char *encode(struct smf_arena *arena, const char *compiler,
                          const struct results *results, size_t *size) {
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, size);
    if (!file)
        smf_arena_abandon(arena);
    fprintf(file, "%s\n", compiler);
    results_encode(results, file);
    bool has_failed = ferror(file);
    has_failed |= fclose(file) != 0;
    smf_arena_defer(arena, free, bytes);
    if (has_failed)
        smf_arena_abandon(arena);
    return bytes;
}

void smf_record(struct smf_arena *arena, const char *compiler, const struct results *results) {
    if (!smf_session_folder())
        return;
    size_t size = 0;
    const char *bytes = encode(arena, compiler, results, &size);
    smf_record_bytes(arena, bytes, size);
}

void smf_record_in(struct smf_arena *arena, const char *session, const struct results *results) {
    size_t size = 0;
    const char *bytes = encode(arena, "", results, &size);
    if (smf_is_live_session(session) && !append(smf_records_path(arena, session), bytes, size))
        smf_record_loss_in(session);
}

void smf_record_launch_in(struct smf_arena *arena, const char *session,
                          const struct smf_launch *launch) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    if (file)
        launch_encode(launch, file);
    bool is_whole = file && !ferror(file);
    is_whole &= file && fclose(file) == 0;
    smf_arena_defer(arena, free, bytes);
    if (smf_is_live_session(session) &&
        !(is_whole && append(smf_launches_path(arena, session), bytes, size)))
        smf_record_loss_in(session);
}

void smf_record_unseen(struct smf_arena *arena, const char *compiler, const char *name,
                       enum gap_kind kind, const char *reason) {
    struct results results = {.arena = arena};
    results_add_unchecked(&results, name, kind, "%s", reason);
    smf_record(arena, compiler, &results);
}

bool smf_record_read(struct smf_arena *arena, FILE *file, struct smf_session_record *record) {
    char compiler[32];
    if (!fgets(compiler, sizeof compiler, file))
        return false;
    record->compiler = smf_copy_text(arena, compiler, strcspn(compiler, "\n"));
    return results_decode(arena, file, &record->results);
}
