/* A task is to open a unit or to decode one shard of its current batch; whoever decodes the last shard finishes the
 * batch and begins the next, in the next row group if need be. Threads keep to their own units while the read-ahead
 * allows, since that needs no waiting and keeps caches warm, and otherwise help with the earliest. */
#include "scan/scheduler.h"

#include <pthread.h>
#include <sched.h>

#define SHARDS_A_THREAD 4
#define YIELDS_BEFORE_SLEEP 500
/* Below this many values, starting a thread takes longer than it saves. */
#define VALUES_A_THREAD 50000

typedef struct queued {
    struct queued *next;
    struct ArrowArray batch;
    size_t bytes;
} queued;

typedef struct {
    ul_unit unit; /* its `group` is the one under way */
    ul_group *group;
    size_t shards, claimed, decoded; /* of the batch under way */
    bool has_ended;
    queued *first, *last;
    size_t queued_bytes;
    unlay_status status;
    size_t failed_shard;
    unlay_error error;
} slot;

typedef struct {
    ul_scheduler *scheduler;
    ul_workspace workspace;
    size_t unit; /* that it last worked on */
    bool is_active, has_thread;
    pthread_t thread;
} worker;

/* A pool buffer: a task handed to an executor holds a reference, as it may run after the close. */
struct ul_scheduler {
    ul_feed *feed;
    unlay_executor executor;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_size_t changes;
    atomic_bool stop;
    bool has_failed;
    size_t unit_count, head, opened; /* units [head, opened) have slots */
    size_t slot_count, live_units, busy;
    slot *slots;
    size_t read_ahead, queued_bytes;
    size_t worker_count;
    worker *workers; /* the first is the consumer */
    unlay_counters counters;
};

static slot *slot_of(ul_scheduler *self, size_t unit) { return &self->slots[unit % self->slot_count]; }

static void announce(ul_scheduler *self)
{
    atomic_fetch_add_explicit(&self->changes, 1, memory_order_relaxed);
    pthread_cond_broadcast(&self->changed);
}

/* Another thread's shard usually ends sooner than a sleep would, so it is waited for awake at first. */
static void await_change(ul_scheduler *self)
{
    const size_t seen = atomic_load(&self->changes);
    if (self->busy) {
        pthread_mutex_unlock(&self->lock);
        for (int i = 0; i < YIELDS_BEFORE_SLEEP && atomic_load_explicit(&self->changes, memory_order_relaxed) == seen;
             i++)
            sched_yield();
        pthread_mutex_lock(&self->lock);
    }
    if (atomic_load(&self->changes) == seen) pthread_cond_wait(&self->changed, &self->lock);
}

static void collect_counters(ul_scheduler *self, ul_workspace *workspace)
{
    for (size_t at = 0; at < sizeof self->counters; at += sizeof(uint64_t)) {
        uint8_t *total = (uint8_t *)&self->counters + at;
        ul_store(total, ul_load64(total) + ul_load64((uint8_t *)&workspace->counters + at), sizeof(uint64_t));
    }
    workspace->counters = (unlay_counters){0};
}

static void record_failure(ul_scheduler *self, slot *at, size_t shard, unlay_status status, const unlay_error *error)
{
    if (!status || (at->status && at->failed_shard < shard)) return;
    at->status = status;
    at->failed_shard = shard;
    at->error = *error;
    self->has_failed = true;
}

static void close_unit(slot *at)
{
    ul_group_close(at->group);
    ul_buffer_release(at->unit.plan);
    at->group = NULL;
    at->unit.plan = NULL;
}

static unlay_status placed(const slot *at, unlay_status status, unlay_error *error)
{
    if (status) ul_error_place(error, "%s: row group %zu", at->unit.plan->file->name, at->unit.group);
    return status;
}

/* Leaves *shards at 0 if the unit has ended. */
static unlay_status begin_batch(ul_scheduler *self, slot *at, worker *me, size_t *shards, unlay_error *error)
{
    const size_t most = self->worker_count > 1 ? self->worker_count * SHARDS_A_THREAD : 1;
    for (ul_unit *unit = &at->unit; unit->group < unit->end_group; unit->group++) {
        if (atomic_load(&self->stop)) return ul_fail(error, UNLAY_ERR_CANCELLED, "the scan was cancelled");
        if (!at->group)
            UL_TRY(ul_group_open(unit->plan, unit->group, most, &self->stop, &me->workspace, &at->group, error));
        UL_TRY(ul_group_begin(at->group, &me->workspace, shards, error));
        if (*shards) break;
        ul_group_close(at->group);
        at->group = NULL;
    }
    return UNLAY_OK;
}

