#include "formats/instances.h"

#include "support/demangle.h"
#include "support/shorten.h"

#include <string.h>

/* No finding shows less of a name than this, unless it has a note that shows more. */
enum { LEAST_SHOWN = 40, MOST_DIFFERENCES = 6 };

typedef SMF_VECTOR(const char *) kernel_names;

static kernel_names *namesakes_of(struct instances *instances, const char *name) {
    struct smf_arena *arena = instances->results->arena;
    const char *key = smf_shorten(arena, name, LEAST_SHOWN);
    void **slot = smf_names_slot(arena, &instances->by_short_name, key, strlen(key));
    if (!*slot)
        *slot = SMF_NEW(arena, kernel_names);
    return *slot;
}

static void index_kernels(struct instances *instances) {
    SMF_EACH (kernel, instances->results->kernels) {
        kernel_names *namesakes = namesakes_of(instances, kernel->coverage.demangled);
        SMF_PUSH(instances->results->arena, *namesakes, kernel->coverage.demangled);
    }
    instances->is_indexed = true;
}

/* The arguments that tell it from the kernels that look like it when they are shortened. */
static const char *list_differences(struct instances *instances, struct smf_arena *arena,
                                    const char *name) {
    if (!instances->is_indexed)
        index_kernels(instances);
    const kernel_names *namesakes = namesakes_of(instances, name);
    struct smf_names listed = {0};
    const char *list = "";
    size_t count = 0;
    SMF_EACH (other, *namesakes) {
        if (strcmp(*other, name) == 0)
            continue;
        const char *difference = smf_first_difference(arena, name, *other);
        void **slot = smf_names_slot(arena, &listed, difference, strlen(difference));
        if (*slot)
            continue;
        *slot = instances;
        if (++count > MOST_DIFFERENCES)
            return smf_format(arena, "%s and more", list);
        list = smf_format(arena, "%s%s%s", list, *list ? " and " : "", difference);
    }
    return list;
}

const char *describe_instance(struct instances *instances, struct smf_arena *arena,
                              const smemfix_finding *finding) {
    const char *name = smf_demangle(arena, finding->kernel);
    if (!strchr(name, '<'))
        return "";
    const char *shown = smf_shorten(arena, name, SMF_WIDEST_NAME);
    bool is_named =
        *finding->launch || strstr(finding->message, shown) || strstr(finding->note, shown);
    bool is_cut = strstr(*finding->launch ? finding->launch : shown, "...>");
    const char *differences = is_cut ? list_differences(instances, arena, name) : "";
    const char *which = *differences ? smf_format(arena, "the instance with %s", differences) : "";
    return is_named ? which : smf_format(arena, "in '%s'%s%s", shown, *which ? ", " : "", which);
}
