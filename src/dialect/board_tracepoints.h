/* A board file's "tracepoints": what a kernel event means for a task or a counter. */
#pragma once

#include "dialect/board_series.h"

enum { ROLE_MAX_FIELDS = 16 };

enum role_kind { ROLE_SUBMIT, ROLE_BEGIN, ROLE_END, ROLE_WAIT, ROLE_SAMPLE };

/* Lists of strings end in NULL, and may be NULL. docs/adding-a-board.md explains the members. */
struct role {
	enum role_kind kind;
	const char *system;
	const char *event;
	const char **texts; /* patterns for the event's text, or NULL if its labels will do */
	const char *fields[ROLE_MAX_FIELDS + 1]; /* all that the members below use */
	bool live;
	const char *json; /* of a user's role, as a stream's layout holds it; else NULL */

	/* Tasks. */
	const char *family;
	const char **key;
	bool key_reused;
	const char **alias;
	const char *engine;
	bool is_ring;
	const char **entity;
	const char **in_flight;
	const char *device;
	const struct named_list *part_of; /* hardware, and globs of its engines */
	const char *method;
	const char **fence;    /* its context and number: signalled, or by ROLE_WAIT awaited */
	const char **producer; /* the key of the task that is awaited */
	const char **ticks;    /* the engine's clock: now, or for ROLE_END at the begin and end */
	uint64_t tick_rate;

	/* Samples. */
	struct series_rule series;
	bool held;
	const char **sleeps;
	const struct expression *period; /* and `window`: or NULL */
	const struct expression *window;
};

/* An stb_ds array. */
const struct role **catalog_roles(const struct catalog *catalog);
/* One role from its JSON text, which may be untrusted. It is not added to the catalog's list. */
const struct role *role_parse(struct catalog *catalog, struct text json, struct error *error);
/* Whether they have the same event, kind and series, so that one replaces the other. */
bool role_is_like(const struct role *role, const struct role *other);
