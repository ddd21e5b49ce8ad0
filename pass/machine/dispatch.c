/* Hands a launch's clusters to host threads, lowest first. A cluster that waits for another is
 * parked, and tried again once something has changed. */
#include "machine/schedule.h"

#include <fenv.h>
#include <stdlib.h>

enum {
    MOST_JOBS = 256,
    STEPS_BEFORE_HIRING = 20000, /* a thread costs more than a launch of less */
    PAUSES_BEFORE_PARKING = 256,
    BUDGETS_BEYOND_SAMPLE = 4,
    STEPS_OF_A_BATCH = 20000,
    BATCHES_FOR_EACH_JOB = 4, /* at least, of what is left, so that all threads end together */
};

struct dispatcher {
    struct smf_run *run;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t started;         /* of the sample, or of the grid */
    uint64_t beyond, skipped; /* the next outside the sample, and the sample's before that */
    uint64_t progress;        /* counts the turns that changed anything */
    uint64_t running, parked_count;
    struct smf_cluster *parked, *last_parked, *spare;
    bool has_hired;
    bool may_wait; /* some cluster may wait for another */
    size_t thread_count;
    pthread_t threads[MOST_JOBS];
};

struct turn {
    struct smf_cluster *cluster;
    bool is_new, is_last_hope;
    enum smf_turn ending;
};

static uint64_t planned(const struct smf_run *run) {
    return run->request.sample ? run->request.sample_count : run->cluster_count;
}

static void fail(struct smf_run *run, uint64_t number, enum smf_launch_status status) {
    if (number >= run->failed_cluster)
        return;
    run->failed_cluster = number;
    run->status = status;
    run->failed_op = NULL;
    run->failure = NULL;
}

static void make_cluster(void *context) {
    smf_cluster_make(context);
}

static struct smf_cluster *new_cluster(struct smf_run *run) {
    struct smf_cluster *cluster = calloc(1, sizeof *cluster);
    if (!cluster)
        return NULL;
    cluster->run = run;
    cluster->arena = smf_arena_new();
    if (cluster->arena && smf_arena_try(cluster->arena, make_cluster, cluster))
        return cluster;
    smf_arena_free(cluster->arena);
    free(cluster);
    return NULL;
}

/* Objects are made and kept under the dispatcher's lock. Returns NULL when out of memory. */
static struct smf_cluster *start(struct dispatcher *dispatcher, uint64_t number) {
    struct smf_cluster *cluster = dispatcher->spare;
    if (cluster)
        dispatcher->spare = cluster->next;
    else
        cluster = new_cluster(dispatcher->run);
    if (cluster)
        cluster->number = number;
    else
        fail(dispatcher->run, 0, SMF_LAUNCH_OUT_OF_MEMORY);
    return cluster;
}

static void park(struct dispatcher *dispatcher, struct smf_cluster *cluster) {
    cluster->next = NULL;
    dispatcher->may_wait = true;
    *(dispatcher->parked_count++ ? &dispatcher->last_parked->next : &dispatcher->parked) = cluster;
    dispatcher->last_parked = cluster;
}

static struct smf_cluster *unpark(struct dispatcher *dispatcher) {
    struct smf_cluster *cluster = dispatcher->parked;
    dispatcher->parked = cluster->next;
    dispatcher->parked_count--;
    return cluster;
}

/* The first of those that have not seen the latest change, or NULL. */
static struct smf_cluster *unpark_stale(struct dispatcher *dispatcher) {
    for (uint64_t tried = dispatcher->parked_count; tried > 0; tried--) {
        struct smf_cluster *cluster = unpark(dispatcher);
        if (cluster->seen_progress != dispatcher->progress)
            return cluster;
        park(dispatcher, cluster);
    }
    return NULL;
}

static bool has_room(const struct dispatcher *dispatcher) {
    return dispatcher->run->status == SMF_LAUNCH_DONE &&
           dispatcher->running + dispatcher->parked_count < dispatcher->run->resident_clusters;
}

