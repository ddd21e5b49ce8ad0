#include "simulate/order/owners.h"

/* A store is both kinds of access, so threads may conflict just when they have all of these. */
enum { READ = 1, UPDATED = 2, STORED = READ | UPDATED, BY_SEVERAL = 4 };
enum { MANY_WARPS = UINT16_MAX };

struct smf_owner {
    uint32_t time;   /* of the last access; an asynchronous one is never in the past */
    uint16_t thread; /* the last, or MANY_WARPS */
    uint8_t kinds;
    uint8_t unmet; /* the kinds since all of those threads last met, and BY_SEVERAL */
};

static void make_room(struct smf_owners *owners, struct smf_machine *machine) {
    size_t count = (machine->shared.size / 4) + 1 + machine->block_count;
    size_t size = sizeof *owners->words;
    if (count <= owners->count)
        return;
    owners->words = smf_machine_grow(machine, owners->words, owners->count * size, count * size);
    owners->count = count;
}

bool smf_owners_add(struct smf_owners *owners, const struct smf_order *order,
                    const struct smf_touch *touch, uint32_t lanes) {
    make_room(owners, order->machine);
    uint8_t kinds = touch->demand.reads ? UPDATED : STORED;
    kinds = touch->demand.writes ? kinds : READ;
    kinds = touch->async ? STORED | BY_SEVERAL : kinds;
    uint32_t warp = touch->step->warp->index;
    uint32_t floor = order->floor, warp_floor = order->views[warp].floor;
    uint32_t time = touch->async ? UINT32_MAX : order->now, size = (uint32_t)touch->demand.size;
    size_t stride = (order->machine->kernel->window_bytes / 4) + 1;
    bool is_contested = false;
    SMF_EACH_LANE (lane, lanes) {
        uint16_t thread = (uint16_t)((warp * SMF_LANES) + lane);
        uint32_t offset = touch->addresses[lane] & SMF_OFFSET_MASK;
        struct smf_owner *block =
            owners->words + ((touch->addresses[lane] >> SMF_RANK_SHIFT) * stride);
        for (uint32_t word = offset / 4; word <= (offset + size - 1) / 4; word++) {
            struct smf_owner old = block[word], now = {time, thread, kinds, kinds};
            if (old.time > floor) {
                now.time = old.time > time ? old.time : time;
                now.kinds |= old.kinds;
                if (old.thread / SMF_LANES != warp) {
                    now.thread = MANY_WARPS;
                    now.unmet = now.kinds | BY_SEVERAL;
                } else if (old.time > warp_floor) {
                    now.unmet |= old.unmet | (old.thread == thread ? 0 : BY_SEVERAL);
                }
            }
            is_contested |= now.unmet == (STORED | BY_SEVERAL);
            block[word] = now;
        }
    }
    return is_contested;
}
