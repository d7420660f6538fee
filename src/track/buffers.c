#include "track/buffers.h"
#include "timeline/outlet.h"

/* Steps that follow each other so closely come from one call into the driver. */
#define ONE_CALL_NS NS_PER_MS
/* A handle counts as shared for this long after two devices took turns with it. */
#define SHARED_FOR_NS (2 * NS_PER_S)

#define DISUSE_NS (10 * NS_PER_S)

enum { MAX_QUEUES = 128 };

#define NO_SUPPLY                                                                                  \
	((struct supply){ SUPPLY_UNSEEN, UINT32_MAX, 0, TIME_UNKNOWN, TIME_UNKNOWN, NO_OWNER,      \
			  TIME_UNKNOWN })

struct buffer_queue *buffers_find(const struct buffer_tracker *buffers, uint64_t handle,
				  uint32_t type)
{
	array_each(queue, buffers->queues)
		if ((*queue)->handle == handle && (*queue)->type == type)
			return *queue;
	return NULL;
}

const struct trip *queue_trip(const struct buffer_queue *queue, uint64_t serial)
{
	if (serial < queue->first_known_trip || serial > queue->trip_count ||
	    queue->trip_count - serial >= QUEUE_HISTORY)
		return NULL;
	return &queue->trips[serial % QUEUE_HISTORY];
}

const struct supply *queue_supply(const struct buffer_queue *queue, uint64_t serial)
{
	const struct trip *trip = queue_trip(queue, serial);

	if (trip)
		return &trip->supply;
	return queue->joined && serial + 1 == queue->first_known_trip ? &queue->at_join : NULL;
}

static uint32_t count_in(const struct buffer_queue *queue, unsigned place)
{
	uint32_t count = 0;

	for (size_t i = 0; i < queue->pool_size; i++)
		count += queue->buffers[i].place == place;
	return count;
}

uint32_t queue_uncollected(const struct buffer_queue *queue)
{
	return count_in(queue, BUFFER_FULL);
}

static void forget_trips(struct buffer_queue *queue)
{
	for (size_t i = 0; i < queue->pool_size; i++)
		queue->buffers[i].place = BUFFER_UNSEEN;
	queue->first_known_trip = queue->trip_count + 1;
	queue->at_join = NO_SUPPLY;
	queue->joined = queue->dequeue_pending = false;
	queue->refill_count = 0;
	queue->started_ns = TIME_UNKNOWN;
}

/* No event says that a queue is gone, so the one unused for longest makes room. */
static struct buffer_queue *vacant_queue(struct buffer_tracker *buffers,
					 const struct system_event *event)
{
	struct buffer_queue *stalest;

	if (arrlen(buffers->queues) < MAX_QUEUES) {
		arrput(buffers->queues, xcalloc(1, sizeof(*stalest)));
		return arrlast(buffers->queues);
	}
	stalest = buffers->queues[0];
	array_each(queue, buffers->queues)
		if ((*queue)->used_ns < stalest->used_ns)
			stalest = *queue;
	if (event->time_ns - stalest->used_ns < DISUSE_NS)
		outlet_loss(event->outlet, event->time_ns, 0,
			    "buffers were not followed: more than %d queues were in use",
			    MAX_QUEUES);
	return memset(stalest, 0, sizeof(*stalest));
}

static struct buffer_queue *queue_for(struct buffer_tracker *buffers,
				      const struct system_event *event)
{
	const struct buffer_step *step = &event->buffer;
	struct buffer_queue *queue = buffers_find(buffers, step->handle, step->type);

	if (queue)
		return queue;
	queue = vacant_queue(buffers, event);
	queue->handle = step->handle;
	queue->type = step->type;
	queue->minor = -1;
	queue->shared_until_ns = TIME_UNKNOWN;
	queue->run = ++buffers->run_count;
	queue->queuer = queue->dequeuer = NO_OWNER;
	forget_trips(queue);
	return queue;
}

/* Only a stream-off takes every buffer from the driver, and none of them to the application. */
static bool starts_again(const struct buffer_queue *queue, const struct video_buffer *buffer,
			 int64_t time_ns)
{
	bool requeued_by_driver = buffer->trip.serial == queue->trip_count &&
				  time_ns - buffer->trip.done_ns < ONE_CALL_NS;

	return buffer->place == BUFFER_FULL && queue->emptied_by_trip >= buffer->trip.serial &&
	       !requeued_by_driver && !queue_is_shared(queue);
}

