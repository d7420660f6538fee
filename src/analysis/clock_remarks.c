#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "analysis/clock_remarks.h"
#include "base/buffer.h"
#include "base/units.h"
#include "catalog/engine_class.h"
#include "timeline/timeline.h"

/* Shares of a clock's maximum, or of the biggest core. */
#define LOW 0.8
#define FULL 0.95
/* How far the growth of a time may be from the fall of its clock, for the cycles to be the same. */
#define SAME_CYCLES 1.2

/* A CPU or an engine, while it took the time. */
struct suspect {
	const struct link *cause;
	const struct timeline *timeline;
	int64_t begin_ns;
	int64_t end_ns;
	const char *name;
	const char *core;    /* a CPU's number; else NULL */
	const char *part_of; /* or NULL */
};

/* Rates are in Hz, and NAN if unknown. */
struct clock_facts {
	struct clock_reading rate;
	double usual; /* only if that is clearly higher */
	double maximum;
	double limit;
	const char *governor;
	bool rough; /* it is polled, and may have differed between readings */
	bool forgot_some;
	bool forgotten; /* at that time */
};

static bool names_it(const char *name, const struct suspect *suspect)
{
	return name && (strcasecmp(name, suspect->name) == 0 ||
			(suspect->part_of && strcasecmp(name, suspect->part_of) == 0));
}

static bool is_of(const struct series *series, const char *quantity, const struct suspect *suspect)
{
	if (!series_measures(series, quantity) || series->subject.timeline != suspect->timeline)
		return false;
	if (suspect->core)
		return same_string(series->engine_class, ENGINE_CPU) &&
		       same_string(series_label(series, "core"), suspect->core);
	return names_it(series->engine, suspect) ||
	       names_it(series_label(series, "device"), suspect);
}

/* A device has many clocks, and its driver knows which counts. Events beat polling. */
static int trust_in(const struct series *series)
{
	return series_label(series, "clock") ? 0 : series->held ? 2 : 1;
}

static void take_rate(struct clock_facts *facts, const struct clock_track *track,
		      struct clock_reading rate)
{
	double usual = clock_track_usual(track, rate.mean / LOW);
	int order = 1;

	if (!isnan(facts->rate.mean))
		order = ORDER(trust_in(rate.series), trust_in(facts->rate.series));
	if (order > 0 || (order == 0 && isnan(facts->usual) && !isnan(usual))) {
		facts->rate = rate;
		facts->usual = usual;
		facts->rough = !rate.series->held && arrlen(track->steps) > 1;
	}
}

/* Events tell only of changes, so what came before the first is known from polling alone. */
static void look_further(struct clock_facts *facts, const struct clock_history *history,
			 const struct suspect *suspect)
{
	array_each(track, history->tracks)
		if (isnan(facts->usual) && is_of(track->series, "frequency", suspect) &&
		    trust_in(track->series))
			facts->usual = clock_track_usual(track, facts->rate.mean / LOW);
}

static struct clock_facts facts_of(const struct clock_history *history,
				   const struct suspect *suspect)
{
	struct clock_facts facts = { { NAN }, NAN, NAN, NAN };

	array_each(track, history->tracks) {
		bool is_rate = is_of(track->series, "frequency", suspect);
		struct clock_reading reading;

		if (!is_rate && !is_of(track->series, "frequency_limit", suspect))
			continue;
		reading = clock_track_read(track, suspect->begin_ns, suspect->end_ns);
		facts.forgot_some |= track->forgot;
		if (track->series->peak)
			facts.maximum = fmax(facts.maximum, track->series->peak);
		if (reading.series && series_label(reading.series, "governor"))
			facts.governor = series_label(reading.series, "governor");
		if (isnan(reading.mean))
			facts.forgotten |=
				track->forgot && track->steps->time_ns > suspect->begin_ns;
		else if (is_rate)
			take_rate(&facts, track, reading);
		else
			facts.limit = fmin(facts.limit, reading.mean);
	}
	look_further(&facts, history, suspect);
	return facts;
}

static bool is_low(const struct clock_facts *facts)
{
	return !isnan(facts->usual) || fmin(facts->rate.mean, facts->limit) <= LOW * facts->maximum;
}

/* With no maximum to go by, a limit is worth telling where the clock stands at it. */
static bool is_limited(const struct clock_facts *facts)
{
	if (isnan(facts->maximum))
		return !isnan(facts->limit) && !(facts->rate.mean < FULL * facts->limit);
	return facts->limit < FULL * facts->maximum;
}

static void put_state(struct buffer *text, const char *name, const struct clock_facts *facts)
{
	bool has_rate = !isnan(facts->rate.mean);
	double rate = has_rate ? facts->rate.mean : facts->limit;
	const char *clock = has_rate ? series_label(facts->rate.series, "clock") : NULL;

	buffer_puts(text, name);
	if (clock)
		buffer_printf(text, "'s clock %s", clock);
	buffer_printf(text, " %s %s%s", has_rate ? "ran at" : "was limited to",
		      facts->rough	   ? "about "
		      : facts->rate.varied ? "a mean of "
					   : "",
		      format_quantity(rate, "Hz").text);
	if (rate == facts->maximum)
		buffer_puts(text, ", its maximum");
	else if (!isnan(facts->maximum))
		buffer_printf(text, ", against a maximum of %s",
			      format_quantity(facts->maximum, "Hz").text);
	if (facts->governor)
		buffer_printf(text, ", under the governor %s", facts->governor);
	if (has_rate && is_limited(facts))
		buffer_printf(text, "%s a limit of %s", facts->governor ? " and" : ", under",
			      format_quantity(facts->limit, "Hz").text);
	buffer_putc(text, '.');
}

