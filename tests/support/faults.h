/* Fault sweeps: a job is run with its first call of some kind failing, then its second, and so on, until no fault
 * fires. faults.c takes the place of the library's calls through the linker's --wrap. */
#pragma once

#include <errno.h>

#include "common.h"

typedef enum {
    FAULT_MEMORY,    /* the allocator, an arena or a codec refuses */
    FAULT_IO,        /* a system call or a callback fails with FAULT_ERRNO */
    FAULT_NO_BYTES,  /* a read or a write moves nothing */
    FAULT_FEW_BYTES, /* or only half; this kind and the next two must change no result */
    FAULT_SIGNAL,    /* EINTR */
    FAULT_THREAD,    /* none can be started */
    FAULT_KINDS
} fault_kind;

#define FAULT_ERRNO ETIMEDOUT

/* Counts a call, and says whether it is to fail. Never outside a sweep. */
bool fault_strikes(fault_kind kind);

/* For a callback: 0, or an errno value that the job must report. */
int callback_fault(void);

typedef struct {
    const char *name;
    /* Closes all that it opens. `result` starts as 0, and must be the same whenever the job succeeds. */
    unlay_status (*job)(unlay_context *context, const void *input, uint64_t *result, unlay_error *error);
    const void *input;
    const char *place;         /* what the message of an I/O error must name */
    uint32_t threads;          /* with several, the job must be large enough to start one */
    unlay_allocator allocator; /* default the ledger's; one of the job's own must call it */
} sweep_plan;

/* Sweeps each kind of fault, striking once and then from that call on. Every run must give the fault's status or the
 * right result, and leave no memory or descriptor. Returns the result. ThreadSanitizer gets only a sample. */
uint64_t sweep(sweep_plan plan);