static bool has_flags_in_global_memory(const struct smf_loaded_kernel *kernel) {
    SMF_EACH (instance, kernel->instances)
        SMF_EACH (op, (*instance)->code->ops)
            if (op->order != SMF_WEAK && op->address_count &&
                op->addresses->space != SMF_IN_SHARED && op->addresses->space != SMF_IN_CLUSTER &&
                (op->form->action == SMF_DO_LOAD || op->form->action == SMF_DO_ATOMIC))
                return true;
    return false;
}

/* Short clusters go in batches, or the threads would queue for the lock. */
static uint64_t followers_in_batch(const struct dispatcher *dispatcher) {
    const struct smf_run *run = dispatcher->run;
    if (!dispatcher->thread_count || dispatcher->may_wait || run->request.sample)
        return 0;
    uint64_t share = (run->cluster_count - dispatcher->started) /
                     (BATCHES_FOR_EACH_JOB * (dispatcher->thread_count + 1));
    uint64_t fitting = STEPS_OF_A_BATCH * run->clusters_run / (run->steps + 1);
    return SMF_MIN(share, fitting);
}

static struct smf_cluster *start_next(struct dispatcher *dispatcher) {
    const struct smf_run *run = dispatcher->run;
    if (dispatcher->started == planned(run) || !has_room(dispatcher))
        return NULL;
    uint64_t index = dispatcher->started++;
    struct smf_cluster *cluster =
        start(dispatcher, run->request.sample ? run->request.sample[index] : index);
    if (cluster) {
        cluster->batch.left = followers_in_batch(dispatcher);
        dispatcher->started += cluster->batch.left;
    }
    return cluster;
}

/* The sample waits for some cluster outside it. */
static struct smf_cluster *start_beyond_sample(struct dispatcher *dispatcher) {
    struct smf_run *run = dispatcher->run;
    const struct smf_launch_request *request = &run->request;
    for (; dispatcher->skipped < request->sample_count &&
           request->sample[dispatcher->skipped] == dispatcher->beyond;
         dispatcher->skipped++)
        dispatcher->beyond++;
    if (!request->sample || dispatcher->beyond >= run->cluster_count || run->status)
        return NULL;
    if ((run->budget && run->steps > BUDGETS_BEYOND_SAMPLE * run->budget) ||
        !has_room(dispatcher)) {
        fail(run, run->cluster_count, SMF_LAUNCH_OUT_OF_BUDGET);
        return NULL;
    }
    return start(dispatcher, dispatcher->beyond++);
}

static bool await_host(struct dispatcher *dispatcher) {
    const struct smf_run *run = dispatcher->run;
    const struct smf_device_settings *settings = &run->machine->settings;
    const struct smf_cluster *cluster = dispatcher->parked;
    uint64_t left = dispatcher->parked_count;
    for (; left && !cluster->polls_host; left--)
        cluster = cluster->next;
    bool has_hope =
        left && !run->status && settings->await_host && settings->await_host(settings->context);
    dispatcher->progress += has_hope;
    return has_hope;
}

/* After a wait a new cluster comes first, since a barrier of the grid needs them all; but not while
 * another thread may yet end that wait. */
static struct turn choose(struct dispatcher *dispatcher, bool has_waited) {
    const struct smf_run *run = dispatcher->run;
    for (;;) {
        bool may_start = !dispatcher->running || run->request.is_cooperative ||
                         dispatcher->parked_count < run->machine->settings.jobs;
        struct smf_cluster *cluster = has_waited && may_start ? NULL : unpark_stale(dispatcher);
        if (cluster)
            return (struct turn){.cluster = cluster};
        cluster = may_start ? start_next(dispatcher) : NULL;
        if (cluster)
            return (struct turn){.cluster = cluster, .is_new = true};
        cluster = unpark_stale(dispatcher);
        if (cluster)
            return (struct turn){.cluster = cluster};
        if (dispatcher->running)
            pthread_cond_wait(&dispatcher->changed, &dispatcher->lock);
        else if (!await_host(dispatcher))
            break;
    }
    if (!dispatcher->parked_count)
        return (struct turn){0};
    struct smf_cluster *cluster = start_beyond_sample(dispatcher);
    if (cluster)
        return (struct turn){.cluster = cluster, .is_new = true};
    for (uint64_t i = 1; i < dispatcher->parked_count; i++)
        if (dispatcher->parked->number > dispatcher->last_parked->number)
            park(dispatcher, unpark(dispatcher));
    return (struct turn){.cluster = unpark(dispatcher), .is_last_hope = true};
}

