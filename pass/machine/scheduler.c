/* Runs the warps of a cluster in rounds, and tells work from waiting.
 *
 * A round is idle if nothing ran, or if warps only read again what they had read before. Then, in
 * this order: an asynchronous operation ends, lanes pass others of their warp, waits give up, other
 * clusters run, and at last the cluster is taken to be deadlocked. */
#include "machine/schedule.h"

enum {
    STEPS_IN_A_TURN = 1 << 16,
    STEPS_AFTER_A_FAULT = 1 << 18,
    ROUNDS_FOR_A_SIGNAL = 64,
    ROUNDS_BEFORE_YIELDING = 4,
    LONGEST_CYCLE = 8,
    /* A loop that counts or reads the clock never repeats its state. */
    MOST_IDLE_STEPS = 1 << 26,
    MOST_FAILED_WAITS = 1 << 14,
    IDLE_ROUNDS_THAT_TELL = 1024,
};

static void stop_at(struct smf_cluster *cluster, const struct smf_op *op,
                    enum smf_launch_status status, uint64_t last_step) {
    if (!cluster->status) {
        cluster->status = status;
        cluster->failed_op = op;
    }
    cluster->last_step = last_step < cluster->last_step ? last_step : cluster->last_step;
}

void smf_fail(struct smf_warp *warp, const struct smf_op *op, enum smf_launch_status status) {
    stop_at(warp->cluster, op, status, warp->cluster->steps + STEPS_AFTER_A_FAULT);
}

void smf_halt(struct smf_warp *warp, const struct smf_op *op, enum smf_launch_status status) {
    stop_at(warp->cluster, op, status, 0);
    warp->attention |= SMF_ANY_OP;
}

void smf_unsupported(struct smf_warp *warp, const struct smf_op *op, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!warp->cluster->status)
        warp->cluster->failure = smf_vformat(warp->cluster->arena, format, arguments);
    va_end(arguments);
    smf_halt(warp, op, SMF_LAUNCH_UNSUPPORTED);
}

void smf_undefined(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                   const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    smf_tell_sync(warp, (struct smf_sync_event){
                            .kind = SMF_UNDEFINED, .lanes = lanes, .op = op, .reason = reason});
}

void smf_polled(struct smf_warp *warp, const struct smf_op *op, uint64_t hash) {
    hash = smf_mix(hash ^ smf_mix(((uint64_t)op->code->number << 32) + op->index));
    warp->polled = op;
    for (size_t i = 0; i < SMF_COUNT(warp->polls); i++) {
        if (warp->polls[i] == hash) {
            warp->is_spinning = true;
            warp->spins_on_atomic |= op->form->action == SMF_DO_ATOMIC;
            warp->cluster->repeats++;
            return;
        }
    }
    memmove(warp->polls + 1, warp->polls, sizeof warp->polls - sizeof *warp->polls);
    warp->polls[0] = hash;
    warp->cluster->activity++;
}

static uint64_t hash_memory(uint64_t hash, const uint8_t *bytes, uint64_t size) {
    for (uint64_t at = 0; at + sizeof hash <= size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        hash = smf_mix(hash + word);
    }
    return hash;
}

uint64_t smf_hash_registers(const struct smf_warp *warp) {
    uint64_t hash = hash_memory(1, warp->local.bytes, warp->local.size);
    for (const struct smf_frame *frame = warp->frames; frame; frame = frame->next)
        hash = hash_memory(hash, frame->registers, frame->instance->code->register_bytes);
    return hash;
}

static uint64_t hash_cluster(const struct smf_cluster *cluster) {
    uint64_t hash = 1;
    for (uint32_t rank = 0; rank < cluster->block_count; rank++)
        hash = hash_memory(hash, cluster->blocks[rank].shared.bytes, cluster->run->window_bytes);
    for (uint32_t index = 0; index < cluster->warp_count; index++) {
        const struct smf_warp *warp = &cluster->warps[index];
        hash = smf_mix(hash + smf_hash_registers(warp));
        for (uint32_t i = 0; i < warp->path_count; i++)
            hash += smf_mix(((uint64_t)warp->paths[i].op->index << 32) + warp->paths[i].lanes);
    }
    return hash;
}