/* The thread that ends a shortage is taken to be the one that was waited for. */
static void end_shortages(struct buffer_queue *queue, const struct system_event *event)
{
	const struct buffer_step *step = &event->buffer;
	/* Buffers that were filled before the trace began show only in the queue's own count. */
	uint32_t uncollected = count_in(queue, BUFFER_UNSEEN) && step->queued > step->in_driver
				       ? step->queued - step->in_driver
				       : queue_uncollected(queue);

	for (uint64_t serial = queue->trip_count;; serial--) {
		struct supply *supply = queue_trip(queue, serial)
						? &queue->trips[serial % QUEUE_HISTORY].supply
						: &queue->at_join;

		if (serial == queue->trip_count && step->in_driver > 1 &&
		    supply->paired_ns == TIME_UNKNOWN)
			supply->paired_ns = event->time_ns;
		if (supply->end_ns != TIME_UNKNOWN)
			return;
		supply->end_ns = event->time_ns;
		supply->holder = system_event_owner(event);
		supply->uncollected = uncollected;
	}
}

static void note_stock(struct buffer_queue *queue, uint32_t in_driver)
{
	if (queue->trip_count < queue->first_known_trip)
		queue->at_join.spare = MIN(queue->at_join.spare, in_driver);
}

static void on_queued(struct buffer_tracker *buffers, struct buffer_queue *queue,
		      struct video_buffer *buffer, const struct system_event *event)
{
	bool was_empty = event->buffer.in_driver <= 1;

	if (starts_again(queue, buffer, event->time_ns)) {
		forget_trips(queue);
		queue->run = ++buffers->run_count;
		queue->pool_size = event->buffer.index + 1;
	}
	if (was_empty && !queue->refill_count && !queue->joined)
		queue->started_ns = event->time_ns;
	buffer->place = BUFFER_IN_DRIVER;
	buffer->trip = (struct trip){ .queued_ns = event->time_ns,
				      .queuer = system_event_owner(event),
				      .queued_alone = was_empty };
	note_stock(queue, was_empty ? 0 : event->buffer.in_driver - 1);
	end_shortages(queue, event);
	queue->refills[queue->refill_count % QUEUE_HISTORY] =
		(struct refill){ event->time_ns,
				 was_empty || (!queue->refill_count && !queue->joined) };
	queue->refill_count++;
	queue->queuer = buffer->trip.queuer;
	queue->switched_off = false;
}

const struct trip *queue_first_cancelled(const struct buffer_queue *queue)
{
	const struct trip *first = queue_trip(queue, queue->trip_count), *before;

	while (first && (before = queue_trip(queue, first->serial - 1)) &&
	       first->done_ns - before->done_ns < ONE_CALL_NS)
		first = before;
	return first;
}

static bool is_application(const struct buffer_queue *queue, const struct system_event *event)
{
	struct owner owner = system_event_owner(event);

	/* In an interrupt, the application may merely have had the CPU. */
	return event->context == IRQ_CONTEXT_NONE && owner.tid > 0 &&
	       (owner.pid == queue->queuer.pid || owner.pid == queue->dequeuer.pid);
}

static void on_done(struct buffer_queue *queue, struct video_buffer *buffer,
		    const struct system_event *event)
{
	const struct buffer_step *step = &event->buffer;
	struct trip *trip = &buffer->trip;

	if (buffer->place != BUFFER_IN_DRIVER) {
		queue->joined |= buffer->place == BUFFER_UNSEEN;
		note_stock(queue, step->in_driver + 1);
		*trip = (struct trip){ .queued_ns = TIME_UNKNOWN, .queuer = NO_OWNER };
	}
	buffer->place = BUFFER_FULL;
	trip->serial = ++queue->trip_count;
	trip->index = step->index;
	trip->size = step->size;
	trip->stamp_ns = step->stamp_ns;
	trip->done_ns = event->time_ns;
	trip->finisher = event->context == IRQ_CONTEXT_NONE ? system_event_owner(event) : NO_OWNER;
	trip->supply = NO_SUPPLY;
	trip->supply.spare = step->in_driver;
	trip->supply.begin_ns = event->time_ns;
	queue->trips[trip->serial % QUEUE_HISTORY] = *trip;
	if (step->in_driver)
		return;
	queue->emptied_by_trip = trip->serial;
	/* A stream-off returns the driver's buffers all at once, in the caller's thread. */
	queue->switched_off = is_application(queue, event) ||
			      queue_first_cancelled(queue)->serial != trip->serial;
}

