/* A predicate to a condition. Neighbouring tests of one leaf are joined into one set of its values. */
#include <stdlib.h>

#include "base/builder.h"
#include "base/lookup.h"
#include "base/text.h"
#include "filter/condition.h"
#include "filter/literal.h"

typedef struct {
    const ul_field *root;
    bool partitions_only;
    ul_arena *arena;
    unlay_error *error;
    ul_builder terms;      /* of the groups that are still open */
    ul_lookup directories; /* by the address of their struct */
} binder;

/* A condition; or while `field` is set, values of it that others may still join. */
typedef struct {
    ul_condition condition;
    const ul_field *field;
    ul_domain domain;
    ul_set set;
    bool accepts_null;
    bool compares_numbers; /* so even an empty or full set is tested: a file may hold values that the type does not */
} term;

static const char *fault_in(const unlay_predicate *p)
{
    if ((unsigned)p->op > UNLAY_IS_NULL) return "an unknown operator";
    if (p->op <= UNLAY_NOT)
        return (p->child_count && !p->children) || (p->op == UNLAY_NOT && p->child_count != 1)
                   ? "the wrong number of children"
                   : NULL;
    if (!p->path || !p->path_length) return "no column";
    for (size_t i = 0; i < p->path_length; i++)
        if (!p->path[i]) return "no column";
    const size_t count = p->literal_count, usual = p->op == UNLAY_IS_NULL ? 0 : p->op == UNLAY_BETWEEN ? 2 : 1;
    if ((count && !p->literals) || (count != usual && p->op != UNLAY_IN && (p->op != UNLAY_LIKE || count != 2)))
        return "the wrong number of literals";
    return NULL;
}

unlay_status ul_predicate_check(const unlay_predicate *p, size_t depth, ul_pool *pool, unlay_error *error)
{
    const char *fault = fault_in(p);
    if (fault) return ul_fail(error, UNLAY_ERR_ARGUMENT, "a part of the predicate has %s", fault);
    /* One pair of brackets can make three levels, and there are up to six outside all. */
    UL_TRY(ul_limit_check(pool, filter_depth, (ul_max(depth, 4) - 4) / 3, error, "the predicate nests too deep"));
    for (size_t i = 0; p->op <= UNLAY_NOT && i < p->child_count; i++)
        UL_TRY(ul_predicate_check(&p->children[i], depth + 1, pool, error));
    return UNLAY_OK;
}

/* The fields of one struct that have one name. */
typedef struct {
    const ul_field *field; /* the first */
    bool has_twin, is_partition;
} member;

typedef struct {
    const ul_field *parent;
    ul_lookup members;
} directory;

static unlay_status list_members(binder *b, const ul_field *parent, directory **out)
{
    member *members;
    UL_TRY(ul_arena_new(b->arena, parent->base.child_count, sizeof *members, &members, b->error));
    UL_TRY(ul_arena_new(b->arena, 1, sizeof **out, out, b->error));
    directory *made = *out;
    made->parent = parent;
    for (size_t i = 0; i < parent->base.child_count; i++) {
        const ul_field *field = ul_field_child(parent, i);
        const ul_span name = ul_span_of(field->base.name);
        member *twin = ul_lookup_find(&made->members, name);
        members[i] = (member){field, false, field->partition};
        if (twin) *twin = (member){twin->field, true, twin->is_partition || field->partition};
        else UL_TRY(ul_lookup_add(&made->members, b->arena, name, &members[i], b->error));
    }
    return ul_lookup_add(&b->directories, b->arena, (ul_span){(const uint8_t *)&made->parent, sizeof(void *)}, made,
                         b->error);
}

/* *out is NULL if no field has the name. */
static unlay_status look_up(binder *b, const ul_field *parent, const char *name, const member **out)
{
    directory *found = ul_lookup_find(&b->directories, (ul_span){(const uint8_t *)&parent, sizeof(void *)});
    if (!found) UL_TRY(list_members(b, parent, &found));
    *out = ul_lookup_find(&found->members, ul_span_of(name));
    return UNLAY_OK;
}

