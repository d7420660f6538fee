/* Turns perf's rows into samples, each over the time that it really stands for. */
#include <math.h>

#include "source/text_logs/perf_row.h"
#include "source/text_logs/perf_stat.h"

#define NOT_COUNTED "<not counted>"

/* What is known of one series. */
struct history {
	const struct series *key;
	bool counted;	   /* it has had a value, so the event works */
	bool per_thread;   /* perf may leave out the row of a thread that counted nothing */
	bool is_metric;	   /* perf leaves it out while the program sleeps */
	int64_t end_ns;	   /* of its last sample */
	int64_t slept_ns;  /* the end of the last interval for which its row said so */
	double running_ns; /* in its last interval */
};

struct log_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	int64_t begin_ns;
	int64_t end_ns;
	int64_t usual_ns; /* the length of the last interval that was not overlong, or 0 */
	bool was_overlong;
	int64_t slept_ns;	   /* the end of the last interval in which any event slept */
	int64_t sound_ns;	   /* from here on, no row is lost and no interval is overlong */
	struct history *histories; /* stb_ds map */
};

/* Returns the factor to the base unit. perf's KB are KiB. */
static double to_base_unit(struct text *unit)
{
	static const struct {
		const char *name;
		const char *base;
		double factor;
	} units[] = {
		{ "msec", "ns", 1e6 },	{ "Joules", "J", 1 },	{ "Bytes", "bytes", 1 },
		{ "KB", "bytes", KIB }, { "MB", "bytes", MIB }, { "MiB", "bytes", MIB },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (text_is(*unit, units[i].name)) {
			*unit = text_of(units[i].base);
			return units[i].factor;
		}
	}
	return 1;
}

/* A program's counters are enabled only while it runs: perf then missed nothing. */
static bool is_asleep(const struct log_decoder *decoder, const struct perf_row *row)
{
	return decoder->begin_ns != TIME_UNKNOWN && text_is(row->value, NOT_COUNTED) &&
	       row->running_ns == 0 && row->percent_running == 100;
}

static bool is_overlong(const struct log_decoder *decoder)
{
	return decoder->usual_ns &&
	       (decoder->end_ns - decoder->begin_ns - NS_PER_S) / 2 > decoder->usual_ns;
}

/* Counters stand still in a suspend, but run on if only perf was held up. */
static int64_t begin_of(const struct log_decoder *decoder, const struct history *history,
			const struct perf_row *row)
{
	double stretched;

	if (!is_overlong(decoder) || isnan(row->running_ns))
		return decoder->begin_ns;
	stretched = (double)(decoder->end_ns - decoder->begin_ns) / (double)decoder->usual_ns;
	if (history->running_ns > 0 && row->running_ns > history->running_ns * (1 + stretched) / 2)
		return decoder->begin_ns;
	outlet_note(decoder->outlet, "an interval is far longer than its counters ran, as after a "
				     "suspend; the excess is left out of rates");
	return decoder->end_ns - decoder->usual_ns;
}

/* Gives an amount 0 for the time since its last sample, as far as that was for want of work. */
static void fill_silence(const struct log_decoder *decoder, struct history *history,
			 int64_t until_ns)
{
	int64_t from_ns = MAX(history->end_ns, decoder->sound_ns);
	int64_t slept_ns = history->is_metric ? decoder->slept_ns : history->slept_ns;

	if (!history->per_thread)
		until_ns = MIN(until_ns, slept_ns);
	if (history->key->kind == SERIES_AMOUNT && until_ns > from_ns)
		outlet_sample(decoder->outlet, until_ns,
			      (struct sample){ history->key, from_ns, 0 });
}

/* NULL past the registry's limits. Valid until the next call. */
static struct history *history_of(struct log_decoder *decoder, const struct perf_row *row,
				  struct text name, struct text unit, struct arena *arena)
{
	bool is_metric = name.data != row->event.data;
	struct series template = {
		.name = arena_text(arena, name),
		.kind = !is_metric || text_is(unit, "bytes") ? SERIES_AMOUNT : SERIES_LEVEL,
		.unit = unit.size ? arena_text(arena, unit) : NULL,
		.method = "perf stat log",
	};
	struct label *label = template.labels;
	const struct series *series;

	if (row->place_key)
		*label++ = (struct label){ row->place_key, arena_text(arena, row->place) };
	if (row->cgroup.size)
		*label = (struct label){ "cgroup", arena_text(arena, row->cgroup) };
	series = outlet_series(decoder->outlet, template);
	if (series && hmgeti(decoder->histories, series) < 0)
		hmputs(decoder->histories,
		       ((struct history){ series, .is_metric = is_metric,
					  .per_thread = same_string(row->place_key, "thread") }));
	return hmgetp_null(decoder->histories, series);
}

static void put_sample(struct log_decoder *decoder, const struct perf_row *row, struct text name,
		       struct text value, struct text unit, struct arena *arena)
{
	double factor = to_base_unit(&unit);
	struct history *history = history_of(decoder, row, name, unit, arena);
	struct sample sample = { .value = NAN, .ci95 = NAN };

