#include <math.h>
#include <stdio.h>

#include "timeline/outlet.h"
#include "track/capture_channels.h"
#include "track/gaps.h"

/* A frame waits this long for a fault that is logged late, and for V4L2 to show it too. */
#define PATIENCE_NS (500 * NS_PER_MS)
/* V4L2 stamps a buffer with the firmware's time for the start of its frame. */
#define SAME_STAMP_NS (200 * NS_PER_US)

enum { RECENT = 8, MIN_STALL_FRAMES = 8, MAX_FAULTS = 8 * GAPS_MAX_WAITING };

struct begun_frame {
	uint32_t number;
	int64_t begin_ns;
	int64_t end_ns; /* or TIME_UNKNOWN */
	int64_t logged_ns;
	bool starts; /* the stream, which has no interval before it */
	bool over_loss;
};

struct stamps {
	uint64_t ns[RECENT];
	uint64_t count;
};

struct video_witness {
	bool unrelated; /* its driver is known to have no such firmware */
	bool paired;
	struct stamps stamps;
	int64_t last_ns;
};

struct channel {
	uint32_t unit, number;
	const struct outlet *outlet;
	struct frame_stream *stream; /* made for the first frame that is emitted */
	struct video_witness *twin;  /* the video device that shows the same frames, or NULL */
	struct stamps stamps;
	bool ends_logged;
	int64_t *faults_ns;	     /* stb_ds array; one may be logged before its frame's begin */
	struct begun_frame last;     /* the latest to begin */
	struct begun_frame *waiting; /* stb_ds array */
	struct gap_counter gaps;
	/* What lies between the last whole frame and the next. */
	struct begun_frame whole;
	struct frame next;
	uint32_t spoilt;
};

struct capture_tracker {
	struct channel **channels;
	struct video_witness videos[SYSTEM_MAX_MINORS];
	int64_t lost_until_ns;
};

struct capture_tracker *capture_channels_new(void)
{
	struct capture_tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->lost_until_ns = TIME_UNKNOWN;
	return tracker;
}

void capture_channels_free(struct capture_tracker *tracker)
{
	array_each(channel, tracker->channels) {
		arrfree((*channel)->waiting);
		arrfree((*channel)->faults_ns);
		free(*channel);
	}
	arrfree(tracker->channels);
	free(tracker);
}

static void add_stamp(struct stamps *stamps, uint64_t ns)
{
	stamps->ns[stamps->count++ % RECENT] = ns;
}

static void pair(struct channel *channel, struct video_witness *video)
{
	if (channel->twin)
		channel->twin->paired = false;
	channel->twin = video;
	if (video)
		video->paired = true;
}

static void pair_by_stamp(struct capture_tracker *tracker, struct channel *channel,
			  uint64_t stamp_ns)
{
	for (size_t minor = 0; minor < SYSTEM_MAX_MINORS && !channel->twin; minor++) {
		struct video_witness *video = &tracker->videos[minor];

		for (size_t i = 0; !video->paired && i < MIN(video->stamps.count, RECENT); i++)
			if (video->stamps.ns[i] + SAME_STAMP_NS - stamp_ns < 2 * SAME_STAMP_NS)
				pair(channel, video);
	}
}

/* The shortest of the recent intervals, since gaps make others longer. */
static double period_of(const struct stamps *stamps)
{
	uint64_t shortest_ns = UINT64_MAX;

	for (uint64_t back = 1; back < MIN(stamps->count, RECENT); back++)
		shortest_ns =
			MIN(shortest_ns, stamps->ns[(stamps->count - back) % RECENT] -
						 stamps->ns[(stamps->count - back - 1) % RECENT]);
	return stamps->count > 1 ? (double)shortest_ns : NAN;
}

/* A driver may move its stamps to another clock. */
static void pair_by_rate(struct capture_tracker *tracker, struct channel *channel, int64_t since_ns)
{
	for (size_t minor = 0; minor < SYSTEM_MAX_MINORS && !channel->twin; minor++) {
		struct video_witness *video = &tracker->videos[minor];

		if (!video->paired && !video->unrelated && video->last_ns >= since_ns &&
		    fabs(period_of(&video->stamps) / period_of(&channel->stamps) - 1) < 0.01) {
			pair(channel, video);
			outlet_note(
				channel->outlet,
				"a camera in the firmware's events has the rate of one in V4L2's, "
				"and was taken to be the same");
		}
	}
}

