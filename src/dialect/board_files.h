/* A board file's "files": rules that turn the text of system files into series. */
#pragma once

#include "catalog/expression.h"
#include "dialect/board_series.h"

enum { RULE_MAX_COMPANIONS = 4, RULE_MAX_TOTALS = 4 };

/* If two rules give the same series or read the same file, the one with the lower rank wins. */
enum rule_rank { RANK_USER, RANK_BOARD, RANK_GENERIC, RANK_COUNT };

struct file_total {
	const char *name; /* NULL ends a list */
	const struct expression *formula;
};

struct file_switch {
	const char *path; /* NULL ends a list */
	const char *value;
	const char **accepted; /* globs of the contents that need no change */
};

struct file_sleep {
	const char **status_paths; /* of the device's power/runtime_status */
	const char *reads;	   /* the text that stands for the file while it sleeps, or NULL */
	bool postponed;		   /* a read restarts the device's idle timer */
	uint64_t delay_ms;	   /* of that timer, if sysfs does not say */
};

/* Lists of strings end in NULL, and may be NULL. docs/adding-a-board.md explains the members. */
struct file_rule {
	struct series_rule series;
	enum rule_rank rank;
	const char *json; /* as a stream's layout holds it */

	/* Finding the files. */
	const char **paths;
	const struct named_list *facts;
	const struct named_list *where;
	const struct named_list *unless;
	const char *same_as;
	const char **hardware;
	const char *if_missing;
	const char *disturbs;
	struct file_sleep sleep;
	const struct file_switch *switches;

	/* Understanding them. */
	const char *section;
	uint64_t last_lines; /* 0 for all */
	const char **patterns;
	const struct named_list *companions;
	const struct file_total *totals;
	double wrap; /* the totals' modulus, or 0 */
	bool since_read;
	bool mean;
	bool optional;
};

/* The part of a file's text that holds the rule's rows. */
struct text rule_rows(const struct file_rule *rule, struct text text);

/* An stb_ds array, in the order of loading. */
const struct file_rule **catalog_file_rules(const struct catalog *catalog);
/* One rule from its JSON text, which may be untrusted. It is not added to the catalog's list. */
const struct file_rule *file_rule_parse(struct catalog *catalog, struct text json,
					struct error *error);
