#include <math.h>

#include "analysis/coincidences.h"
#include "base/units.h"
#include "catalog/engine_class.h"

#define CLOCK_DROP 0.8
#define TRAFFIC_PEAK 1.5
#define LOAD_PEAK_POINTS 20
/* A new level counts for this long; after that it is how things are. */
#define NEWS_NS NS_PER_S
/* A frame may suffer from what happened just before it. */
#define SLACK_NS (50 * NS_PER_MS)

enum { MAX_EPISODES = 65536, SAMPLES_FOR_A_USUAL_RATE = 5, SMOOTHING = 16, MAX_FINDINGS = 5 };

enum symptom { NONE, CLOCK, THROTTLING, TRAFFIC, MEMORY_LOAD };

struct episode {
	int64_t begin_ns;
	int64_t end_ns; /* INT64_MAX while it lasts */
	double usual;
	double extreme;
};

struct watch {
	const struct series *series;
	enum symptom symptom;
	bool had_partial;
	bool in_episode;
	uint64_t samples;
	double usual;
	int64_t previous_ns;
	struct episode *episodes;
};

struct trouble {
	const struct timeline *timeline;
	int64_t begin_ns;
	int64_t end_ns;
	enum link_kind cause;
};

static enum symptom symptom_of(const struct series *series)
{
	if (series_measures(series, "frequency"))
		return CLOCK;
	if (series_measures(series, "throttle"))
		return THROTTLING;
	if (series_measures(series, "bandwidth") && series->kind == SERIES_AMOUNT)
		return TRAFFIC;
	if (series_measures(series, "load") && same_string(series->engine_class, ENGINE_MEMORY))
		return MEMORY_LOAD;
	return NONE;
}

static bool is_unusual(const struct watch *watch, double value)
{
	if (watch->symptom == THROTTLING)
		return value > 0;
	if (watch->symptom == CLOCK)
		return watch->samples && value <= CLOCK_DROP * watch->usual;
	return watch->samples >= SAMPLES_FOR_A_USUAL_RATE && value > TRAFFIC_PEAK * watch->usual &&
	       (watch->symptom == TRAFFIC || value > watch->usual + LOAD_PEAK_POINTS);
}

/* Keeps the newer episodes of each series, and any that still lasts. */
static void forget(struct coincidences *coincidences, bool all)
{
	array_each(watch, coincidences->watches) {
		size_t over = arrlenu(watch->episodes) - watch->in_episode,
		       count = all ? over : (over + 1) / 2;

		if (count)
			arrdeln(watch->episodes, 0, count);
		coincidences->episode_count -= count;
	}
	coincidences->forgot = !all;
}

static void follow(struct coincidences *coincidences, struct watch *watch, double value,
		   int64_t since_ns)
{
	struct episode *current = watch->in_episode ? &arrlast(watch->episodes) : NULL;
	bool unusual = is_unusual(watch, value);

	if (current && unusual) {
		current->extreme = (watch->symptom == CLOCK ? fmin : fmax)(current->extreme, value);
	} else if (current) {
		current->end_ns = since_ns;
	} else if (unusual) {
		if (coincidences->episode_count == MAX_EPISODES)
			forget(coincidences, false);
		arrput(watch->episodes,
		       ((struct episode){ since_ns, INT64_MAX, watch->usual, value }));
		coincidences->episode_count++;
	}
	watch->in_episode = unusual;
	watch->samples++;
	if (!watch->series->held)
		watch->usual += (value - watch->usual) / MIN(watch->samples, SMOOTHING);
	else if (!unusual || since_ns - arrlast(watch->episodes).begin_ns > NEWS_NS)
		watch->usual = value;
}