static bool is_shown(struct channel *channel)
{
	char name[32];
	struct frame_stream template = { .name = name, .kind = "camera", .from_firmware = true };

	if (channel->twin)
		return false;
	snprintf(name, sizeof(name), "vi%u_ch%u", channel->unit, channel->number);
	if (!channel->stream)
		channel->stream = outlet_frame_stream(channel->outlet, template);
	return channel->stream;
}

/* Frames keep beginning, and none is whole. */
static void tell_of_stall(struct channel *channel, bool over)
{
	struct stall stall = { NULL, channel->next.gap.time_ns, over, { SUPPLY_AMPLE } };
	struct event event = { EVENT_STALL, channel->last.begin_ns, .owner = NO_OWNER,
			       .stall = &stall };

	if (channel->spoilt < MIN_STALL_FRAMES || !is_shown(channel))
		return;
	stall.stream = channel->stream;
	stall.supply.begin_ns = stall.supply.end_ns = stall.supply.paired_ns = TIME_UNKNOWN;
	stall.supply.holder = NO_OWNER;
	outlet_emit(channel->outlet, &event);
}

static void await_frame(struct channel *channel, enum continuity continuity, int64_t since_ns)
{
	channel->spoilt = 0;
	channel->next = (struct frame){
		.ready_ns = TIME_UNKNOWN,
		.interval_ns = TIME_UNKNOWN,
		.continuity = continuity,
		.gap = { channel->whole.number, 0, since_ns, GAP_BY_TIMESTAMP },
		.supply = { SUPPLY_UNSEEN, 0, 0, TIME_UNKNOWN, TIME_UNKNOWN, NO_OWNER,
			    TIME_UNKNOWN },
		.holdup.thread = NO_OWNER,
	};
}

static void emit_whole(struct channel *channel, const struct begun_frame *begun)
{
	struct frame *frame = &channel->next;
	struct event event = { EVENT_FRAME, MAX(begun->begin_ns, begun->end_ns), .owner = NO_OWNER,
			       .frame = frame };

	if (frame->continuity != CONTINUITY_START)
		frame->interval_ns = time_between(channel->whole.begin_ns, begun->begin_ns);
	else if (channel->spoilt)
		frame->continuity = CONTINUITY_COUNTED;
	if (channel->spoilt) {
		frame->supply.state = SUPPLY_AMPLE;
		frame->gap.detected_by = GAP_BY_SEQUENCE;
	}
	frame->gap.missing =
		frame->continuity == CONTINUITY_COUNTED ? frame->gap.missing + channel->spoilt : 0;
	frame->sequence = begun->number;
	frame->period_ns = channel->gaps.period.ns;
	if (is_shown(channel)) {
		frame->stream = channel->stream;
		outlet_emit(channel->outlet, &event);
	}
	channel->whole = *begun;
	await_frame(channel, CONTINUITY_COUNTED, event.time_ns);
}

static void add_fault(struct channel *channel, int64_t time_ns)
{
	if (arrlen(channel->faults_ns) == MAX_FAULTS)
		arrdel(channel->faults_ns, 0);
	arrput(channel->faults_ns, time_ns);
}

/* For the frame that has just stopped waiting. */
static bool is_whole(const struct channel *channel, const struct begun_frame *begun)
{
	int64_t next_ns = arrlen(channel->waiting) ? channel->waiting->begin_ns
						   : begun->begin_ns + PATIENCE_NS;

	array_each(fault_ns, channel->faults_ns)
		if (*fault_ns >= begun->begin_ns && *fault_ns < next_ns)
			return false;
	return begun->end_ns != TIME_UNKNOWN || !channel->ends_logged;
}

/* With TIME_LIMIT, the stream has ended: its last frame may have been cut off, which is no fault.
 */
static void release(struct capture_tracker *tracker, struct channel *channel, int64_t now_ns)
{
	while (arrlen(channel->waiting)) {
		struct begun_frame begun = *channel->waiting;
		bool last = arrlen(channel->waiting) == 1;
		bool due = now_ns == TIME_LIMIT || now_ns - begun.logged_ns > 4 * PATIENCE_NS ||
			   arrlen(channel->waiting) >= GAPS_MAX_WAITING;
		struct gap_count count = { CONTINUITY_COUNTED };

		if ((!due && (last || now_ns - begun.logged_ns < PATIENCE_NS)) ||
		    (!begun.starts && !gaps_count(&channel->gaps, due, &count)))
			return;
		arrdel(channel->waiting, 0);
		if (begun.starts)
			await_frame(channel, CONTINUITY_START, begun.begin_ns);
		if (!channel->stream)
			pair_by_rate(tracker, channel, begun.logged_ns);
		channel->next.gap.missing += count.missing;
		if (begun.over_loss || count.continuity == CONTINUITY_LOST)
			channel->next.continuity = CONTINUITY_LOST;
		if (is_whole(channel, &begun))
			emit_whole(channel, &begun);
		else if (!last)
			channel->spoilt++;
	}
}

