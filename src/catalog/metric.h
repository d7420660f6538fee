/* Metrics as the catalog holds them: expressions that may name events and other metrics. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/expression.h"

/*
 * The metric's expression, or its threshold, with the metrics that it names put in. `binder`, which
 * may be NULL, is asked about every other operand, so it can supply literals and has_event(). The
 * result's value times the item's `scale` is in its `unit`.
 */
const struct expression *metric_expand(const struct catalog *catalog, const struct item *metric,
				       const struct expression *expression, operand_binder *binder,
				       void *context, struct arena *arena, struct error *error);

/* duration_time, user_time and system_time: in seconds, and counted by no hardware. */
bool is_time_operand(const char *name);
