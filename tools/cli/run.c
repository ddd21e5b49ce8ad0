/* Runs a command with the stand-ins for CUDA preloaded, or the hook on a real driver, and sums up
 * the launches that they checked. */
#include "cli/run_gpu.h"
#include "cli/session.h"
#include "cuda/session.h"
#include "device.h"
#include "exec/files.h"
#include "exec/process.h"
#include "formats/recording_file.h"
#include "results/launch_wire.h"
#include "results/launches.h"
#include "results/record.h"
#include "support/demangle.h"
#include "support/prefix.h"
#include "survey/workers.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const stand_ins[] = {"libcuda.so.1", "libcudart.so.13", "libcudart.so.12"};

static const char *stand_in_path(struct cli *cli, const char *name) {
    return smf_format(cli->arena, "%s/cuda%s%s", cli->folder, *name ? "/" : "", name);
}

/* Returns SMF_SIMD_COUNT for a name that is none. */
static enum smf_simd simd_allowed(void) {
    static const char *const names[SMF_SIMD_COUNT] = {"portable", "avx2", "avx512"};
    const char *name = getenv("SMEMFIX_SIMD");
    enum smf_simd simd = name && *name ? 0 : SMF_SIMD_COUNT - 1;
    while (name && *name && simd < SMF_SIMD_COUNT && strcmp(name, names[simd]) != 0)
        simd++;
    return simd;
}

static bool is_ready(struct cli *cli) {
    if (simd_allowed() == SMF_SIMD_COUNT) {
        say(cli->arena, "smemfix", "error", "SMEMFIX_SIMD takes portable, avx2 or avx512");
        return false;
    }
    if (cli->new_launches && strcmp(cli->new_launches, "-") == 0) {
        say(cli->arena, "smemfix", "error",
            "--write-launches needs a file, since the output is the command's");
        return false;
    }
    if ((cli->new_launches && !can_write(cli, cli->new_launches)) ||
        (cli->uses_gpu && !gpu_is_ready(cli)))
        return false;
    for (size_t i = 0; i < SMF_COUNT(stand_ins); i++)
        if (!can_access(cli, stand_in_path(cli, stand_ins[i]), R_OK))
            return false;
    return can_write_report(cli);
}

static bool write_settings(struct cli *cli, const char *session) {
    struct run_settings settings;
    memset(&settings, 0, sizeof settings);
    const char *digits = cli->arch ? strchr(cli->arch, '_') + 1 : "90";
    snprintf(settings.arch, sizeof settings.arch, "sm_%.*s", (int)strspn(digits, "0123456789"),
             digits);
    settings.jobs = cli->jobs ? cli->jobs : count_cores();
    settings.simd = simd_allowed();
    settings.shows_progress = !cli->style.is_quiet;
    settings.wants_layout = cli->format == FORMAT_HTML;
    settings.records_launches = cli->new_launches;
    FILE *file = fopen(smf_format(cli->arena, "%s/" SMF_RUN_SETTINGS, session), "we");
    if (!file)
        return false;
    fwrite(&settings, sizeof settings, 1, file);
    /* Each module keeps its own architecture, which may be older than the GPU's, or end in 'a'. */
    SMF_EACH (word, cli->gate.option_words)
        if (!smf_starts_with(*word, "--arch="))
            fwrite(*word, strlen(*word) + 1, 1, file);
    bool has_failed = ferror(file);
    return fclose(file) == 0 && !has_failed;
}

static bool write_options(struct cli *cli, const char *session) {
    char folder[PATH_MAX];
    FILE *file = fopen(smf_format(cli->arena, "%s/" SMF_RUN_OPTIONS, session), "we");
    if (!file)
        return false;
    fprintf(file, "%s%c", getcwd(folder, sizeof folder) ? folder : "/", '\0');
    SMF_EACH (word, cli->given_options)
        fprintf(file, "%s%c", *word, '\0');
    bool has_failed = ferror(file);
    return fclose(file) == 0 && !has_failed;
}

/* Some clients load the driver as libcuda.so, and a wheel cannot hold that link. */
static bool fill_session(struct cli *cli, const char *session) {
    return write_settings(cli, session) && write_options(cli, session) &&
           write_file(smf_launches_path(cli->arena, session), (struct text){0}) &&
           write_file(smf_format(cli->arena, "%s/" SMF_RUN_WITHOUT_PTX, session),
                      (struct text){0}) &&
           symlink(stand_in_path(cli, stand_ins[0]),
                   smf_format(cli->arena, "%s/libcuda.so", session)) == 0;
}

/* Preloaded, since a program's own run path would come before LD_LIBRARY_PATH. */
static void activate_stand_ins(struct cli *cli, const char *session) {
    const char *folder = stand_in_path(cli, "");
    for (size_t i = 0; i < SMF_COUNT(stand_ins); i++)
        preload(cli, folder, stand_ins[i]);
    add_to_variable(cli, "LD_LIBRARY_PATH", smf_format(cli->arena, "%s:%s", folder, session), ':',
                    true);
    const char *links = stand_in_path(cli, "link");
    add_to_variable(cli, "NVCC_PREPEND_FLAGS", smf_format(cli->arena, "-L\"%s\"", links), ' ',
                    true);
    add_to_variable(cli, "CMAKE_LIBRARY_PATH", links, ':', true);
}

