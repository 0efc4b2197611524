#include "faults.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/arena.h"
#include "scan/ledger.h"

static struct {
    bool is_sweeping;
    fault_kind kind;
    size_t from, to; /* the calls that fail, counted from 0 */
    atomic_size_t calls[FAULT_KINDS];
    atomic_bool must_fail;
    atomic_int descriptors;
} faults;

bool fault_strikes(fault_kind kind)
{
    if (!faults.is_sweeping) return false;
    /* Relaxed, so as to hide no race from the sanitizer. */
    const size_t call = atomic_fetch_add_explicit(&faults.calls[kind], 1, memory_order_relaxed);
    if (kind != faults.kind || call < faults.from || call >= faults.to) return false;
    /* An interrupted call is tried again, so some must get through. */
    static _Thread_local bool was_interrupted;
    return kind != FAULT_SIGNAL || (was_interrupted = call == faults.from || !was_interrupted);
}

static bool ends_the_job(fault_kind kind)
{
    if (!fault_strikes(kind)) return false;
    faults.must_fail = true;
    return true;
}

int callback_fault(void) { return ends_the_job(FAULT_IO) ? FAULT_ERRNO : 0; }
static bool fails(void) { return ends_the_job(FAULT_IO) && (errno = FAULT_ERRNO); }
static bool is_interrupted(void) { return fault_strikes(FAULT_SIGNAL) && (errno = EINTR); }
static bool fails_or_is_interrupted(void) { return fails() || is_interrupted(); }
static bool fails_harmlessly(void) { return fault_strikes(FAULT_IO) && (errno = FAULT_ERRNO); }

static size_t bytes_moved(size_t size)
{
    if (ends_the_job(FAULT_NO_BYTES)) return 0;
    return size > 1 && fault_strikes(FAULT_FEW_BYTES) ? size / 2 : size;
}

static int opened(int descriptor)
{
    atomic_fetch_add_explicit(&faults.descriptors, descriptor >= 0, memory_order_relaxed);
    return descriptor;
}

/* tests/CMakeLists.txt finds the names here. */
#define WRAP(name, type, ...)                                                                                          \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                            \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                            \
    type wrap_##name(__VA_ARGS__)

WRAP(openat, int, int folder, const char *path, int flags, mode_t mode)
{
    return fails_or_is_interrupted() ? -1 : opened(real_openat(folder, path, flags, mode));
}

/* It closes even if it fails. */
WRAP(close, int, int descriptor)
{
    if (real_close(descriptor)) {
        require(!faults.is_sweeping, "descriptor %d is closed twice", descriptor);
        return -1;
    }
    atomic_fetch_sub_explicit(&faults.descriptors, 1, memory_order_relaxed);
    return fails_harmlessly() || is_interrupted() ? -1 : 0;
}

WRAP(pread, ssize_t, int descriptor, void *into, size_t size, off_t offset)
{
    return fails_or_is_interrupted() ? -1 : real_pread(descriptor, into, bytes_moved(size), offset);
}

WRAP(write, ssize_t, int descriptor, const void *bytes, size_t size)
{
    return fails_or_is_interrupted() ? -1 : real_write(descriptor, bytes, bytes_moved(size));
}

/* A sweep need not wait for the disk. */
WRAP(fsync, int, int descriptor) { return faults.is_sweeping ? -fails_or_is_interrupted() : real_fsync(descriptor); }

WRAP(renameat, int, int folder, const char *name, int new_folder, const char *new_name)
{
    return fails() ? -1 : real_renameat(folder, name, new_folder, new_name);
}

WRAP(stat, int, const char *path, struct stat *out) { return fails_harmlessly() ? -1 : real_stat(path, out); }
WRAP(fstat, int, int descriptor, struct stat *out) { return fails() ? -1 : real_fstat(descriptor, out); }
WRAP(fchmod, int, int descriptor, mode_t mode) { return fails() ? -1 : real_fchmod(descriptor, mode); }
WRAP(getentropy, int, void *into, size_t size) { return fails() ? -1 : real_getentropy(into, size); }

WRAP(fstatat, int, int folder, const char *name, struct stat *out, int flags)
{
    return fails() ? -1 : real_fstatat(folder, name, out, flags);
}

WRAP(syscall, long, long number, long a, long b, long c, long d, long e, long f)
{
    return number == SYS_getdents64 && fails_or_is_interrupted() ? -1 : real_syscall(number, a, b, c, d, e, f);
}

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *argument)
{
    return fault_strikes(FAULT_THREAD) ? EAGAIN : real_pthread_create(thread, how, run, argument);
}

