/* Keyword arguments to the library's options. A new option is a row of a table at the end, and an entry
 * in unlay.Options or unlay.WriteOptions. */
#include "core.h"

typedef struct option option;
struct option {
    const char *name;
    size_t offset;
    /* Whatever `member` points to afterwards is appended to the list `owned`. */
    bool (*parse)(const option *self, PyObject *value, void *member, PyObject *owned);
    const char *choices; /* in the order of the enum */
};

static bool wrong_type(const option *self, const char *wanted, PyObject *value)
{
    PyObject *type = PyType_GetName(Py_TYPE(value));
    if (type) PyErr_Format(PyExc_TypeError, "%s takes %s, not %U", self->name, wanted, type);
    Py_XDECREF(type);
    return false;
}

/* Steals `object`, which may be NULL, and returns it borrowed. */
static PyObject *keep(PyObject *owned, PyObject *object)
{
    const bool kept = object && PyList_Append(owned, object) == 0;
    Py_XDECREF(object);
    return kept ? object : NULL;
}

static const char *text_of(const option *self, PyObject *value)
{
    if (!PyUnicode_Check(value)) {
        wrong_type(self, "str", value);
        return NULL;
    }
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(value, &size);
    if (!text || strlen(text) == (size_t)size) return text;
    raise_argument_error("%s has a NUL character in %R", self->name, value);
    return NULL;
}

static bool parse_text(const option *self, PyObject *value, void *member, PyObject *owned)
{
    const char *text = text_of(self, value);
    *(const char **)member = text;
    return text && PyList_Append(owned, value) == 0;
}

/* The items of any iterable but text, as a borrowed tuple. */
static PyObject *items_of(const option *self, PyObject *value, const char *wanted, PyObject *owned)
{
    const bool iterable = PySequence_Check(value) || PyType_GetSlot(Py_TYPE(value), Py_tp_iter);
    if (iterable && !PyUnicode_Check(value) && !PyBytes_Check(value)) return keep(owned, PySequence_Tuple(value));
    wrong_type(self, wanted, value);
    return NULL;
}

/* Has room for one more, so that an empty list has an address: NULL means all. */
static void *new_array(Py_ssize_t count, Py_ssize_t item_size, PyObject *owned)
{
    PyObject *storage = keep(owned, PyByteArray_FromStringAndSize(NULL, (count + 1) * item_size));
    return storage ? PyByteArray_AsString(storage) : NULL;
}

static bool parse_names(const option *self, PyObject *value, void *member, PyObject *owned)
{
    PyObject *items = items_of(self, value, "a list of names", owned);
    if (!items) return false;
    const Py_ssize_t count = PyTuple_Size(items);
    const char **names = new_array(count, sizeof *names, owned);
    if (!names) return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        names[i] = text_of(self, PyTuple_GetItem(items, i));
        if (!names[i]) return false;
    }
    *(unlay_names *)member = (unlay_names){names, (size_t)count};
    return true;
}

/* Negative if it fails. */
static Py_ssize_t number_of(const option *self, PyObject *value, Py_ssize_t least)
{
    if (PyBool_Check(value) || !PyIndex_Check(value)) {
        wrong_type(self, "an int", value);
        return -1;
    }
    const Py_ssize_t number = PyNumber_AsSsize_t(value, NULL); /* a huge upper bound is clamped */
    if (number >= least) return number;
    if (!PyErr_Occurred()) raise_argument_error("%s must be at least %zd, not %R", self->name, least, value);
    return -1;
}

static bool parse_size(const option *self, PyObject *value, void *member, PyObject *Py_UNUSED(owned))
{
    const Py_ssize_t number = number_of(self, value, 1);
    *(size_t *)member = (size_t)number;
    return number >= 0;
}

static bool parse_limit(const option *self, PyObject *value, void *whole, PyObject *Py_UNUSED(owned))
{
    unlay_scan_options *scan = whole;
    const Py_ssize_t number = number_of(self, value, 0);
    scan->has_limit = true;
    scan->limit = (uint64_t)number;
    return number >= 0;
}

