#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "source/text_logs/log_lines.h"
#include "source/text_logs/perf_table.h"
#include "source/text_logs/perf_table_row.h"

#define MAX_WAITING_SIZE (8 * MIB)

struct table_importer {
	struct importer importer;
	struct log_lines lines;
	struct stream stream;
	struct buffer plain;

	/* Rows wait for the elapsed time, or for a percentage on the line below. */
	struct perf_row *rows;
	struct arena arena;
	size_t rows_size;
	bool are_ready;
	size_t sent;
	struct text held; /* a line that came before they were sent */
	char *json;
	struct buffer last_event; /* of the interval before */

	bool in_table;	     /* of a whole run, below its heading */
	size_t prefix_words; /* that a logger put before that heading */
	int64_t time_ns;     /* of the rows; TIME_UNKNOWN before the first packet */
	bool has_intervals;
	bool has_rows;
	bool ended;
	const char *note;
	const char *loss;
};

bool perf_table_recognise(struct text head)
{
	struct arena arena = { 0 };
	struct perf_row row;
	bool found = text_find(head, PERF_TABLE_HEADING) || text_find(head, PERF_TABLE_ELAPSED);

	head = text_head(head, 64 * KIB);
	for (struct text line; !found && text_take_line(&head, &line);)
		found = (text_find(line, " counts ") && text_ends(text_trim(line), " events") &&
			 text_find(line, " time ")) ||
			(perf_table_timed_part(line).data == text_trim(line).data &&
			 perf_table_row_parse(line, &row, &arena) && row.event.size);
	arena_free(&arena);
	return found;
}

static void forget_rows(struct table_importer *self)
{
	arrfree(self->rows);
	arena_free(&self->arena);
	self->arena = (struct arena){ 0 };
	self->rows_size = self->sent = 0;
	self->are_ready = false;
}

static int refuse(const struct table_importer *self, const char *cause, struct error *error)
{
	return error_set(error, "%s:%" PRIu64 ": %s", input_name(self->lines.input),
			 self->lines.number, cause);
}

/* A metric on a line of its own is of the row above, which has its percentage after the last. */
static void add_row(struct table_importer *self, struct perf_row row)
{
	for (size_t i = arrlenu(self->rows); !row.event.size && i-- > 0;) {
		struct perf_row *above = &self->rows[i];

		row.place_key = above->place_key;
		row.place = above->place;
		row.cgroup = above->cgroup;
		row.percent_running = MIN(row.percent_running, above->percent_running);
		if (row.percent_running == above->percent_running)
			break;
		above->percent_running = row.percent_running;
		if (above->event.size)
			break;
	}
	arrput(self->rows, row);
}

/* A copy of the line is kept, since rows point into it. */
static bool parse(struct table_importer *self, struct text line, struct perf_row *row)
{
	struct arena scratch = { 0 };
	bool is_row = perf_table_row_parse(line, row, &scratch);

	arena_free(&scratch);
	if (!is_row)
		return false;
	self->rows_size += line.size + sizeof(*row);
	line.data = arena_copy(&self->arena, line.data, line.size);
	return perf_table_row_parse(line, row, &self->arena);
}

/* A last line with no newline may have lost the end of its event's name. */
static bool is_cut(const struct table_importer *self, const struct perf_row *row)
{
	return self->lines.unterminated && self->has_rows && row->event.size &&
	       !text_same(row->event, buffer_text(&self->last_event));
}

static int take_timed_line(struct table_importer *self, struct text line, struct error *error)
{
	struct perf_row row;

	if (!parse(self, line, &row) || row.time_ns == TIME_UNKNOWN || is_cut(self, &row)) {
		self->loss = self->has_intervals ? PERF_STAT_DAMAGE : NULL;
		return 0;
	}
	if (row.time_ns < self->time_ns || (self->has_rows && !self->has_intervals))
		return refuse(self, PERF_STAT_SECOND_RUN, error);
	if (!self->has_intervals)
		arrsetlen(self->rows, 0);
	self->has_intervals = true;
	if (arrlen(self->rows) && row.time_ns > self->time_ns) {
		self->held = line;
		self->are_ready = true;
		return 0;
	}
	self->time_ns = row.time_ns;
	add_row(self, row);
	return 0;
}

static void begin_table(struct table_importer *self, struct text line, const char *heading)
{
	struct text prefix = text_between(line.data, heading);

	forget_rows(self);
	self->in_table = true;
	self->prefix_words = 0;
	for (struct text word; text_take_word(&prefix, &word);)
		self->prefix_words++;
	if (text_find(line, " runs)"))
		self->note = "the counts and the time are perf's means of several runs";
}

static void take_untimed_line(struct table_importer *self, struct text line)
{
	struct perf_row row;
	struct text word;

	for (size_t i = 0; i < self->prefix_words; i++)
		text_take_word(&line, &word);
	line = text_trim(line);
	/* --table lists the runs, each with a bar. */
	if (!line.size || text_ends(line, "#"))
		return;
	if (!self->lines.unterminated && parse(self, line, &row))
		add_row(self, row);
	else if (!self->in_table && *line.data != '#')
		forget_rows(self); /* they were the program's own output */
	else if (is_digit(*line.data) || *line.data == '<' || text_starts(line, "CPU"))
		self->loss = PERF_STAT_DAMAGE;
}

