#include <math.h>

#include "timeline/outlet.h"
#include "track/camera.h"
#include "track/frame_sizes.h"
#include "track/gaps.h"
#include "track/stalls.h"
#include "track/supply.h"

/* A frame waits at least this long for the later ones that explain it. */
#define MIN_PATIENCE_NS (2 * NS_PER_S)
/* Time stamps that gain more than this on the trace's clock have been set. */
#define MAX_STAMP_GAIN_NS NS_PER_S

enum { MAX_FPS = 10000 };

/* A frame as it arrived. */
struct arrival {
	struct frame frame;
	struct owner owner;
	int64_t time_ns;
	int64_t stamp_ns;  /* or TIME_UNKNOWN */
	bool counted;	   /* if not, its interval waits in the gap counter */
	bool waited;	   /* for the application, while the next frame came */
	bool follows_wait; /* the frame before it did */
	struct recent_supply recent;
	struct supply left; /* what the driver had once it had finished this frame */
};

struct camera {
	const struct video_node *node;
	const struct outlet *outlet;
	struct frame_stream *stream; /* made for the first frame that is emitted */

	struct arrival last; /* if has_last */
	bool has_last;
	uint32_t earlier_sequence; /* of the frame before that */
	/* The most that stamps have been ahead of the trace's clock, at these two moments. */
	int64_t lead_at_ready_ns, lead_at_receipt_ns;
	const struct buffer_queue *queue;
	uint64_t run; /* the queue's */
	uint32_t pool_size;
	bool streaming;

	const struct trace_losses *losses;
	int64_t last_gap_ns;

	struct arrival *waiting; /* stb_ds array; all are of one run */
	struct gap_counter gaps;
	struct supply_judge supply;
	struct frame_sizes sizes;
};

struct camera *camera_new(const struct video_node *node, const struct trace_losses *losses,
			  const struct outlet *outlet)
{
	struct camera *camera = xcalloc(1, sizeof(*camera));

	camera->node = node;
	camera->outlet = outlet;
	camera->losses = losses;
	camera->last_gap_ns = TIME_UNKNOWN;
	return camera;
}

void camera_free(struct camera *camera)
{
	if (!camera)
		return;
	arrfree(camera->waiting);
	free(camera);
}

/* NULL if there are too many. */
static const struct frame_stream *stream_of(struct camera *camera)
{
	struct frame_stream template = { .name = camera->node->name, .kind = "camera" };

	if (!camera->stream)
		camera->stream = outlet_frame_stream(camera->outlet, template);
	if (camera->stream) {
		camera->stream->driver = camera->node->driver_name;
		camera->stream->buffers = camera->pool_size;
	}
	return camera->stream;
}

static void emit_stall(struct camera *camera, struct stall stall, struct owner owner,
		       int64_t time_ns)
{
	struct event event = { EVENT_STALL, time_ns, .owner = owner, .stall = &stall };

	stall.stream = stream_of(camera);
	if (stall.stream)
		outlet_emit(camera->outlet, &event);
}

static void emit_frame(struct camera *camera, struct arrival *arrival)
{
	struct frame *frame = &arrival->frame;
	struct event event = { EVENT_FRAME, arrival->time_ns, .owner = arrival->owner,
			       .frame = frame };

	if (frame->continuity == CONTINUITY_STALLED)
		emit_stall(camera, (struct stall){ NULL, frame->gap.time_ns, true, frame->supply },
			   arrival->owner,
			   frame->ready_ns == TIME_UNKNOWN ? arrival->time_ns : frame->ready_ns);
	if (frame->gap.missing)
		camera->last_gap_ns = arrival->time_ns;
	frame->stream = stream_of(camera);
	if (frame->stream)
		outlet_emit(camera->outlet, &event);
}