/* Opens the unit or finishes its batch, then begins the next. Called with the lock, which it lets go meanwhile. */
static void turn(ul_scheduler *self, size_t index, worker *me)
{
    slot *at = slot_of(self, index);
    unlay_status status = at->status;
    unlay_error error;
    queued *made = NULL;
    size_t shards = 0;
    bool is_own_failure = !status;
    pthread_mutex_unlock(&self->lock);
    if (!at->group) {
        status = self->feed->open(self->feed, index, &me->workspace.counters, &at->unit, &error);
    } else if (!status) {
        const uint64_t start = ul_stage_clock(&me->workspace);
        status = ul_buffer_zeroed(ul_buffer_pool(self), sizeof *made, &made, &error);
        status = placed(at, status ? status : ul_group_finish(at->group, &made->batch, &made->bytes, &error), &error);
        me->workspace.counters.convert_ns += ul_stage_clock(&me->workspace) - start;
    }
    if (!status) status = placed(at, begin_batch(self, at, me, &shards, &error), &error);
    /* Whatever came of a file that was rewritten meanwhile, be it rows, no rows or a fault, is void. */
    if (at->unit.plan && status != UNLAY_ERR_IO && (made || status || !shards) &&
        ul_source_check_unchanged(&at->unit.plan->file->source, &error)) {
        status = error.status;
        ul_error_place(&error, "%s", at->unit.plan->file->name);
        is_own_failure = true;
        if (made) ul_array_release(&made->batch);
    }
    if (status || !shards) close_unit(at);
    pthread_mutex_lock(&self->lock);

    if (made && made->batch.release) {
        *(at->first ? &at->last->next : &at->first) = made;
        at->last = made;
        at->queued_bytes += made->bytes;
        self->queued_bytes += made->bytes;
    } else {
        ul_buffer_release(made);
    }
    if (is_own_failure) record_failure(self, at, 0, status, &error);
    at->has_ended = !at->group;
    self->live_units -= at->has_ended;
    at->shards = at->has_ended ? 0 : shards;
    at->claimed = at->decoded = 0;
}

static void decode(ul_scheduler *self, size_t index, worker *me)
{
    slot *at = slot_of(self, index);
    const size_t shard = at->claimed++;
    unlay_error error;
    pthread_mutex_unlock(&self->lock);
    const unlay_status status = placed(at, ul_group_decode(at->group, shard, &me->workspace, &error), &error);
    pthread_mutex_lock(&self->lock);
    record_failure(self, at, shard, status, &error);
    if (++at->decoded == at->shards) turn(self, index, me);
}

/* The earliest unit has a share of the read-ahead to itself, so that later ones cannot stall it. */
static bool can_decode(ul_scheduler *self, size_t index)
{
    const slot *at = slot_of(self, index);
    if (index < self->head || index >= self->opened || at->claimed == at->shards) return false;
    if (at->claimed) return true;
    return index == self->head ? at->queued_bytes <= self->read_ahead / 4 : self->queued_bytes < self->read_ahead;
}

static bool can_open(const ul_scheduler *self)
{
    if (self->opened == self->unit_count || self->has_failed) return false;
    return self->opened == self->head ||
           (self->opened - self->head < self->slot_count && self->live_units < self->worker_count &&
            self->queued_bytes < self->read_ahead);
}

/* The unit to work on, which may be the next to open, or unit_count if there is nothing to do now. */
static size_t choose(ul_scheduler *self, const worker *me)
{
    if (atomic_load(&self->stop)) return self->unit_count;
    if (can_decode(self, me->unit)) return me->unit;
    if (can_open(self)) return self->opened;
    for (size_t index = self->head; index < self->opened; index++)
        if (can_decode(self, index)) return index;
    return self->unit_count;
}

static void call_helpers(ul_scheduler *self);

/* Does one task if there is one. Called with the lock. */
static bool work(ul_scheduler *self, worker *me)
{
    const size_t index = choose(self, me);
    if (index == self->unit_count) return false;
    me->unit = index;
    self->busy++;
    if (index < self->opened) {
        decode(self, index, me);
    } else {
        slot *at = slot_of(self, self->opened++);
        memset(at, 0, offsetof(slot, error));
        self->live_units++;
        turn(self, index, me);
    }
    collect_counters(self, &me->workspace);
    call_helpers(self);
    self->busy--;
    announce(self);
    return true;
}