void coincidences_add(struct coincidences *coincidences, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct watch *watch = array_slot(coincidences->watches, sample->series->subject.id);
	int64_t stretch_ns = time_between(sample->begin_ns, event->time_ns),
		since_ns = event->time_ns;
	double value = sample->value;

	/* Causes lie with the hardware, whose series last. */
	if (sample->series->transient)
		return;
	if (!watch->series)
		*watch = (struct watch){ sample->series, symptom_of(sample->series),
					 .previous_ns = since_ns };
	watch->had_partial |= sample->partial;
	if (watch->symptom == TRAFFIC)
		value = stretch_ns > 0 ? value * NS_PER_S / stretch_ns : NAN;
	if (watch->symptom == NONE || !isfinite(value) || watch->had_partial != sample->partial)
		return;
	/* A level that is polled may have changed at any time since the reading before. */
	if (stretch_ns != TIME_UNKNOWN)
		since_ns = sample->begin_ns;
	else if (!watch->series->held && !watch->in_episode)
		since_ns = watch->previous_ns;
	follow(coincidences, watch, value, since_ns);
	watch->previous_ns = event->time_ns;
}

static int by_begin(const void *left, const void *right)
{
	return ORDER(((const struct trouble *)left)->begin_ns,
		     ((const struct trouble *)right)->begin_ns);
}

/* An engine with no name may be any. */
static enum link_kind cause_of(const struct worst_chain *chains, struct blame blame)
{
	const struct link *cause = chains ? chain_cause(&chains[blame.chain].chain) : NULL;

	return !cause || (cause->kind == LINK_ENGINE && !cause->resource) ? LINK_UNKNOWN
									  : cause->kind;
}

static struct trouble *troubles_of(const struct report *report)
{
	struct trouble *troubles = NULL;

	array_each(stream, report->frame_streams) {
		const struct timeline *timeline = stream->stream->subject.timeline;
		int64_t period_ns = isnan(stream->period_ns) ? 0 : fmin(stream->period_ns, NEWS_NS);

		/* What follows the first dropped frame may be its effect. */
		array_each(gap, stream->gaps)
			arrput(troubles,
			       ((struct trouble){ timeline, gap->time_ns, gap->time_ns + period_ns,
						  cause_of(stream->gap_chains, gap->blame) }));
		array_each(late, stream->late)
			arrput(troubles,
			       ((struct trouble){ timeline, late->time_ns - late->latency_ns,
						  late->time_ns,
						  cause_of(stream->late_chains, late->blame) }));
	}
	array_each(path, report->paths)
		array_each(stage, path->stages)
			if (stage->late && stage->worst_ns != TIME_UNKNOWN && stage->run.count)
				arrput(troubles,
				       ((struct trouble){
					       stage->engine->subject.timeline, stage->worst_ns,
					       stage->worst_ns +
						       (int64_t)fmin(stage->run.max, NEWS_NS),
					       LINK_ENGINE }));
	array_sort(troubles, by_begin);
	return troubles;
}

static int64_t reach_of(const struct watch *watch, const struct episode *episode)
{
	int64_t limit_ns = watch->symptom == THROTTLING ? TIME_LIMIT : episode->begin_ns + NEWS_NS;

	return MIN(episode->end_ns, limit_ns) + SLACK_NS;
}

/* What is going on half the time would coincide with anything. */
static bool is_commonplace(const struct watch *watch, const struct report *report)
{
	double covered_ns = 0;

	array_each(episode, watch->episodes)
		covered_ns += reach_of(watch, episode) - episode->begin_ns;
	return watch->symptom != THROTTLING && arrlen(watch->episodes) > 1 &&
	       covered_ns > report->duration_ns / 2.0;
}

/*
 * Idle hardware slows its clock down all the time, so a clock counts only if the cause could depend
 * on it. That of a CPU or an engine which is itself the cause is told in that finding.
 */
static bool could_matter(const struct watch *watch, enum link_kind cause,
			 const struct report *report)
{
	const struct series *series = watch->series;

	if (watch->symptom != CLOCK)
		return true;
	if (same_string(series->engine_class, ENGINE_MEMORY))
		return cause != LINK_SLEEP && cause != LINK_STOPPED && cause != LINK_STORAGE;
	if (same_string(series->engine_class, ENGINE_CAMERA))
		return cause == LINK_UNKNOWN || cause == LINK_DEVICE;
	/* Where threads are traced, one that computed for too long would have been found. */
	if (same_string(series->engine_class, ENGINE_CPU) && report->threads)
		return false;
	return cause == LINK_UNKNOWN && series->engine;
}

struct match {
	const struct watch *watch;
	const struct episode *first;
	uint64_t troubles;
};

