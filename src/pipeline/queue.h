/*
 * Carries packets from the sampling thread to the one that decodes or writes them. The producer
 * never waits for the consumer's work: it fills one buffer while the consumer reads the other.
 */
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "timeline/packet.h"

enum queue_signal {
	QUEUE_PACKET,
	QUEUE_INTERVAL, /* an interval ends here */
	QUEUE_END,	/* nothing follows */
};

struct queue_item {
	enum queue_signal signal;
	struct packet packet;
};

struct queue {
	pthread_mutex_t lock;
	struct buffer filling;
	struct buffer draining;
	size_t limit; /* of `filling`; the producer may change it */
};

void queue_init(struct queue *queue, size_t limit);
void queue_free(struct queue *queue);

/* Copies the item and its data. Returns how many bytes now wait, or 0 if there was no room. */
size_t queue_put(struct queue *queue, const struct queue_item *item);

/* All that waits, valid until the next take. Read it with queue_next(). */
struct text queue_take(struct queue *queue);
bool queue_next(struct text *batch, struct queue_item *item);
/* Appends to a batch of one's own. */
void queue_pack(struct buffer *batch, const struct queue_item *item);