/* NAN unless the time was spent working, and there are healthy frames to compare it with. */
static double growth_of(const struct link *cause)
{
	return cause->kind != LINK_PREEMPTED && cause->usual_ns > 0
		       ? (double)cause->duration_ns / cause->usual_ns
		       : NAN;
}

static bool made_the_difference(const struct clock_facts *facts, const struct link *cause)
{
	double cycles = growth_of(cause) * facts->rate.mean / facts->usual;

	return cycles > 1 / SAME_CYCLES && cycles < SAME_CYCLES;
}

static void put_verdict(struct buffer *text, const struct clock_facts *facts,
			const struct link *cause)
{
	if (!isnan(facts->usual))
		buffer_printf(text, " At other times it ran at %s.",
			      format_quantity(facts->usual, "Hz").text);
	else if (facts->rate.mean <= LOW * facts->maximum && !facts->forgot_some)
		buffer_puts(text, " It was kept that low all along.");
	if (made_the_difference(facts, cause))
		buffer_printf(text,
			      " The work took %.1f times as long as usual, and so about as many "
			      "cycles: the clock made the difference.",
			      growth_of(cause));
	else if (is_low(facts))
		buffer_puts(text, " That may or may not have played a part.");
}

static const char *advice_on(const struct clock_facts *facts, const struct suspect *suspect,
			     struct arena *arena)
{
	if (is_limited(facts))
		return arena_printf(arena,
				    "finding what limits the clock of %s: heat, a power mode, or "
				    "a write to %s",
				    suspect->name, suspect->core ? "scaling_max_freq" : "max_freq");
	return arena_printf(arena,
			    "keeping the clock of %s up, with the governor performance or %s",
			    suspect->name, suspect->core ? "scaling_min_freq" : "min_freq");
}

static void remark_on_rate(const struct clock_history *history, const struct suspect *suspect,
			   struct report *report, struct finding *finding)
{
	const struct link *cause = suspect->cause;
	struct clock_facts facts = facts_of(history, suspect);
	struct buffer text = { 0 };

	if (isnan(facts.rate.mean) && facts.forgotten)
		finding_add_remark(report, finding,
				   "The clock of %s changed too often to be remembered from then; "
				   "--time looks at a shorter period.",
				   suspect->name);
	if (isnan(facts.rate.mean) && !is_limited(&facts))
		return;
	/* A slow CPU is soon full. At full speed, its clock says nothing of who had it. */
	if (cause->kind == LINK_PREEMPTED && !is_low(&facts))
		return;
	put_state(&text, suspect->name, &facts);
	put_verdict(&text, &facts, cause);
	finding_add_remark(report, finding, "%s", buffer_string(&text));
	if (is_low(&facts))
		finding->series = facts.rate.series;
	finding_add_evidence(finding, "clock", facts.rate.mean, "Hz");
	finding_add_evidence(finding, "maximum clock", facts.maximum, "Hz");
	if (made_the_difference(&facts, cause) || (is_low(&facts) && !finding->advice))
		finding->advice = advice_on(&facts, suspect, &report->arena);
	else if (is_low(&facts))
		finding->advice = arena_printf(&report->arena, "%s; or %s", finding->advice,
					       advice_on(&facts, suspect, &report->arena));
	buffer_free(&text);
}

/* A core's capacity stays as it is, so any reading will do. */
static void remark_on_core(const struct clock_history *history, const struct suspect *suspect,
			   struct report *report, struct finding *finding)
{
	array_each(track, history->tracks) {
		double percent = arrlast(track->steps).value;

		if (is_of(track->series, "capacity", suspect) && percent <= 100 * LOW) {
			finding_add_remark(report, finding,
					   "%s is a little core, with %.0f%% of the capacity of "
					   "the biggest.",
					   suspect->name, percent);
			return;
		}
	}
}

static void remark_on_cpu(const struct clock_history *history, struct suspect suspect,
			  struct report *report, struct finding *finding)
{
	const struct link *cause = suspect.cause;
	char name[32];

	snprintf(name, sizeof(name), "CPU %d", cause->cpu);
	suspect.name = name;
	suspect.core = name + strlen("CPU ");
	remark_on_rate(history, &suspect, report, finding);
	if (cause->kind == LINK_CPU)
		remark_on_core(history, &suspect, report, finding);
}

static void remark_on_engine(const struct clock_history *history, struct suspect suspect,
			     struct report *report, struct finding *finding)
{
	suspect.name = suspect.cause->resource;
	array_each(row, report->engines)
		if (strcmp(row->engine->name, suspect.name) == 0)
			suspect.part_of = row->engine->part_of;
	remark_on_rate(history, &suspect, report, finding);
}

static void remark_on_chain(const struct clock_history *history, struct report *report,
			    struct finding *finding)
{
	const struct link *cause = finding_cause(finding);
	struct suspect suspect = { cause, finding->chain_timeline, finding->chain_begin_ns,
				   finding->chain_end_ns };

	if ((cause->kind == LINK_CPU || cause->kind == LINK_PREEMPTED) && cause->cpu >= 0)
		remark_on_cpu(history, suspect, report, finding);
	else if (cause->kind == LINK_ENGINE && cause->resource)
		remark_on_engine(history, suspect, report, finding);
}

void remark_on_clocks(const struct clock_history *history, struct report *report)
{
	array_each(finding, report->findings)
		if (finding_cause(finding))
			remark_on_chain(history, report, finding);
}
