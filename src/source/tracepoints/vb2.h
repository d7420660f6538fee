/* Follows the buffers of videobuf2 queues, which know nothing of devices or sequence numbers. */
#pragma once

#include "source/tracepoints/threads.h"

enum { VB2_MAX_BUFFERS = 128 };

/* One trip of a buffer through the driver. */
struct vb2_trip {
	int64_t queued_ns; /* either time may be TIME_UNKNOWN */
	int64_t done_ns;
	struct owner queuer;
	bool left_driver_empty;
	struct thread_mark receiver; /* the queue's last dequeuer, at `done_ns` */
};

struct vb2_buffer {
	bool seen;
	bool held; /* by the application */
	struct vb2_trip current;
	struct vb2_trip finished;
	struct gap starvation; /* the last time that this buffer's return left the driver none */
};

struct vb2_queue {
	uint64_t owner;
	uint32_t type;
	int64_t used_ns;
	int64_t minor;
	bool ambiguous; /* several devices hide behind one owner */
	struct owner queuer;
	struct owner dequeuer;
	/* The vb2_dqbuf that the thread's next v4l2_dqbuf belongs to. */
	bool dequeue_pending;
	uint32_t dequeue_index;
	struct vb2_trip dequeue_trip;
	/* While the driver has no buffer. */
	struct vb2_buffer *starved_after;
	struct thread_mark starved_marks[2];
	struct vb2_buffer buffers[VB2_MAX_BUFFERS];
};

struct vb2 {
	struct threads *threads;
	struct vb2_queue **queues;
};

void vb2_subscribe(struct vb2 *vb2, struct router *router);
void vb2_free(struct vb2 *vb2);
struct vb2_queue *vb2_find(const struct vb2 *vb2, uint64_t owner, uint32_t type);
/* The queue that a v4l2_dqbuf took its buffer from, or NULL if that is not known. */
struct vb2_queue *vb2_claim_dequeue(struct vb2 *vb2, const struct hit *hit, uint32_t minor,
				    uint32_t type, uint32_t index);
