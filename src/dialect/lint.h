/* The rules that need a whole catalog, whatever language its items came in. */
#pragma once

#include "dialect/description.h"

/* Checks the items of users' files, then sorts all findings by file and line, without repeats. */
int lint_catalog(struct catalog *catalog, struct diagnostics *diagnostics, struct error *error);
