#include <math.h>

#include "analysis/causes/causes.h"
#include "analysis/causes/grouping.h"
#include "analysis/frames.h"
#include "analysis/histogram.h"

/* A period that moves by more than this share is another rate. */
#define RATE_TOLERANCE 0.15

/* After a change of rate, the period takes about this many frames to settle. */
enum { SETTLING_FRAMES = 64 };
enum { MAX_LISTED = 10000, STEPS_FOR_A_PERIOD = 8 };

struct frame_sums {
	/* These outlast a period. */
	const struct frame_stream *stream;
	double paced_ns; /* the time that `steps` frames of the device took */
	double steps;
	double beat_ns; /* the steady period that it was last known to have, or 0 */
	uint64_t frames_at_beat;
	double starved_period_ns; /* of the latest frame that was CONTINUITY_ALWAYS_STARVED */
	bool doubt_told;

	struct period_frames {
		struct report_frame_stream result; /* its counts and lists so far */
		struct mean interval;
		uint64_t late_unlisted;
		struct histogram latency;
		struct report_late_frame *slow; /* those that may prove late */
	} now;
};

static double period_of(const struct frame_sums *sums)
{
	return sums->paced_ns > 0 ? sums->paced_ns / sums->steps : NAN;
}

static double deadline_of(const struct frame_sums *sums, const struct period *period)
{
	if (period->deadline_ns)
		return period->deadline_ns;
	/* Only the frames that their compositor calls late are put to the test. */
	if (sums->stream->judged)
		return -1;
	/* A pipeline is made to hold several frames at once. */
	return stream_is_pipeline(sums->stream) ? INFINITY : period_of(sums);
}

static void add_latency(struct frame_sums *sums, const struct event *event,
			const struct period *period)
{
	const struct frame *frame = event->frame;
	struct report_late_frame slow = {
		frame->sequence,
		event->time_ns,
		time_between(frame->ready_ns, event->time_ns),
		event->owner,
		event->explanation->owner_time,
	};
	bool settled = period->deadline_ns || sums->steps >= STEPS_FOR_A_PERIOD;

	histogram_add(&sums->now.latency, slow.latency_ns);
	if (frame->outcome == OUTCOME_ON_TIME && !period->deadline_ns)
		return;
	/* The period is only final at the end, so keep those that come close. */
	if (slow.latency_ns < 0 || (settled && slow.latency_ns < 0.9 * deadline_of(sums, period)))
		return;
	if (arrlen(sums->now.slow) == MAX_LISTED) {
		sums->now.late_unlisted += slow.latency_ns > deadline_of(sums, period);
		return;
	}
	slow.blame = blame_on(&sums->now.result.late_chains, &sums->now.result.links,
			      explain_lateness(event), slow.latency_ns);
	arrput(sums->now.slow, slow);
}

static void tally(struct report_tally *tally, int64_t time_ns)
{
	if (!tally->count++)
		tally->first_ns = time_ns;
	tally->last_ns = time_ns;
}

static bool is_same_rate(double period_ns, double other_ns)
{
	return fmax(period_ns, other_ns) <= (1 + RATE_TOLERANCE) * fmin(period_ns, other_ns);
}

static void watch_rate(struct frame_sums *sums, const struct frame *frame)
{
	struct report_frame_stream *result = &sums->now.result;
	struct rate_change change = { frame->gap.time_ns, sums->beat_ns, frame->period_ns };

	if (frame->continuity == CONTINUITY_START)
		sums->beat_ns = 0;
	if (frame->continuity != CONTINUITY_COUNTED || isnan(frame->period_ns))
		return;
	if (sums->beat_ns && is_same_rate(frame->period_ns, sums->beat_ns)) {
		if (++sums->frames_at_beat > SETTLING_FRAMES)
			return;
		if (result->rate_changes &&
		    arrlast(result->rate_changes).to_period_ns == sums->beat_ns)
			arrlast(result->rate_changes).to_period_ns = frame->period_ns;
	} else {
		if (sums->beat_ns && result->rate_change_count++ < MAX_LISTED)
			arrput(result->rate_changes, change);
		sums->frames_at_beat = 0;
	}
	sums->beat_ns = frame->period_ns;
}

static void drop_open_stall(struct report_frame_stream *result)
{
	if (stream_is_stalled(result)) {
		(void)arrpop(result->stalls);
		result->stall_count--;
	}
}

