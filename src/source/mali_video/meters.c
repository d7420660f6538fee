#include <math.h>

#include "source/mali_video/meters.h"

static bool is_level(enum mali_counter counter)
{
	return counter == CNT_SESSIONS_LIVE ||
	       (counter >= CNT_OUTPUT_DEPTH && counter <= CNT_INPUT_FLUSHES_PENDING);
}

/* A level starts at -1, which no real level equals, so that the first real one is emitted. */
static double empty_value(enum mali_counter counter)
{
	return is_level(counter) ? -1 : 0;
}

static enum sign sign_needed(enum mali_counter counter)
{
	switch (counter) {
	case CNT_SESSIONS_LIVE:
	case EVN_SESSION_ENDED:
		return SIGN_MARKER;
	case CNT_FRAMES:
	case EVN_FRAME:
	case SESSION_FRAMES:
		return SIGN_REPORT;
	case CNT_BITS_DECODED ... CNT_BYTES_WRITTEN:
	case ACT_PARSE:
	case ACT_PIPE:
	case SESSION_BITS ... SESSION_BYTES_WRITTEN:
		return SIGN_FULL_REPORT;
	default:
		return 0;
	}
}

const char *counter_obstacle(enum log_driver driver, enum mali_counter counter, unsigned signs)
{
	bool mv500 = driver == DRIVER_MV500;
	unsigned missing = sign_needed(counter) & ~signs;

	if (!missing)
		return NULL;
	if (missing == SIGN_MARKER)
		return mv500 ? "no usable session marker is in the log: use --enable (debugfs "
			       "mve/group/session: drain ram0, severity 3), and boot with "
			       "no_hash_pointers"
			     : "no session marker is in the log: use --enable (debugfs "
			       "amvx/log/group/session: drain ram0, severity 3)";
	if (signs & SIGN_REPORT)
		return "the firmware's frame reports are empty: the application must ask for full "
		       "ones (firmware option 5)";
	return mv500 ? "no frame report is in the log: the application must ask for them (firmware "
		       "option 5), which --enable cannot do on mv500"
		     : "no frame report is in the log: use --enable (debugfs "
		       "amvx/log/group/perf/enable 1) before the session starts";
}

static const char *method_of(const struct meters *meters, enum mali_counter counter)
{
	if (sign_needed(counter) != SIGN_FULL_REPORT)
		return "firmware log";
	return meters->signs & SIGN_V1_REPORT ? "firmware frame reports, layout unconfirmed"
					      : "firmware frame reports";
}

static const struct series *series_of(struct meters *meters, struct meter *meter)
{
	struct series template;

	if (meter->named)
		return meter->series;
	meter->named = true;
	template = meters->layout.counters[meter->counter];
	template.held = is_level(meter->counter);
	template.kind = template.held ? SERIES_LEVEL : SERIES_AMOUNT;
	template.method = method_of(meters, meter->counter);
	/* Whatever a description calls an activity, it is measured as time. */
	if (meter->counter == ACT_PARSE || meter->counter == ACT_PIPE) {
		template.quantity = "busy time";
		template.unit = "ns";
		template.peak = NS_PER_S;
	}
	template.labels[0] = meter->label;
	if (template.name)
		meter->series = outlet_series(meters->outlet, template);
	return meter->series;
}

void meters_begin(struct meters *meters, int64_t time_ns)
{
	static const char *const cores[MAX_CORES] = { "0", "1", "2", "3", "4", "5", "6", "7" };

	for (size_t i = 0; i < ARRAY_SIZE(meters->totals); i++)
		meters->totals[i] =
			(struct meter){ i, .value = empty_value(i), .since_ns = time_ns };
	for (size_t stage = 0; stage < ARRAY_SIZE(meters->busy); stage++)
		for (size_t core = 0; core < MAX_CORES; core++)
			meters->busy[stage][core] = (struct meter){ ACT_PARSE + stage,
								    { "core", cores[core] },
								    .since_ns = time_ns };
}

void meters_count(struct meters *meters, enum mali_counter counter, double amount, int64_t time_ns)
{
	struct event instant = { .kind = EVENT_INSTANT, .time_ns = time_ns, .owner = NO_OWNER };

	meters->totals[counter].value += amount;
	instant.span = (struct span){ meters->layout.counters[counter].name, time_ns };
	if (counter >= EVN_SESSION_STARTED && instant.span.name &&
	    !counter_obstacle(meters->layout.driver, counter, meters->signs))
		outlet_emit(meters->outlet, &instant);
}

void meters_set(struct meters *meters, enum mali_counter counter, double level, int64_t time_ns)
{
	struct meter *meter = &meters->totals[counter];
	struct sample sample = { .begin_ns = TIME_UNKNOWN, .value = level };

	if (level == meter->value || (isnan(level) && isnan(meter->value)) ||
	    counter_obstacle(meters->layout.driver, counter, meters->signs))
		return;
	if (isnan(level))
		sample.reason = "the log lacks part of a live session, so its queues are unknown";
	meter->value = level;
	sample.series = series_of(meters, meter);
	outlet_sample(meters->outlet, time_ns, sample);
}

static bool joins_held(const struct meter *meter, int64_t time_ns)
{
	return meter->holding && time_ns - meter->since_ns < SAMPLE_PERIOD_NS / 2;
}

static void release(struct meters *meters, struct meter *meter)
{
	if (meter->holding)
		outlet_sample(meters->outlet, meter->since_ns, meter->held);
	meter->holding = false;
}

void meter_sample(struct meters *meters, struct meter *meter, unsigned signs, int64_t time_ns,
		  bool final)
{
	const char *reason = counter_obstacle(meters->layout.driver, meter->counter, signs);

	if (reason && !final)
		return;
	if (joins_held(meter, time_ns)) {
		meter->held.value += meter->value;
	} else if (reason || !meter->named || meter->value || time_ns != meter->since_ns) {
		release(meters, meter);
		meter->held = (struct sample){ .series = series_of(meters, meter),
					       .begin_ns = meter->since_ns,
					       .value = reason ? NAN : meter->value,
					       .reason = reason };
		meter->holding = true;
	}
	meter->value = empty_value(meter->counter);
	meter->since_ns = time_ns;
	if (final)
		release(meters, meter);
}

void meters_sample(struct meters *meters, int64_t time_ns, bool final)
{
	struct meter *samples = &meters->totals[CNT_SAMPLES];

	samples->value += time_ns > samples->since_ns && !joins_held(samples, time_ns);
	for (size_t i = 0; i < ARRAY_SIZE(meters->totals); i++)
		if (!is_level(i) || counter_obstacle(meters->layout.driver, i, meters->signs))
			meter_sample(meters, &meters->totals[i], meters->signs, time_ns, final);
	for (size_t stage = 0; stage < ARRAY_SIZE(meters->busy); stage++)
		for (size_t core = 0; core < MAX_CORES; core++)
			meter_sample(meters, &meters->busy[stage][core], meters->signs, time_ns,
				     final);
}
