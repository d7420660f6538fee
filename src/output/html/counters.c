#include <math.h>

#include "output/html/counters.h"

static void end_level(struct html_detail *detail, struct html_track *track, int64_t end_ns)
{
	if (!track->holding)
		return;
	if (isfinite(track->level) && end_ns > track->level_ns)
		buckets_add_value(&track->buckets, track->level_ns, end_ns, track->level, false);
	if (!html_detail_open(detail, track->index, "value", track->level_ns, end_ns))
		return;
	html_detail_number(detail, "value", track->level);
	html_detail_word(detail, "reason", track->reason);
	html_detail_close(detail);
}

static void hold_level(struct html_detail *detail, struct html_track *track,
		       const struct event *event)
{
	end_level(detail, track, event->time_ns);
	free(track->reason);
	track->reason = event->sample.reason ? xstrdup(event->sample.reason) : NULL;
	track->holding = true;
	track->level = event->sample.value;
	track->level_ns = event->time_ns;
}

/* With these, the page sums samples up as analysis/counters.c does. */
static void put_sample(struct html_detail *detail, const struct sample *sample)
{
	html_detail_number(detail, "value", sample->value);
	html_detail_word(detail, "reason", isfinite(sample->value) ? NULL : sample->reason);
	html_detail_flag(detail, "moment", sample->begin_ns == TIME_UNKNOWN);
	html_detail_flag(detail, "divisible", sample_is_divisible(sample));
	html_detail_flag(detail, "slice", sample->slice);
	html_detail_flag(detail, "estimated", sample->estimated);
	html_detail_number(detail, "excess", sample->excess ?: NAN);
	if (sample->partial)
		html_detail_number(detail, "divisor", sample->divisor);
	if (sample->estimated) {
		html_detail_number(detail, "ci95", sample->ci95);
		html_detail_number(detail, "bias95", sample->bias95);
		html_detail_number(detail, "observed",
				   sample->observed_ns + sample->observed_share);
	}
	if (sample->series->kind == SERIES_DISTRIBUTION) {
		html_detail_number(detail, "count", sample->count);
		html_detail_number(detail, "min", sample->minimum);
		html_detail_number(detail, "max", sample->maximum);
	}
}

void html_add_sample(struct html_tracks *tracks, struct html_detail *detail,
		     const struct event *event)
{
	struct html_track *track = html_track_of(tracks, HTML_COUNTER, event);
	const struct sample *sample = &event->sample;
	bool is_amount = sample->series->kind == SERIES_AMOUNT;
	int64_t begin_ns = sample_begin(event);

	if (!track)
		return;
	track->estimated |= sample->estimated;
	/* The glimpses of an amount cover a fraction of the time; its slices cover all. */
	if (is_amount ? sample->partial : !sample_is_charted(sample, &track->had_partial)) {
		track->from_glimpses = true;
		return;
	}
	if (sample->series->held) {
		hold_level(detail, track, event);
		return;
	}
	track->from_glimpses = !sample->slice && (track->from_glimpses || sample->partial);
	if (isfinite(sample->value)) {
		track->momentary = sample->begin_ns == TIME_UNKNOWN;
		buckets_add_value(&track->buckets, begin_ns, event->time_ns, sample->value,
				  is_amount);
	}
	if (!html_detail_open(detail, track->index, "value", begin_ns, event->time_ns))
		return;
	put_sample(detail, sample);
	html_detail_close(detail);
}

void html_end_levels(struct html_tracks *tracks, struct html_detail *detail)
{
	array_each(track, tracks->list)
		end_level(detail, *track, tracks->to_ns);
}
