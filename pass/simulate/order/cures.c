#include "simulate/order/cures.h"

#include "simulate/claims.h"
#include "simulate/order/idioms.h"

/* No cure is tried once a kernel has taken this many instructions in all. */
enum { MOST_PLACES = 4, MOST_STEPS = 1 << 24 };

static bool is_same_line(const struct smf_op *a, const struct smf_op *b) {
    return smf_line_key(a) == smf_line_key(b);
}

bool smf_is_same_site(const struct smf_op *a, const struct smf_op *b) {
    return a && b && a->form->action == b->form->action && is_same_line(a, b);
}

void smf_cure_reject(struct smf_machine *machine) {
    *machine->trial.cure->has_failed = machine->is_stopped = true;
}

void smf_cure_check(struct smf_machine *machine, const struct smf_op *a, const struct smf_op *b) {
    const struct smf_cure *cure = machine->trial.cure;
    const struct smf_op *const *ops = cure->symptom->ops;
    if ((is_same_line(a, ops[0]) && is_same_line(b, ops[1])) ||
        (is_same_line(a, ops[1]) && is_same_line(b, ops[0])))
        smf_cure_reject(machine);
}

struct search {
    struct smf_kernel *kernel;
    const struct smf_trial *trial;
    struct smf_cure cure;
};

static bool works(const struct search *search) {
    if (search->kernel->steps > MOST_STEPS)
        return false;
    bool has_failed = false;
    struct smf_cure cure = search->cure;
    struct smf_trial trial = *search->trial;
    cure.has_failed = &has_failed;
    trial.cure = &cure;
    const struct smf_outcome *outcome = smf_machine_run(search->kernel, &trial);
    return !has_failed && !outcome->shortfall && !outcome->was_astray;
}

/* Where something could go to come before `op`: at it, and at each branch that can skip it without
 * skipping `other`, from the inside out. */
static size_t find_places(const struct smf_op *op, const struct smf_op *other,
                          const struct smf_op **places) {
    size_t count = 0;
    places[count++] = op;
    for (const struct smf_op *branch = op; branch != op->code->ops.items && branch - 1 != other;) {
        branch--;
        const struct smf_op *target = smf_branch_target(branch);
        if (!target || target <= op)
            continue;
        /* Compilers also branch into the body, and then jump past it. */
        if (!branch->guard.kind && branch != op->code->ops.items && smf_branch_target(branch - 1))
            branch--;
        if (!branch->guard.kind)
            continue;
        if (other->code == op->code && other > op && other < target)
            break;
        count -= count == MOST_PLACES;
        places[count++] = branch;
    }
    return count;
}

/* The outermost place that works is the one that runs least often. */
static bool try_before(struct search *search, const struct smf_op *op, const struct smf_op *other) {
    const struct smf_op *places[MOST_PLACES];
    for (size_t i = find_places(op, other, places); i-- > 0;) {
        search->cure.before[0] = places[i];
        search->cure.guarded = op;
        if (works(search))
            return true;
    }
    return false;
}

static bool try_barriers(struct search *search) {
    const struct smf_symptom *symptom = search->cure.symptom;
    bool is_in_order = symptom->ops[0]->at < symptom->ops[1]->at;
    const struct smf_op *first = symptom->ops[!is_in_order], *second = symptom->ops[is_in_order];
    enum smf_reach widest = symptom->reach > SMF_BLOCK_REACH ? symptom->reach : SMF_BLOCK_REACH;
    for (enum smf_reach reach = symptom->reach; reach <= widest; reach++) {
        search->cure.barrier = reach;
        if (reach != SMF_NO_BARRIER && (try_before(search, second, first) ||
                                        (first != second && try_before(search, first, second))))
            return true;
    }
    search->cure.guarded = NULL;
    search->cure.before[0] = first;
    search->cure.before[1] = second;
    for (enum smf_reach reach = symptom->reach; first != second && reach <= widest; reach++) {
        search->cure.barrier = reach;
        if (reach != SMF_NO_BARRIER && works(search))
            return true;
    }
    return false;
}

static bool try_waits(struct search *search) {
    const struct smf_symptom *symptom = search->cure.symptom;
    search->cure = (struct smf_cure){.symptom = symptom, .tightens = true};
    if (symptom->wait && works(search))
        return true;
    search->cure = (struct smf_cure){.symptom = symptom, .waits = true};
    if (try_before(search, symptom->ops[1], symptom->ops[0]))
        return true;
    search->cure.barrier = SMF_BLOCK_REACH;
    return try_before(search, symptom->ops[1], symptom->ops[0]);
}

static const char *say_means(struct smf_arena *arena, const struct smf_cure *cure) {
    static const char *const barriers[] = {"", "__syncwarp()", "__syncthreads()", "cluster.sync()"};
    static const char *const waits[] = {"cp.async.wait_all", "cp.async.bulk.wait_group.read 0",
                                        "wgmma.wait_group 0", "", "a wait for the copy's mbarrier"};
    if (!cure->waits)
        return barriers[cure->barrier];
    return smf_format(arena, "%s%s%s", waits[cure->symptom->queue],
                      cure->barrier ? " and then " : "", barriers[cure->barrier]);
}

static const char *say_cure(struct smf_kernel *kernel, const struct smf_cure *cure) {
    const struct smf_symptom *symptom = cure->symptom;
    struct smf_arena *arena = kernel->arena;
    if (symptom->lacks_proxy_fence)
        return smf_format(arena, "fence.proxy.async after %s",
                          smf_kernel_line(kernel, symptom->ops[0]));
    if (cure->tightens)
        return smf_format(arena, "one group fewer left pending at %s",
                          smf_kernel_line(kernel, symptom->wait));
    const char *means = say_means(arena, cure);
    if (!cure->before[0])
        return smf_format(arena, "%s before the kernel returns", means);
    const char *line = smf_kernel_line(kernel, cure->before[0]);
    if (cure->before[1] && is_same_line(cure->before[0], cure->before[1]))
        return smf_format(arena, "%s before each read and before each write at %s", means, line);
    if (cure->before[1])
        return smf_format(arena, "%s before %s and before %s", means, line,
                          smf_kernel_line(kernel, cure->before[1]));
    if (cure->before[0]->form->action == SMF_DO_BRANCH)
        return smf_format(arena, "%s before the condition at %s", means, line);
    if (symptom->ops[0] != symptom->ops[1] && is_same_line(symptom->ops[0], symptom->ops[1]))
        return smf_format(arena, "%s between the two accesses at %s", means, line);
    return smf_format(arena, "%s before %s", means, line);
}

const char *smf_find_cure(struct smf_kernel *kernel, const struct smf_trial *trial,
                          const struct smf_symptom *symptom) {
    struct search search = {kernel, trial, {.symptom = symptom}};
    bool can_wait = symptom->is_signalled || symptom->queue < SMF_TCGEN05_QUEUE;
    bool is_found = false;
    if (symptom->lacks_proxy_fence) {
        is_found = works(&search);
    } else if (!symptom->ops[1]) {
        search.cure.waits = can_wait;
        search.cure.barrier = symptom->reach;
        is_found = works(&search);
    } else {
        is_found = try_barriers(&search) || (can_wait && try_waits(&search));
    }
    return is_found ? smf_format(kernel->arena, "simulated again with %s, it does not happen",
                                 say_cure(kernel, &search.cure))
                    : NULL;
}
