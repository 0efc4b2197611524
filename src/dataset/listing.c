#include "dataset/listing.h"

#include <stdlib.h>

#include "dataset/filesystem.h"
#include "dataset/local.h"
#include "dataset/partitions.h"
#include "dataset/path.h"
#include "dataset/walk.h"

typedef struct {
    ul_walk walk;
    bool is_local;
    const char *base_path;
    ul_found *found;
    size_t count;
    unlay_error *error;
} lister;

static int compare_roots(const void *a, const void *b)
{
    return strcmp(((const ul_root *)a)->path, ((const ul_root *)b)->path);
}

static unlay_status make_roots(lister *self, unlay_names paths)
{
    ul_walk *walk = &self->walk;
    UL_TRY(ul_arena_new(walk->arena, paths.count, sizeof(ul_root), &walk->roots, self->error));
    for (size_t i = 0; i < paths.count; i++) {
        if (!paths.names[i]) return ul_fail(self->error, UNLAY_ERR_ARGUMENT, "path %zu is NULL", i);
        const ul_span path = ul_span_of(paths.names[i]);
        UL_TRY(ul_path_tidy(walk->arena, path, self->is_local, &walk->roots[i].path, self->error));
    }
    qsort(walk->roots, paths.count, sizeof(ul_root), compare_roots);
    for (size_t i = 0; i < paths.count; i++)
        if (!i || compare_roots(&walk->roots[walk->root_count - 1], &walk->roots[i]))
            walk->roots[walk->root_count++].path = walk->roots[i].path;
    const char *base_path = walk->options->base_path;
    if (!base_path) return UNLAY_OK;
    return ul_path_tidy(walk->arena, ul_span_of(base_path), self->is_local, &self->base_path, self->error);
}

static bool is_spelled_like(const char *path, const char *other)
{
    return (path[0] == '/') == (other[0] == '/') && !ul_path_climb_end(ul_span_of(path));
}

/* Paths are compared as text, which needs them to start from the same place and never to climb. */
static bool can_compare_paths(const lister *self)
{
    const ul_walk *walk = &self->walk;
    if (!self->is_local || (walk->root_count == 1 && !self->base_path)) return true;
    for (size_t i = 0; i < walk->root_count; i++)
        if (!is_spelled_like(walk->roots[i].path, walk->roots[0].path)) return false;
    return !self->base_path || is_spelled_like(self->base_path, walk->roots[0].path);
}

static unlay_status make_absolute(lister *self)
{
    ul_arena *arena = self->walk.arena;
    if (self->base_path) UL_TRY(ul_local_absolute(arena, self->base_path, &self->base_path, self->error));
    for (ul_root *root = self->walk.roots; root < self->walk.roots + self->walk.root_count; root++) {
        const char *base;
        UL_TRY(ul_arena_copy(arena, root->base, &root->base, self->error));
        UL_TRY(ul_local_absolute(arena, (const char *)root->base.data, &base, self->error));
        root->base = ul_span_of(base);
    }
    for (ul_found *file = self->found; file < self->found + self->count; file++) {
        UL_TRY(ul_path_join(arena, file->root->base, ul_span_of(file->path + file->below), &file->path, self->error));
        file->below = ul_path_name_offset(file->root->base);
    }
    return UNLAY_OK;
}

/* Of the finds of one file, the first is the one that is data and has the outermost base. */
static int compare_found(const void *left, const void *right)
{
    const ul_found *a = left, *b = right;
    const int order = strcmp(a->path, b->path);
    if (order) return order;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : (a->below > b->below) - (a->below < b->below);
}

static void sort_without_repeats(lister *self)
{
    if (self->count) qsort(self->found, self->count, sizeof(ul_found), compare_found);
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!kept || strcmp(self->found[kept - 1].path, self->found[i].path) != 0) self->found[kept++] = self->found[i];
    self->count = kept;
}

