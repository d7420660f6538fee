/* Follows the buffers of video queues, and ties each queue to its device. Start from { 0 }. */
#pragma once

#include "timeline/system_event.h"

enum { QUEUE_MAX_BUFFERS = 128, QUEUE_HISTORY = 256 };

/* One trip of a buffer through the driver. Any time may be TIME_UNKNOWN. */
struct trip {
	uint64_t serial; /* from 1, in the order of finishing */
	uint32_t index;
	uint32_t size;
	uint64_t stamp_ns;
	int64_t queued_ns;
	int64_t done_ns;
	struct owner queuer;
	struct owner finisher; /* the driver's thread; NO_OWNER if an interrupt finished it */
	bool queued_alone;     /* the driver had no other */
	/* What the driver was left with, until it got another buffer. Its state is not judged. */
	struct supply supply;
};

struct video_buffer {
	enum { BUFFER_UNSEEN, BUFFER_IN_DRIVER, BUFFER_FULL, BUFFER_HELD } place;
	struct trip trip; /* the current one, or the last */
};

struct buffer_queue {
	uint64_t handle;
	uint32_t type;
	int64_t minor; /* or -1 */
	int64_t used_ns;
	int64_t shared_until_ns; /* several devices hide behind its handle, so counts mean little */
	uint64_t run;		 /* changes when the stream starts again */
	int64_t started_ns;	 /* when that run got its first buffer; TIME_UNKNOWN after a loss */
	bool switched_off;
	uint32_t pool_size;
	uint32_t in_driver;
	struct owner queuer, dequeuer; /* the latest */

	/* The BUFFER_DEQUEUED that its thread's next video dequeue belongs to. */
	bool dequeue_pending;
	struct buffer_step dequeue;

	uint64_t trip_count;
	uint64_t first_known_trip; /* those before it lie beyond a loss or a restart */
	uint64_t accounted_trip;   /* of a codec's inputs, the latest that became a task */
	uint64_t emptied_by_trip;  /* the latest that left the driver no buffer */
	struct supply at_join;	   /* the lowest seen before the first known trip */
	bool joined;		   /* it was running by then */
	struct trip trips[QUEUE_HISTORY];

	uint64_t refill_count;
	struct refill {
		int64_t time_ns;
		bool was_empty; /* the driver is not known to have had another */
	} refills[QUEUE_HISTORY];
	struct video_buffer buffers[QUEUE_MAX_BUFFERS];
};

/* A video dequeue, with what is known of its buffer. */
struct delivery {
	const struct system_event *event;
	const struct buffer_queue *queue; /* or NULL */
	const struct trip *trip;	  /* or NULL */
};

struct buffer_tracker {
	struct buffer_queue **queues;
	uint64_t run_count;
};

/* Returns the step's queue; NULL if its buffer is past the limit. */
struct buffer_queue *buffers_step(struct buffer_tracker *buffers, const struct system_event *event);
void buffers_lose(struct buffer_tracker *buffers);
void buffers_free(struct buffer_tracker *buffers);

struct buffer_queue *buffers_find(const struct buffer_tracker *buffers, uint64_t handle,
				  uint32_t type);
/* The queue that a video dequeue took its buffer from, and the buffer's trip. Each may be NULL. */
struct buffer_queue *buffers_claim(struct buffer_tracker *buffers, const struct system_event *event,
				   const struct trip **trip);

/* NULL if it is not known, or no longer. */
const struct trip *queue_trip(const struct buffer_queue *queue, uint64_t serial);
/* The driver's stock when it had finished that trip; NULL if it is not known. */
const struct supply *queue_supply(const struct buffer_queue *queue, uint64_t serial);
/* The first of the buffers that a stream-off returned. The queue must be switched off. */
const struct trip *queue_first_cancelled(const struct buffer_queue *queue);
uint32_t queue_uncollected(const struct buffer_queue *queue);

static inline bool queue_is_shared(const struct buffer_queue *queue)
{
	return queue->used_ns < queue->shared_until_ns;
}
