/* One live source on its way into the queue: its collector, its streams, and what they lost. */
#pragma once

#include "pipeline/queue.h"
#include "source/source.h"

struct feed {
	struct packet_sink sink;
	const struct source *source;
	struct collector *collector; /* NULL if the source did not open */
	bool named;		     /* the user asked for it, so that its failure is fatal */
	bool running;
	char *failure; /* why it is left out, or NULL */

	struct queue *queue;
	const char *timebase;
	size_t queued; /* the queue's size after this feed's last packet; the sampler resets it */
	struct feed_stream **streams;
};

/*
 * Opens each source that has a part in the selection, the clocks first. `*feeds` is an stb_ds array
 * for feeds_close(), also after a failure.
 */
int feeds_open(const struct context *context, struct selection *selection, struct feed **feeds,
	       struct error *error);
void feeds_close(struct feed *feeds);

/* Fails only if the feed was named; otherwise the cause becomes a note. */
int feed_start(struct feed *feed, struct queue *queue, const char *timebase, int64_t start_ns,
	       struct error *error);
/* Polls the collector, and moves its deadline on if that has come. */
void feed_poll(struct feed *feed);
void feed_stop(struct feed *feed);
