#include "simulate/order/crowds.h"

#include "simulate/order/clocks.h"
#include "simulate/shared.h"
#include "simulate/sync.h"

#include <string.h>

enum { SEEN_WORDS = 512 };

void smf_crowds_touch(struct smf_crowds *crowds, const struct smf_touch *touch) {
    struct smf_machine *machine = touch->step->machine;
    uint32_t lanes = touch->inside & touch->unknown & ~touch->chosen;
    /* With a guessed block, the crowd may be of our own making. */
    if (!lanes || !touch->place || touch->step->op->form->action != SMF_DO_STORE ||
        !machine->trial.is_shape_certain || machine->block_count > 1)
        return;
    size_t places = machine->kernel->places.count;
    uint32_t floor = smf_sync_order(machine)->floor;
    if (!crowds->bytes) {
        crowds->bytes = smf_machine_alloc(machine, places, sizeof *crowds->bytes);
        crowds->seen = smf_machine_alloc(machine, SEEN_WORDS, sizeof *crowds->seen);
    } else if (crowds->floor != floor) {
        memset(crowds->bytes, 0, places * sizeof *crowds->bytes);
        memset(crowds->seen, 0, SEEN_WORDS * sizeof *crowds->seen);
    }
    crowds->floor = floor;
    SMF_EACH_LANE (lane, lanes) {
        uint64_t thread = smf_thread_of(touch->step->warp, lane);
        uint64_t hash = smf_mix(smf_mix(thread << 32 | touch->addresses[lane]));
        uint64_t *word = &crowds->seen[hash / 64 % SEEN_WORDS];
        if (!(*word >> hash % 64 & 1))
            crowds->bytes[touch->place - machine->kernel->places.items] += touch->demand.size;
        *word |= (uint64_t)1 << hash % 64;
    }
}

bool smf_is_crowded(const struct smf_crowds *crowds, const struct smf_machine *machine,
                    uint32_t address) {
    const struct smf_kernel *kernel = machine->kernel;
    const struct smf_place *place = crowds->bytes ? smf_place_at(kernel, address) : NULL;
    return place && crowds->floor == smf_sync_order(machine)->floor &&
           crowds->bytes[place - kernel->places.items] > place->size;
}
