/* The events that a perf.data describes, and which of them a record belongs to. Start from { 0 }.
 */
#pragma once

#include "base/arena.h"
#include "source/stacks/perf_record.h"

enum { PERF_MAX_EVENTS = 4096 };

struct perf_event {
	struct perf_event_attr attr;
	struct perf_layout layout;
	const char *name; /* NULL until something gives one */
	uint64_t samples;
	bool sampled_idle;
	bool has_format; /* as a tracepoint */
	bool is_switch;
};

/* One instance of an event: it has one for each CPU, or for each thread. */
struct perf_instance {
	uint64_t key;
	uint16_t event;
	uint64_t count; /* at its group's last sample */
};

struct perf_events {
	struct perf_event *list;
	struct perf_instance *by_id; /* stb_ds map */
	struct arena arena;
};

void perf_events_free(struct perf_events *events);
/* Returns false past the limit. */
bool perf_events_add(struct perf_events *events, struct text attr, struct text ids);
void perf_events_add_id(struct perf_events *events, uint64_t event, uint64_t id);
/* NULL if no event can have made the record. */
struct perf_event *perf_events_find(struct perf_events *events, struct text record);
/* Gives each event a name of its own, as perf would if the file has none. */
void perf_events_name(struct perf_events *events);

/* Whether it counts nanoseconds. */
bool perf_event_is_timer(const struct perf_event *event);
bool perf_event_counts_cycles(const struct perf_event *event);
/* What its samples stand for, unless each says so itself; 0 if that is unknown. */
uint64_t perf_event_period(const struct perf_event *event);
