/* Logs of `perf stat`. PERF_STAT_LINES has no layout; a packet is a line, or empty at first. */
#include <inttypes.h>
#include <math.h>

#include "source/source.h"
#include "source/text_logs/log_lines.h"
#include "source/text_logs/perf_row.h"

#define PERF_STAT_LINES "perf_stat.lines/1"

static const struct stream log_stream = { "perf_stat", PERF_STAT_LINES, "log", "log" };

struct log_importer {
	struct importer importer;
	struct log_lines lines;
	struct stream stream;
	int64_t time_ns;
	bool has_rows;
	bool restarted; /* perf's heading has come again since */
};

struct log_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	int64_t begin_ns;
	int64_t end_ns;
};

static enum perf_line classify(struct text line, struct perf_row *row)
{
	struct arena arena = { 0 };
	enum perf_line kind = perf_row_parse(line, row, &arena);

	arena_free(&arena);
	return kind;
}

/* Why a log with such a line cannot be read, or NULL. */
static const char *refusal_for(enum perf_line kind)
{
	if (kind == PERF_DECIMAL_COMMA)
		return "the numbers have decimal commas, which makes the line ambiguous; run perf "
		       "with LC_ALL=C";
	if (kind == PERF_ROUNDED)
		return "the numbers have lost decimals, as when a spreadsheet saves them, which "
		       "makes the line ambiguous; give the log as perf wrote it";
	return NULL;
}

static bool recognise(struct text head, bool whole)
{
	struct perf_row row;

	head = text_head(head, 64 * KIB);
	for (struct text line; text_take_line(&head, &line);) {
		enum perf_line kind = classify(line, &row);

		if ((kind == PERF_ROW && row.event.size) || refusal_for(kind))
			return true;
	}
	return false;
}

/* A last line that starts as a row does. */
static bool may_be_cut(const struct log_importer *importer, struct text line)
{
	line = text_trim(line);
	return importer->has_rows && importer->lines.unterminated && line.size &&
	       (is_digit(*line.data) || *line.data == '<' || *line.data == '{' ||
		text_starts(line, "CPU"));
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);
	struct perf_row row;
	struct text line;
	int result;

	/* perf's times count from the start of its first interval. */
	if (importer->time_ns == TIME_UNKNOWN) {
		*packet = packet_data(&importer->stream, importer->time_ns = 0, text_of(""));
		return 1;
	}
	while ((result = log_lines_next(&importer->lines, &line, error)) > 0) {
		enum perf_line kind = classify(line, &row);

		if (refusal_for(kind))
			return error_set(error, "%s:%" PRIu64 ": %s",
					 input_name(importer->lines.input), importer->lines.number,
					 refusal_for(kind));
		importer->restarted |= importer->has_rows && text_find(line, "# started on ");
		if (kind == PERF_DAMAGED || (kind == PERF_OTHER && may_be_cut(importer, line))) {
			*packet = packet_loss(&importer->stream, TIME_UNKNOWN, 1,
					      "lines that are cut or damaged");
			return 1;
		}
		/* After intervals, a row with no time only sums them up. */
		if (kind != PERF_ROW ||
		    (row.time_ns == TIME_UNKNOWN && row.event.size && importer->time_ns))
			continue;
		if (importer->restarted ||
		    (row.time_ns != TIME_UNKNOWN && row.time_ns < importer->time_ns))
			return error_set(error,
					 "%s:%" PRIu64
					 ": the time starts again, so this is a second run; give "
					 "each run a file of its own",
					 input_name(importer->lines.input), importer->lines.number);
		importer->has_rows = true;
		importer->time_ns = MAX(importer->time_ns, row.time_ns);
		*packet = packet_data(&importer->stream, importer->time_ns, line);
		return 1;
	}
	return result;
}

static void close_importer(struct importer *base)
{
	free(container_of(base, struct log_importer, importer));
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct log_importer *importer = xcalloc(1, sizeof(*importer));

	*importer = (struct log_importer){
		{ next, close_importer }, { input }, log_stream, TIME_UNKNOWN
	};
	return &importer->importer;
}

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

static void put_sample(const struct log_decoder *decoder, const struct perf_row *row,
		       struct text name, struct text value, struct text unit, struct arena *arena)
{
	double factor = to_base_unit(&unit);
	struct sample sample = { .begin_ns = decoder->begin_ns, .value = NAN, .ci95 = NAN };
	struct series series = {
		.name = arena_text(arena, name),
		.kind = name.data == row->event.data || text_is(unit, "bytes") ? SERIES_AMOUNT
									       : SERIES_LEVEL,
		.unit = unit.size ? arena_text(arena, unit) : NULL,
		.method = "perf stat log",
	};
	struct label *label = series.labels;

	if (row->place_key)
		*label++ = (struct label){ row->place_key, arena_text(arena, row->place) };
	if (row->cgroup.size)
		*label = (struct label){ "cgroup", arena_text(arena, row->cgroup) };
	if (text_take_real(&value, &sample.value))
		sample.value *= factor;
	else
		sample.reason = arena_printf(arena, "perf said %.*s", TEXT_ARGS(value));
	/* perf has scaled the count up to the whole interval, and gives no error bar. */
	sample.estimated =
		!sample.reason && row->percent_running >= 0 && row->percent_running < 100;
	if (sample.estimated && sample.begin_ns != TIME_UNKNOWN)
		sample.observed_ns =
			(decoder->end_ns - decoder->begin_ns) * row->percent_running / 100;
	sample.series = outlet_series(decoder->outlet, series);
	outlet_sample(decoder->outlet, decoder->end_ns, sample);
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

static void decode(struct decoder *base, int64_t time_ns, struct text line)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);
	struct arena arena = { 0 };
	const char *metric_name;
	struct perf_row row;

	if (time_ns > decoder->end_ns) {
		decoder->begin_ns = decoder->end_ns;
		decoder->end_ns = time_ns;
	}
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

static void close_decoder(struct decoder *base)
{
	free(container_of(base, struct log_decoder, decoder));
}

static struct decoder *open_decoder(const struct context *context, const struct stream *stream,
				    const struct outlet *outlet, struct error *error)
{
	struct log_decoder *decoder;

	if (strcmp(stream->encoding, PERF_STAT_LINES) != 0)
		return source_unknown_encoding(stream, error);
	decoder = xcalloc(1, sizeof(*decoder));
	*decoder = (struct log_decoder){ { .decode = decode, .close = close_decoder },
					 outlet,
					 TIME_UNKNOWN };
	return &decoder->decoder;
}

const struct source perf_stat_source = {
	.name = "perf_stat",
	.summary = "logs of perf stat, as CSV or JSON",
	.validation = "the output of perf 6.1",
	.file_kinds = "perf stat logs (-x or -j)",
	.recognise = recognise,
	.import = import,
	.decode = open_decoder,
};
