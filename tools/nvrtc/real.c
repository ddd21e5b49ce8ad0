#include "nvrtc/nvrtc.h"
#include "results/record.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Exported, so that the hook gives this library the real functions. */
const char smemfix_drop_in[] = "smemfix";

struct real_nvrtc real_nvrtc;

const char *own_folder(struct smf_arena *arena) {
    Dl_info self;
    const char *slash = dladdr(&real_nvrtc, &self) ? strrchr(self.dli_fname, '/') : NULL;
    return slash ? smf_copy_text(arena, self.dli_fname, (size_t)(slash - self.dli_fname)) : ".";
}

static struct real_nvrtc find_functions(void *library) {
    struct real_nvrtc found;
    *(void **)&found.create = dlsym(library, "nvrtcCreateProgram");
    *(void **)&found.destroy = dlsym(library, "nvrtcDestroyProgram");
    *(void **)&found.compile = dlsym(library, "nvrtcCompileProgram");
    *(void **)&found.get_size[PTX] = dlsym(library, "nvrtcGetPTXSize");
    *(void **)&found.get[PTX] = dlsym(library, "nvrtcGetPTX");
    *(void **)&found.get_size[CUBIN] = dlsym(library, "nvrtcGetCUBINSize");
    *(void **)&found.get[CUBIN] = dlsym(library, "nvrtcGetCUBIN");
    return found;
}

struct refusal {
    struct smf_arena *arena;
    const char *path;
};

static void record_refusal(void *context) {
    const struct refusal *refusal = context;
    smf_record_unseen(refusal->arena, "NVRTC", refusal->path, GAP_WARNING,
                      "smemfix follows only the first NVRTC that a process uses");
}

bool smemfix_adopt(const char *path) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const void *adopted;
    static const void *refused;
    /* Never closed, so that its functions outlive the client's own handle. */
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    struct real_nvrtc found = find_functions(library);
    pthread_mutex_lock(&lock);
    if (!adopted) {
        adopted = library;
        real_nvrtc = found;
    }
    bool is_adopted = library == adopted;
    bool is_news = !is_adopted && library != refused;
    refused = is_adopted ? refused : library;
    pthread_mutex_unlock(&lock);

    struct refusal refusal = {is_news ? smf_arena_new() : NULL, path};
    if (refusal.arena)
        smf_arena_try(refusal.arena, record_refusal, &refusal);
    smf_arena_free(refusal.arena);
    return is_adopted;
}

struct text real_output(struct smf_arena *arena, nvrtc_program handle, enum output output) {
    size_t size = 0;
    if (!real_nvrtc.get_size[output] ||
        real_nvrtc.get_size[output](handle, &size) != NVRTC_SUCCESS || size <= 1)
        return (struct text){0};
    char *bytes = smf_alloc(arena, size + 1, 1);
    return real_nvrtc.get[output](handle, bytes) == NVRTC_SUCCESS ? (struct text){bytes, size}
                                                                  : (struct text){0};
}