static void activate(struct cli *cli, const char *session) {
    (cli->uses_gpu ? gpu_activate : activate_stand_ins)(cli, session);
    preload(cli, smf_format(cli->arena, "%s/" SMF_HOOK_FOLDER, cli->folder), SMF_HOOK);
    set_variable(cli, SMF_RUN_SESSION, session);
    set_variable(cli, SMF_RUN_TEST, NULL);
}

struct listener {
    struct launch_log log;
    FILE *records;
    size_t gaps_told;
    smf_launches recorded;
    const char *without_ptx; /* a sentence, or NULL */
};

/* What cannot be carried out is told at once, and not after the rest of a long suite. */
static void tell_failures(struct listener *listener) {
    struct results news = listener->log.whole;
    if (news.unchecked.count == listener->gaps_told)
        return;
    news.unchecked.items += listener->gaps_told;
    news.unchecked.count -= listener->gaps_told;
    listener->gaps_told += news.unchecked.count;
    write_unchecked(&news, SMEMFIX_ERROR);
}

/* Writers hold the lock, so under it every record is whole. */
static void read_records(struct listener *listener, int lock) {
    FILE *file = listener->records;
    if (!file || flock(fileno(file), lock) != 0)
        return;
    clearerr(file);
    for (struct smf_session_record record;
         smf_record_read(listener->log.whole.arena, file, &record);)
        launch_log_add(&listener->log, &record.results);
    flock(fileno(file), LOCK_UN);
    tell_failures(listener);
}

static void listen(void *listener) {
    read_records(listener, LOCK_SH | LOCK_NB);
}

static void find_unfinished_launches(struct results *results, const char *session) {
    struct smf_arena *arena = results->arena;
    DIR *folder = opendir(session);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!smf_starts_with(entry->d_name, SMF_RUN_LAUNCHING))
            continue;
        struct text kernel = read_file(arena, smf_format(arena, "%s/%s", session, entry->d_name));
        if (kernel.bytes && *kernel.bytes)
            results_add_unchecked(results, "smemfix", GAP_UNUSABLE,
                                  "a launch of %s was not checked, since its process or the "
                                  "command ended first",
                                  smf_demangle(arena, kernel.bytes));
    }
    if (folder)
        closedir(folder);
}

static smf_launches read_recordings(struct smf_arena *arena, const char *session) {
    smf_launches launches = {0};
    FILE *file = fopen(smf_launches_path(arena, session), "re");
    if (!file)
        return launches;
    smf_arena_defer_close(arena, file);
    flock(fileno(file), LOCK_SH);
    for (struct smf_launch launch; launch_decode(arena, file, &launch);)
        SMF_PUSH(arena, launches, launch);
    flock(fileno(file), LOCK_UN);
    return launches;
}

/* A file that was committed is not replaced by what a broken run has left. */
static bool write_recordings(struct cli *cli, const struct listener *listener, bool is_whole) {
    if (!cli->new_launches)
        return true;
    if (listener->recorded.count && (is_whole || access(cli->new_launches, F_OK) != 0))
        return recording_file_write(cli->arena, cli->new_launches, listener->recorded);
    say(cli->arena, cli->new_launches, "error", "not written, since %s",
        listener->recorded.count ? "the run was cut short" : "no launch was recorded");
    return false;
}

/* A gap with advice is that of a launch which a fault ended. An error that stands says enough. */
static void drop_explained_gaps(struct results *results) {
    struct smf_names faulty = {0};
    SMF_EACH (each, results->findings)
        if (each->finding.severity == SMEMFIX_ERROR && each->silence == NOT_SILENCED &&
            !finding_is_gap(&each->finding))
            *smf_names_slot(results->arena, &faulty, each->finding.kernel,
                            strlen(each->finding.kernel)) = results;
    size_t *places = smf_alloc(results->arena, results->findings.count, sizeof *places);
    size_t kept = 0;
    for (size_t i = 0; i < results->findings.count; i++) {
        const smemfix_finding *finding = &results->findings.items[i].finding;
        bool is_explained = finding_is_gap(finding) && *finding->help &&
                            smf_names_get(&faulty, finding->kernel, strlen(finding->kernel));
        places[i] = is_explained ? SIZE_MAX : kept;
        if (!is_explained)
            results->findings.items[kept++] = results->findings.items[i];
    }
    results->findings.count = kept;
    kept = 0;
    SMF_EACH (each, results->sightings) {
        each->finding = places[each->finding];
        if (each->finding != SIZE_MAX)
            results->sightings.items[kept++] = *each;
    }
    results->sightings.count = kept;
}

static void advise_line_info(const struct results *results) {
    SMF_EACH (each, results->findings)
        if (!each->is_in_source && each->finding.line && each->silence == NOT_SILENCED) {
            say(results->arena, "smemfix", "note",
                "lines marked (PTX) are not the source's; build with nvcc -lineinfo to see those");
            return;
        }
}

