#include "io/output.h"

#include "io/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool names_descriptor(const char *path) {
    return strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/dev/std", 8) == 0 ||
           strncmp(path, "/proc/self/fd/", 14) == 0;
}

/* Each of these returns an errno value. */

static int write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t count = write(file, bytes, size);
        if (count < 0 && errno != EINTR)
            return errno;
        bytes += count > 0 ? count : 0;
        size -= count > 0 ? (size_t)count : 0;
    }
    return 0;
}

static int close_after(int file, int error) {
    return close(file) != 0 && !error ? errno : error;
}

static mode_t default_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int replace(char *temporary, const char *path, const struct stat *old, const char *bytes,
                   size_t size) {
    int file = mkstemp(temporary);
    if (file < 0)
        return errno;
    /* Only root can give a file away, and the content matters more. */
    bool has_owner = old && fchown(file, old->st_uid, old->st_gid) == 0;
    fchmod(file, old ? old->st_mode & (has_owner ? 07777 : 0777) : default_mode());
    int error = write_all(file, bytes, size);
    if (!error && old && fsync(file) != 0 && errno != EINVAL)
        error = errno;
    error = close_after(file, error);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

static int write_file(struct smf_arena *arena, const char *output, const char *bytes, size_t size) {
    struct stat old;
    bool exists = stat(output, &old) == 0;
    /* A device, a pipe, a descriptor that the shell opened, or a link to a file yet to be made. */
    if (exists ? !S_ISREG(old.st_mode) || names_descriptor(output) : lstat(output, &old) == 0) {
        int file = open(output, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
        return file < 0 ? errno : close_after(file, write_all(file, bytes, size));
    }
    /* Through a symbolic link, and not past a file's write protection. */
    char resolved[PATH_MAX];
    if (exists && (access(output, W_OK) != 0 || !realpath(output, resolved)))
        return errno;
    const char *path = exists ? resolved : output;
    const char *slash = strrchr(path, '/');
    char *temporary =
        smf_format(arena, "%.*s.smemfix-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);

    /* An interrupt waits until the temporary file is gone. */
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    int error = replace(temporary, path, exists ? &old : NULL, bytes, size);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return error;
}

bool output_write(struct smf_arena *arena, const char *output, const char *bytes, size_t size) {
    signal(SIGXFSZ, SIG_IGN);
    bool is_standard = !output || strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0;
    int error = is_standard ? write_all(STDOUT_FILENO, bytes, size)
                            : write_file(arena, output, bytes, size);
    if (error)
        say(arena, is_standard ? "<stdout>" : output, "error", "cannot write it: %s",
            strerror(error));
    return !error;
}
