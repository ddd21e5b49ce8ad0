/* A record is the compiler's name on a line, and then the encoded results. */
#include "results/record.h"

#include "results/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A server that the command started can outlive the folder, whose name is then anyone's to take. */
const char *smf_session_folder(void) {
    const char *folder = getenv(SMF_SESSION);
    struct stat status;
    return folder && lstat(folder, &status) == 0 && status.st_uid == geteuid() ? folder : NULL;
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
    char *kernels = NULL;
    char *list = NULL;
    size_t kernels_room = 0;
    size_t list_room = 0;
    bool succeeds = true;
    while (succeeds && getdelim(&kernels, &kernels_room, '\0', file) > 0 &&
           getdelim(&list, &list_room, '\0', file) > 0)
        succeeds = smemfix_options_add_launch(options, kernels, list) == SMEMFIX_OK;
    free(kernels);
    free(list);
    fclose(file);
    return succeeds;
}

static void print_for_cache(struct smf_arena *arena, const char *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    char *line = smf_alloc(arena, sizeof SMF_RECORD_MARK + 2 * size, 1);
    char *end = stpcpy(line, SMF_RECORD_MARK);
    for (size_t i = 0; i < size; i++) {
        *end++ = digits[(unsigned char)bytes[i] >> 4];
        *end++ = digits[bytes[i] & 15];
    }
    *end++ = '\n';
    fwrite(line, 1, (size_t)(end - line), stderr);
}

void smf_record_bytes(struct smf_arena *arena, const char *bytes, size_t size) {
    const char *session = smf_session_folder();
    if (!session)
        return;
    if (getenv(SMF_IN_CACHE)) {
        print_for_cache(arena, bytes, size);
        return;
    }
    /* One write, so that the jobs of a parallel build do not mix. */
    int file = open(smf_records_path(arena, session), O_WRONLY | O_APPEND | O_CLOEXEC);
    errno = file < 0 ? errno : ENOSPC;
    if (file < 0 || write(file, bytes, size) != (ssize_t)size)
        fprintf(stderr, "smemfix: warning: the summary will lack some results: %s\n",
                strerror(errno));
    if (file >= 0)
        close(file);
}

void smf_record(struct smf_arena *arena, const char *compiler, const struct results *results) {
    if (!smf_session_folder())
        return;
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    if (!file)
        smf_arena_abandon(arena);
    fprintf(file, "%s\n", compiler);
    results_encode(results, file);
    bool has_failed = ferror(file);
    has_failed |= fclose(file) != 0;
    smf_arena_defer(arena, free, bytes);
    if (has_failed)
        smf_arena_abandon(arena);
    smf_record_bytes(arena, bytes, size);
}

void smf_record_unseen(struct smf_arena *arena, const char *compiler, const char *name,
                       const char *reason) {
    struct results results = {.arena = arena};
    results_add_unchecked(&results, name, false, "%s", reason);
    smf_record(arena, compiler, &results);
}

bool smf_record_read(struct smf_arena *arena, FILE *file, struct smf_record *record) {
    char compiler[32];
    if (!fgets(compiler, sizeof compiler, file))
        return false;
    record->compiler = smf_copy_text(arena, compiler, strcspn(compiler, "\n"));
    return results_decode(arena, file, &record->results);
}
