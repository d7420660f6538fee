/* `record --last`: packets wait in memory until a trigger, and only then go to a file. */
#pragma once

#include "analysis/trigger.h"
#include "cli/measuring.h"
#include "pipeline/history.h"

struct flight {
	struct measuring *measuring;
	int64_t last_ns; /* 0 if this is no flight recording */
	int64_t after_ns;
	int64_t deadline_ns;
	struct trigger trigger;
	bool awaits_trigger; /* otherwise the end of the run is one */
	bool repeats;
	uint64_t disk_limit; /* 0 unless it repeats */

	struct history history;
	struct analysis *analysis;
	struct libevent_event *signal;
	bool names_checked;
	bool names_seen;
	bool fired;
	struct firing firing; /* with its time on CLOCK_MONOTONIC */
};

/* Before invocation_parse(). */
void flight_init(struct flight *flight, struct measuring *measuring);
/* After it. Returns whether the options ask for a flight recording. */
bool flight_configure(struct flight *flight);
/* Between measuring_open() and measuring_run(). */
void flight_arm(struct flight *flight);
/* Before measuring_close(). */
void flight_close(struct flight *flight);

/* After each interval and at the end. Sets `fired`. */
int flight_check(struct flight *flight, bool ended, struct error *error);
/* When to stop recording, for a trigger that was noticed just now. */
int64_t flight_end(const struct flight *flight);
/* Hands over the time before the trigger, and a note on what that was. */
void flight_replay(struct flight *flight, struct packet_sink *sink);
/* Waits for the next trigger. Those since flight_replay() count as recorded. */
void flight_rearm(struct flight *flight);
