#include "source/tracepoints/vb2.h"

enum { MAX_QUEUES = 128 };
enum { OWNER, OWNED_BY_DRIVER, INDEX, TYPE };

#define NO_TRIP ((struct vb2_trip){ TIME_UNKNOWN, TIME_UNKNOWN, NO_OWNER })

struct vb2_queue *vb2_find(const struct vb2 *vb2, uint64_t owner, uint32_t type)
{
	array_each(queue, vb2->queues)
		if ((*queue)->owner == owner && (*queue)->type == type)
			return *queue;
	return NULL;
}

/* No event says that a queue is gone, so the one unused for longest makes room. */
static struct vb2_queue *vacant_queue(struct vb2 *vb2)
{
	struct vb2_queue *stalest;

	if (arrlen(vb2->queues) < MAX_QUEUES) {
		arrput(vb2->queues, xcalloc(1, sizeof(*stalest)));
		return arrlast(vb2->queues);
	}
	stalest = vb2->queues[0];
	array_each(queue, vb2->queues)
		if ((*queue)->used_ns < stalest->used_ns)
			stalest = *queue;
	return memset(stalest, 0, sizeof(*stalest));
}

/* NULL for a hit that lacks a field, or whose index is out of range. */
static struct vb2_buffer *buffer_of(struct vb2 *vb2, const struct hit *hit,
				    struct vb2_queue **found)
{
	struct vb2_queue *queue = vb2_find(vb2, hit_number(hit, OWNER), hit_number(hit, TYPE));
	struct vb2_buffer *buffer;

	if (!hit_has_number(hit, TYPE) || !hit_has_number(hit, OWNED_BY_DRIVER) ||
	    !hit_has_number(hit, INDEX) || hit_number(hit, INDEX) >= VB2_MAX_BUFFERS)
		return NULL;
	if (!queue) {
		queue = vacant_queue(vb2);
		queue->owner = hit_number(hit, OWNER);
		queue->type = hit_number(hit, TYPE);
		queue->minor = -1;
		queue->queuer = queue->dequeuer = NO_OWNER;
	}
	queue->used_ns = hit->time_ns;
	buffer = &queue->buffers[hit_number(hit, INDEX)];
	if (!buffer->seen) {
		buffer->seen = true;
		buffer->current = buffer->finished = NO_TRIP;
		buffer->starvation.time_ns = TIME_UNKNOWN;
	}
	*found = queue;
	return buffer;
}

/* The thread that ends the wait is taken to be the one that was waited for. */
static void end_starvation(struct vb2 *vb2, struct vb2_queue *queue, const struct hit *hit)
{
	struct gap *starvation = &queue->starved_after->starvation;

	*starvation = (struct gap){ .time_ns = queue->starved_after->finished.done_ns };
	starvation->starved_ns = time_between(starvation->time_ns, hit->time_ns);
	starvation->holder = hit->owner;
	for (size_t i = 0; i < ARRAY_SIZE(queue->starved_marks); i++)
		if (queue->starved_marks[i].tid == hit->owner.tid)
			starvation->holder_time =
				threads_since(vb2->threads, queue->starved_marks[i], hit->time_ns);
	for (size_t i = 0; i < VB2_MAX_BUFFERS; i++) {
		starvation->buffers += queue->buffers[i].seen;
		starvation->held += queue->buffers[i].held;
	}
	queue->starved_after = NULL;
}

static void on_buf_queue(void *state, const struct hit *hit)
{
	struct vb2 *vb2 = state;
	struct vb2_queue *queue;
	struct vb2_buffer *buffer = buffer_of(vb2, hit, &queue);

	if (!buffer)
		return;
	threads_watch(vb2->threads, hit);
	if (queue->starved_after)
		end_starvation(vb2, queue, hit);
	queue->queuer = hit->owner;
	buffer->held = false;
	buffer->current = (struct vb2_trip){ hit->time_ns, TIME_UNKNOWN, hit->owner };
}

static void on_buf_done(void *state, const struct hit *hit)
{
	struct vb2 *vb2 = state;
	struct vb2_queue *queue;
	struct vb2_buffer *buffer = buffer_of(vb2, hit, &queue);
	struct vb2_trip *trip;

	if (!buffer)
		return;
	trip = &buffer->current;
	trip->done_ns = hit->time_ns;
	trip->left_driver_empty = hit_number(hit, OWNED_BY_DRIVER) == 0;
	trip->receiver = threads_mark(vb2->threads, queue->dequeuer.tid, hit->time_ns);
	buffer->finished = *trip;
	buffer->held = false;
	queue->starved_after = trip->left_driver_empty ? buffer : NULL;
	queue->starved_marks[0] = trip->receiver;
	queue->starved_marks[1] = threads_mark(vb2->threads, queue->queuer.tid, hit->time_ns);
}

static void on_dqbuf(void *state, const struct hit *hit)
{
	struct vb2 *vb2 = state;
	struct vb2_queue *queue;
	struct vb2_buffer *buffer = buffer_of(vb2, hit, &queue);

	if (!buffer)
		return;
	threads_watch(vb2->threads, hit);
	queue->dequeuer = hit->owner;
	queue->dequeue_pending = true;
	queue->dequeue_index = hit_number(hit, INDEX);
	queue->dequeue_trip = buffer->current;
	buffer->current = NO_TRIP;
	buffer->held = true;
}

struct vb2_queue *vb2_claim_dequeue(struct vb2 *vb2, const struct hit *hit, uint32_t minor,
				    uint32_t type, uint32_t index)
{
	array_each(candidate, vb2->queues) {
		struct vb2_queue *queue = *candidate;

		if (!queue->dequeue_pending || queue->dequeuer.tid != hit->owner.tid ||
		    queue->type != type || queue->dequeue_index != index)
			continue;
		/* Drivers that do not use vb2's ioctl helpers leave every queue's owner NULL. */
		queue->ambiguous |= !queue->owner && queue->minor >= 0 && queue->minor != minor;
		queue->minor = minor;
		queue->dequeue_pending = false;
		return queue->ambiguous ? NULL : queue;
	}
	return NULL;
}

void vb2_subscribe(struct vb2 *vb2, struct router *router)
{
	static const struct wanted_field fields[] = {
		[OWNER] = { "owner", .bare_hex = true },
		[OWNED_BY_DRIVER] = { "owned_by_drv_count", "owned_by_drv" },
		[INDEX] = { "index" },
		[TYPE] = { "type" },
		{ 0 },
	};

	vb2->threads = router->threads;
	router_subscribe(
		router, (struct subscription){ "vb2", "vb2_buf_queue", fields, on_buf_queue, vb2 });
	router_subscribe(router,
			 (struct subscription){ "vb2", "vb2_buf_done", fields, on_buf_done, vb2 });
	router_subscribe(router,
			 (struct subscription){ "vb2", "vb2_dqbuf", fields, on_dqbuf, vb2 });
}

void vb2_free(struct vb2 *vb2)
{
	array_each(queue, vb2->queues)
		free(*queue);
	arrfree(vb2->queues);
}
