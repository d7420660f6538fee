/*
 * The collector loop: one thread that polls every live source at absolute deadlines, and queues
 * their packets. A consumer that falls behind loses packets, which are counted; it never delays a
 * sample.
 */
#pragma once

#include "pipeline/queue.h"
#include "source/source.h"

struct sampler;

struct sampler_plan {
	int64_t duration_ns; /* 0 runs until sampler_stop() */
	int64_t interval_ns; /* between QUEUE_INTERVAL items; 0 for none */
	size_t queue_size;
	int64_t settle_ns; /* intervals end this long after their last sample, for slow reads */
	bool unwatched;	   /* no person waits for the packets, so batches may be longer */
};

/* Opens the sources. Fails if a name is unknown, or a source that has one of the names fails. */
struct sampler *sampler_open(const struct context *context, struct selection *selection,
			     struct error *error);
/* Stops the thread, releases the devices, and ends the life of their streams. */
void sampler_close(struct sampler *sampler);

/* Every source has taken its first reading when this returns. */
int sampler_start(struct sampler *sampler, struct sampler_plan plan, struct error *error);
/* Asks for the last readings, after which QUEUE_END comes. Safe in a signal handler. */
void sampler_stop(struct sampler *sampler);
/* Sets the interval, and the period of the collectors that follow the selection's. */
void sampler_set_pace(struct sampler *sampler, int64_t interval_ns);

/* Readable when there is a batch to take. */
int sampler_fd(const struct sampler *sampler);
/* For queue_next(); valid until the next take. */
struct text sampler_take(struct sampler *sampler);