/* The start and stop of a `range` or of a pair, as a borrowed tuple. */
static PyObject *ends_of(const option *self, PyObject *value, PyObject *owned)
{
    const bool is_range = PyRange_Check(value);
    PyObject *ends;
    if (is_range) {
        PyObject *step = keep(owned, PyObject_GetAttrString(value, "step"));
        if (!step) return NULL;
        if (PyNumber_AsSsize_t(step, NULL) != 1)
            return raise_argument_error("%s takes ranges with a step of 1, not %R", self->name, value);
        ends = keep(owned,
                    Py_BuildValue("NN", PyObject_GetAttrString(value, "start"), PyObject_GetAttrString(value, "stop")));
    } else {
        ends = items_of(self, value, "a list of (start, stop) pairs, each a tuple or a range", owned);
    }
    if (!ends || PyTuple_Size(ends) == 2) return ends;
    return raise_argument_error("%s takes (start, stop) pairs, not %R", self->name, value);
}

static bool parse_ranges(const option *self, PyObject *value, void *member, PyObject *owned)
{
    PyObject *items = PyRange_Check(value) ? keep(owned, PyTuple_Pack(1, value))
                                           : items_of(self, value, "a list of (start, stop) pairs", owned);
    if (!items) return false;
    const Py_ssize_t count = PyTuple_Size(items);
    unlay_row_range *ranges = new_array(count, sizeof *ranges, owned);
    if (!ranges) return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *ends = ends_of(self, PyTuple_GetItem(items, i), owned);
        const Py_ssize_t start = ends ? number_of(self, PyTuple_GetItem(ends, 0), 0) : -1;
        const Py_ssize_t stop = start < 0 ? -1 : number_of(self, PyTuple_GetItem(ends, 1), 0);
        if (stop < 0) return false;
        if (stop < start) {
            raise_argument_error("%s has %R, which stops before it starts", self->name, ends);
            return false;
        }
        ranges[i] = (unlay_row_range){start, stop};
    }
    *(unlay_row_ranges *)member = (unlay_row_ranges){ranges, (size_t)count};
    return true;
}

static bool parse_switch(const option *self, PyObject *value, void *member, PyObject *Py_UNUSED(owned))
{
    *(bool *)member = value == Py_True;
    return PyBool_Check(value) || wrong_type(self, "a bool", value);
}

static bool parse_opposite(const option *self, PyObject *value, void *member, PyObject *owned)
{
    const bool parsed = parse_switch(self, value, member, owned);
    *(bool *)member = !*(bool *)member;
    return parsed;
}

static bool parse_schema(const option *self, PyObject *value, void *member, PyObject *owned)
{
    if (!PyObject_HasAttrString(value, "__arrow_c_schema__"))
        return wrong_type(self, "an object with __arrow_c_schema__", value);
    PyObject *capsule = keep(owned, PyObject_CallMethod(value, "__arrow_c_schema__", NULL));
    const struct ArrowSchema *schema = capsule ? capsule_to_schema(capsule) : NULL;
    *(const struct ArrowSchema **)member = schema;
    return schema != NULL;
}

const char *path_of(PyObject *path, PyObject *owned)
{
    PyObject *encoded = keep(owned, PyUnicode_EncodeFSDefault(path));
    if (!encoded) return NULL;
    const char *text = PyBytes_AsString(encoded);
    if (strlen(text) == (size_t)PyBytes_Size(encoded)) return text;
    raise_argument_error("the path %R has a NUL character", path);
    return NULL;
}

static bool parse_path(const option *self, PyObject *value, void *member, PyObject *owned)
{
    if (!PyUnicode_Check(value) && !PyObject_HasAttrString(value, "__fspath__"))
        return wrong_type(self, "a path", value);
    PyObject *path = keep(owned, PyOS_FSPath(value));
    if (path && PyBytes_Check(path))
        path = keep(owned, PyUnicode_DecodeFSDefaultAndSize(PyBytes_AsString(path), PyBytes_Size(path)));
    const char *text = path ? path_of(path, owned) : NULL;
    *(const char **)member = text;
    return text != NULL;
}

bool parse_paths(PyObject *list, unlay_names *out, PyObject *owned)
{
    const Py_ssize_t count = PyList_Size(list);
    const char **paths = new_array(count, sizeof *paths, owned);
    if (!paths) return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        paths[i] = path_of(PyList_GetItem(list, i), owned);
        if (!paths[i]) return false;
    }
    *out = (unlay_names){paths, (size_t)count};
    return true;
}

