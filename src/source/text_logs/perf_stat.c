/* Finds the rows in a log of `perf stat`, and gives each its time. */
#include <inttypes.h>

#include "source/text_logs/log_lines.h"
#include "source/text_logs/perf_row.h"
#include "source/text_logs/perf_stat.h"
#include "source/text_logs/perf_table.h"

static const struct stream log_stream = { "perf_stat", PERF_STAT_LINES, "log", "log" };

struct log_importer {
	struct importer importer;
	struct log_lines lines;
	struct stream stream;
	int64_t time_ns;
	bool has_rows;
	bool restarted; /* perf's heading has come again since */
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

static bool has_csv_or_json(struct text head)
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

static bool recognise(struct text head, bool whole)
{
	return has_csv_or_json(head) || perf_table_recognise(head);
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
			*packet = packet_loss(&importer->stream, TIME_UNKNOWN, 1, PERF_STAT_DAMAGE);
			return 1;
		}
		/* After intervals, a row with no time only sums them up. */
		if (kind != PERF_ROW ||
		    (row.time_ns == TIME_UNKNOWN && row.event.size && importer->time_ns))
			continue;
		if (importer->restarted ||
		    (row.time_ns != TIME_UNKNOWN && row.time_ns < importer->time_ns))
			return error_set(error, "%s:%" PRIu64 ": " PERF_STAT_SECOND_RUN,
					 input_name(importer->lines.input), importer->lines.number);
		importer->has_rows = true;
		importer->time_ns = MAX(importer->time_ns, row.time_ns);
		*packet = packet_data(&importer->stream, importer->time_ns, line);
		return 1;
	}
	if (result == 0 && !importer->has_rows && input_check(importer->lines.input, error) == 0)
		return error_set(error, "%s: " PERF_STAT_NO_ROW, input_name(importer->lines.input));
	return result;
}

static void close_importer(struct importer *base)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);

	log_lines_free(&importer->lines);
	free(importer);
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct text head = input_peek_text(input, 64 * KIB);
	struct log_importer *importer;

	if (perf_table_recognise(head) || !has_csv_or_json(head))
		return perf_table_import(input, &log_stream);
	importer = xcalloc(1, sizeof(*importer));
	*importer = (struct log_importer){
		{ next, close_importer }, { input }, log_stream, TIME_UNKNOWN
	};
	return &importer->importer;
}

const struct source perf_stat_source = {
	.name = "perf_stat",
	.summary = "logs of perf stat: its table, CSV or JSON",
	.validation = "the output of perf 6.1",
	.file_kinds = "perf stat logs",
	.recognise = recognise,
	.import = import,
	.decode = perf_stat_decoder_new,
};
