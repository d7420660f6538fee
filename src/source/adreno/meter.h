/*
 * Turns snapshots of the counters into a stream of counts, and makes sure that no difference is
 * formed across a break. A snapshot holds the steady counters, then those whose turn it is.
 */
#pragma once

#include "base/buffer.h"
#include "timeline/packet.h"

struct snapshot {
	int64_t time_ns;
	uint64_t device_ns; /* the same moment, by the best clock for lengths of time */
	const uint64_t *values;
};

/* Set the members down to `sends_all`, and zero the rest. */
struct gpu_meter {
	const struct stream *stream;
	struct packet_sink *sink;
	size_t steady_count; /* these are group 0, if there are any */
	uint64_t *values;    /* room for the largest snapshot */
	bool sends_all;	     /* each snapshot, without being asked */

	uint16_t turn_group;
	size_t count;
	size_t kept; /* how many values the next snapshot continues */
	bool unsent; /* there is a difference that no packet has yet */
	bool ever_counted;
	int64_t time_ns;
	uint64_t device_ns;
	int64_t sent_ns;
	const char *gap; /* why nothing is known since `sent_ns`, or NULL */
	/* What this turn has seen. */
	double turn_amount;
	int64_t turn_ns;
	struct buffer packet;
};

/* Snapshots now have `count` values, of which the first `kept` are the same counters as before. */
void gpu_meter_begin_turn(struct gpu_meter *meter, uint16_t group, size_t count, size_t kept);
void gpu_meter_take(struct gpu_meter *meter, const struct snapshot *snapshot);
/* Sends what has been counted since it last did, or how far a gap reaches by now. */
void gpu_meter_send(struct gpu_meter *meter, int64_t now_ns);

/* Nothing is known from the last snapshot to the next. The reason must last until then. */
void gpu_meter_pause(struct gpu_meter *meter, const char *reason);
/* The same, and it counts as a loss of that many samples, or of an unknown number if 0. */
void gpu_meter_lose(struct gpu_meter *meter, int64_t time_ns, uint64_t samples, const char *reason);
