/* The limits that a caller can set. The pool carries them, as it reaches every layer. */
#pragma once

#include "base/pool.h"

#define UL_ELEMENT_DEPTH UINT8_MAX /* the highest schema_depth: levels are bytes */

/* Fills in the defaults, and refuses a limit above its ceiling. */
unlay_status ul_limits_settle(unlay_limits *limits, unlay_error *error);

/* Fails if `amount` is past the pool's limit of that name. What follows `error` says what has the amount. */
#define ul_limit_check(pool, name, amount, error, ...)                                                                 \
    ((amount) <= ul_pool_limits(pool)->name                                                                            \
         ? UNLAY_OK                                                                                                    \
         : (ul_limit_passed(#name, ul_pool_limits(pool)->name, error, __VA_ARGS__), (unlay_status)UNLAY_ERR_LIMIT))

void ul_limit_passed(const char *name, size_t limit, unlay_error *error, const char *format, ...) UL_PRINTF(4)
    __attribute__((cold));
