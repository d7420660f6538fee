/*
 * What a stream of counts holds: groups of counters that are read together, and the series that
 * formulas make of them. docs/capture-format.md describes the stored form.
 */
#pragma once

#include "base/buffer.h"
#include "catalog/expression.h"
#include "catalog/item.h"
#include "source/counting/formula.h"
#include "timeline/subject.h"

#define COUNTS_ENCODING "counts/1"

enum { COUNTS_MAX_GROUPS = 1024, COUNTS_MAX_COUNTERS = 8192, COUNTS_MAX_SERIES = 4096 };

struct counts_group {
	uint32_t first; /* its counters are numbered from here */
	uint32_t count;
	bool rotates; /* it takes turns with others, so its totals must be estimated */
};

struct counts_series {
	struct series series;
	/* In perf's language. `c7` is counter 7's count, and `duration_time` is in seconds. */
	const char *formula;
	double scale;
};

/* Start from { 0 }. The lists are stb_ds arrays. */
struct counts_layout {
	struct counts_group *groups;
	const char **counters; /* their names, for people */
	struct counts_series *series;
	struct arena arena;
};

void counts_layout_free(struct counts_layout *layout);

/* Each returns the new index. A counter joins the latest group. */
size_t counts_add_group(struct counts_layout *layout, bool rotates);
size_t counts_add_counter(struct counts_layout *layout, const char *name);

/*
 * Adds a series that is named, described and scaled like the item, which must outlive the layout.
 * Its value is that of the bound expression or, if that is NULL, of operand 0. `inputs` is an
 * stb_ds array; the only operand that may be missing from it is duration_time.
 */
int counts_add_series(struct counts_layout *layout, const struct item *item, const char *method,
		      const struct expression *expression, const struct counts_input *inputs,
		      struct error *error);

/* To and from a stream's `layout`. */
int counts_layout_write(const struct counts_layout *layout, struct buffer *out,
			struct error *error);
int counts_layout_read(struct counts_layout *layout, struct text stored, struct error *error);