static bool parse_threads(const option *self, PyObject *value, void *member, PyObject *owned)
{
    size_t threads = 0;
    if (!parse_size(self, value, &threads, owned)) return false;
    *(uint32_t *)member = threads < UNLAY_ALL_CORES ? (uint32_t)threads : UNLAY_ALL_CORES;
    return true;
}

static bool parse_choice(const option *self, PyObject *value, void *member, PyObject *Py_UNUSED(owned))
{
    const char *text = text_of(self, value);
    if (!text) return false;
    const char *choice = self->choices;
    for (unsigned number = 0; *choice; number++) {
        const size_t size = strcspn(choice, ",");
        if (size == strlen(text) && memcmp(choice, text, size) == 0) {
            memcpy(member, &number, sizeof number);
            return true;
        }
        choice += size + strspn(choice + size, ", ");
    }
    raise_argument_error("%s must be one of %s; not %R", self->name, self->choices, value);
    return false;
}

static bool parse_cipher(const option *self, PyObject *value, void *member, PyObject *owned)
{
    unsigned choice = 0;
    const bool parsed = parse_choice(self, value, &choice, owned);
    *(unlay_cipher *)member = choice ? UNLAY_AES_GCM_CTR : UNLAY_AES_GCM;
    return parsed;
}

static bool parse_level(const option *self, PyObject *value, void *member, PyObject *Py_UNUSED(owned))
{
    if (PyBool_Check(value) || !PyIndex_Check(value)) return wrong_type(self, "an int", value);
    const Py_ssize_t level = PyNumber_AsSsize_t(value, NULL);
    *(int32_t *)member = (int32_t)level;
    if (level < INT32_MIN || level > INT32_MAX) raise_argument_error("%s is out of range: %R", self->name, value);
    return !PyErr_Occurred();
}

static bool parse_page_version(const option *self, PyObject *value, void *member, PyObject *Py_UNUSED(owned))
{
    const Py_ssize_t version = number_of(self, value, 1);
    *(bool *)member = version == 2;
    if (version > 2) raise_argument_error("%s must be 1 or 2, not %R", self->name, value);
    return !PyErr_Occurred();
}

static bool parse_share(const option *self, PyObject *value, void *member, PyObject *Py_UNUSED(owned))
{
    if (!PyNumber_Check(value)) return wrong_type(self, "a float", value);
    const double share = *(double *)member = PyFloat_AsDouble(value);
    if (share > 0 && share < 1) return true;
    if (!PyErr_Occurred()) raise_argument_error("%s must be between 0 and 1, not %R", self->name, value);
    return false;
}

/* A mapping's (key, value) tuples, as a borrowed list. */
static PyObject *pairs_of(const option *self, PyObject *value, PyObject *owned)
{
    if (!PyObject_HasAttrString(value, "keys")) {
        wrong_type(self, "a mapping", value);
        return NULL;
    }
    PyObject *copy = keep(owned, PyDict_New());
    return copy && PyDict_Merge(copy, value, 1) == 0 ? keep(owned, PyDict_Items(copy)) : NULL;
}

static bool parse_limits(const option *self, PyObject *value, void *member, PyObject *owned)
{
    PyObject *pairs = pairs_of(self, value, owned);
    for (Py_ssize_t i = 0; pairs && i < PyList_Size(pairs); i++) {
        PyObject *pair = PyList_GetItem(pairs, i);
        const char *name = text_of(self, PyTuple_GetItem(pair, 0));
        const Py_ssize_t number = name ? number_of(self, PyTuple_GetItem(pair, 1), 1) : -1;
        unlay_error error;
        if (number < 0) return false;
        if (unlay_limits_set(member, name, (size_t)number, &error)) return raise_error(&error, NULL);
    }
    return pairs != NULL;
}

static bool encoding_of(const option *self, PyObject *value, unlay_encoding *out)
{
    const char *name = text_of(self, value);
    if (!name) return false;
    if (!unlay_encoding_from_name(name, out)) raise_argument_error("%s has the unknown encoding %R", self->name, value);
    return !PyErr_Occurred();
}

