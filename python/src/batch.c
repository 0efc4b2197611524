/* unlay.Batch: one record batch, which any number of consumers share. */
#include "core.h"

typedef struct batch_object {
    PyObject ob_base;
    PyObject *schema;
    struct ArrowArray array;
} batch_object;

PyObject *batch_new(PyObject *schema, struct ArrowArray *array)
{
    batch_object *self = (batch_object *)PyType_GenericAlloc(batch_type, 0);
    if (!self) {
        array->release(array);
        return NULL;
    }
    self->schema = Py_NewRef(schema);
    self->array = *array;
    return &self->ob_base;
}

static PyObject *export_schema(batch_object *self, PyObject *Py_UNUSED(unused))
{
    return schema_to_capsule(schema_arrow(self->schema));
}

static PyObject *export_array(batch_object *self, PyObject *arguments, PyObject *keywords)
{
    if (!parse_export_arguments(self->schema, arguments, keywords)) return NULL;
    PyObject *schema = export_schema(self, NULL);
    return schema ? Py_BuildValue("NN", schema, array_to_capsule(&self->array)) : NULL;
}

static PyObject *export_stream(batch_object *self, PyObject *arguments, PyObject *keywords)
{
    return parse_export_arguments(self->schema, arguments, keywords) ? stream_of_one(self->schema, &self->array) : NULL;
}

static PyObject *get_schema(batch_object *self, void *Py_UNUSED(unused)) { return Py_NewRef(self->schema); }
static PyObject *get_names(batch_object *self, void *Py_UNUSED(unused)) { return schema_names(self->schema); }
static PyObject *get_rows(batch_object *self, void *Py_UNUSED(unused))
{
    return PyLong_FromLongLong(self->array.length);
}
static Py_ssize_t length(batch_object *self) { return self->array.length; }
static PyObject *describe(batch_object *self) { return show_rows("Batch", self->schema, &self->array, 1); }

static void destroy(batch_object *self)
{
    self->array.release(&self->array);
    Py_DECREF(self->schema);
    free_object(&self->ob_base);
}

static PyMethodDef methods[] = {
    {"__arrow_c_schema__", (PyCFunction)export_schema, METH_NOARGS, "The schema, as an Arrow PyCapsule."},
    {"__arrow_c_array__", (PyCFunction)(void (*)(void))export_array, METH_VARARGS | METH_KEYWORDS,
     "The schema and a struct array of the columns, as Arrow PyCapsules. No value is copied."},
    {"__arrow_c_stream__", (PyCFunction)(void (*)(void))export_stream, METH_VARARGS | METH_KEYWORDS,
     "A stream of this one batch, as an Arrow PyCapsule. No value is copied."},
    {0},
};

static PyGetSetDef properties[] = {
    {"num_rows", (getter)get_rows, NULL, "The number of rows.", NULL},
    {"schema", (getter)get_schema, NULL, "The columns and their types.", NULL},
    {"column_names", (getter)get_names, NULL, "The names of the top-level columns.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Some rows, from iterating over a Scan or a Table. It stays valid after they are gone."},
    {Py_tp_dealloc, destroy},
    {Py_tp_repr, describe},
    {Py_mp_length, length},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

PyType_Spec batch_spec = {"unlay.Batch", sizeof(batch_object), 0, SEALED_TYPE, slots};
