/* Hands a translated stream's work on engines to the task tracker. */
#pragma once

#include "source/translated/definitions.h"

/* Start from { outlet, definitions }. */
struct translated_tasks {
	const struct outlet *outlet;
	const struct definitions *definitions;
	struct arrow *arrows; /* the recent ones that have started, by the low bits of their ids */
};

/* For ENTRY_TASK and ENTRY_PHASE. */
void tasks_deliver(struct translated_tasks *tasks, struct defined_track *track,
		   const struct entry *entry, int64_t time_ns);
void translated_tasks_free(struct translated_tasks *tasks);