static unlay_status find_member(binder *b, const ul_field *parent, const char *name, const ul_field **out)
{
    if (parent->base.type.id != UNLAY_TYPE_STRUCT)
        return ul_fail(b->error, UNLAY_ERR_ARGUMENT, "\"%.200s\" is of type %s, and a filter reaches only into structs",
                       parent->base.name, unlay_type_name((int)parent->base.type.id));
    const member *found;
    UL_TRY(look_up(b, parent, name, &found));
    if (found) {
        *out = found->field;
        return found->has_twin ? ul_fail(b->error, UNLAY_ERR_ARGUMENT, "several fields are named \"%.200s\"", name)
                               : UNLAY_OK;
    }
    size_t least = SIZE_MAX;
    const char *nearest = "";
    for (size_t i = 0; i < parent->base.child_count; i++) {
        const size_t distance = ul_text_distance(ul_span_of(parent->base.children[i]->name), ul_span_of(name));
        if (distance < least) nearest = parent->base.children[i]->name;
        least = ul_min(least, distance);
    }
    return ul_fail(b->error, UNLAY_ERR_ARGUMENT, "no field is named \"%.200s\"; the nearest is \"%.200s\"", name,
                   nearest);
}

static ul_condition presence(const ul_field *field, bool wants_null)
{
    return (ul_condition){.kind = wants_null ? UL_ABSENT : UL_PRESENT, .field = field};
}

/* Makes the term's condition. */
static unlay_status settle(binder *b, term *t, const ul_like *like, bool wants_match)
{
    const ul_field *field = t->field;
    t->field = NULL;
    if (!field) return UNLAY_OK;
    if (!like && !t->compares_numbers && (!t->set.count || ul_set_is_full(t->set, t->domain))) {
        t->condition = t->accepts_null == (t->set.count > 0) ? ul_condition_constant(t->accepts_null)
                                                             : presence(field, t->accepts_null);
        return UNLAY_OK;
    }
    t->condition = (ul_condition){.kind = UL_VALUE, .field = field, .accepts_null = t->accepts_null};
    return ul_test_new(t->domain, t->set, like, wants_match, b->arena, &t->condition.test, b->error);
}

static unlay_status bind_like(binder *b, const unlay_predicate *p, bool negated, term *t)
{
    const unlay_type_id type = t->field->base.type.id;
    if (t->domain.width)
        return ul_fail(b->error, UNLAY_ERR_ARGUMENT, "its type is %s, and LIKE needs strings",
                       unlay_type_name((int)type));
    for (size_t i = 0; i < p->literal_count; i++) {
        if (p->literals[i].kind == UNLAY_LITERAL_NULL) return UNLAY_OK;
        if (p->literals[i].kind != UNLAY_LITERAL_STRING)
            return ul_fail(b->error, UNLAY_ERR_ARGUMENT, "LIKE takes a string");
    }
    ul_like *like;
    UL_TRY(ul_arena_new(b->arena, 1, sizeof *like, &like, b->error));
    UL_TRY(ul_like_compile(p->literals[0].text, p->literal_count > 1 ? p->literals[1].text : (ul_span){0},
                           type == UNLAY_TYPE_STRING, b->arena, like, b->error));
    if (like->range_decides || !negated) UL_TRY(ul_set_of_ranges(&like->range, 1, b->arena, &t->set, b->error));
    if (negated) UL_TRY(ul_set_invert(&t->set, t->domain, b->arena, b->error));
    return like->range_decides ? UNLAY_OK : settle(b, t, like, !negated);
}

static unlay_status check_zones(const binder *b, const unlay_predicate *p, const ul_field *field)
{
    const unlay_type *type = &field->base.type;
    const bool is_wall_clock =
        type->id == UNLAY_TYPE_DATE || (type->id == UNLAY_TYPE_TIMESTAMP && !type->time_zone && !field->is_int96);
    for (size_t i = 0; is_wall_clock && i < p->literal_count; i++)
        if (ul_literal_is_instant(&p->literals[i]))
            return ul_fail(b->error, UNLAY_ERR_ARGUMENT,
                           "it holds wall-clock times, so write the value with no offset or Z");
    return UNLAY_OK;
}