static struct match match_of(const struct watch *watch, const struct trouble *troubles,
			     const struct report *report)
{
	struct match match = { watch };
	size_t next = 0;

	array_each(trouble, troubles) {
		while (next < arrlenu(watch->episodes) &&
		       reach_of(watch, &watch->episodes[next]) < trouble->begin_ns)
			next++;
		if (next == arrlenu(watch->episodes))
			break;
		if (trouble->timeline == watch->series->subject.timeline &&
		    watch->episodes[next].begin_ns <= trouble->end_ns &&
		    could_matter(watch, trouble->cause, report) && !match.troubles++)
			match.first = &watch->episodes[next];
	}
	return match;
}

static const char *describe(const struct match *match, const char *unit, struct arena *arena)
{
	const struct series *series = match->watch->series;
	const char *name = series->engine ? series->engine : series->name;
	struct formatted usual = format_quantity(match->first->usual, unit);
	struct formatted extreme = format_quantity(match->first->extreme, unit);

	if (match->watch->symptom == THROTTLING)
		return arena_printf(arena, "Thermal throttling of %s (cooling state %s)", name,
				    extreme.text);
	if (match->watch->symptom == CLOCK && series_label(series, "clock"))
		return arena_printf(arena, "A drop of the %s clock (%s) from %s to %s", name,
				    series_label(series, "clock"), usual.text, extreme.text);
	if (match->watch->symptom == CLOCK)
		return arena_printf(arena, "A drop of the %s clock from %s to %s", name, usual.text,
				    extreme.text);
	return arena_printf(arena, "A peak in DDR traffic (%s: %s, against a usual %s)",
			    series->name, extreme.text, usual.text);
}

static void add_finding(struct report *report, const struct match *match, size_t trouble_count)
{
	const char *unit =
		match->watch->symptom == TRAFFIC ? "bytes/s" : match->watch->series->unit;
	struct finding *finding = report_add_finding(
		report, "coincidence", match->first->begin_ns,
		"%s at %s coincides with %s of %s gaps and late frames. It may or may not have "
		"played a part.",
		describe(match, unit, &report->arena), format_moment(match->first->begin_ns).text,
		format_count(match->troubles).text, format_count(trouble_count).text);

	finding->series = match->watch->series;
	finding_add_evidence(finding, "coinciding", match->troubles, NULL);
	finding_add_evidence(finding, "usual", match->first->usual, unit);
	finding_add_evidence(finding, "extreme", match->first->extreme, unit);
}

static int closest_first(const void *left, const void *right)
{
	const struct match *a = left, *b = right;
	int order = ORDER(b->troubles, a->troubles);

	if (!order)
		order = ORDER(b->watch->series->aggregate, a->watch->series->aggregate);
	return order ? order : ORDER(a->watch, b->watch);
}

/* The cores of one CPU, say, are one story. */
static bool is_told(const struct match *matches, size_t index)
{
	const struct watch *watch = matches[index].watch;

	for (size_t i = 0; i < index; i++)
		if (matches[i].watch->symptom == watch->symptom && watch->series->engine &&
		    matches[i].watch->series->engine == watch->series->engine)
			return true;
	return false;
}

void coincidences_report(const struct coincidences *coincidences, struct report *report)
{
	struct trouble *troubles = troubles_of(report);
	struct match *matches = NULL;

	array_each(watch, coincidences->watches) {
		struct match match = match_of(watch, troubles, report);

		if (match.first && !is_commonplace(watch, report))
			arrput(matches, match);
	}
	array_sort(matches, closest_first);
	for (size_t i = 0, told = 0; i < arrlenu(matches) && told < MAX_FINDINGS; i++) {
		if (!is_told(matches, i)) {
			add_finding(report, &matches[i], arrlenu(troubles));
			told++;
		}
	}
	if (troubles && coincidences->forgot)
		report_add_loss(
			report, NULL, 0,
			"clocks and traffic changed too often to compare the early part with the "
			"frames; --time looks at a shorter period");
	arrfree(matches);
	arrfree(troubles);
}

void coincidences_restart(struct coincidences *coincidences)
{
	forget(coincidences, true);
}

void coincidences_free(struct coincidences *coincidences)
{
	array_each(watch, coincidences->watches)
		arrfree(watch->episodes);
	arrfree(coincidences->watches);
}
