#include <math.h>

#include "analysis/frames.h"
#include "analysis/histogram.h"

enum { MAX_LISTED = 10000, STEPS_FOR_A_PERIOD = 8 };

struct frame_sums {
	/* These outlast a period. */
	const struct frame_stream *stream;
	int64_t previous_ns;
	double paced_ns; /* the time that `steps` of the sequence number took */
	double steps;

	struct period_frames {
		uint64_t frames;
		uint64_t dropped;
		struct mean interval;
		uint64_t gap_count;
		uint64_t late_unlisted;
		struct histogram latency;
		struct gap *gaps;
		struct report_late_frame *slow; /* those that may prove late */
	} now;
};

static double period_of(const struct frame_sums *sums)
{
	return sums->paced_ns > 0 ? sums->paced_ns / sums->steps : NAN;
}

static double deadline_of(const struct frame_sums *sums, const struct period *period)
{
	return period->deadline_ns ? period->deadline_ns : period_of(sums);
}

static void add_latency(struct frame_sums *sums, const struct event *event,
			const struct period *period)
{
	const struct frame *frame = event->frame;
	struct report_late_frame slow = {
		frame->sequence, event->time_ns,    time_between(frame->ready_ns, event->time_ns),
		event->owner,	 frame->owner_time,
	};
	bool settled = period->deadline_ns || sums->steps >= STEPS_FOR_A_PERIOD;

	histogram_add(&sums->now.latency, slow.latency_ns);
	/* The period is only final at the end, so keep those that come close. */
	if (slow.latency_ns < 0 || (settled && slow.latency_ns < 0.9 * deadline_of(sums, period)))
		return;
	if (arrlen(sums->now.slow) < MAX_LISTED)
		arrput(sums->now.slow, slow);
	else
		sums->now.late_unlisted += slow.latency_ns > deadline_of(sums, period);
}

void frames_add(struct frames *frames, const struct event *event, const struct period *period)
{
	const struct frame *frame = event->frame;
	struct frame_sums *sums = array_slot(frames->sums, frame->stream->subject.id);
	/* The driver's pace is steadier than the application's. */
	int64_t time_ns = frame->ready_ns == TIME_UNKNOWN ? event->time_ns : frame->ready_ns;

	if (frame->continuous && sums->stream) {
		sums->paced_ns += time_ns - sums->previous_ns;
		sums->steps += 1.0 + frame->gap.missing;
		mean_add(&sums->now.interval, time_ns - sums->previous_ns, 1, 0);
	}
	sums->stream = frame->stream;
	sums->previous_ns = time_ns;
	sums->now.frames++;
	sums->now.dropped += frame->gap.missing;
	if (frame->gap.missing && sums->now.gap_count++ < MAX_LISTED)
		arrput(sums->now.gaps, frame->gap);
	add_latency(sums, event, period);
}

static struct report_frame_stream summarise(const struct frame_sums *sums,
					    const struct period *period)
{
	const struct period_frames *now = &sums->now;
	double interval_ns = mean_value(&now->interval);
	struct report_frame_stream result = {
		.stream = sums->stream,
		.frames = now->frames,
		.dropped = now->dropped,
		.fps = now->frames ? NAN : 0,
		.period_ns = round(period_of(sums)),
		.latency = histogram_stats(&now->latency),
		.gap_count = now->gap_count,
	};

	if (interval_ns > 0)
		result.fps = NS_PER_S / interval_ns;
	result.fps_ci95 = result.fps * mean_ci95(&now->interval) / interval_ns;
	array_each(gap, now->gaps)
		arrput(result.gaps, *gap);
	array_each(slow, now->slow)
		if (slow->latency_ns > deadline_of(sums, period))
			arrput(result.late, *slow);
	result.late_count = arrlenu(result.late) + now->late_unlisted;
	return result;
}

void frames_report(const struct frames *frames, const struct period *period, struct report *report)
{
	array_each(sums, frames->sums) {
		if (!sums->stream)
			continue;
		arrput(report->frame_streams, summarise(sums, period));
		if (sums->now.gap_count > MAX_LISTED || sums->now.late_unlisted)
			report_add_note(
				report, sums->stream->subject.source,
				"only the first %d gaps and late frames of %s are listed and "
				"explained; --time shows later ones",
				MAX_LISTED, sums->stream->name);
	}
}

void frames_restart(struct frames *frames)
{
	array_each(sums, frames->sums) {
		histogram_free(&sums->now.latency);
		arrfree(sums->now.gaps);
		arrfree(sums->now.slow);
		sums->now = (struct period_frames){ 0 };
	}
}

void frames_free(struct frames *frames)
{
	frames_restart(frames);
	arrfree(frames->sums);
}