static bool parse_encodings(const option *self, PyObject *value, void *whole, PyObject *owned)
{
    PyObject *pairs = pairs_of(self, value, owned);
    if (!pairs) return false;
    const Py_ssize_t count = PyList_Size(pairs);
    unlay_column_encoding *encodings = new_array(count, sizeof *encodings, owned);
    if (!encodings) return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *pair = PyList_GetItem(pairs, i);
        encodings[i].column = text_of(self, PyTuple_GetItem(pair, 0));
        if (!encodings[i].column || !encoding_of(self, PyTuple_GetItem(pair, 1), &encodings[i].encoding)) return false;
    }
    unlay_write_options *write = whole;
    write->encodings = encodings;
    write->encoding_count = (size_t)count;
    return true;
}

static bool bytes_of(const option *self, PyObject *value, unlay_bytes *out)
{
    const bool is_bytes = PyBytes_Check(value);
    if (!is_bytes && !PyUnicode_Check(value)) return wrong_type(self, "str or bytes", value);
    Py_ssize_t size = is_bytes ? PyBytes_Size(value) : 0;
    const char *data = is_bytes ? PyBytes_AsString(value) : PyUnicode_AsUTF8AndSize(value, &size);
    *out = (unlay_bytes){(const uint8_t *)data, (size_t)size};
    return data != NULL;
}

static bool parse_bytes(const option *self, PyObject *value, void *member, PyObject *owned)
{
    return bytes_of(self, value, member) && PyList_Append(owned, value) == 0;
}

static bool parse_keys(const option *Py_UNUSED(self), PyObject *value, void *member, PyObject *owned)
{
    *(PyObject **)member = keep(owned, call_helper("unlay._keys", "KeyFinder", PyTuple_Pack(1, value)));
    return *(PyObject **)member != NULL;
}

static bool parse_object(const option *Py_UNUSED(self), PyObject *value, void *member, PyObject *owned)
{
    *(PyObject **)member = value;
    return PyList_Append(owned, value) == 0;
}

static bool parse_metadata(const option *self, PyObject *value, void *whole, PyObject *owned)
{
    PyObject *pairs = pairs_of(self, value, owned);
    if (!pairs) return false;
    const Py_ssize_t count = PyList_Size(pairs);
    unlay_key_value *entries = new_array(count, sizeof *entries, owned);
    if (!entries) return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *pair = PyList_GetItem(pairs, i);
        if (!bytes_of(self, PyTuple_GetItem(pair, 0), &entries[i].key) ||
            !bytes_of(self, PyTuple_GetItem(pair, 1), &entries[i].value))
            return false;
    }
    unlay_write_options *write = whole;
    write->metadata = entries;
    write->metadata_count = (size_t)count;
    return true;
}

#define MEMBER(name) #name, offsetof(options, scan.name)
#define OPENING(name) #name, offsetof(options, dataset.name)
#define WRITING(name) #name, offsetof(options, write.name)
#define WRITING_UNLESS(name) #name, offsetof(options, write.no_##name), parse_opposite

static const option for_opening[] = {
    {OPENING(threads), parse_threads, NULL},
    {"filesystem", offsetof(options, store), parse_object, NULL},
    {"limits", offsetof(options, limits), parse_limits, NULL},
    {OPENING(parallel_listing), parse_size, NULL},
    {OPENING(base_path), parse_path, NULL},
    {OPENING(partition_schema), parse_schema, NULL},
    {OPENING(merge_schema), parse_switch, NULL},
    {OPENING(respect_summary_files), parse_switch, NULL},
    {OPENING(ignore_corrupt_files), parse_switch, NULL},
    {"keys", offsetof(options, keys), parse_keys, NULL},
    {OPENING(aad_prefix), parse_bytes, NULL},
    {OPENING(skip_locked_columns), parse_switch, NULL},
};

static const option for_splitting = {"size", offsetof(options, split_size), parse_size, NULL};

static const option for_scanning[] = {
    {MEMBER(columns), parse_names, NULL},
    {MEMBER(dictionary), parse_names, NULL},
    {MEMBER(binary), parse_names, NULL},
    {MEMBER(batch_rows), parse_size, NULL},
    {MEMBER(batch_bytes), parse_size, NULL},
    {MEMBER(strings), parse_choice, "offsets, large, view"},
    {MEMBER(int96_unit), parse_choice, "auto, s, ms, us, ns"},
    {MEMBER(calendar), parse_choice, "auto, stored"},
    {MEMBER(read_ahead), parse_size, NULL},
    {MEMBER(filter), parse_text, NULL},
    {MEMBER(rows), parse_ranges, NULL},
    {MEMBER(row_numbers), parse_text, NULL},
    {"limit", offsetof(options, scan), parse_limit, NULL}, /* sets two members, so it is given the whole struct */
    {"pruning", offsetof(options, scan.no_pruning), parse_opposite, NULL},
    {MEMBER(schema), parse_schema, NULL},
    {MEMBER(match), parse_choice, "name, field_id, position"},
    {MEMBER(time_zone), parse_text, NULL},
    {MEMBER(binary_as_string), parse_switch, NULL},
};