static void add_continuity(struct frame_sums *sums, const struct event *event)
{
	const struct frame *frame = event->frame;
	const struct gap *gap = &frame->gap;
	const struct chain *chain = event->explanation->chain;
	struct report_frame_stream *result = &sums->now.result;
	struct report_gap listed = { gap->after_sequence, gap->missing, gap->time_ns,
				     gap->detected_by, event->explanation->cause };

	if (frame->continuity == CONTINUITY_ALWAYS_STARVED)
		sums->starved_period_ns = frame->period_ns;
	if (frame->continuity > CONTINUITY_COUNTED)
		tally(&result->uncounted[frame->continuity], gap->time_ns);
	if (frame->continuity != CONTINUITY_COUNTED)
		return;
	/* The period that was in doubt has proved to be the device's own. */
	if (!isnan(frame->period_ns) && is_same_rate(frame->period_ns, sums->starved_period_ns))
		result->uncounted[CONTINUITY_ALWAYS_STARVED].count = 0;
	/* What seemed a stall has ended as a gap, or as no fault at all. */
	if (stream_is_stalled(result) &&
	    event->time_ns > arrlast(result->stalls).time_ns + arrlast(result->stalls).length_ns)
		drop_open_stall(result);
	listed.missing -= event->explanation->dropped_upstream;
	result->dropped += listed.missing;
	result->dropped_upstream += gap->missing - listed.missing;
	if (listed.missing < gap->missing)
		tally(&result->upstream_gaps, gap->time_ns);
	if (!listed.missing)
		return;
	result->dropped_by_cause[chain_cause(chain)->kind] += listed.missing;
	listed.blame = blame_on(&result->gap_chains, &result->links, chain, listed.missing);
	if (result->gap_count++ < MAX_LISTED)
		arrput(result->gaps, listed);
}

static void add_pace(struct frame_sums *sums, const struct frame *frame)
{
	if (frame->interval_ns == TIME_UNKNOWN || frame->continuity == CONTINUITY_LOST)
		return;
	mean_add(&sums->now.interval, frame->interval_ns, 1, 0);
	if (frame->continuity != CONTINUITY_STALLED) {
		sums->paced_ns += frame->interval_ns;
		sums->steps += 1.0 + frame->gap.missing;
	}
}

static struct frame_sums *sums_of(struct frames *frames, const struct frame_stream *stream)
{
	struct frame_sums *sums = array_slot(frames->sums, stream->subject.id);

	sums->stream = stream;
	return sums;
}

void frames_add(struct frames *frames, const struct event *event, const struct period *period)
{
	const struct frame *frame = event->frame;
	struct frame_sums *sums = sums_of(frames, frame->stream);
	struct report_frame_stream *result = &sums->now.result;

	result->frames += !frame->absent;
	result->on_beat += !isnan(frame->period_ns);
	if (frame->damage)
		tally(frame->damage == DAMAGE_SHORT ? &result->cut_short : &result->flagged,
		      event->time_ns);
	add_continuity(sums, event);
	add_pace(sums, frame);
	/* A display flips as often as it is given something to show. */
	if (!stream_is_display(frame->stream))
		watch_rate(sums, frame);
	add_latency(sums, event, period);
}

void frames_add_stall(struct frames *frames, const struct event *event)
{
	const struct stall *stall = event->stall;
	struct report_frame_stream *result = &sums_of(frames, stall->stream)->now.result;
	struct report_stall listed = { stall->begin_ns, event->time_ns - stall->begin_ns,
				       stall->over, event->explanation->cause };

	drop_open_stall(result);
	listed.blame = blame_on(&result->stall_chains, &result->links, event->explanation->chain,
				listed.length_ns);
	if (result->stall_count++ < MAX_LISTED)
		arrput(result->stalls, listed);
}

static struct report_frame_stream summarise(const struct frame_sums *sums,
					    const struct period *period)
{
	const struct period_frames *now = &sums->now;
	double interval_ns = mean_value(&now->interval);
	struct report_frame_stream result = now->result;

	result.stream = sums->stream;
	result.gaps_in_doubt = sums->stream->gaps_in_doubt && !sums->doubt_told;
	result.fps = result.frames ? NAN : 0;
	result.period_ns = round(period_of(sums));
	result.latency = histogram_stats(&now->latency);
	if (interval_ns > 0)
		result.fps = NS_PER_S / interval_ns;
	result.fps_ci95 = result.fps * mean_ci95(&now->interval) / interval_ns;
	result.gaps = array_copy(result.gaps);
	result.stalls = array_copy(result.stalls);
	result.rate_changes = array_copy(result.rate_changes);
	result.late_chains = array_copy(result.late_chains);
	result.gap_chains = array_copy(result.gap_chains);
	result.stall_chains = array_copy(result.stall_chains);
	result.links = array_copy(result.links);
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
		if (sums->now.result.gap_count > MAX_LISTED || sums->now.late_unlisted)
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
		report_frame_stream_free(&sums->now.result);
		arrfree(sums->now.slow);
		sums->doubt_told = sums->stream && sums->stream->gaps_in_doubt;
		sums->now = (struct period_frames){ 0 };
	}
}

void frames_free(struct frames *frames)
{
	array_each(sums, frames->sums)
		sums->stream = NULL; /* it may be gone by now */
	frames_restart(frames);
	arrfree(frames->sums);
}