static void on_dequeued(struct buffer_queue *queue, struct video_buffer *buffer,
			const struct system_event *event)
{
	uint32_t in_driver = event->buffer.in_driver;

	note_stock(queue, in_driver);
	/* A frame from before the trace has waited, and the driver has had a buffer back since. */
	if (buffer->place == BUFFER_UNSEEN) {
		queue->joined = true;
		queue->at_join.spare = MIN(queue->at_join.spare, MAX(in_driver, 1) - 1);
	}
	if (buffer->place != BUFFER_FULL)
		buffer->trip.serial = 0;
	buffer->place = BUFFER_HELD;
	queue->dequeuer = system_event_owner(event);
	queue->dequeue_pending = true;
	queue->dequeue = event->buffer;
	queue->switched_off = false;
}

struct buffer_queue *buffers_step(struct buffer_tracker *buffers, const struct system_event *event)
{
	const struct buffer_step *step = &event->buffer;
	struct buffer_queue *queue;

	if (step->index >= QUEUE_MAX_BUFFERS) {
		outlet_loss(event->outlet, event->time_ns, 1,
			    "events of buffers past the limit of %d in a queue", QUEUE_MAX_BUFFERS);
		return NULL;
	}
	queue = queue_for(buffers, event);
	queue->used_ns = event->time_ns;
	queue->pool_size = MAX(queue->pool_size, step->index + 1);
	if (step->kind == BUFFER_QUEUED)
		on_queued(buffers, queue, &queue->buffers[step->index], event);
	else if (step->kind == BUFFER_DONE)
		on_done(queue, &queue->buffers[step->index], event);
	else
		on_dequeued(queue, &queue->buffers[step->index], event);
	queue->in_driver = step->in_driver;
	return queue;
}

/* Devices that share a handle use the same indices, but not the same time stamps. */
static const struct trip *trip_by_stamp(const struct buffer_queue *queue)
{
	const struct trip *trip;

	for (uint64_t serial = queue->trip_count; (trip = queue_trip(queue, serial)); serial--)
		if (trip->index == queue->dequeue.index && trip->stamp_ns &&
		    trip->stamp_ns == queue->dequeue.stamp_ns)
			break;
	return trip;
}

struct buffer_queue *buffers_claim(struct buffer_tracker *buffers, const struct system_event *event,
				   const struct trip **trip)
{
	const struct video_dequeue *dequeue = &event->dequeue;

	*trip = NULL;
	array_each(candidate, buffers->queues) {
		struct buffer_queue *queue = *candidate;

		if (!queue->dequeue_pending || queue->dequeuer.tid != event->current.tid ||
		    queue->type != dequeue->type || queue->dequeue.index != dequeue->index)
			continue;
		/* Drivers that do not use vb2's ioctl helpers leave every queue's handle NULL. */
		if (!queue->handle && queue->minor >= 0 && queue->minor != dequeue->minor)
			queue->shared_until_ns = event->time_ns + SHARED_FOR_NS;
		queue->minor = dequeue->minor;
		queue->dequeue_pending = false;
		if (!queue->handle)
			*trip = trip_by_stamp(queue);
		if (!*trip && !queue_is_shared(queue))
			*trip = queue_trip(queue, queue->buffers[dequeue->index].trip.serial);
		return queue;
	}
	return NULL;
}

void buffers_lose(struct buffer_tracker *buffers)
{
	array_each(queue, buffers->queues)
		forget_trips(*queue);
}

void buffers_free(struct buffer_tracker *buffers)
{
	array_each(queue, buffers->queues)
		free(*queue);
	arrfree(buffers->queues);
}
