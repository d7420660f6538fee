#include <math.h>

#include "timeline/outlet.h"
#include "track/arrivals.h"
#include "track/camera.h"
#include "track/frame_sizes.h"
#include "track/gaps.h"
#include "track/stalls.h"

/* A frame waits at least this long for the later ones that explain it. */
#define MIN_PATIENCE_NS (2 * NS_PER_S)

struct camera {
	const struct video_node *node;
	const struct outlet *outlet;
	struct frame_stream *stream; /* made for the first frame that is emitted */

	struct arrivals arrivals;
	const struct buffer_queue *queue;
	uint64_t run; /* the queue's */
	uint32_t pool_size;
	bool streaming;
	bool ended_in_stall;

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

const char *camera_name(const struct camera *camera)
{
	return camera->stream ? camera->stream->name : NULL;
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
	camera->sizes = (struct frame_sizes){ 0 };
	camera->ended_in_stall = false;
	camera->pool_size = 0;
}

void camera_deliver(struct camera *camera, const struct delivery *delivery)
{
	const struct camera_driver *driver = camera->node->driver;
	const struct buffer_queue *queue = delivery->queue;
	bool new_run =
		camera->ended_in_stall || (queue && camera->queue && queue->run != camera->run);
	bool over_loss =
		camera->arrivals.count && camera->losses->until_ns > camera->arrivals.last.time_ns;
	struct frame_interval interval;
	struct arrival arrival = arrivals_add(&camera->arrivals, delivery, new_run,
					      gaps_usual_ns(&camera->gaps), &interval);

	if (arrival.counted)
		start_run(camera);
	camera->gaps.numbering = driver ? driver->numbering : NUMBERING_UNKNOWN;
	camera->supply.ahead = driver ? driver->ahead : 0;
	if (!arrival.counted) {
		if (interval.over_loss)
			outlet_loss(camera->outlet, arrival.time_ns, 1,
				    "%s has impossible frame numbers, which do not count as drops",
				    camera->node->name);
		interval.over_loss |= over_loss;
		gaps_add(&camera->gaps, interval);
	} else if (over_loss) {
		/* The stream may have run on, and dropped frames, for any part of the lost time. */
		arrival.frame.continuity = CONTINUITY_LOST;
	}
	if (queue) {
		camera->queue = queue;
		camera->run = queue->run;
		camera->pool_size = queue->pool_size;
	}
	frame_sizes_add(&camera->sizes,
			queue ? queue->dequeue.size : delivery->event->dequeue.size ?: SIZE_UNKNOWN);
	camera->streaming = true;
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

/* NULL unless the camera streams, and its queue has been seen. */
static const struct buffer_queue *watched_queue(const struct camera *camera)
{
	if (!camera->streaming || !camera->queue || camera->queue->run != camera->run)
		return NULL;
	return camera->queue;
}

static void end_stream(struct camera *camera, const struct stall *stall)
{
	release_frames(camera, TIME_LIMIT);
	emit_stall(camera, *stall, camera->arrivals.last.owner, stall->supply.end_ns);
	camera->ended_in_stall = true;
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

	if (!queue || camera->arrivals.last.owner.tid != tid)
		return;
	if (stall_until_exit(queue, supply_needed(&camera->supply), gaps_stall_ns(&camera->gaps),
			     time_ns, &stall))
		end_stream(camera, &stall);
	camera->streaming = false;
}

/* Nothing has come since events were lost, which may have shown why. */
static bool stall_since_loss(const struct camera *camera, const struct buffer_queue *queue,
			     int64_t now_ns, struct stall *stall)
{
	const struct arrival *last = &camera->arrivals.last;

	if (camera->losses->until_ns <= last->time_ns || queue->switched_off ||
	    queue_trip(queue, queue->trip_count) ||
	    now_ns - camera->losses->until_ns < gaps_stall_ns(&camera->gaps))
		return false;
	stall->begin_ns = last->time_ns;
	stall->supply = (struct supply){ SUPPLY_UNSEEN, 0, 0, last->time_ns, now_ns, NO_OWNER };
	return true;
}

static bool is_stalled(const struct camera *camera, int64_t now_ns, struct stall *stall)
{
	const struct buffer_queue *queue = watched_queue(camera);

	if (!queue)
		return camera->queue && camera->queue->minor == camera->node->minor &&
		       stall_from_start(camera->queue, now_ns, stall);
	return stall_going_on(queue, supply_needed(&camera->supply), gaps_stall_ns(&camera->gaps),
			      now_ns, stall) ||
	       stall_since_loss(camera, queue, now_ns, stall);
}

void camera_flush(struct camera *camera, int64_t now_ns, bool last)
{
	struct stall stall = { 0 };

	release_frames(camera, last ? TIME_LIMIT : now_ns);
	if (is_stalled(camera, now_ns, &stall))
		emit_stall(camera, stall, camera->arrivals.last.owner, now_ns);
}
