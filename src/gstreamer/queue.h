/* A queue's level, and what it leaks. */
#pragma once

#include "gstreamer/element.h"

void queue_receive(struct element *queue, const struct parcel *parcel);
void queue_received(struct element *queue, const struct parcel *parcel, GstFlowReturn result);
void queue_send(struct element *queue, const struct parcel *parcel);
void queue_sent(struct element *queue, GstFlowReturn result);
/* The end of the stream goes in, or comes out. */
void queue_receive_end(struct element *queue);
void queue_send_end(struct element *queue);

/* It throws its buffers away as it was asked to. */
static inline void queue_empty(struct element *queue)
{
	g_atomic_int_set(&queue->queue.emptied, true);
}
