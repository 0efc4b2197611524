/* pandas keeps its columns' types in a schema's metadata, and forces them on whatever arrays it is given: a wall-clock
 * time would be taken for an instant in UTC. */
#pragma once

#include "schema/node.h"

/* Makes a finished draft's metadata say nothing about the types of the columns that are retyped. */
unlay_status ul_pandas_forget_retyped(ul_draft *draft);
