#include "cli/run_gpu.h"

#include "cli/session.h"
#include "cuda/session.h"
#include "exec/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES_NAMED = 4 };

static const char *folder_of_hook(struct cli *cli) {
    return smf_format(cli->arena, "%s/" SMF_GPU_FOLDER, cli->folder);
}

bool gpu_is_ready(struct cli *cli) {
    return can_access(cli, smf_format(cli->arena, "%s/" SMF_GPU_HOOK, folder_of_hook(cli)), R_OK);
}

/* CuPy's usual cache has machine code whose PTX nobody kept. This one lies beside the PTX. */
static void move_cupy_cache(struct cli *cli, const char *session) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if ((!cache || *cache != '/') && home)
        cache = smf_format(cli->arena, "%s/.cache", home);
    bool can_keep = cache && access(cache, W_OK) == 0;
    set_variable(cli, "CUPY_CACHE_DIR",
                 smf_format(cli->arena, "%s/smemfix/cupy", can_keep ? cache : session));
}

void gpu_activate(struct cli *cli, const char *session) {
    preload(cli, folder_of_hook(cli), SMF_GPU_HOOK);
    move_cupy_cache(cli, session);
}

static const char *take_text(struct text *rest) {
    const char *text = rest->size ? rest->bytes : "";
    size_t size = rest->size ? strnlen(text, rest->size - 1) + 1 : 0;
    *rest = (struct text){text + size, rest->size - size};
    return text;
}

static bool is_new(struct smf_arena *arena, struct smf_names *names, const char *name) {
    void **slot = smf_names_slot(arena, names, name, strlen(name));
    bool was_absent = !*slot;
    *slot = names;
    return was_absent;
}

const char *gpu_say_without_ptx(struct smf_arena *arena, const char *session) {
    struct text rest = read_file(arena, smf_format(arena, "%s/" SMF_RUN_WITHOUT_PTX, session));
    struct smf_names kernels = {0}, files = {0};
    size_t kernel_count = 0, file_count = 0;
    const char *arch = "", *list = "";
    while (rest.size) {
        arch = take_text(&rest);
        const char *file = take_text(&rest);
        file = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
        kernel_count += is_new(arena, &kernels, take_text(&rest));
        if (is_new(arena, &files, file) && file_count++ < MOST_FILES_NAMED)
            list = smf_format(arena, "%s%s%s", list, *list ? ", " : "", file);
    }
    if (!kernel_count)
        return NULL;
    const char *number = arch + strspn(arch, "sm_");
    return smf_format(arena,
                      "%s with no PTX for %s, in %s%s; build your own with -gencode "
                      "arch=compute_%s,code=compute_%s, "
                      "with an 'a' after each number if its machine code has one",
                      counted(arena, kernel_count, "kernel"), arch, list,
                      file_count > MOST_FILES_NAMED ? " and more" : "", number, number);
}
