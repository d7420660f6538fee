#include <math.h>

#include "track/arrivals.h"

/* Time stamps that gain more than this on the trace's clock have been set. */
#define MAX_STAMP_GAIN_NS NS_PER_S

enum { MAX_FPS = 10000 };

static void add_recent(struct recent_supply *recent, struct supply supply, int64_t next_ready_ns,
		       const struct arrival *arrival)
{
	/* One that goes on has lasted at least until now. */
	if (supply.end_ns == TIME_UNKNOWN) {
		supply.end_ns = arrival->time_ns;
		supply.holder = arrival->owner;
	}
	recent->after[recent->count] = supply;
	recent->next_ready_ns[recent->count++] = next_ready_ns;
}

static void look_back(const struct arrivals *arrivals, const struct delivery *delivery,
		      struct arrival *arrival)
{
	struct recent_supply *recent = &arrival->recent;
	int64_t next_ready_ns = arrival->frame.ready_ns;
	const struct supply *supply;

	if (!delivery->queue)
		return;
	/* It was finished before the trace began, and so has waited for the application. */
	if (!delivery->trip && delivery->queue->joined && !queue_is_shared(delivery->queue)) {
		add_recent(recent, delivery->queue->at_join, TIME_LIMIT, arrival);
		recent->incomplete = true;
		arrival->waited = true;
	}
	if (!delivery->trip)
		return;
	arrival->left = delivery->trip->supply;
	/* In a shared queue, only the counts at this camera's own frames are its own. */
	if (queue_is_shared(delivery->queue)) {
		if (arrivals->last.left.begin_ns == TIME_UNKNOWN)
			return;
		recent->after[recent->count++] =
			(struct supply){ .spare = arrivals->last.left.spare,
					 0,
					 TIME_UNKNOWN,
					 TIME_UNKNOWN,
					 NO_OWNER,
					 TIME_UNKNOWN };
		return;
	}
	while (recent->count < CAMERA_MAX_AHEAD &&
	       (supply = queue_supply(delivery->queue,
				      delivery->trip->serial - 1 - recent->count))) {
		add_recent(recent, *supply, next_ready_ns, arrival);
		next_ready_ns = supply->begin_ns;
		recent->incomplete = supply == &delivery->queue->at_join;
	}
}

static int64_t ready_or_received(const struct arrival *arrival)
{
	return arrival->frame.ready_ns == TIME_UNKNOWN ? arrival->time_ns : arrival->frame.ready_ns;
}

/*
 * The stamps' clock is the driver's choice, so only their differences count. Their lead over the
 * trace's clock is greatest for a frame that has not waited.
 */
static int64_t stamp_interval(struct arrivals *arrivals, struct arrival *arrival, double usual_ns)
{
	int64_t interval_ns = time_between(arrivals->last.stamp_ns, arrival->stamp_ns);
	bool has_ready = arrival->frame.ready_ns != TIME_UNKNOWN;
	int64_t *most_ns = has_ready ? &arrivals->lead_at_ready_ns : &arrivals->lead_at_receipt_ns;
	int64_t lead_ns;

	if (arrival->stamp_ns == TIME_UNKNOWN)
		return TIME_UNKNOWN;
	lead_ns = arrival->stamp_ns - ready_or_received(arrival);
	if (*most_ns != TIME_UNKNOWN && lead_ns - MAX_STAMP_GAIN_NS > *most_ns)
		interval_ns = TIME_UNKNOWN;
	if (!has_ready && *most_ns != TIME_UNKNOWN)
		arrival->waited |= (double)*most_ns - lead_ns > usual_ns;
	*most_ns = interval_ns == TIME_UNKNOWN ? lead_ns : MAX(*most_ns, lead_ns);
	return interval_ns ? interval_ns : TIME_UNKNOWN;
}

/* No camera skips more frames than time allows, or one odd number and then carries on as before. */
static bool is_credible(const struct arrivals *arrivals, const struct arrival *arrival,
			int32_t step)
{
	double seconds = 1 + (double)(arrival->time_ns - arrivals->last.time_ns) / NS_PER_S;

	return step <= 2 || (step < MAX_FPS * seconds &&
			     arrival->frame.sequence - arrivals->earlier_sequence != 2);
}

static struct frame_interval interval_before(struct arrivals *arrivals, struct arrival *arrival,
					     int32_t step, double usual_ns)
{
	const struct arrival *last = &arrivals->last;
	struct frame *frame = &arrival->frame;
	int64_t between_ready_ns = time_between(last->frame.ready_ns, frame->ready_ns);
	struct frame_interval interval = {
		.ns = stamp_interval(arrivals, arrival, usual_ns),
		.step = step,
		.over_loss = !is_credible(arrivals, arrival, step),
		.damaged = frame->damage,
	};

	if (interval.ns == TIME_UNKNOWN)
		interval.ns = between_ready_ns;
	frame->interval_ns = between_ready_ns != TIME_UNKNOWN ? between_ready_ns : interval.ns;
	if (frame->interval_ns == TIME_UNKNOWN && frame->ready_ns == TIME_UNKNOWN)
		frame->interval_ns = arrival->time_ns - last->time_ns;
	arrival->follows_wait = last->waited;
	frame->gap.after_sequence = last->frame.sequence;
	frame->gap.time_ns = ready_or_received(last);
	frame->holdup.begin_ns = frame->gap.time_ns;
	frame->holdup.end_ns = ready_or_received(arrival);
	return interval;
}

static struct arrival arrival_of(const struct delivery *delivery)
{
	const struct video_dequeue *dequeue = &delivery->event->dequeue;

	return (struct arrival){
		.frame = { .sequence = dequeue->sequence,
			   .damage = dequeue->flagged ? DAMAGE_FLAGGED : DAMAGE_NONE,
			   .ready_ns = delivery->trip ? delivery->trip->done_ns : TIME_UNKNOWN,
			   .interval_ns = TIME_UNKNOWN,
			   .period_ns = NAN,
			   .holdup.thread = delivery->trip ? delivery->trip->finisher : NO_OWNER },
		.owner = system_event_owner(delivery->event),
		.time_ns = delivery->event->time_ns,
		.stamp_ns = dequeue->stamp_ns ? time_clamp(dequeue->stamp_ns) : TIME_UNKNOWN,
		.left.begin_ns = TIME_UNKNOWN,
	};
}

struct arrival arrivals_add(struct arrivals *arrivals, const struct delivery *delivery,
			    bool restarted, double usual_ns, struct frame_interval *interval)
{
	struct arrival arrival = arrival_of(delivery);
	/* Numbers wrap, start again with the stream, and repeat for the two fields of a frame. */
	int32_t step = (int32_t)(arrival.frame.sequence - arrivals->last.frame.sequence);

	arrival.counted = !arrivals->count++ || step < 0 || restarted;
	look_back(arrivals, delivery, &arrival);
	if (arrival.counted)
		arrivals->lead_at_ready_ns = arrivals->lead_at_receipt_ns = TIME_UNKNOWN;
	else
		*interval = interval_before(arrivals, &arrival, step, usual_ns);
	arrivals->earlier_sequence = arrivals->last.frame.sequence;
	arrivals->last = arrival;
	return arrival;
}