static void run_one(struct turn *turn) {
    struct smf_cluster *cluster = turn->cluster;
    if (turn->is_new)
        smf_cluster_begin(cluster);
    turn->ending =
        cluster->is_abandoned ? SMF_CLUSTER_ENDED : smf_run_cluster(cluster, turn->is_last_hope);
    for (size_t i = 0; turn->ending == SMF_CLUSTER_ENDED && i < cluster->run->subscription_count;
         i++)
        if (cluster->run->subscriptions[i].listener->end)
            cluster->run->subscriptions[i].listener->end(cluster->listeners[i]);
}

static void take_turn(void *context) {
    struct turn *turn = context;
    struct smf_cluster *cluster = turn->cluster;
    run_one(turn);
    while (turn->ending == SMF_CLUSTER_ENDED && cluster->batch.left && !cluster->status &&
           !cluster->is_abandoned) {
        cluster->batch.left--;
        cluster->batch.done++;
        cluster->batch.steps += cluster->steps;
        cluster->number++;
        *turn = (struct turn){.cluster = cluster, .is_new = true};
        run_one(turn);
    }
}

static void retire(struct dispatcher *dispatcher, struct smf_cluster *cluster) {
    struct smf_run *run = dispatcher->run;
    const struct smf_device_settings *settings = &run->machine->settings;
    if (cluster->status && cluster->number < run->failed_cluster) {
        fail(run, cluster->number, cluster->status);
        run->failed_op = cluster->failed_op;
        run->failure = cluster->failure;
    }
    run->clusters_run += cluster->batch.done + 1;
    run->steps += cluster->batch.steps + cluster->steps;
    memset(&cluster->batch, 0, sizeof cluster->batch);
    cluster->next = dispatcher->spare;
    dispatcher->spare = cluster;
    if (settings->progress)
        settings->progress(settings->context, run->clusters_run * cluster->block_count,
                           planned(run) * cluster->block_count);
}

static void *work(void *context);

static void hire(struct dispatcher *dispatcher) {
    const struct smf_run *run = dispatcher->run;
    uint64_t jobs = smf_multiprocessor_period(run) ? 1 : run->machine->settings.jobs;
    uint64_t left = planned(run) - dispatcher->started + dispatcher->parked_count;
    dispatcher->has_hired = true;
    dispatcher->may_wait |= has_flags_in_global_memory(run->kernel);
    while (dispatcher->thread_count + 1 < jobs && dispatcher->thread_count < left &&
           dispatcher->thread_count < MOST_JOBS &&
           !pthread_create(&dispatcher->threads[dispatcher->thread_count], NULL, work, dispatcher))
        dispatcher->thread_count++;
}

/* Called with the lock, which it gives up meanwhile. */
static void run_turn(struct dispatcher *dispatcher, struct turn *turn) {
    struct smf_cluster *cluster = turn->cluster;
    struct smf_run *run = dispatcher->run;
    uint64_t activity = turn->is_new ? UINT64_MAX : cluster->activity;
    uint64_t seen = dispatcher->progress;
    /* What comes after a failure would depend on the schedule. */
    cluster->is_abandoned =
        run->status && (turn->is_last_hope || cluster->number > run->failed_cluster);
    dispatcher->running++;
    pthread_mutex_unlock(&dispatcher->lock);
    if (!smf_arena_try(cluster->arena, take_turn, turn)) {
        if (cluster->held)
            smf_unlock(cluster);
        cluster->status = SMF_LAUNCH_OUT_OF_MEMORY;
        turn->ending = SMF_CLUSTER_ENDED;
    }
    pthread_mutex_lock(&dispatcher->lock);
    dispatcher->running--;
    bool has_changed = turn->ending != SMF_CLUSTER_WAITING || cluster->activity != activity;
    dispatcher->progress += has_changed;
    cluster->seen_progress = seen + has_changed - (turn->ending == SMF_CLUSTER_PAUSED);
    if (!dispatcher->has_hired && run->steps + cluster->steps > STEPS_BEFORE_HIRING)
        hire(dispatcher);
    if (dispatcher->parked_count || turn->ending != SMF_CLUSTER_PAUSED)
        pthread_cond_broadcast(&dispatcher->changed);
}

