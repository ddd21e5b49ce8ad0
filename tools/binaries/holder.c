#include "binaries/holder.h"

#include "smemfix.h"

#include <stdio.h>
#include <string.h>

static bool lists(const struct arch_list *list, const char *arch) {
    size_t length = strlen(arch);
    for (const char *at = list->text; (at = strstr(at, arch)); at += length)
        if (!at[length] || at[length] == ',')
            return true;
    return false;
}

/* The list has room for far more architectures than exist. */
static void add_arch(struct arch_list *list, const char *arch) {
    size_t used = strlen(list->text);
    if (!lists(list, arch))
        snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? "," : "", arch);
}

/* nvcc links a cubin with no code into every program. */
static bool is_empty_cubin(const struct payload *payload) {
    char bytes[4096];
    return payload->unpacked_size <= sizeof bytes && !payload_unpack(payload, bytes) &&
           !cubin_has_code((struct span){bytes, payload->unpacked_size});
}

static bool is_readable(const struct fatbin_entry *entry) {
    return entry->kind == FATBIN_PTX && !entry->is_obfuscated;
}

static struct gap *gap_for(struct holder *holder, const struct fatbin_entry *entry,
                           const struct arch_list *checked) {
    if (is_readable(entry) || lists(checked, entry->arch))
        return NULL;
    if (entry->kind == FATBIN_LTO)
        return &holder->only_lto;
    if (entry->kind != FATBIN_CUBIN)
        return &holder->unknown;
    if (is_empty_cubin(&entry->payload))
        return NULL;
    return *checked->text ? &holder->other_sass : &holder->only_sass;
}

static void note_gaps(struct holder *holder, struct span entries, const struct arch_list *checked) {
    struct fatbin_entry entry;
    while (entries.size && !fatbin_next_entry(&entries, &entry)) {
        struct gap *gap = gap_for(holder, &entry, checked);
        if (!gap)
            continue;
        add_arch(&gap->archs, entry.arch);
        gap->count += gap->last_fatbin != holder->fatbin_count;
        gap->last_fatbin = holder->fatbin_count;
    }
}

/* Numbered as `cuobjdump -lptx` numbers them. */
static void pass_on(struct holder *holder, const struct fatbin_entry *entry, bool is_relocatable) {
    struct walk *walk = holder->walk;
    const char *name =
        smf_format(walk->arena, "%s(%zu.%s.ptx)", holder->name, ++holder->ptx_count, entry->arch);
    if (entry->payload.unpacked_size > SMEMFIX_LARGEST_INPUT)
        walk_fails(walk, name, "the input is larger than the limit of 1 GiB");
    else if (walk_may_unpack(walk, name, entry->payload.unpacked_size))
        walk_found(
            walk, (struct found_module){.name = name,
                                        .origin = holder->name,
                                        .payload = entry->payload,
                                        .is_in_fatbin = true,
                                        .is_relocatable = is_relocatable || entry->is_relocatable});
}

/* Returns what is wrong with the fatbin, or NULL. */
static const char *read_one(struct holder *holder, struct span *rest, bool is_relocatable) {
    struct span entries = {0};
    struct arch_list checked = {""};
    holder->fatbin_count++;
    const char *fault = fatbin_next(rest, &entries);
    for (struct span left = entries; !fault && left.size && !holder->walk->is_stopped;) {
        struct fatbin_entry entry;
        fault = fatbin_next_entry(&left, &entry);
        if (!fault && is_readable(&entry)) {
            add_arch(&checked, entry.arch);
            pass_on(holder, &entry, is_relocatable);
        }
    }
    size_t sass_before = holder->only_sass.count;
    note_gaps(holder, entries, &checked);
    holder->has_relocatable_sass |= is_relocatable && holder->only_sass.count > sass_before;
    walk_release(holder->walk, rest->start);
    return fault;
}

static void report_damage(struct holder *holder, const char *fault) {
    walk_fails(holder->walk, holder->name, "fatbin %zu is damaged: %s", holder->fatbin_count,
               fault);
}

void holder_read(struct holder *holder, struct span bytes, bool is_relocatable) {
    const char *fault = NULL;
    while (bytes.size && !fault && !holder->walk->is_stopped) {
        if (*bytes.start)
            fault = read_one(holder, &bytes, is_relocatable);
        else
            bytes = (struct span){bytes.start + 1, bytes.size - 1};
    }
    if (fault)
        report_damage(holder, fault);
}

void holder_search(struct holder *holder, struct span bytes, bool reads) {
    enum { SEARCHED_AT_ONCE = 1 << 20 };
    struct span entries;
    const char *fault = NULL;
    while (bytes.size && !fault && !holder->walk->is_stopped) {
        walk_release(holder->walk, bytes.start);
        if (!fatbin_seek(&bytes, SEARCHED_AT_ONCE))
            continue;
        fault = reads ? read_one(holder, &bytes, false) : fatbin_next(&bytes, &entries);
        holder->in_data_count += !reads;
    }
    if (fault)
        report_damage(holder, fault);
}

static void report_gap(struct holder *holder, const struct gap *gap, enum gap_kind kind,
                       const char *content, const char *advice) {
    struct walk *walk = holder->walk;
    if (!gap->count)
        return;
    const char *which = holder->fatbin_count == 1
                            ? "it has"
                            : smf_format(walk->arena, "%zu of its %zu fatbins %s", gap->count,
                                         holder->fatbin_count, gap->count == 1 ? "has" : "have");
    walk_passes_over(walk, holder->name, kind, "%s %s for %s%s", which, content, gap->archs.text,
                     advice);
}

void holder_finish(struct holder *holder) {
    if (holder->is_device_linked && holder->only_sass.count == 1 && !holder->has_relocatable_sass)
        report_gap(holder, &holder->only_sass, GAP_NOTE, "only linked machine code (SASS)",
                   "; check the objects that it was linked from");
    else
        report_gap(holder, &holder->only_sass, GAP_WARNING, "only machine code (SASS)",
                   "; build with PTX too, as 'nvcc -arch=sm_NN' does");
    report_gap(holder, &holder->other_sass, GAP_NOTE, "only machine code (SASS)",
               "; the PTX for other architectures is checked");
    report_gap(holder, &holder->only_lto, GAP_WARNING, "only LTO code",
               "; build without -dlto, or with PTX too");
    report_gap(holder, &holder->unknown, GAP_WARNING, "code in an unknown or obfuscated form", "");
    if (holder->in_data_count)
        walk_passes_over(holder->walk, holder->name, GAP_NOTE,
                         "it keeps %zu fatbin%s among its data; --scan-data reads those too",
                         holder->in_data_count, holder->in_data_count == 1 ? "" : "s");
}