static unlay_status bind_comparison(binder *b, const unlay_predicate *p, bool negated, term *t)
{
    const ul_key_range everything = {ul_key_least(t->domain), {0}};
    size_t count = p->literal_count;
    ul_key_range *ranges;
    UL_TRY(check_zones(b, p, t->field));
    UL_TRY(ul_arena_new(b->arena, count, sizeof *ranges, &ranges, b->error));
    for (size_t i = 0; i < count; i++) {
        if (p->literals[i].kind != UNLAY_LITERAL_NULL)
            UL_TRY(ul_literal_range(&p->literals[i], &t->field->base, b->arena, &ranges[i], b->error));
        /* NULL makes no row true and none false, so it counts as whichever is then left out. */
        else if (p->op != UNLAY_IN && !(p->op == UNLAY_BETWEEN && negated)) return UNLAY_OK;
        else if (negated) ranges[i] = everything;
    }
    switch (p->op) {
    case UNLAY_NOT_EQUAL: negated = !negated; break;
    case UNLAY_LESS: *ranges = (ul_key_range){everything.start, ranges->start}; break;
    case UNLAY_LESS_EQUAL: ranges->start = everything.start; break;
    case UNLAY_GREATER: *ranges = (ul_key_range){ranges->stop, everything.stop}; break;
    case UNLAY_GREATER_EQUAL: ranges->stop = everything.stop; break;
    case UNLAY_BETWEEN: ranges->stop = ranges[--count].stop; break;
    default: break;
    }
    t->compares_numbers = t->domain.width;
    UL_TRY(ul_set_of_ranges(ranges, count, b->arena, &t->set, b->error));
    return negated ? ul_set_invert(&t->set, t->domain, b->arena, b->error) : UNLAY_OK;
}

static unlay_status bind_test(binder *b, const unlay_predicate *p, bool negated, term *t)
{
    const ul_field *field = b->root;
    *t = (term){.condition = ul_condition_constant(true)};
    if (b->partitions_only) {
        const member *column;
        UL_TRY(look_up(b, field, p->path[0], &column));
        if (!column || !column->is_partition) return UNLAY_OK;
    }
    for (size_t i = 0; i < p->path_length; i++) UL_TRY(find_member(b, field, p->path[i], &field));
    /* Even a null is not in an empty list. */
    if (p->op == UNLAY_IN && !p->literal_count) {
        t->condition = ul_condition_constant(negated);
        return UNLAY_OK;
    }
    *t = (term){.field = field};
    if (!ul_domain_of(&field->base.type, &t->domain)) {
        *t = (term){.condition = p->op == UNLAY_IS_NULL ? presence(field, !negated) : ul_condition_constant(false)};
        if (p->op == UNLAY_IS_NULL || field->base.type.id == UNLAY_TYPE_NULL) return UNLAY_OK;
        return ul_fail(b->error, UNLAY_ERR_ARGUMENT, "its type is %s, which only IS NULL can test",
                       unlay_type_name((int)field->base.type.id));
    }
    if (p->op != UNLAY_IS_NULL) return (p->op == UNLAY_LIKE ? bind_like : bind_comparison)(b, p, negated, t);
    t->accepts_null = !negated;
    return negated ? ul_set_invert(&t->set, t->domain, b->arena, b->error) : UNLAY_OK;
}

static unlay_status invert(binder *b, term *t)
{
    t->accepts_null = !t->accepts_null;
    return ul_set_invert(&t->set, t->domain, b->arena, b->error);
}

