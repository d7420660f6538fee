/* What the rules of "files" and "tracepoints" share: how a series is named and worked out. */
#pragma once

#include "dialect/json_file.h"

#define SERIES_RULE_KEYS                                                                           \
	"name engine engine_class aliases labels quantity unit kind value peak range "             \
	"unknown aggregate method description title comment"

enum { SERIES_RULE_MAX_LABELS = 4 };

struct named_list {
	const char *name; /* NULL ends a list */
	const char **values;
};

/* A reading that is no measurement. */
struct placeholder {
	const char *field; /* NULL ends a list */
	double value;
	const char *reason;
};

/* Names, engines and labels are patterns: see pattern.h. */
struct series_rule {
	const char *name;
	const char **engines;		  /* the first whose fields all have values */
	const char *engine_class;	  /* or NULL */
	const struct named_list *aliases; /* an engine's usual name, and globs of its others */
	const struct named_list *labels;
	const char *quantity;
	const char *unit;
	bool is_amount;
	const struct expression *value;
	const struct expression *peak; /* or NULL */
	double lowest, highest;	       /* a value outside them is impossible */
	bool capped;		       /* a load that is cut to 100 */
	const struct placeholder *placeholders;
	const char **aggregates; /* globs of the engines whose series includes others */
	const char *method;
	const char *description;
	const char *title;
};

void series_rule_read(struct description *file, json_t *json, struct series_rule *rule);
/* Reports each field that the rule uses but `known`, parted by blanks, lacks. */
void series_rule_check(struct description *file, json_t *json, const struct series_rule *rule,
		       const char *known);

/* An object whose members are strings or arrays of them. Never NULL. */
const struct named_list *member_lists(struct description *file, json_t *object, const char *key,
				      size_t limit);
/* The member "engine_class", or `fallback`. Warns of a class that is not known. */
const char *member_engine_class(struct description *file, json_t *object, const char *fallback);
/* NULL if absent. A number is a formula too. */
const struct expression *member_formula(struct description *file, json_t *object, const char *key);

/* These report what `known` lacks, at the line of the member `key`. Their input may be NULL. */
void check_field(struct description *file, json_t *object, const char *key, const char *field,
		 const char *known);
void check_pattern(struct description *file, json_t *object, const char *key, const char *pattern,
		   const char *known);
void check_formula(struct description *file, json_t *object, const char *key,
		   const struct expression *formula, const char *known);
