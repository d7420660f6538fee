/* Conditions that set off a flight recording, judged on the report of each short interval. */
#pragma once

#include "analysis/report.h"
#include "base/error.h"

/* Start from { 0 }. */
struct trigger {
	bool on_drop;
	bool on_late;
	struct trigger_condition {
		const struct expression *expression;
		bool holds; /* when it was last known */
	} * conditions;
	int64_t *stalls_ns; /* by stream id: the start of its latest stall, plus one */
	struct arena arena;
};

struct firing {
	int64_t time_ns; /* on the report's timeline */
	char cause[256];
};

/* "drop", "late", or a condition on the report's figures. */
int trigger_add(struct trigger *trigger, const char *condition, struct error *error);
void trigger_free(struct trigger *trigger);

static inline bool trigger_is_set(const struct trigger *trigger)
{
	return trigger->on_drop || trigger->on_late || trigger->conditions;
}

/* The kinds of event that its reports must be made of. */
unsigned trigger_kinds(const struct trigger *trigger);
/* A stall, or a condition that goes on holding, fires only in the first report that has it. */
bool trigger_fires(struct trigger *trigger, struct report *report, struct firing *firing);
/* Fails, with the nearest name, if an expression names a figure that the report lacks. */
int trigger_check_names(const struct trigger *trigger, struct report *report, struct error *error);