/* Leaves in the first term the union of all of them, or their intersection. */
static unlay_status join(binder *b, term *terms, size_t count, bool intersect)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (intersect) UL_TRY(invert(b, &terms[i]));
        total += ul_set_range_count(terms[i].set);
        terms->accepts_null |= terms[i].accepts_null;
        terms->compares_numbers |= terms[i].compares_numbers;
    }
    ul_key_range *ranges;
    UL_TRY(ul_arena_new(b->arena, total, sizeof *ranges, &ranges, b->error));
    for (size_t i = 0, at = 0; i < count; i++)
        for (size_t k = 0; k < ul_set_range_count(terms[i].set); k++) ranges[at++] = ul_set_range(terms[i].set, k);
    UL_TRY(ul_set_of_ranges(ranges, total, b->arena, &terms->set, b->error));
    return intersect ? invert(b, terms) : UNLAY_OK;
}

static int by_field(const void *a, const void *b)
{
    const uintptr_t left = (uintptr_t)((const term *)a)->field, right = (uintptr_t)((const term *)b)->field;
    return (left > right) - (left < right);
}

static unlay_status close_group(binder *b, term *terms, size_t count, bool is_all, term *out)
{
    size_t kept = 0;
    qsort(terms, count, sizeof *terms, by_field);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && terms[first].field && terms[end].field == terms[first].field;) end++;
        if (end - first > 1) UL_TRY(join(b, terms + first, end - first, is_all));
        terms[kept++] = terms[first];
    }
    if (kept == 1) {
        *out = *terms;
        return UNLAY_OK;
    }
    ul_condition *children;
    UL_TRY(ul_arena_new(b->arena, kept, sizeof *children, &children, b->error));
    for (size_t i = 0; i < kept; i++) {
        UL_TRY(settle(b, &terms[i], NULL, false));
        children[i] = terms[i].condition;
    }
    *out = (term){.condition = ul_condition_group(is_all ? UL_ALL : UL_ANY, children, kept)};
    return UNLAY_OK;
}

/* Pushes what the predicate adds to a group of the given kind. */
static unlay_status push_terms(binder *b, const unlay_predicate *p, bool negated, bool is_all)
{
    for (; p->op == UNLAY_NOT; p = p->children) negated = !negated;
    term made;
    if (p->op > UNLAY_NOT) {
        const unlay_status status = bind_test(b, p, negated, &made);
        if (status && p->position)
            ul_error_place(b->error, "filter, position %zu, column %.200s", p->position, p->path[p->path_length - 1]);
        else if (status) ul_error_place(b->error, "filter, column %.200s", p->path[p->path_length - 1]);
        UL_TRY(status);
    } else {
        const bool own_is_all = (p->op == UNLAY_AND) != negated;
        const size_t mark = b->terms.size;
        for (size_t i = 0; i < p->child_count; i++) UL_TRY(push_terms(b, &p->children[i], negated, own_is_all));
        if (own_is_all == is_all) return UNLAY_OK;
        UL_TRY(close_group(b, (term *)(void *)(b->terms.data + mark), (b->terms.size - mark) / sizeof made, own_is_all,
                           &made));
        b->terms.size = mark;
    }
    return ul_builder_append(&b->terms, b->arena->pool, &made, sizeof made, b->error);
}

unlay_status ul_filter_bind(const unlay_predicate *predicate, const ul_field *root, bool partitions_only,
                            ul_arena *arena, ul_condition *out, unlay_error *error)
{
    binder b = {.root = root, .partitions_only = partitions_only, .arena = arena, .error = error};
    term all = {0};
    unlay_status status = ul_builder_reserve(&b.terms, arena->pool, sizeof all, error);
    if (!status) status = push_terms(&b, predicate, false, true);
    if (!status) status = close_group(&b, (term *)(void *)b.terms.data, b.terms.size / sizeof all, true, &all);
    if (!status) status = settle(&b, &all, NULL, false);
    *out = all.condition;
    ul_builder_release(&b.terms);
    return status;
}

ul_condition ul_condition_group(ul_condition_kind kind, ul_condition *children, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (children[i].kind > UL_ANY || children[i].child_count) children[kept++] = children[i];
        else if (children[i].kind != kind) return children[i];
    }
    return kept == 1 ? *children : (ul_condition){.kind = kind, .children = children, .child_count = kept};
}