/* What the driver has survived so far bears on the frames that still wait. */
static void judge_supplies(struct camera *camera)
{
	struct frame_interval *interval = gaps_waiting(&camera->gaps);
	bool numbers_frames = camera->gaps.numbering == NUMBERING_FRAMES;
	double usual_ns = gaps_usual_ns(&camera->gaps);

	array_each(arrival, camera->waiting) {
		struct supply *supply = &arrival->frame.supply;
		bool behind;

		if (arrival->counted)
			continue;
		*supply = supply_judge(&camera->supply, &arrival->recent, usual_ns);
		behind = supply_shows_backlog(supply, usual_ns) || arrival->follows_wait;
		/* Where the buffers do not tell, an application that has fallen behind does. */
		interval->starved = !numbers_frames && (supply->state == SUPPLY_SHORT ||
							(supply->state != SUPPLY_AMPLE && behind));
		interval->ran_out =
			interval->starved &&
			(behind || arrival->recent.after[0].spare < MAX(camera->supply.ahead, 1));
		interval->starved_ns = supply->state == SUPPLY_SHORT
					       ? time_between(supply->begin_ns, supply->end_ns)
					       : TIME_UNKNOWN;
		interval->numbers_likely = numbers_frames || supply->state != SUPPLY_AMPLE;
		interval->fed = supply->state == SUPPLY_AMPLE;
		interval++;
	}
}

static bool count_gap(struct camera *camera, struct arrival *arrival, bool due)
{
	struct frame *frame = &arrival->frame;
	int64_t stamped_ns = gaps_waiting(&camera->gaps)->ns;
	struct gap_count count;

	judge_supplies(camera);
	if (!gaps_count(&camera->gaps, due, &count))
		return false;
	frame->period_ns = camera->gaps.period.ns;
	/* Some drivers hand a frame over only when later ones have started. */
	if (stamped_ns != TIME_UNKNOWN &&
	    fabs((double)stamped_ns - frame->interval_ns) > frame->period_ns / 2)
		frame->interval_ns = stamped_ns;
	frame->supply =
		supply_judge(&camera->supply, &arrival->recent, gaps_usual_ns(&camera->gaps));
	/* A hole in the trace of a healthy stream looks just like a drop by the driver. */
	if (camera->losses->has_holes && count.missing && frame->supply.state != SUPPLY_SHORT)
		count = (struct gap_count){ CONTINUITY_LOST };
	frame->continuity = count.continuity;
	frame->gap.missing = count.missing;
	frame->gap.detected_by = count.detected_by;
	supply_learn(&camera->supply, &arrival->recent,
		     count.continuity == CONTINUITY_COUNTED && !count.missing);
	arrival->counted = true;
	return true;
}

static bool is_due(const struct arrival *arrival, int64_t now_ns)
{
	int64_t patience_ns = MAX(MIN_PATIENCE_NS / 4, MAX(arrival->frame.interval_ns, 0));

	return now_ns == TIME_LIMIT || (now_ns - arrival->time_ns) / 4 > patience_ns;
}

/* TIME_LIMIT releases them all. */
static void release_frames(struct camera *camera, int64_t now_ns)
{
	while (arrlen(camera->waiting)) {
		struct arrival *oldest = camera->waiting;
		bool due = is_due(oldest, now_ns);
		enum size_verdict size;

		if (!oldest->counted && !count_gap(camera, oldest, due))
			return;
		size = frame_sizes_judge(&camera->sizes, arrlenu(camera->waiting) - 1, due);
		if (size == SIZE_UNDECIDED && !oldest->frame.damage)
			return;
		if (size == SIZE_SHORT && !oldest->frame.damage)
			oldest->frame.damage = DAMAGE_SHORT;
		emit_frame(camera, oldest);
		arrdel(camera->waiting, 0);
	}
}

static void start_run(struct camera *camera)
{
	release_frames(camera, TIME_LIMIT);
	gaps_reset(&camera->gaps);
	camera->supply = (struct supply_judge){ 0 };
	camera->sizes.count = 0;
	camera->lead_at_ready_ns = camera->lead_at_receipt_ns = TIME_UNKNOWN;
	camera->pool_size = 0;
}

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