static int take_line(struct table_importer *self, struct text line, struct error *error)
{
	const char *heading = text_find(line, PERF_TABLE_HEADING);
	struct text timed = perf_table_timed_part(line);
	int64_t elapsed_ns = perf_table_elapsed(line);

	if (timed.size && !text_find(timed, " seconds "))
		return take_timed_line(self, timed, error);
	/* After intervals, a table only sums them up. */
	if (self->has_intervals)
		return 0;
	if ((heading || elapsed_ns != TIME_UNKNOWN) &&
	    (self->has_rows || (heading && self->in_table && self->rows)))
		return refuse(self, PERF_STAT_SECOND_RUN, error);
	if (heading) {
		begin_table(self, line, heading);
	} else if (elapsed_ns != TIME_UNKNOWN) {
		self->time_ns = elapsed_ns;
		self->are_ready = true;
		self->in_table = false;
	} else if (!self->has_rows) {
		take_untimed_line(self, line);
	}
	return 0;
}

static int end_log(struct table_importer *self, struct error *error)
{
	self->ended = true;
	self->are_ready = self->in_table || self->has_intervals;
	if (self->in_table && !self->has_intervals)
		self->loss = "the table is cut short, before the time that the run took";
	if (self->has_rows || (self->are_ready && arrlen(self->rows)))
		return 0;
	if (input_check(self->lines.input, error) < 0)
		return -1;
	return error_set(error, "%s: " PERF_STAT_NO_ROW, input_name(self->lines.input));
}

static int read_line(struct table_importer *self, struct error *error)
{
	struct text line = self->held;
	int result = line.size ? 1 : log_lines_next(&self->lines, &line, error);

	if (result <= 0)
		return result < 0 ? -1 : end_log(self, error);
	if (!self->held.size)
		line = plain_line(line, &self->plain);
	self->held.size = 0;
	if (self->rows_size > MAX_WAITING_SIZE && !self->in_table && !self->has_intervals)
		forget_rows(self);
	if (self->rows_size > MAX_WAITING_SIZE)
		return refuse(self, "one table's rows are past the limit of 8 MiB", error);
	return take_line(self, line, error);
}

/* Returns false if it is no UTF-8. */
static bool set_text(json_t *object, const char *key, struct text text)
{
	return !text.size ||
	       json_object_set_new(object, key, json_stringn(text.data, text.size)) == 0;
}

/* NULL if a name is no UTF-8. */
static char *to_json(const struct perf_row *row)
{
	const char *place_key = same_string(row->place_key, "core")   ? "cpu"
				: same_string(row->place_key, "cpus") ? "core"
								      : "thread";
	json_t *object = json_pack("{s:f}", "pcnt-running", row->percent_running);
	bool is_text = set_text(object, place_key, row->place) &&
		       set_text(object, "cgroup", row->cgroup) &&
		       set_text(object, "event", row->event) &&
		       set_text(object, "counter-value", row->value) &&
		       set_text(object, "unit", row->unit) &&
		       set_text(object, "metric-value", row->metric_value) &&
		       set_text(object, "metric-unit", row->metric_unit);
	char *json;

	if (!isnan(row->running_ns))
		json_object_set_new(object, "event-runtime", json_real(row->running_ns));
	json = is_text ? json_dumps(object, JSON_COMPACT) : NULL;
	json_decref(object);
	return json;
}

/* Returns whether a packet was due. */
static bool take_packet(struct table_importer *self, struct packet *packet)
{
	if (self->time_ns == TIME_UNKNOWN) {
		/* perf's times count from the start of its first interval. */
		*packet = packet_data(&self->stream, self->time_ns = 0, text_of(""));
	} else if (self->are_ready && self->sent < arrlenu(self->rows)) {
		const struct perf_row *row = &self->rows[self->sent++];

		free(self->json);
		self->json = to_json(row);
		self->has_rows = true;
		if (row->event.size) {
			self->last_event.size = 0;
			buffer_put_text(&self->last_event, row->event);
		}
		*packet = self->json
				  ? packet_data(&self->stream, self->time_ns, text_of(self->json))
				  : packet_loss(&self->stream, TIME_UNKNOWN, 1, PERF_STAT_DAMAGE);
	} else if (self->loss) {
		*packet = packet_loss(&self->stream, TIME_UNKNOWN, !self->ended, self->loss);
		self->loss = NULL;
	} else if (self->note) {
		*packet = packet_note(NULL, self->note);
		self->note = NULL;
	} else {
		return false;
	}
	return true;
}

static int next(struct importer *importer, struct packet *packet, struct error *error)
{
	struct table_importer *self = container_of(importer, struct table_importer, importer);

	while (!take_packet(self, packet)) {
		if (self->ended)
			return 0;
		if (self->are_ready)
			forget_rows(self);
		if (read_line(self, error) < 0)
			return -1;
	}
	return 1;
}

static void close_importer(struct importer *importer)
{
	struct table_importer *self = container_of(importer, struct table_importer, importer);

	forget_rows(self);
	log_lines_free(&self->lines);
	buffer_free(&self->plain);
	buffer_free(&self->last_event);
	free(self->json);
	free(self);
}

struct importer *perf_table_import(struct input *input, const struct stream *stream)
{
	struct table_importer *self = xcalloc(1, sizeof(*self));

	*self = (struct table_importer){
		{ next, close_importer }, { input }, *stream, .time_ns = TIME_UNKNOWN
	};
	return &self->importer;
}