static void *work(void *context) {
    struct dispatcher *dispatcher = context;
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&dispatcher->lock);
    for (struct turn turn = choose(dispatcher, false); turn.cluster;) {
        struct smf_cluster *cluster = turn.cluster;
        run_turn(dispatcher, &turn);
        /* Not every wait shows as one, so a cluster that polls cannot keep the thread for ever. */
        if (turn.ending == SMF_CLUSTER_PAUSED &&
            !(cluster->has_polled_global && ++cluster->pauses % PAUSES_BEFORE_PARKING == 0)) {
            turn = (struct turn){.cluster = cluster};
            continue;
        }
        if (turn.ending == SMF_CLUSTER_ENDED)
            retire(dispatcher, cluster);
        else
            park(dispatcher, cluster);
        turn = choose(dispatcher, turn.ending != SMF_CLUSTER_ENDED);
    }
    pthread_mutex_unlock(&dispatcher->lock);
    fesetenv(&host);
    return NULL;
}

static void free_clusters(void *object) {
    for (struct smf_cluster *cluster = *(struct smf_cluster **)object; cluster;) {
        struct smf_cluster *next = cluster->next;
        smf_arena_free(cluster->arena);
        free(cluster);
        cluster = next;
    }
    *(struct smf_cluster **)object = NULL;
}

void smf_run_release(struct smf_run *run) {
    if (run->made_clusters)
        free_clusters((void *)run->made_clusters);
}

static void detach_listeners(void *context) {
    const struct smf_cluster *cluster = context;
    for (size_t i = 0; i < cluster->run->subscription_count; i++)
        if (cluster->run->subscriptions[i].listener->detach)
            cluster->run->subscriptions[i].listener->detach(cluster->listeners[i]);
}

static void destroy_lock(void *lock) {
    pthread_mutex_destroy(lock);
}

void smf_run_launch(struct smf_run *run) {
    pthread_mutex_init(&run->lock, NULL);
    smf_arena_defer(run->arena, destroy_lock, &run->lock);
    run->failed_cluster = UINT64_MAX;
    run->failure = run->kernel->obstacle;
    run->status = run->failure ? SMF_LAUNCH_UNSUPPORTED : smf_run_admit(run);
    if (run->status == SMF_LAUNCH_UNSUPPORTED)
        return;
    struct dispatcher *dispatcher = SMF_NEW(run->arena, struct dispatcher);
    dispatcher->run = run;
    run->made_clusters = &dispatcher->spare;
    smf_arena_defer(run->arena, free_clusters, (void *)run->made_clusters);
    if (!run->status)
        smf_run_prepare(run);
    run->listeners = (void **)smf_alloc(run->arena, run->subscription_count, sizeof(void *));
    for (size_t i = 0; i < run->subscription_count; i++) {
        const struct smf_subscription *to = &run->subscriptions[i];
        bool hears = !run->status || to->listener->hears_refusals;
        run->listeners[i] =
            hears && to->listener->start ? to->listener->start(to->context, run) : to->context;
    }
    bool is_refused = run->status;
    pthread_mutex_init(&dispatcher->lock, NULL);
    pthread_cond_init(&dispatcher->changed, NULL);
    work(dispatcher);
    for (size_t i = 0; i < dispatcher->thread_count; i++)
        pthread_join(dispatcher->threads[i], NULL);
    pthread_cond_destroy(&dispatcher->changed);
    pthread_mutex_destroy(&dispatcher->lock);

    for (struct smf_cluster *cluster = dispatcher->spare; cluster; cluster = cluster->next)
        if (cluster->status == SMF_LAUNCH_OUT_OF_MEMORY ||
            !smf_arena_try(cluster->arena, detach_listeners, cluster))
            run->status = SMF_LAUNCH_OUT_OF_MEMORY;
    for (size_t i = 0; i < run->subscription_count && run->status != SMF_LAUNCH_OUT_OF_MEMORY;
         i++) {
        const struct smf_listener *listener = run->subscriptions[i].listener;
        if (listener->finish && (!is_refused || listener->hears_refusals))
            listener->finish(run->listeners[i]);
    }
}
