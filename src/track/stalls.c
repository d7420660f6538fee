#include "track/stalls.h"

/* Switching off takes a driver time, and an application may first finish its other work. */
#define DRIVER_SHUTDOWN_NS NS_PER_S
#define APPLICATION_SHUTDOWN_NS (3 * NS_PER_S)
/* A sensor may take this long to power up and settle. */
#define START_UP_NS (3 * NS_PER_S)

/* The first frame that never reached the application; `last` if all did. */
static const struct trip *first_uncollected(const struct buffer_queue *queue,
					    const struct trip *last)
{
	const struct trip *first = last, *before;

	while ((before = queue_trip(queue, first->serial - 1)) &&
	       queue->buffers[before->index].place == BUFFER_FULL &&
	       queue->buffers[before->index].trip.serial == before->serial)
		first = before;
	return first;
}

/* The driver has finished nothing since `last`, and has had `in_driver` buffers at the end. */
static bool describe(const struct buffer_queue *queue, const struct trip *last, uint32_t in_driver,
		     uint32_t needed, int64_t end_ns, struct stall *stall)
{
	if (!last || queue_is_shared(queue))
		return false;
	stall->begin_ns = first_uncollected(queue, last)->done_ns;
	stall->supply = (struct supply){ SUPPLY_AMPLE,	in_driver, queue_uncollected(queue),
					 last->done_ns, end_ns,	   queue->queuer };
	if (in_driver < MIN(needed, queue->pool_size))
		stall->supply.state = SUPPLY_SHORT;
	else if (last->supply.spare < needed && last->supply.end_ns != TIME_UNKNOWN)
		stall->supply.begin_ns = last->supply.end_ns; /* the driver's turn came only then */
	return true;
}

bool stall_going_on(const struct buffer_queue *queue, uint32_t needed, int64_t least_ns,
		    int64_t now_ns, struct stall *stall)
{
	return !queue->switched_off &&
	       describe(queue, queue_trip(queue, queue->trip_count), queue->in_driver, needed,
			now_ns, stall) &&
	       now_ns - stall->supply.begin_ns >= least_ns;
}

static bool outlasts_shutdown(const struct stall *stall, int64_t least_ns)
{
	int64_t shutdown_ns =
		stall->supply.state == SUPPLY_SHORT ? APPLICATION_SHUTDOWN_NS : DRIVER_SHUTDOWN_NS;

	return stall->supply.end_ns - stall->supply.begin_ns >= MAX(least_ns, shutdown_ns);
}

bool stall_until_exit(const struct buffer_queue *queue, uint32_t needed, int64_t least_ns,
		      int64_t now_ns, struct stall *stall)
{
	return stall_going_on(queue, needed, least_ns, now_ns, stall) &&
	       outlasts_shutdown(stall, least_ns);
}

bool stall_until_switch_off(const struct buffer_queue *queue, uint32_t needed, int64_t least_ns,
			    struct stall *stall)
{
	const struct trip *cancelled = queue_first_cancelled(queue);
	uint32_t in_driver = cancelled->supply.spare + 1;

	if (!describe(queue, queue_trip(queue, cancelled->serial - 1), in_driver, needed,
		      cancelled->done_ns, stall))
		return false;
	stall->supply.uncollected -= MIN(stall->supply.uncollected, in_driver);
	return outlasts_shutdown(stall, least_ns);
}

bool stall_from_start(const struct buffer_queue *queue, int64_t now_ns, struct stall *stall)
{
	if (queue->trip_count >= queue->first_known_trip || queue->joined ||
	    time_between(queue->started_ns, now_ns) < START_UP_NS)
		return false;
	stall->begin_ns = queue->started_ns;
	/* Some drivers do not start with a single buffer. */
	stall->supply = (struct supply){ queue->in_driver > 1 ? SUPPLY_AMPLE : SUPPLY_DOUBTFUL,
					 queue->in_driver,
					 0,
					 queue->started_ns,
					 now_ns,
					 queue->queuer };
	return true;
}
