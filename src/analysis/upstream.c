#include "analysis/upstream.h"

/* The longest that a frame is taken to need from the sensor to the screen. */
#define MAX_TRANSIT_NS (500 * NS_PER_MS)

static bool may_explain(const struct upstream_gap *gap, const struct event *event)
{
	const struct frame *frame = event->frame;

	/*
	 * A source that is slower than the flips is not what they show. A sink may drop a frame
	 * after the break, while those before it catch up.
	 */
	return gap->timeline == event->timeline && !(gap->period_ns > 1.1 * frame->period_ns) &&
	       gap->begin_ns <= event->time_ns + MAX_TRANSIT_NS &&
	       gap->end_ns >= frame->gap.time_ns - MAX_TRANSIT_NS;
}

/* Each of two displays that show one source may lay claim to its frames. */
static uint32_t claim(struct upstream_gap *gap, const struct frame_stream *display, uint32_t wanted)
{
	uint32_t taken;

	if (gap->claimant != display)
		gap->claimed = 0;
	taken = MIN(wanted, gap->missing - gap->claimed);
	gap->claimant = display;
	gap->claimed += taken;
	return taken;
}

uint32_t upstream_share(struct upstream *upstream, const struct event *event)
{
	const struct frame *frame = event->frame;
	size_t oldest = upstream->count - MIN(upstream->count, UPSTREAM_MAX_GAPS);
	uint32_t share = 0;

	if (!stream_is_display(frame->stream)) {
		upstream->gaps[upstream->count++ % UPSTREAM_MAX_GAPS] =
			(struct upstream_gap){ event->timeline, frame->gap.time_ns, event->time_ns,
					       frame->period_ns, frame->gap.missing };
		return 0;
	}
	for (size_t i = oldest; i < upstream->count && share < frame->gap.missing; i++) {
		struct upstream_gap *gap = &upstream->gaps[i % UPSTREAM_MAX_GAPS];

		if (may_explain(gap, event))
			share += claim(gap, frame->stream, frame->gap.missing - share);
	}
	return share;
}

static bool is_in_reach(const struct harm *harm, int64_t begin_ns, int64_t end_ns)
{
	return end_ns >= harm->begin_ns - MAX_TRANSIT_NS &&
	       begin_ns <= harm->end_ns + MAX_TRANSIT_NS;
}

static bool has_felt(const struct report_frame_stream *display, const struct harm *harm)
{
	const struct report_tally *gaps = &display->upstream_gaps;

	if (harm->stream->subject.timeline != display->stream->subject.timeline)
		return false;
	if (gaps->count && is_in_reach(harm, gaps->first_ns, gaps->last_ns))
		return true;
	array_each(late, display->late)
		if (is_in_reach(harm, late->time_ns, late->time_ns))
			return true;
	return false;
}

static void remark_on(struct report *report, struct finding *finding,
		      const struct report_frame_stream *display)
{
	bool felt = false;

	array_each(harm, finding->harms) {
		if (harm->stream == display->stream)
			return;
		felt = felt || has_felt(display, harm);
	}
	if (felt)
		finding_add_remark(report, finding,
				   "At that time, flips of the display %s were missed or late.",
				   display->stream->name);
}

void upstream_remark(struct report *report)
{
	array_each(finding, report->findings)
		array_each(stream, report->frame_streams)
			if (stream_is_display(stream->stream) &&
			    strcmp(finding->kind, "dropped_frames") == 0)
				remark_on(report, finding, stream);
}