static void end_run(struct capture_tracker *tracker, struct channel *channel)
{
	release(tracker, channel, TIME_LIMIT);
	tell_of_stall(channel, true);
	pair(channel, NULL);
	gaps_reset(&channel->gaps);
	channel->gaps.numbering = NUMBERING_DELIVERED;
}

/* No event marks the end of a stream, so a long silence is taken for one. */
static void begin_frame(struct capture_tracker *tracker, struct channel *channel,
			const struct system_event *event)
{
	const struct capture_step *step = &event->capture;
	int64_t interval_ns = time_between(channel->last.begin_ns, step->time_ns);
	struct begun_frame begun = { step->frame, step->time_ns, TIME_UNKNOWN, event->time_ns };

	begun.over_loss = interval_ns > 0 && tracker->lost_until_ns > channel->last.logged_ns;
	begun.starts = interval_ns <= 0 ||
		       interval_ns > MAX(gaps_stall_ns(&channel->gaps), 4 * PATIENCE_NS);
	if (begun.starts)
		end_run(tracker, channel);
	else
		gaps_add(&channel->gaps, (struct frame_interval){ interval_ns, 1, begun.over_loss,
								  .starved_ns = TIME_UNKNOWN });
	add_stamp(&channel->stamps, step->stamp_ns);
	pair_by_stamp(tracker, channel, step->stamp_ns);
	channel->last = begun;
	arrput(channel->waiting, begun);
	release(tracker, channel, event->time_ns);
}

static struct channel *channel_of(struct capture_tracker *tracker, const struct system_event *event)
{
	const struct capture_step *step = &event->capture;
	struct channel *added;

	array_each(channel, tracker->channels)
		if ((*channel)->unit == step->unit && (*channel)->number == step->channel)
			return *channel;
	if (arrlen(tracker->channels) == CAPTURE_MAX_CHANNELS) {
		outlet_loss(event->outlet, TIME_UNKNOWN, 1,
			    "events of capture channels past the limit of %d were left out",
			    CAPTURE_MAX_CHANNELS);
		return NULL;
	}
	added = xcalloc(1, sizeof(*added));
	*added = (struct channel){ step->unit, step->channel, event->outlet,
				   .last.begin_ns = TIME_UNKNOWN };
	gaps_reset(&added->gaps);
	arrput(tracker->channels, added);
	return added;
}

OUT_OF_LINE static void take_step(struct capture_tracker *tracker, const struct system_event *event)
{
	const struct capture_step *step = &event->capture;
	struct channel *channel = channel_of(tracker, event);
	struct begun_frame *frame = NULL;

	if (!channel)
		return;
	channel->ends_logged |= step->ends_logged || step->kind == CAPTURE_ENDS;
	array_each(begun, channel->waiting)
		if (begun->begin_ns <= step->time_ns)
			frame = begun;
	if (step->kind == CAPTURE_BEGINS)
		begin_frame(tracker, channel, event);
	else if (frame && step->kind == CAPTURE_ENDS)
		frame->end_ns = step->time_ns;
	else if (step->kind == CAPTURE_SPOILT)
		add_fault(channel, step->time_ns);
}

void capture_channels_follow(struct capture_tracker *tracker, const struct system_event *event)
{
	struct video_witness *video;

	if (event->kind == SYSTEM_CAPTURE) {
		take_step(tracker, event);
	} else if (event->kind == SYSTEM_VIDEO_DEQUEUE && !event->dequeue.from_codec) {
		video = &tracker->videos[event->dequeue.minor];
		add_stamp(&video->stamps, event->dequeue.stamp_ns);
		video->last_ns = event->time_ns;
	} else if (event->kind == SYSTEM_VIDEO_NODE) {
		tracker->videos[event->node.minor].unrelated =
			event->node.driver && !event->node.driver->has_firmware;
	} else if (event->kind == SYSTEM_LOST) {
		tracker->lost_until_ns = MAX(tracker->lost_until_ns, event->lost.to_ns);
	}
}

void capture_channels_flush(struct capture_tracker *tracker, int64_t now_ns, bool last)
{
	array_each(channel, tracker->channels) {
		release(tracker, *channel, last ? TIME_LIMIT : now_ns);
		tell_of_stall(*channel, false);
	}
}