	if (!history)
		return;
	if (is_asleep(decoder, row)) {
		decoder->slept_ns = history->slept_ns = decoder->end_ns;
		/* An event that never counts may not work at all, so 0 must wait for a value. */
		if (!history->counted || history->key->kind != SERIES_AMOUNT)
			return;
		value = text_of("0");
	}
	if (text_take_real(&value, &sample.value))
		sample.value *= factor;
	else
		sample.reason = arena_printf(arena, "perf said %.*s", TEXT_ARGS(value));
	if (!sample.reason)
		fill_silence(decoder, history, decoder->begin_ns);
	sample.series = history->key;
	sample.begin_ns = begin_of(decoder, history, row);
	/* perf has scaled the count up to the whole interval, and gives no error bar. */
	sample.estimated =
		!sample.reason && row->percent_running >= 0 && row->percent_running < 100;
	if (sample.estimated && sample.begin_ns == TIME_UNKNOWN)
		sample.observed_share = row->percent_running / 100;
	else if (sample.estimated)
		sample.observed_ns =
			(decoder->end_ns - sample.begin_ns) * row->percent_running / 100;
	outlet_sample(decoder->outlet, decoder->end_ns, sample);
	history->counted |= !sample.reason;
	history->end_ns = decoder->end_ns;
	history->running_ns = row->running_ns;
}

static void emit_record(const struct log_decoder *decoder, const struct perf_row *row)
{
	const struct field fields[] = {
		field_text("value", row->value),
		field_text("unit", row->unit),
		{ text_of("percent_running"), FIELD_REAL, .real = row->percent_running },
		field_text(empty_if_null(row->place_key), row->place),
	};
	struct event event = { EVENT_RECORD, decoder->end_ns, .owner = NO_OWNER };

	event.record = (struct record){ outlet_intern(decoder->outlet, row->event), decoder->end_ns,
					-1, fields, ARRAY_SIZE(fields) - !row->place_key };
	outlet_emit(decoder->outlet, &event);
}

static void begin_interval(struct log_decoder *decoder, int64_t end_ns)
{
	if (is_overlong(decoder))
		decoder->sound_ns = MAX(decoder->sound_ns, decoder->end_ns);
	/* Two long intervals in a row are a new pace. */
	if (decoder->begin_ns != TIME_UNKNOWN && (!is_overlong(decoder) || decoder->was_overlong))
		decoder->usual_ns = decoder->end_ns - decoder->begin_ns;
	decoder->was_overlong = is_overlong(decoder);
	decoder->begin_ns = decoder->end_ns;
	decoder->end_ns = end_ns;
}

static void decode(struct decoder *base, int64_t time_ns, struct text line)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);
	struct arena arena = { 0 };
	const char *metric_name;
	struct perf_row row;

	if (time_ns > decoder->end_ns)
		begin_interval(decoder, time_ns);
	if (line.size > INPUT_LINE_LIMIT) {
		outlet_loss(decoder->outlet, time_ns, 1, "lines past the limit of %zu KiB",
			    INPUT_LINE_LIMIT / KIB);
	} else if (perf_row_parse(line, &row, &arena) == PERF_ROW) {
		if (row.event.size) {
			emit_record(decoder, &row);
			put_sample(decoder, &row, row.event, row.value, row.unit, &arena);
		}
		/* A metric of -M has its name after two blanks. The rest only restate the count. */
		metric_name = text_find(row.metric_unit, "  ");
		if (metric_name && row.metric_value.size)
			put_sample(decoder, &row,
				   text_trim(text_between(metric_name, text_end(row.metric_unit))),
				   row.metric_value,
				   text_between(row.metric_unit.data, metric_name), &arena);
	}
	arena_free(&arena);
}

/* The lost row may be of this interval or of the next. */
static void interrupt(struct decoder *base)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);

	decoder->sound_ns = decoder->end_ns + MIN(decoder->usual_ns, TIME_LIMIT - decoder->end_ns);
}

static void finish(struct decoder *base)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);

	for (ptrdiff_t i = 0; i < hmlen(decoder->histories); i++) {
		struct history *history = &decoder->histories[i];

		if (history->counted)
			fill_silence(decoder, history,
				     is_overlong(decoder) ? decoder->begin_ns : decoder->end_ns);
		else if (history->slept_ns)
			outlet_sample(
				decoder->outlet, decoder->end_ns,
				(struct sample){ history->key, 0, NAN, "perf said " NOT_COUNTED });
	}
}

static void close_decoder(struct decoder *base)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);

	hmfree(decoder->histories);
	free(decoder);
}

struct decoder *perf_stat_decoder_new(const struct context *context, const struct stream *stream,
				      const struct outlet *outlet, struct error *error)
{
	struct log_decoder *decoder;

	if (strcmp(stream->encoding, PERF_STAT_LINES) != 0)
		return source_unknown_encoding(stream, error);
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->decoder =
		(struct decoder){ decode, interrupt, .finish = finish, .close = close_decoder };
	decoder->outlet = outlet;
	decoder->begin_ns = TIME_UNKNOWN;
	return &decoder->decoder;
}