static void *refusal_or(void *(*create)(void)) { return fault_strikes(FAULT_MEMORY) ? NULL : create(); }
WRAP(ZSTD_createCCtx, void *, void) { return refusal_or(real_ZSTD_createCCtx); }
WRAP(ZSTD_createDCtx, void *, void) { return refusal_or(real_ZSTD_createDCtx); }
WRAP(EVP_CIPHER_CTX_new, void *, void) { return refusal_or(real_EVP_CIPHER_CTX_new); }
WRAP(libdeflate_alloc_decompressor, void *, void) { return refusal_or(real_libdeflate_alloc_decompressor); }

WRAP(libdeflate_alloc_compressor, void *, int level)
{
    return fault_strikes(FAULT_MEMORY) ? NULL : real_libdeflate_alloc_compressor(level);
}

/* An arena seldom calls the allocator, but any request may be the one that does. */
static unlay_status arena_fault(unlay_error *error)
{
    return fault_strikes(FAULT_MEMORY) ? ul_fail(error, UNLAY_ERR_MEMORY, "out of memory for an arena") : UNLAY_OK;
}

WRAP(ul_arena_new, unlay_status, ul_arena *arena, size_t count, size_t size, void *out, unlay_error *error)
{
    UL_TRY(arena_fault(error));
    return real_ul_arena_new(arena, count, size, out, error);
}

WRAP(ul_arena_copy, unlay_status, ul_arena *arena, ul_span bytes, ul_span *out, unlay_error *error)
{
    UL_TRY(arena_fault(error));
    return real_ul_arena_copy(arena, bytes, out, error);
}

WRAP(ul_arena_text, unlay_status, ul_arena *arena, ul_span text, const char **out, unlay_error *error)
{
    UL_TRY(arena_fault(error));
    return real_ul_arena_text(arena, text, out, error);
}

/* What is wrong with how a run ended, or NULL. */
static const char *complaint_about(const sweep_plan *plan, unlay_status status, const unlay_error *error)
{
    if (!status) return faults.must_fail ? "the failure was lost" : NULL;
    if (faults.calls[faults.kind] <= faults.from || faults.kind > FAULT_NO_BYTES) return "it need not have failed";
    if (error->status != status) return "the error holds another status";
    if (status != (faults.kind == FAULT_MEMORY ? UNLAY_ERR_MEMORY : UNLAY_ERR_IO)) return "the wrong status";
    if (faults.kind == FAULT_MEMORY) return strstr(error->message, "memory") ? NULL : "no cause is named";
    if (faults.kind == FAULT_IO && error->os_error != FAULT_ERRNO) return "the wrong errno";
    return !plan->place || strstr(error->message, plan->place) ? NULL : "no place is named";
}

/* With no `wanted`, it returns the result. */
static uint64_t run(const sweep_plan *plan, fault_kind kind, size_t from, size_t to, const uint64_t *wanted)
{
    static const char *const kinds[] = {"allocation",     "I/O call",     "empty transfer",
                                        "short transfer", "interruption", "thread"};
    ledger accounts = {0};
    unlay_context_options options = charged_to(&accounts);
    options.pool_limit = 1; /* so that every buffer is an allocation */
    options.threads = plan->threads;
    if (plan->allocator.allocate)
        options.allocator = (unlay_allocator){plan->allocator.allocate, plan->allocator.free, &accounts};
    unlay_context *context = NULL;
    unlay_error error = {0};
    uint64_t result = 0;

    memset(&faults, 0, sizeof faults);
    faults.kind = kind, faults.from = from, faults.to = to, faults.is_sweeping = true;
    unlay_status status = unlay_context_create(&options, &context, &error);
    if (!status) status = plan->job(context, plan->input, &result, &error);
    unlay_context_close(context);
    faults.is_sweeping = false;

    const char *complaint = complaint_about(plan, status, &error);
    if (!status && wanted && result != *wanted) complaint = "a wrong result";
    if (accounts.held || faults.descriptors) complaint = accounts.held ? "memory leaked" : "a descriptor leaked";
    require(!complaint, "%s, %s %zu%s: %s: %s", plan->name, kinds[kind], from, to == SIZE_MAX ? " and on" : "",
            complaint, status ? error.message : "success");
    return result;
}

uint64_t sweep(sweep_plan plan)
{
    const uint64_t wanted = run(&plan, FAULT_MEMORY, SIZE_MAX, SIZE_MAX, NULL);
    require(plan.threads <= 1 || faults.calls[FAULT_THREAD], "%s started no thread", plan.name);
    if (LOOKS_FOR_RACES && plan.threads <= 1) return wanted;
    const size_t stride = LOOKS_FOR_RACES ? 1 + faults.calls[FAULT_MEMORY] / 40 : 1;
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        for (size_t nth = 0;; nth += kind == FAULT_MEMORY ? stride : 1) {
            run(&plan, kind, nth, nth + 1, &wanted);
            if (faults.calls[kind] <= nth) break;
            run(&plan, kind, nth, SIZE_MAX, &wanted);
        }
    return wanted;
}
