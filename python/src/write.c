/* unlay.write: a producer's batches to a path, or to a callable that has a `name` and takes bytes. */
#include "core.h"

#include <errno.h>

typedef struct write_job {
    struct ArrowArrayStream *stream; /* or else the schema and one array; capsules own all three */
    const struct ArrowSchema *schema;
    struct ArrowArray *array;
    struct ArrowSchema stream_schema;
    int stream_error;

    const char *path;
    PyObject *sink;
    unlay_writer *writer;
    unlay_error error;
    PyObject *exception; /* from the sink, the keys or a signal's handler */

    PyThreadState *thread;
    int64_t next_signal_check;
    bool watches_interrupt;
    bool interrupted; /* by Ctrl-C, or by a signal's handler that raised */
} write_job;

static int call_sink(void *user, const uint8_t *bytes, size_t size)
{
    write_job *job = user;
    PyEval_RestoreThread(job->thread);
    PyObject *result = PyObject_CallFunction(job->sink, "y#", bytes, (Py_ssize_t)size);
    if (!result) keep_exception(&job->exception);
    Py_XDECREF(result);
    job->thread = PyEval_SaveThread();
    return result ? 0 : EIO;
}

/* The functions from here to `run` are called without the GIL. */

/* Returns whether Ctrl-C has been pressed since the last call. */
static bool aim(const write_job *job, unlay_writer *writer) { return job->watches_interrupt && interrupt_aim(writer); }

static void check_signals(write_job *job)
{
    PyEval_RestoreThread(job->thread);
    log_flush();
    job->interrupted = PyErr_CheckSignals() != 0;
    if (job->interrupted) keep_exception(&job->exception);
    job->thread = PyEval_SaveThread();
    job->next_signal_check = now_ns() + SIGNAL_CHECK_NS;
}

static bool open_writer(write_job *job, unlay_context *context, const unlay_write_options *settings)
{
    if (job->stream) {
        job->stream_error = job->stream->get_schema(job->stream, &job->stream_schema);
        if (job->stream_error) return false;
        job->schema = &job->stream_schema;
    }
    const unlay_sink sink = {call_sink, job};
    return job->path ? !unlay_writer_open(context, job->path, job->schema, settings, &job->writer, &job->error)
                     : !unlay_writer_open_sink(context, &sink, job->schema, settings, &job->writer, &job->error);
}

static bool next_batch(write_job *job, struct ArrowArray *out)
{
    if (job->stream) {
        job->stream_error = job->stream->get_next(job->stream, out);
    } else {
        *out = *job->array;
        job->array->release = NULL;
    }
    return !job->stream_error;
}

/* Writes a batch, or at the end the footer, and returns whether there is more to do. */
static bool step(write_job *job)
{
    struct ArrowArray batch = {0};
    if (!next_batch(job, &batch)) return false;
    const bool ended = !batch.release;
    /* A producer may have caught Ctrl-C and gone on, so up to here it is for Python to say. */
    if (aim(job, job->writer) || ended || now_ns() >= job->next_signal_check) check_signals(job);
    if (job->interrupted) {
        if (!ended) batch.release(&batch);
        return false;
    }
    const unlay_status status =
        ended ? unlay_writer_finish(job->writer, &job->error) : unlay_writer_write(job->writer, &batch, &job->error);
    job->interrupted = aim(job, NULL);
    return !status && !ended && !job->interrupted;
}

static void run(write_job *job, unlay_context *context, const unlay_write_options *settings)
{
    for (bool goes_on = open_writer(job, context, settings); goes_on;) goes_on = step(job);
    if (aim(job, NULL)) job->interrupted = true;
    unlay_writer_close(job->writer);
    if (job->stream_schema.release) job->stream_schema.release(&job->stream_schema);
}

static PyObject *raise_stream_error(const write_job *job)
{
    const char *text = job->stream->get_last_error(job->stream);
    const unlay_status status = job->stream_error == ENOMEM ? UNLAY_ERR_MEMORY
                                : job->stream_error == EIO  ? UNLAY_ERR_IO
                                                            : UNLAY_ERR_VALUE;
    return raise_status("from_status", status,
                        PyUnicode_FromFormat("the data to write could not be read: %s",
                                             text && *text ? text : strerror(job->stream_error)),
                        0, NULL);
}

static PyObject *outcome(const write_job *job)
{
    if (job->interrupted) {
        if (PyErr_CheckSignals()) return NULL;
        if (job->exception) PyErr_SetObject((PyObject *)Py_TYPE(job->exception), job->exception);
        else PyErr_SetNone(PyExc_KeyboardInterrupt); /* the producer turned it into its own error */
        return NULL;
    }
    if (job->stream_error) return raise_stream_error(job);
    if (!job->error.status) return Py_NewRef(Py_None);
    return raise_status("from_write_status", job->error.status, decode_text(job->error.message), job->error.os_error,
                        job->exception);
}

/* From a stream's capsule, or the pair of a schema's and an array's. */
static bool take_data(write_job *job, PyObject *exported)
{
    PyObject *schema, *array;
    if (!PyTuple_Check(exported)) job->stream = PyCapsule_GetPointer(exported, "arrow_array_stream");
    else if (PyArg_ParseTuple(exported, "OO", &schema, &array) && (job->schema = capsule_to_schema(schema)))
        job->array = PyCapsule_GetPointer(array, "arrow_array");
    if (!job->stream && !job->array) return false;
    if (job->stream ? job->stream->release != NULL : job->array->release != NULL) return true;
    raise_argument_error("the data has been consumed already");
    return false;
}

static bool take_destination(write_job *job, PyObject *destination, options *asked)
{
    if (PyUnicode_Check(destination)) return (job->path = path_of(destination, asked->owned)) != NULL;
    job->sink = destination;
    PyObject *name = PyObject_GetAttrString(destination, "name");
    if (name) asked->write.name = path_of(name, asked->owned);
    Py_XDECREF(name);
    return asked->write.name != NULL;
}

PyObject *module_write(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *export, *destination, *given, *exported = NULL, *result = NULL;
    int stops_on_interrupt;
    if (!PyArg_ParseTuple(arguments, "OOO!p", &export, &destination, &PyDict_Type, &given, &stops_on_interrupt))
        return NULL;
    write_job job = {0};
    options asked = {.writes = true};
    /* The options come first, so that a mistake in them does not use up a stream. */
    if (parse_options(given, &asked) && take_destination(&job, destination, &asked) && log_follow_level())
        exported = PyObject_CallNoArgs(export);
    unlay_context *context = exported && take_data(&job, exported) ? context_for(&asked) : NULL;
    if (context) {
        key_source keys = {asked.keys, &job.exception};
        asked.write.keys = keys_of(&keys);
        job.watches_interrupt = stops_on_interrupt && interrupt_watch();
        job.thread = PyEval_SaveThread();
        run(&job, context, &asked.write);
        PyEval_RestoreThread(job.thread);
        if (job.watches_interrupt) interrupt_unwatch();
        result = outcome(&job);
    }
    /* A producer's release may run Python code, which must not find an exception set. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(exported);
    Py_XDECREF(job.exception);
    end_call(NULL, &asked);
    PyErr_Restore(type, value, traceback);
    return result;
}
