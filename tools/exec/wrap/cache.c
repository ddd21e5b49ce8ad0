/* ccache and sccache, when they compile CUDA. The key gains smemfix's build and options, so that
 * checked and unchecked objects never stand for each other. The results travel on standard error,
 * which the cache keeps with the object, so a hit brings its findings back. */
#include "exec/variables.h"
#include "exec/wrap/wrap.h"
#include "io/path.h"
#include "results/record.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *own_key(struct wrap *wrap) {
    struct text self = read_file(wrap->arena, "/proc/self/exe");
    const char *options = getenv("SMEMFIX_OPTIONS");
    struct text launches =
        read_file(wrap->arena, smf_launches_path(wrap->arena, smf_session_folder()));
    return smf_format(wrap->arena, "smemfix %" PRIx64 " %" PRIx64 " %s",
                      smf_hash_bytes(self.bytes, self.size),
                      smf_hash_bytes(launches.bytes, launches.size), options ? options : "");
}

/* The variable would override the files that ccache's configuration names. */
static const char *ccache_extra_files(struct wrap *wrap) {
    word_list command = {0};
    add_word(wrap, &command, "ccache");
    add_word(wrap, &command, "--get-config=extra_files_to_hash");
    const char *output = scratch_file(wrap->arena, "", (struct text){0});
    struct text files = output && run_aside(wrap, &command, output) ? read_file(wrap->arena, output)
                                                                    : (struct text){0};
    return files.bytes ? smf_copy_text(wrap->arena, files.bytes, strcspn(files.bytes, "\n")) : NULL;
}

static bool extend(struct wrap *wrap, const char *variable, const char *old, const char *more) {
    const char *value = old && *old ? smf_format(wrap->arena, "%s:%s", old, more) : more;
    return setenv(variable, value, 1) == 0;
}

static bool extend_key(struct wrap *wrap) {
    static const char buster[] = "SCCACHE_C_CUSTOM_CACHE_BUSTER";
    const char *key = own_key(wrap);
    const char *name = strrchr(wrap->program, '/');
    if (strcmp(name ? name + 1 : wrap->program, "sccache") == 0) {
        /* Its server compiles in the client's environment, less LD_PRELOAD. */
        const char *hook =
            smf_format(wrap->arena, "%s/" SMF_HOOK_FOLDER "/" SMF_HOOK, wrap->folder);
        return extend(wrap, "LD_AUDIT", getenv("LD_AUDIT"), hook) &&
               extend(wrap, buster, getenv(buster), key);
    }
    const char *old = ccache_extra_files(wrap);
    const char *file = scratch_file(wrap->arena, "", (struct text){key, strlen(key)});
    return old && file && extend(wrap, "CCACHE_EXTRAFILES", old, file);
}

static int digit_value(char digit) {
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static const char *working_folder(struct wrap *wrap) {
    char folder[PATH_MAX];
    return smf_format(wrap->arena, "%s", getcwd(folder, sizeof folder) ? folder : "/");
}

/* The working folders of the compilation that filled the cache, and of this one. */
struct checkout_move {
    struct smf_arena *arena;
    const char *from, *to;
};

/* A file that is not at the same place from here, such as a system's header, has not moved. */
static void move_path(const struct checkout_move *move, const char **path) {
    if (**path != '/')
        return;
    const char *way = path_relative(move->arena, move->from, path_from(move->arena, "/", *path));
    const char *moved = path_from(move->arena, move->to, way);
    if (access(moved, F_OK) == 0)
        *path = moved;
}

static void move_results(const struct checkout_move *move, struct results *results) {
    SMF_EACH (each, results->findings) {
        move_path(move, &each->input);
        move_path(move, &each->finding.file);
        for (size_t i = 0; i < each->finding.related_count; i++)
            move_path(move, &((smemfix_related *)each->finding.related)[i].file);
    }
    SMF_EACH (kernel, results->kernels)
        move_path(move, &kernel->file);
    SMF_EACH (gap, results->unchecked)
        move_path(move, &gap->file);
}

/* A hit may come from another checkout, whose lines and ignore comments are not ours. */
static void pass_record_on(struct wrap *wrap, const char *digits, size_t size) {
    char *bytes = smf_alloc(wrap->arena, size + 1, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1]));
    struct checkout_move move = {wrap->arena, bytes, working_folder(wrap)};
    size_t start = strlen(bytes) + 1;
    FILE *file = *bytes == '/' && start < size ? fmemopen(bytes + start, size - start, "r") : NULL;
    if (file)
        smf_arena_defer_close(wrap->arena, file);
    for (struct smf_session_record record; file && smf_record_read(wrap->arena, file, &record);) {
        if (strcmp(move.from, move.to) != 0)
            move_results(&move, &record.results);
        smf_record(wrap->arena, record.compiler, &record.results);
        if ((size_t)ftell(file) == size - start)
            return;
    }
    smf_record_loss();
}

/* Prints the compiler's own messages. Returns whether there was a record among them. */
static bool sort_messages(struct wrap *wrap, struct text messages) {
    bool has_record = false;
    const char *end = messages.bytes + messages.size;
    for (const char *at = messages.bytes; at < end;) {
        const char *mark = memmem(at, (size_t)(end - at), SMF_RECORD_MARK, strlen(SMF_RECORD_MARK));
        fwrite(at, 1, (size_t)((mark ? mark : end) - at), stderr);
        if (!mark)
            break;
        at = mark + strlen(SMF_RECORD_MARK);
        size_t length = strspn(at, "0123456789abcdef");
        bool is_record = length && at[length] == '\n';
        if (is_record)
            pass_record_on(wrap, at, length / 2);
        else if (at + length == end)
            smf_record_loss();
        else
            fputs(SMF_RECORD_MARK, stderr);
        at += is_record ? length + 1 : 0;
        has_record |= is_record;
    }
    return has_record;
}

static const char *source_of(char **words) {
    char **after_c = value_after(words, "-c");
    for (; *words; words++)
        if (strlen(*words) > 3 && strcmp(*words + strlen(*words) - 3, ".cu") == 0)
            return *words;
    return after_c && **after_c != '-' ? *after_c : "<compiler cache>";
}

void wrap_cache(struct wrap *wrap) {
    const char *messages = scratch_file(wrap->arena, "", (struct text){0});
    bool is_prepared =
        messages && setenv(SMF_IN_CACHE, working_folder(wrap), 1) == 0 && extend_key(wrap);
    if (is_prepared)
        run_real(wrap, (struct process){.errors = messages});
    unsetenv(SMF_IN_CACHE);
    struct text text = is_prepared ? read_file(wrap->arena, messages) : (struct text){0};
    if (!(text.size && sort_messages(wrap, text)) && wrap->status == 0)
        smf_record_unseen(wrap->arena, "cache", source_of(wrap->words),
                          is_prepared ? GAP_WARNING : GAP_FAILURE,
                          "the compiler cache gave a result that smemfix did not see compiled");
    /* Repaired objects must not be stored under the usual key. */
    if (!is_prepared)
        unsetenv(SMF_SESSION);
}
