#include <math.h>

#include "analysis/clock_history.h"
#include "timeline/timeline.h"

enum { MAX_STEPS = 65536 };

static bool is_kept(const struct series *series)
{
	return !series->transient && series->kind == SERIES_LEVEL &&
	       (series_measures(series, "frequency") ||
		series_measures(series, "frequency_limit") || series_measures(series, "capacity"));
}

/* Names and labels are interned, so their addresses tell them apart. */
static struct clock_track *track_of(struct clock_history *history, const struct series *series)
{
	struct clock_key key = { series->name };

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		if (strcmp(series->labels[i].key, "governor") != 0)
			key.labels[i] = series->labels[i].value;
	if (hmgeti(history->track_numbers, key) < 0) {
		hmput(history->track_numbers, key, arrlenu(history->tracks));
		arrput(history->tracks, (struct clock_track){ series });
	}
	return &history->tracks[hmget(history->track_numbers, key)];
}

/* The clocks that change often lose their older half; one that is kept low loses nothing. */
static void forget(struct clock_history *history)
{
	size_t many = MAX_STEPS / (2 * arrlenu(history->tracks) + 1);

	array_each(track, history->tracks) {
		size_t count = arrlenu(track->steps) / 2;
		struct clock_step *steps = track->steps;

		if (!count || arrlenu(steps) < many)
			continue;
		arrdeln(steps, 0, count);
		track->steps = array_copy(steps);
		arrfree(steps);
		track->forgot = true;
		history->step_count -= count;
	}
}

static bool same_level(const struct clock_step *a, const struct clock_step *b)
{
	return a->series == b->series &&
	       (a->value == b->value || (isnan(a->value) && isnan(b->value)));
}

void clock_history_add(struct clock_history *history, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct clock_step step = { event->time_ns, sample->value, sample->series };
	struct clock_track *track;

	if (sample->partial || !is_kept(sample->series))
		return;
	track = track_of(history, sample->series);
	if (track->steps && event->time_ns < track->read_ns)
		return;
	/* A level that is polled changed at some time since the reading before. */
	if (track->steps && sample->begin_ns != TIME_UNKNOWN)
		step.time_ns = MAX(sample->begin_ns, track->read_ns);
	else if (track->steps && !sample->series->held)
		step.time_ns -= (event->time_ns - track->read_ns) / 2;
	track->read_ns = event->time_ns;
	if (track->steps && same_level(&step, &arrlast(track->steps)))
		return;
	arrput(track->steps, step);
	if (++history->step_count >= MAX_STEPS)
		forget(history);
}

void clock_history_free(struct clock_history *history)
{
	array_each(track, history->tracks)
		arrfree(track->steps);
	arrfree(history->tracks);
	hmfree(history->track_numbers);
}

static int64_t end_of(const struct clock_track *track, const struct clock_step *step)
{
	if (step < &arrlast(track->steps))
		return step[1].time_ns;
	return track->series->held ? track->series->subject.timeline->end_ns : track->read_ns;
}

struct clock_reading clock_track_read(const struct clock_track *track, int64_t begin_ns,
				      int64_t end_ns)
{
	struct clock_reading reading = { NAN };
	double sum = 0, known_ns = 0;

	array_each(step, track->steps) {
		double overlap_ns =
			(double)MIN(end_of(track, step), end_ns) - MAX(step->time_ns, begin_ns);

		if (overlap_ns <= 0 || isnan(step->value))
			continue;
		reading.varied |= known_ns && step->value != step[-1].value;
		sum += step->value * overlap_ns;
		known_ns += overlap_ns;
		reading.series = step->series;
	}
	/* A small part of the stretch does not speak for the rest. */
	if (known_ns && known_ns >= ((double)end_ns - begin_ns) / 2)
		reading.mean = round(sum / known_ns);
	return reading;
}

double clock_track_usual(const struct clock_track *track, double floor)
{
	struct {
		double key;
		double value;
	} *times = NULL;
	double usual = NAN, longest_ns = 0;

	array_each(step, track->steps) {
		double level = step->value, time_ns;

		if (!(level > floor))
			continue;
		time_ns = hmget(times, level) + ((double)end_of(track, step) - step->time_ns);
		hmput(times, level, time_ns);
		if (time_ns > longest_ns) {
			longest_ns = time_ns;
			usual = level;
		}
	}
	hmfree(times);
	return usual;
}
