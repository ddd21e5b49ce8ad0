#include "ptx/scope.h"

enum { MOST_DIGITS = 9 };

struct smf_local {
    struct smf_binding binding;
    struct smf_text name;
    size_t order;
    struct smf_local *hidden;
};

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static void **local_slot(struct smf_scopes *scopes, const struct smf_local *local) {
    if (local->binding.range)
        memset(scopes->local.recent, 0, sizeof scopes->local.recent);
    return smf_names_slot(scopes->local_arena,
                          local->binding.range ? &scopes->local.ranges : &scopes->local.plain,
                          local->name.start, local->name.length);
}

void smf_scope_open(struct smf_scopes *scopes) {
    SMF_PUSH(scopes->local_arena, scopes->local.open, scopes->local.declared.count);
}

void smf_scope_close(struct smf_scopes *scopes) {
    size_t before = scopes->local.open.items[--scopes->local.open.count];
    if (!scopes->local.open.count)
        scopes->local = (struct smf_local_names){0};
    while (scopes->local.declared.count > before) {
        const struct smf_local *local =
            scopes->local.declared.items[--scopes->local.declared.count];
        *local_slot(scopes, local) = local->hidden;
    }
}

void smf_scope_bind(struct smf_scopes *scopes, struct smf_text name, struct smf_binding binding) {
    if (!scopes->local.open.count) {
        struct smf_binding *kept = SMF_NEW(scopes->module_arena, struct smf_binding);
        *kept = binding;
        *smf_names_slot(scopes->module_arena, &scopes->module_names, name.start, name.length) =
            kept;
        return;
    }
    struct smf_local *local = SMF_NEW(scopes->local_arena, struct smf_local);
    *local = (struct smf_local){binding, name, scopes->local.declared.count, NULL};
    void **slot = local_slot(scopes, local);
    local->hidden = *slot;
    *slot = local;
    SMF_PUSH(scopes->local_arena, scopes->local.declared, local);
    scopes->local.has_numbered_percent_name |=
        !binding.range && name.start[0] == '%' && is_digit(name.start[name.length - 1]);
}

static const struct smf_local *innermost_range(struct smf_scopes *scopes, struct smf_text stem) {
    uint32_t bytes = 0;
    if (stem.length > sizeof bytes)
        return smf_names_get(&scopes->local.ranges, stem.start, stem.length);
    for (size_t i = 0; i < stem.length; i++)
        bytes = bytes << 8 | (unsigned char)stem.start[i];
    struct smf_recent_range *recent =
        &scopes->local.recent[bytes * 0x9e3779b1U >> (32 - SMF_RECENT_RANGE_BITS)];
    if (recent->stem != bytes)
        *recent = (struct smf_recent_range){
            bytes, smf_names_get(&scopes->local.ranges, stem.start, stem.length)};
    return recent->local;
}

static const struct smf_local *find_in_range(struct smf_scopes *scopes, struct smf_text name,
                                             uint32_t *number) {
    size_t stem = name.length;
    *number = 0;
    for (uint32_t weight = 1;
         stem > 1 && is_digit(name.start[stem - 1]) && name.length - stem < MOST_DIGITS;
         weight *= 10)
        *number += weight * (uint32_t)(name.start[--stem] - '0');
    if (stem == name.length)
        return NULL;
    const struct smf_local *local = innermost_range(scopes, (struct smf_text){name.start, stem});
    while (local && *number >= local->binding.range)
        local = local->hidden;
    return local;
}

const struct smf_binding *smf_scope_find(struct smf_scopes *scopes, struct smf_text name,
                                         uint32_t *index) {
    uint32_t number = 0;
    const struct smf_local *local = find_in_range(scopes, name, &number);
    /* Nearly every name is like %r12, and then one look-up is enough. */
    if (!local || name.start[0] != '%' || scopes->local.has_numbered_percent_name) {
        const struct smf_local *plain =
            smf_names_get(&scopes->local.plain, name.start, name.length);
        if (plain && (!local || plain->order > local->order)) {
            local = plain;
            number = 0;
        }
    }
    if (!local)
        return smf_names_get(&scopes->module_names, name.start, name.length);
    *index = local->binding.first_register + number;
    return &local->binding;
}
