/* Python runs a signal's handler only between its own instructions, and one call of the library can take seconds. So
 * for that time, a handler ahead of Python's lets Ctrl-C cancel the writer or the scan. */
#include "core.h"

#include <signal.h>

static struct sigaction pythons;
static bool is_watching;
static _Atomic(unlay_writer *) target;
static _Atomic(unlay_scan *) target_scan;
static const PyObject *target_store; /* of that scan */
static atomic_bool was_pressed;
static atomic_int running_handlers;

static void on_interrupt(int number)
{
    atomic_fetch_add(&running_handlers, 1);
    PyErr_SetInterruptEx(number);
    atomic_store(&was_pressed, true);
    unlay_writer *writer = atomic_load(&target);
    if (writer) unlay_writer_cancel(writer);
    unlay_scan *scan = atomic_load(&target_scan);
    if (scan) unlay_scan_cancel(scan);
    atomic_fetch_sub(&running_handlers, 1);
}

bool interrupt_watch(void)
{
    if (is_watching) return false;
    struct sigaction ours = {.sa_handler = on_interrupt, .sa_flags = SA_ONSTACK};
    sigemptyset(&ours.sa_mask);
    atomic_store(&was_pressed, false);
    is_watching = sigaction(SIGINT, &ours, &pythons) == 0;
    return is_watching;
}

/* A handler on another thread may still hold the last target. */
static void await_handlers(void)
{
    while (atomic_load(&running_handlers)) {
    }
}

bool interrupt_aim(unlay_writer *writer)
{
    atomic_store(&target, writer);
    await_handlers();
    return atomic_exchange(&was_pressed, false);
}

void interrupt_unwatch(void)
{
    /* A callback may have set another handler, which then stays. */
    struct sigaction found;
    if (sigaction(SIGINT, &pythons, &found) == 0 && found.sa_handler != on_interrupt) sigaction(SIGINT, &found, NULL);
    is_watching = false;
}

bool interrupt_watch_scan(const source *from, unlay_scan *scan)
{
    static PyObject *raises_here; /* kept, since a loop asks for every batch */
    if (!raises_here) raises_here = find_helper("unlay._signals", "ctrl_c_raises_here");
    PyObject *answer = raises_here ? PyObject_CallNoArgs(raises_here) : NULL;
    if (answer == Py_True && interrupt_watch()) {
        target_store = from->store;
        atomic_store(&target_scan, scan);
    }
    Py_XDECREF(answer);
    return answer != NULL;
}

void interrupt_unwatch_scan(const unlay_scan *scan)
{
    if (atomic_load(&target_scan) != scan) return;
    atomic_store(&target_scan, NULL);
    target_store = NULL;
    await_handlers();
    interrupt_unwatch();
}

PyObject *module_is_interrupted(PyObject *Py_UNUSED(module), PyObject *store)
{
    return PyBool_FromLong(store == target_store && atomic_load(&was_pressed));
}