static const option for_writing[] = {
    {WRITING(compression), parse_choice, "zstd, none, snappy, lz4, gzip, brotli"},
    {WRITING(compression_level), parse_level, NULL},
    {WRITING(threads), parse_threads, NULL},
    {"limits", offsetof(options, limits), parse_limits, NULL},
    {WRITING(row_group_rows), parse_size, NULL},
    {WRITING(row_group_bytes), parse_size, NULL},
    {WRITING(page_rows), parse_size, NULL},
    {WRITING(page_bytes), parse_size, NULL},
    {"page_version", offsetof(options, write.v2_pages), parse_page_version, NULL},
    {WRITING_UNLESS(dictionary), NULL},
    {WRITING(dictionary_bytes), parse_size, NULL},
    {"encodings", offsetof(options, write), parse_encodings, NULL},
    {WRITING_UNLESS(statistics), NULL},
    {WRITING_UNLESS(page_index), NULL},
    {WRITING_UNLESS(checksums), NULL},
    {WRITING(bloom_filters), parse_names, NULL},
    {WRITING(bloom_false_positives), parse_share, NULL},
    {WRITING_UNLESS(arrow_schema), NULL},
    {"metadata", offsetof(options, write), parse_metadata, NULL},
    {WRITING(timestamps), parse_choice, "as_given, int96, ms, us"},
    {WRITING(legacy_format), parse_switch, NULL},
    {WRITING_UNLESS(field_ids), NULL},
    {WRITING(spark_version), parse_text, NULL},
    {"keys", offsetof(options, keys), parse_keys, NULL},
    {WRITING(footer_key), parse_text, NULL},
    {WRITING(cipher), parse_cipher, "gcm, gcm_ctr"},
    {WRITING(aad_prefix), parse_bytes, NULL},
    {WRITING_UNLESS(stored_aad_prefix), NULL},
    {WRITING(plaintext_footer), parse_switch, NULL},
    {WRITING(clear_untagged), parse_switch, NULL},
    {WRITING(ignore_key_ids), parse_switch, NULL},
};

static const option *find(const option *rows, size_t count, PyObject *name)
{
    for (const option *row = rows; row < rows + count; row++)
        if (PyUnicode_CompareWithASCIIString(name, row->name) == 0) return row;
    return NULL;
}

static const option *find_for(const options *into, PyObject *name)
{
    if (into->writes) return find(for_writing, COUNT(for_writing), name);
    const option *row = into->opens_only ? NULL : find(for_scanning, COUNT(for_scanning), name);
    if (!row) row = find(for_opening, COUNT(for_opening), name);
    if (!row && into->split_size) row = find(&for_splitting, 1, name);
    return row;
}

static bool parse_option(PyObject *name, PyObject *value, options *into)
{
    const option *row = find_for(into, name);
    if (row) return value == Py_None || row->parse(row, value, (char *)into + row->offset, into->owned);
    if (into->opens_only && find(for_scanning, COUNT(for_scanning), name))
        PyErr_Format(PyExc_TypeError, "option %R is for scan and read; this call reads only footers", name);
    else PyErr_Format(PyExc_TypeError, "unknown option %R", name);
    return false;
}

bool parse_options(PyObject *given, options *into)
{
    into->scan.struct_size = sizeof into->scan;
    into->dataset.struct_size = sizeof into->dataset;
    into->write.struct_size = sizeof into->write;
    into->owned = PyList_New(0);
    if (!into->owned) return false;
    PyObject *name, *value;
    for (Py_ssize_t position = 0; PyDict_Next(given, &position, &name, &value);)
        if (!parse_option(name, value, into)) return false;
    into->scan.threads = into->dataset.threads;
    return true;
}
