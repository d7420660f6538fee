/* A board file's "waits" and "plumbing": what the functions on a stack say of a thread. */
#pragma once

#include "catalog/catalog.h"

struct wait_rule {
	const char **functions; /* globs; NULL ends the list */
	const char *kind;	/* of cause */
	const char *detail;	/* what is waited for, or NULL */
	ptrdiff_t rank;		/* of a stack's rules, the lowest counts */
};

/* The first rule that names the function, or NULL. */
const struct wait_rule *catalog_wait_rule(const struct catalog *catalog, const char *function);
/* Whether the code serves any program, and so says little of this one. Either may be NULL. */
bool catalog_is_plumbing(const struct catalog *catalog, const char *function, const char *object);
