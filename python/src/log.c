/* The library's log, on its way to the logging module. A worker must never wait for the GIL, so lines are
 * queued, with no lock that a fork could leave held, and a Python thread delivers them. */
#include "core.h"

typedef struct line {
    struct line *next;
    unlay_log_level level;
    char text[];
} line;

static _Atomic(line *) newest;
static atomic_bool is_verbose;
static PyObject *wants_details, *emit;

void log_enqueue(void *Py_UNUSED(user), unlay_log_level level, const char *message)
{
    if (level < UNLAY_LOG_WARNING && !atomic_load_explicit(&is_verbose, memory_order_relaxed)) return;
    const size_t size = strlen(message) + 1;
    line *added = malloc(sizeof *added + size);
    if (!added) return;
    added->level = level;
    memcpy(added->text, message, size);
    added->next = atomic_load(&newest);
    while (!atomic_compare_exchange_weak(&newest, &added->next, added)) {
    }
}

bool log_follow_level(void)
{
    if (!wants_details) wants_details = find_helper("unlay._log", "wants_details");
    if (wants_details && !emit) emit = find_helper("unlay._log", "emit");
    if (!emit) return false;
    PyObject *answer = PyObject_CallNoArgs(wants_details);
    if (!answer) return false;
    atomic_store_explicit(&is_verbose, answer == Py_True, memory_order_relaxed);
    Py_DECREF(answer);
    return true;
}

static line *take_oldest_first(void)
{
    line *oldest = NULL;
    for (line *at = atomic_exchange(&newest, NULL), *next; at; at = next) {
        next = at->next;
        at->next = oldest;
        oldest = at;
    }
    return oldest;
}

void log_discard(void)
{
    for (line *at = take_oldest_first(), *next; at; at = next) {
        next = at->next;
        free(at);
    }
}

void log_flush(void)
{
    if (!atomic_load(&newest) || !Py_IsInitialized() || !PyGILState_GetThisThreadState()) return;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    bool interrupted = false;
    for (line *at = take_oldest_first(), *next; at; at = next) {
        PyObject *result = PyObject_CallFunction(emit, "iN", (int)at->level, decode_text(at->text));
        if (result) {
            Py_DECREF(result);
        } else if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
            interrupted = true;
            PyErr_Clear();
        } else {
            PyErr_WriteUnraisable(emit);
        }
        next = at->next;
        free(at);
    }
    if (interrupted) PyErr_SetInterrupt();
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(gil);
}
