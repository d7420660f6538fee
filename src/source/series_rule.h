/* Applies a board file's series rule to the fields that a file or a tracepoint gave. */
#pragma once

#include "dialect/board_series.h"
#include "dialect/pattern.h"
#include "timeline/outlet.h"

/* These replace the buffer's contents. The engine is empty if the rule gives none. */
void series_rule_engine(const struct series_rule *rule, const struct fields *fields,
			struct buffer *out);
void series_rule_name(const struct series_rule *rule, const struct fields *fields,
		      struct buffer *out);
/* The values of the engine and the labels, which tell one rule's series apart. */
void series_rule_key(const struct series_rule *rule, const struct fields *fields,
		     struct buffer *out);

/* Completes `template` from the rule. Its own labels stay, and its method is a fallback. */
const struct series *series_rule_apply(const struct series_rule *rule, const struct fields *fields,
				       const struct outlet *outlet, struct series template);

/* Why the fields are no measurement, or NULL. */
const char *series_rule_placeholder(const struct series_rule *rule, const struct fields *fields);

/* One number, which may end in %, be grouped by commas or be a word for on or off; else NAN. */
double field_number(struct text text);
/* NAN if a field that it uses is no number. */
double fields_evaluate(const struct fields *fields, const struct expression *formula);
