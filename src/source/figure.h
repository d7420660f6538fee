/* Applies a board file's figure rule to the fields that a file or a tracepoint gave. */
#pragma once

#include "dialect/board_figure.h"
#include "dialect/pattern.h"
#include "timeline/outlet.h"

/* These replace the buffer's contents. The engine is empty if the rule gives none. */
void figure_engine(const struct figure_rule *rule, const struct fields *fields, struct buffer *out);
void figure_name(const struct figure_rule *rule, const struct fields *fields, struct buffer *out);
/* The values of the engine and the labels, which tell one rule's series apart. */
void figure_key(const struct figure_rule *rule, const struct fields *fields, struct buffer *out);

/* Completes `template` from the rule. Its own labels stay, and its method is a fallback. */
const struct series *figure_series(const struct figure_rule *rule, const struct fields *fields,
				   const struct outlet *outlet, struct series template);

/* One number, which may end in %, be grouped by commas or be a word for on or off; else NAN. */
double field_number(struct text text);
/* NAN if a field that it uses is no number. */
double fields_evaluate(const struct fields *fields, const struct expression *formula);