static unlay_status copy_files(const lister *self, ul_name_kind kind, ul_arena *arena, ul_data_files *out)
{
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) count += self->found[i].kind == kind;
    UL_TRY(ul_arena_new(arena, count, sizeof(ul_data_file), &out->files, self->error));
    for (const ul_found *file = self->found; out->count < count; file++) {
        if (file->kind != kind) continue;
        ul_span path;
        UL_TRY(ul_arena_copy(arena, ul_span_of(file->path), &path, self->error));
        out->files[out->count++] = (ul_data_file){.path = (const char *)path.data, .size = file->size};
    }
    return UNLAY_OK;
}

static unlay_status offset_below(const char *base_path, const char *path, size_t *out, unlay_error *error)
{
    *out = ul_path_name_offset(ul_span_of(base_path));
    if (!*out || (!strncmp(path, base_path, *out - 1) && path[*out - 1] == '/')) return UNLAY_OK;
    return ul_fail(error, UNLAY_ERR_ARGUMENT, "%s: it is not below base_path, which is %s", path, base_path);
}

static unlay_status find_partitions(const lister *self, ul_arena *arena, ul_listing *out)
{
    size_t *below, count = 0;
    UL_TRY(ul_arena_new(self->walk.arena, out->data.count, sizeof *below, &below, self->error));
    for (const ul_found *file = self->found; count < out->data.count; file++) {
        if (file->kind != UL_NAME_DATA) continue;
        below[count] = file->below;
        if (self->base_path) UL_TRY(offset_below(self->base_path, file->path, &below[count], self->error));
        count++;
    }
    return ul_partitions_find(out, below, self->walk.options->partition_schema, arena, self->error);
}

static unlay_status list(lister *self, unlay_names paths, ul_arena *arena, ul_listing *out)
{
    ul_walk *walk = &self->walk;
    UL_TRY(make_roots(self, paths));
    UL_TRY(ul_walk_run(walk, self->error));
    self->found = (ul_found *)walk->found.data;
    self->count = walk->found.size / sizeof(ul_found);
    if (self->count && !can_compare_paths(self)) UL_TRY(make_absolute(self));
    sort_without_repeats(self);
    UL_TRY(copy_files(self, UL_NAME_DATA, arena, &out->data));
    UL_TRY(copy_files(self, UL_NAME_METADATA, arena, &out->metadata));
    UL_TRY(copy_files(self, UL_NAME_COMMON_METADATA, arena, &out->common));

    const char *first = walk->roots[0].path, *others = walk->root_count > 1 ? " and the other paths" : "";
    if (!out->data.count)
        return ul_fail(self->error, UNLAY_ERR_IO, "%s%s: there are no data files%s", first, others,
                       self->count + walk->left_out ? ", only hidden, temporary, empty or summary ones" : "");
    UL_TRY(find_partitions(self, arena, out));
    out->is_named_file = walk->root_count == 1 && walk->roots->is_file;
    if (walk->folders || out->data.count > 1)
        ul_log(walk->context, UNLAY_LOG_DEBUG,
               "%s%s: listed %zu folders: %zu data files, %zu summary files, %zu partition columns; left out %zu "
               "hidden, temporary or empty entries",
               first, others, walk->folders, out->data.count, self->count - out->data.count,
               out->partitions.base.child_count, walk->left_out);
    return UNLAY_OK;
}

unlay_status ul_list(const unlay_context *context, unlay_names paths, const unlay_dataset_options *options,
                     ul_arena *arena, ul_listing *out, unlay_error *error)
{
    *out = (ul_listing){0};
    if (!paths.count) return ul_fail(error, UNLAY_ERR_ARGUMENT, "no path is given");
    const unlay_filesystem *filesystem = &options->filesystem;
    if (!filesystem->list != !filesystem->describe)
        return ul_fail(error, UNLAY_ERR_ARGUMENT, "a filesystem needs both describe and list");
    ul_arena scratch = {.pool = arena->pool};
    lister self = {.walk = {.context = context, .options = options, .arena = &scratch},
                   .is_local = ul_filesystem_is_local(filesystem),
                   .error = error};
    const unlay_status status = list(&self, paths, arena, out);
    ul_walk_release(&self.walk);
    ul_arena_release(&scratch);
    return status;
}