static void *run_thread(void *argument)
{
    worker *me = argument;
    ul_scheduler *self = me->scheduler;
    pthread_mutex_lock(&self->lock);
    while (!atomic_load(&self->stop) && self->head < self->unit_count)
        if (!work(self, me)) await_change(self);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void run_task(void *argument)
{
    worker *me = argument;
    ul_scheduler *self = me->scheduler;
    pthread_mutex_lock(&self->lock);
    while (work(self, me)) continue;
    me->is_active = false;
    pthread_mutex_unlock(&self->lock);
    ul_buffer_release(self);
}

/* Starts one more helper if there is work for it. One that cannot be had leaves its work to the others. */
static void call_helpers(ul_scheduler *self)
{
    worker *idle = self->workers + 1, *end = self->workers + self->worker_count;
    while (idle < end && idle->is_active) idle++;
    if (idle == end || choose(self, idle) == self->unit_count) return;
    idle->is_active = true;
    if (!self->executor.submit) {
        idle->has_thread = !pthread_create(&idle->thread, NULL, run_thread, idle);
        return;
    }
    ul_buffer_retain(self);
    pthread_mutex_unlock(&self->lock);
    const bool accepted = self->executor.submit(self->executor.user, run_task, idle);
    pthread_mutex_lock(&self->lock);
    if (accepted) return;
    idle->is_active = false;
    ul_buffer_release(self);
}

static void destroy(void *buffer)
{
    ul_scheduler *self = buffer;
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
}

unlay_status ul_scheduler_create(const unlay_context *context, ul_feed *feed, size_t threads, size_t read_ahead,
                                 bool times_stages, ul_scheduler **out, unlay_error *error)
{
    if (feed->work < (double)(threads * VALUES_A_THREAD)) threads = ul_max((size_t)feed->work / VALUES_A_THREAD, 1);
    const size_t slots = threads > 1 ? 4 * threads : 1;

    ul_scheduler *self;
    UL_TRY(
        ul_buffer_zeroed(context->pool, sizeof *self + slots * sizeof(slot) + threads * sizeof(worker), &self, error));
    *self = (ul_scheduler){.feed = feed,
                           .executor = context->executor,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .unit_count = feed->count,
                           .slot_count = slots,
                           .slots = (slot *)(self + 1),
                           .read_ahead = read_ahead,
                           .worker_count = threads};
    self->workers = (worker *)(self->slots + slots);
    for (size_t i = 0; i < threads; i++)
        self->workers[i] = (worker){.scheduler = self, .workspace.times_stages = times_stages, .unit = SIZE_MAX};
    ul_buffer_on_last_release(self, destroy);
    *out = self;
    return UNLAY_OK;
}

/* A consumer only sleeps while some task runs, and the end of that wakes it. */
void ul_scheduler_interrupt(ul_scheduler *self) { atomic_store(&self->stop, true); }

void ul_scheduler_cancel(ul_scheduler *self)
{
    pthread_mutex_lock(&self->lock);
    atomic_store(&self->stop, true);
    announce(self);
    pthread_mutex_unlock(&self->lock);
}

static struct ArrowArray dequeue(ul_scheduler *self, slot *at)
{
    queued *first = at->first;
    const struct ArrowArray batch = first->batch;
    at->first = first->next;
    at->queued_bytes -= first->bytes;
    self->queued_bytes -= first->bytes;
    ul_buffer_release(first);
    return batch;
}

void ul_scheduler_close(ul_scheduler *self)
{
    if (!self) return;
    ul_scheduler_cancel(self);
    pthread_mutex_lock(&self->lock);
    while (self->busy) pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < self->worker_count; i++) {
        if (self->workers[i].has_thread) pthread_join(self->workers[i].thread, NULL);
        ul_workspace_release(&self->workers[i].workspace);
    }
    for (size_t index = self->head; index < self->opened; index++) {
        slot *at = slot_of(self, index);
        close_unit(at);
        while (at->first) {
            struct ArrowArray batch = dequeue(self, at);
            ul_array_release(&batch);
        }
    }
    ul_buffer_release(self);
}

static unlay_status next_locked(ul_scheduler *self, struct ArrowArray *out, unlay_error *error)
{
    while (self->head < self->unit_count) {
        if (atomic_load(&self->stop)) return ul_fail(error, UNLAY_ERR_CANCELLED, "the scan was cancelled");
        slot *at = self->head < self->opened ? slot_of(self, self->head) : NULL;
        if (at && at->first) {
            *out = dequeue(self, at);

            call_helpers(self);
            return UNLAY_OK;
        }
        if (at && at->has_ended && at->status) {
            *error = at->error;

            return at->status;
        }
        if (at && at->has_ended) {
            self->head++;
            announce(self);
        } else if (!work(self, self->workers)) {
            await_change(self);
        }
    }
    return UNLAY_OK;
}

unlay_status ul_scheduler_next(ul_scheduler *self, struct ArrowArray *out, unlay_error *error)
{
    pthread_mutex_lock(&self->lock);
    const unlay_status status = next_locked(self, out, error);
    announce(self);
    pthread_mutex_unlock(&self->lock);
    return status;
}

unlay_counters ul_scheduler_counters(ul_scheduler *self)
{
    pthread_mutex_lock(&self->lock);
    const unlay_counters counters = self->counters;
    pthread_mutex_unlock(&self->lock);
    return counters;
}
