/* An entry is a file in the session's folder, named by the PTX's hash. */
#include "exec/variables.h"
#include "exec/wrap/wrap.h"
#include "results/record.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *entry_path(struct wrap *wrap, enum ledger ledger, struct text ptx) {
    const char *session = smf_session_folder();
    return session ? smf_format(wrap->arena, "%s/%d-%zu-%" PRIx64, session, ledger, ptx.size,
                                smf_hash_bytes(ptx.bytes, ptx.size))
                   : "";
}

/* Renamed into place, since a parallel job may be reading the entry of the same PTX. Without an
 * entry, the PTX is only examined twice. */
void ledger_note(struct wrap *wrap, enum ledger ledger, struct text ptx, struct text entry) {
    const char *whole = scratch_file(wrap->arena, "", entry);
    if (whole)
        rename(whole, entry_path(wrap, ledger, ptx));
}

struct text ledger_find(struct wrap *wrap, enum ledger ledger, struct text ptx) {
    struct text entry = read_file(wrap->arena, entry_path(wrap, ledger, ptx));
    /* sccache keeps each step, so the compiler may have made it in an earlier session. */
    bool is_from_cache = !entry.bytes && ledger == MADE && getenv(SMF_IN_CACHE);
    return is_from_cache ? (struct text){"", 0} : entry;
}