static void look_back(const struct camera *camera, const struct delivery *delivery,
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
		if (camera->last.left.begin_ns == TIME_UNKNOWN)
			return;
		recent->after[recent->count++] = (struct supply){ .spare = camera->last.left.spare,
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
		recent->incomplete = supply == &delivery->queue->at_join &&
				     recent->count <= (camera->supply.ahead ?: CAMERA_MAX_AHEAD);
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
static int64_t stamp_interval(struct camera *camera, struct arrival *arrival)
{
	int64_t interval_ns = time_between(camera->last.stamp_ns, arrival->stamp_ns);
	bool has_ready = arrival->frame.ready_ns != TIME_UNKNOWN;
	int64_t *most_ns = has_ready ? &camera->lead_at_ready_ns : &camera->lead_at_receipt_ns;
	int64_t lead_ns;

	if (arrival->stamp_ns == TIME_UNKNOWN)
		return TIME_UNKNOWN;
	lead_ns = arrival->stamp_ns - ready_or_received(arrival);
	if (*most_ns != TIME_UNKNOWN && lead_ns - MAX_STAMP_GAIN_NS > *most_ns)
		interval_ns = TIME_UNKNOWN;
	if (!has_ready && *most_ns != TIME_UNKNOWN)
		arrival->waited |= (double)*most_ns - lead_ns > gaps_usual_ns(&camera->gaps);
	*most_ns = interval_ns == TIME_UNKNOWN ? lead_ns : MAX(*most_ns, lead_ns);
	return interval_ns ? interval_ns : TIME_UNKNOWN;
}

/* No camera skips more frames than time allows, or one odd number and then carries on as before. */
static bool is_credible(const struct camera *camera, const struct arrival *arrival, int32_t step)
{
	double seconds = 1 + (double)(arrival->time_ns - camera->last.time_ns) / NS_PER_S;

	return step <= 2 || (step < MAX_FPS * seconds &&
			     arrival->frame.sequence - camera->earlier_sequence != 2);
}

static void add_interval(struct camera *camera, struct arrival *arrival, int32_t step)
{
	const struct arrival *last = &camera->last;
	struct frame *frame = &arrival->frame;
	int64_t between_ready_ns = time_between(last->frame.ready_ns, frame->ready_ns);
	struct frame_interval interval = {
		.ns = stamp_interval(camera, arrival),
		.step = step,
		.over_loss = camera->losses->until_ns > last->time_ns,
		.damaged = frame->damage,
	};

	if (interval.ns == TIME_UNKNOWN)
		interval.ns = between_ready_ns;
	if (!is_credible(camera, arrival, step)) {
		outlet_loss(camera->outlet, arrival->time_ns, 1,
			    "%s has impossible frame numbers, which do not count as drops",
			    camera->node->name);
		interval.over_loss = true;
	}
	gaps_add(&camera->gaps, interval);
	frame->interval_ns = between_ready_ns != TIME_UNKNOWN ? between_ready_ns : interval.ns;
	if (frame->interval_ns == TIME_UNKNOWN && frame->ready_ns == TIME_UNKNOWN)
		frame->interval_ns = arrival->time_ns - last->time_ns;
	arrival->follows_wait = last->waited;
	frame->gap.after_sequence = last->frame.sequence;
	frame->gap.time_ns = ready_or_received(last);
}

static struct arrival arrival_of(const struct delivery *delivery)
{
	const struct video_dequeue *dequeue = &delivery->event->dequeue;

	return (struct arrival){
		.frame = { .sequence = dequeue->sequence,
			   .damage = dequeue->flagged ? DAMAGE_FLAGGED : DAMAGE_NONE,
			   .ready_ns = delivery->trip ? delivery->trip->done_ns : TIME_UNKNOWN,
			   .interval_ns = TIME_UNKNOWN,
			   .period_ns = NAN },
		.owner = system_event_owner(delivery->event),
		.time_ns = delivery->event->time_ns,
		.stamp_ns = dequeue->stamp_ns ? time_clamp(dequeue->stamp_ns) : TIME_UNKNOWN,
		.left.begin_ns = TIME_UNKNOWN,
	};
}

void camera_deliver(struct camera *camera, const struct delivery *delivery)
{
	const struct camera_driver *driver = camera->node->driver;
	const struct buffer_queue *queue = delivery->queue;
	struct arrival arrival = arrival_of(delivery);
	/* Numbers wrap, start again with the stream, and repeat for the two fields of a frame. */
	int32_t step = (int32_t)(arrival.frame.sequence - camera->last.frame.sequence);
	bool new_run = queue && camera->queue && queue->run != camera->run;

	arrival.counted = !camera->has_last || step < 0 || new_run;
	if (arrival.counted)
		start_run(camera);
	/* The stream may have run on, and dropped frames, for any part of the lost time. */
	if (arrival.counted && camera->has_last && camera->losses->until_ns > camera->last.time_ns)
		arrival.frame.continuity = CONTINUITY_LOST;
	camera->gaps.numbering = driver ? driver->numbering : NUMBERING_UNKNOWN;
	camera->supply.ahead = driver ? driver->ahead : 0;
	look_back(camera, delivery, &arrival);
	if (!arrival.counted)
		add_interval(camera, &arrival, step);
	if (queue) {
		camera->queue = queue;
		camera->run = queue->run;
		camera->pool_size = queue->pool_size;
	}
	frame_sizes_add(&camera->sizes,
			queue ? queue->dequeue.size : delivery->event->dequeue.size);
	camera->earlier_sequence = camera->last.frame.sequence;
	camera->last = arrival;
	camera->has_last = camera->streaming = true;
	arrput(camera->waiting, arrival);
	release_frames(camera, arrival.time_ns);
}

void camera_doubt(struct camera *camera, int64_t from_ns)
{
	struct frame_interval *interval = gaps_waiting(&camera->gaps);

	array_each(arrival, camera->waiting)
		if (!arrival->counted)
			(interval++)->over_loss |= arrival->time_ns > from_ns;
	if (camera->stream && camera->last_gap_ns > from_ns)
		camera->stream->gaps_in_doubt = true;
}

/* NULL unless the camera streams, and its queue is in full sight. */
static const struct buffer_queue *watched_queue(const struct camera *camera)
{
	if (!camera->streaming || !camera->queue || camera->queue->run != camera->run ||
	    camera->losses->until_ns > camera->last.time_ns)
		return NULL;
	return camera->queue;
}

static void end_stream(struct camera *camera, const struct stall *stall)
{
	release_frames(camera, TIME_LIMIT);
	if (stall)
		emit_stall(camera, *stall, camera->last.owner, stall->supply.end_ns);
	camera->streaming = false;
}

void camera_switch_off(struct camera *camera, const struct buffer_queue *queue)
{
	struct stall stall = { .over = true };

	if (queue == watched_queue(camera) &&
	    stall_until_switch_off(queue, supply_needed(&camera->supply),
				   gaps_stall_ns(&camera->gaps), &stall))
		end_stream(camera, &stall);
}

void camera_end_thread(struct camera *camera, int64_t tid, int64_t time_ns)
{
	const struct buffer_queue *queue = watched_queue(camera);
	struct stall stall = { .over = true };

	if (!queue || camera->last.owner.tid != tid)
		return;
	if (stall_until_exit(queue, supply_needed(&camera->supply), gaps_stall_ns(&camera->gaps),
			     time_ns, &stall))
		end_stream(camera, &stall);
	camera->streaming = false;
}

void camera_flush(struct camera *camera, int64_t now_ns, bool last)
{
	const struct buffer_queue *queue = watched_queue(camera);
	struct stall stall = { 0 };

	release_frames(camera, last ? TIME_LIMIT : now_ns);
	if (queue && stall_going_on(queue, supply_needed(&camera->supply),
				    gaps_stall_ns(&camera->gaps), now_ns, &stall))
		emit_stall(camera, stall, camera->last.owner, now_ns);
}