/* Returns EXIT_CLEAN if the status is the command's own. */
static int conclude(struct cli *cli, struct listener *listener, int wait_status) {
    struct results *results = launch_log_close(&listener->log);
    gate_check_names(&cli->gate, results);
    gate_require_code(results, false,
                      cli->uses_gpu ? "the command launched no kernel that has PTX on a GPU"
                                    : "the command launched no kernel");
    if (listener->without_ptx)
        results_add_unchecked(results, "smemfix", GAP_NOTE, "%s", listener->without_ptx);
    if (WIFSIGNALED(wait_status) && cli->gate.new_baseline)
        results_add_unchecked(results, "smemfix", GAP_UNUSABLE, "the command was cut short");
    tell_failures(listener);
    bool is_usable = gate_apply(&cli->gate, results) && !results_have_unusable(results);
    drop_explained_gaps(results);
    write_findings(results, cli->style);
    if (!cli->style.is_quiet && !cli->style.is_brief && results->kernels.count) {
        advise_line_info(results);
        fprintf(stderr, "smemfix: %s %s\n", cli->uses_gpu ? "sampled" : "checked",
                describe_launches(results));
    }
    is_usable &= !cli->report || write_report(cli, results);
    if (results_count(results, SMEMFIX_ERROR))
        return EXIT_ERRORS;
    return is_usable ? EXIT_CLEAN : EXIT_UNUSABLE;
}

/* Reports one test's records, as text on standard error and JSON on standard output, and clears
 * them. */
static int judge(struct cli *cli) {
    const char *path = smf_records_path(cli->arena, cli->judged);
    FILE *file = can_access(cli, path, R_OK | W_OK) ? fopen(path, "r+e") : NULL;
    if (!file)
        return EXIT_UNUSABLE;
    smf_arena_defer_close(cli->arena, file);
    struct listener listener = {.log.whole.arena = cli->arena};
    flock(fileno(file), LOCK_EX);
    for (struct smf_session_record record; smf_record_read(cli->arena, file, &record);)
        launch_log_add(&listener.log, &record.results);
    const char *loss =
        ftruncate(fileno(file), 0) ? strerror(errno) : session_loss(cli, cli->judged);
    flock(fileno(file), LOCK_UN);
    struct results *results = launch_log_close(&listener.log);
    if (loss)
        results_add_unchecked(results, "smemfix", GAP_UNUSABLE, "%s", loss);
    tell_failures(&listener);
    cli->gate.new_baseline = NULL;
    cli->gate.is_quiet = cli->style.is_quiet = true;
    gate_apply(&cli->gate, results);
    write_findings(results, cli->style);
    write_check_json(results, stdout);
    if (results_count(results, SMEMFIX_ERROR))
        return EXIT_ERRORS;
    return results_have_unusable(results) ? EXIT_UNUSABLE : EXIT_CLEAN;
}

/* The plugin has reported each launch that ended, and only this process knows of the others. */
static int conclude_for_pytest(struct listener *listener) {
    tell_failures(listener);
    if (listener->without_ptx)
        say(listener->log.whole.arena, "smemfix", "note", "not checked: %s", listener->without_ptx);
    return results_have_unusable(&listener->log.whole) ? EXIT_UNUSABLE : EXIT_CLEAN;
}

int cli_run(struct cli *cli) {
    if (cli->judged)
        return judge(cli);
    struct smf_arena *lifetime = smf_arena_child(cli->arena);
    const char *session = is_ready(cli) ? session_open(cli, lifetime, fill_session) : NULL;
    if (!session)
        return EXIT_UNUSABLE;
    struct listener listener = {.log.whole.arena = cli->arena};
    if (!cli->leaves_report)
        listener.records = fopen(smf_records_path(cli->arena, session), "re");
    if (listener.records)
        smf_arena_defer_close(lifetime, listener.records);
    activate(cli, session);
    word_list words = {0};
    SMF_EACH (word, cli->inputs)
        SMF_PUSH(cli->arena, words, *word);
    SMF_PUSH(cli->arena, words, NULL);
    int wait_status = process_run(&(struct process){
        .program = words.items[0], .words = words.items, .tick = listen, .context = &listener});

    read_records(&listener, LOCK_SH);
    find_unfinished_launches(&listener.log.whole, session);
    const char *loss = session_loss(cli, session);
    if (loss)
        results_add_unchecked(&listener.log.whole, "smemfix", GAP_UNUSABLE, "%s", loss);
    listener.recorded = read_recordings(cli->arena, session);
    listener.without_ptx = gpu_say_without_ptx(cli->arena, session);
    smf_arena_reset(lifetime);
    bool is_written = write_recordings(cli, &listener, !loss && !WIFSIGNALED(wait_status));
    int status =
        cli->leaves_report ? conclude_for_pytest(&listener) : conclude(cli, &listener, wait_status);
    if (!status && !is_written)
        return EXIT_UNUSABLE;
    return status ? status : process_end_alike(wait_status);
}
