/* A pool for each test, and an arena on it. */
#pragma once

#include "base/arena.h"
#include "common.h"

static unlay_error error;
static ul_arena arena;

static void open_arena(void) { assert_ok(ul_pool_create(&(unlay_context_options){0}, &arena.pool, &error)); }

static void close_arena(void)
{
    ul_arena_release(&arena);
    ul_pool_close(arena.pool);
}