/* Brent's search for a cycle, for short ones. */
static bool is_going_round(struct smf_cluster *cluster) {
    uint64_t rounds = cluster->idle.rounds;
    if (rounds < 4 * (uint64_t)LONGEST_CYCLE)
        return false;
    uint64_t since = rounds - ((uint64_t)1 << (63 - __builtin_clzll(rounds)));
    if (!since)
        cluster->idle.state = hash_cluster(cluster);
    else if (since <= LONGEST_CYCLE && hash_cluster(cluster) == cluster->idle.state)
        return true;
    return cluster->steps - cluster->idle.first_step > MOST_IDLE_STEPS ||
           cluster->idle.failed_waits > MOST_FAILED_WAITS;
}

static void stall(struct smf_cluster *cluster) {
    if (!cluster->status && cluster->polls_host) {
        cluster->failure = "it waits for memory that the host may change, and the host does not";
        stop_at(cluster, NULL, SMF_LAUNCH_UNSUPPORTED, 0);
    } else if (!cluster->status && cluster->polls_global && cluster->run->is_on_copy) {
        cluster->failure = "it waits for memory that the host or another stream may change";
        stop_at(cluster, NULL, SMF_LAUNCH_UNSUPPORTED, 0);
    } else if (!cluster->status) {
        smf_tell_cluster(cluster,
                         &(struct smf_sync_event){.kind = SMF_STALLED, .cluster = cluster});
    }
    stop_at(cluster, NULL, SMF_LAUNCH_DEADLOCKED, 0);
}

/* Returns false if only another cluster can help. */
static bool relieve(struct smf_cluster *cluster, bool has_run, bool is_last_hope) {
    if (smf_deliver_signal(cluster))
        return true;
    if (!cluster->idle.rounds++)
        cluster->idle.first_step = cluster->steps;
    bool has_passed = false;
    for (uint32_t index = 0; index < cluster->warp_count; index++)
        has_passed |= smf_let_lanes_pass(&cluster->warps[index]);
    if (has_passed)
        return true;
    bool has_failed_waits = smf_fail_waits(cluster);
    cluster->idle.failed_waits += has_failed_waits && !cluster->polls_global;
    if (has_run && cluster->polls_global && !is_last_hope)
        return cluster->idle.rounds % ROUNDS_BEFORE_YIELDING;
    if ((!has_run && !has_failed_waits) || is_going_round(cluster))
        stall(cluster);
    return true;
}

static bool has_ended(struct smf_cluster *cluster) {
    uint64_t budget = cluster->run->budget;
    if (cluster->live_warps && budget && cluster->steps > budget) {
        if (cluster->idle.rounds > IDLE_ROUNDS_THAT_TELL && !cluster->polls_global)
            stall(cluster);
        stop_at(cluster, NULL, SMF_LAUNCH_OUT_OF_BUDGET, 0);
    }
    while (!cluster->live_warps && smf_deliver_signal(cluster)) {
    }
    return !cluster->live_warps || cluster->steps >= cluster->last_step;
}

enum smf_turn smf_run_cluster(struct smf_cluster *cluster, bool is_last_hope) {
    uint64_t pause = cluster->steps + STEPS_IN_A_TURN;
    while (!has_ended(cluster)) {
        if (cluster->steps > pause && !is_last_hope)
            return SMF_CLUSTER_PAUSED;
        uint64_t activity = cluster->activity;
        bool has_run = false;
        cluster->repeats = 0;
        for (uint32_t index = 0; index < cluster->warp_count; index++)
            has_run |= cluster->warps[index].live && smf_run_warp(&cluster->warps[index]);
        if (++cluster->rounds % ROUNDS_FOR_A_SIGNAL == 0)
            smf_deliver_signal(cluster);
        if (cluster->activity != activity || !cluster->last_step) {
            memset(&cluster->idle, 0, sizeof cluster->idle);
            cluster->polls_global = cluster->polls_host = is_last_hope = false;
        } else if ((!has_run || cluster->repeats) && !relieve(cluster, has_run, is_last_hope)) {
            return SMF_CLUSTER_WAITING;
        }
    }
    return SMF_CLUSTER_ENDED;
}
