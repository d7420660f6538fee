#include <jansson.h>
#include <math.h>

#include "source/text_logs/perf_row.h"

enum { TIME_DECIMALS = 9 };

static bool to_real(struct text text, double *value)
{
	return text_take_real(&text, value) && !text.size;
}

/* Digits, the point, and that many digits more. */
static bool take_fixed(struct text *rest, const char *point, size_t decimals)
{
	struct text text = *rest;
	uint64_t number;
	size_t size;

	if (!text_take_u64(&text, 10, &number) || !text_take(&text, point))
		return false;
	size = text.size;
	if (!text_take_u64(&text, 10, &number) || size - text.size != decimals)
		return false;
	*rest = text;
	return true;
}

int64_t perf_row_time(double seconds)
{
	return seconds >= 0 && seconds < 1e9 ? llround(seconds * NS_PER_S) : TIME_UNKNOWN;
}

static bool is_value(struct text field)
{
	double number;

	return !field.size || text_starts(field, "<not ") || to_real(field, &number);
}

/* perf quotes nothing, but a spreadsheet or a script that saved its rows again may have. */
static struct text bare(struct text field)
{
	field = text_trim(field);
	if (field.size >= 2 && text_starts(field, "\"") && text_ends(field, "\""))
		return text_trim(text_between(field.data + 1, text_end(field) - 1));
	return field;
}

static struct text take_field(struct text *rest, char separator)
{
	struct text field = { 0 };

	text_take_until(rest, separator, &field);
	return bare(field);
}

/* pmu/a=1,b=2/ runs on to its closing slash. */
static struct text take_event(struct text *rest, char separator)
{
	struct text event = *rest;
	bool in_terms = false;

	for (event.size = 0;
	     event.size < rest->size && (in_terms || event.data[event.size] != separator);
	     event.size++)
		in_terms ^= event.data[event.size] == '/';
	*rest = text_after(*rest, event.size + 1);
	return bare(event);
}

/* "CPU0", "S0-D0-C1" and a count of CPUs, or "name-pid". */
static void take_place(struct text *rest, char separator, struct text field, struct perf_row *row)
{
	struct text number = text_after(field, strlen("CPU"));
	uint64_t cpu;

	row->place = field;
	row->place_key = "thread";
	if (text_starts(field, "CPU") && text_to_u64(number, &cpu)) {
		row->place_key = "core";
		row->place = number;
	} else if (field.size > 1 && strchr("SN", field.data[0]) && is_digit(field.data[1])) {
		row->place_key = "cpus";
		take_field(rest, separator);
	}
}

static bool take_run_time(struct text *rest, char separator, struct perf_row *row)
{
	struct text field = take_field(rest, separator), percent, shape;
	uint64_t running_ns;

	if (!text_to_u64(field, &running_ns) && !text_ends(field, "%")) {
		row->cgroup = field;
		field = take_field(rest, separator);
	}
	if (text_ends(field, "%"))
		field = take_field(rest, separator);
	shape = percent = take_field(rest, separator);
	return text_to_u64(field, &running_ns) && to_real(field, &row->running_ns) &&
	       take_fixed(&shape, ".", 2) && to_real(percent, &row->percent_running);
}

/* Detects a truncated row with the next row appended, from the text after the last field. */
static bool holds_a_row(struct text rest, char separator)
{
	size_t filled = 0;

	while (rest.size)
		filled += take_field(&rest, separator).size > 0;
	return filled >= 3;
}

static bool parse_csv(struct text rest, char separator, struct perf_row *row)
{
	struct text field = take_field(&rest, separator), shape = field;
	double seconds;

	if (take_fixed(&shape, ".", TIME_DECIMALS) && to_real(field, &seconds))
		row->time_ns = perf_row_time(seconds);
	if (row->time_ns != TIME_UNKNOWN || text_is(field, "summary"))
		field = take_field(&rest, separator);
	if (!is_value(field)) {
		take_place(&rest, separator, field, row);
		field = take_field(&rest, separator);
	}
	row->value = field;
	if (field.size) {
		row->unit = take_field(&rest, separator);
		row->event = take_event(&rest, separator);
		if (!is_value(field) || !row->event.size ||
		    (row->unit.size && is_digit(*row->unit.data)) ||
		    !take_run_time(&rest, separator, row))
			return false;
	}
	do
		row->metric_value = take_field(&rest, separator);
	while (!field.size && !row->metric_value.size && rest.size);
	row->metric_unit = take_field(&rest, separator);
	if (holds_a_row(rest, separator))
		return false;
	return field.size || (row->metric_unit.size && is_value(row->metric_value));
}

/* Numbers are quoted or not, as perf's version has it. */
static struct text member(const json_t *object, const char *key, struct arena *arena)
{
	const json_t *value = json_object_get(object, key);

	if (json_is_number(value))
		return text_of(arena_printf(arena, "%.17g", json_number_value(value)));
	return text_of(json_is_string(value) ? arena_string(arena, json_string_value(value)) : "");
}

static bool parse_json(struct text line, struct perf_row *row, struct arena *arena)
{
	static const char *const places[][2] = {
		{ "cpu", "core" },    { "thread", "thread" }, { "core", "cpus" },
		{ "cache", "cpus" },  { "cluster", "cpus" },  { "die", "cpus" },
		{ "socket", "cpus" }, { "node", "cpus" },
	};
	json_t *object = json_loadb(line.data, line.size, JSON_DECODE_INT_AS_REAL, NULL);
	double seconds;

	if (to_real(member(object, "interval", arena), &seconds))
		row->time_ns = perf_row_time(seconds);
	for (size_t i = 0; i < ARRAY_SIZE(places) && !row->place.size; i++) {
		row->place = member(object, places[i][0], arena);
		row->place_key = row->place.size ? places[i][1] : NULL;
	}
	row->cgroup = member(object, "cgroup", arena);
	row->event = member(object, "event", arena);
	row->value = member(object, "counter-value", arena);
	row->unit = member(object, "unit", arena);
	to_real(member(object, "event-runtime", arena), &row->running_ns);
	to_real(member(object, "pcnt-running", arena), &row->percent_running);
	row->metric_value = member(object, "metric-value", arena);
	row->metric_unit = member(object, "metric-unit", arena);
	json_decref(object);
	return row->event.size ? row->value.size && is_value(row->value) : row->metric_value.size;
}

/* Every row has the share of time that it ran, with two decimals, after a count of ns. */
static bool has_decimal_comma(struct text line)
{
	if (text_find(line, "100.00"))
		return false;
	for (size_t at = 2; at < line.size; at++) {
		struct text rest = text_after(line, at), before = text_head(line, at);
		bool follows_count =
			strchr(",;\t|", line.data[at - 1]) && is_digit(line.data[at - 2]);

		if ((follows_count || text_ends(before, "\"pcnt-running\" : ")) &&
		    take_fixed(&rest, ",", 2) && (!rest.size || strchr(",;\t|}", *rest.data)))
			return true;
	}
	return false;
}

/*
 * Detects a log that a spreadsheet has saved. That turns 100.00 into 100, and drops the decimals
 * that distinguish a time from a count.
 */
static bool is_rounded(struct text line, char separator)
{
	for (int skipped = 0; skipped < 4; skipped++) {
		struct text value = take_field(&line, separator), rest = line;
		struct text unit = take_field(&rest, separator);
		double number;

		if (to_real(value, &number) && !to_real(unit, &number) &&
		    !is_value(take_event(&rest, separator)) &&
		    to_real(take_field(&rest, separator), &number) &&
		    text_is(take_field(&rest, separator), "100"))
			return true;
	}
	return false;
}

/* With no time in the row, a prefix is known by its last word: "sh[412]:", "1.5]" or "10:00:01". */
static struct text without_stamp(struct text line)
{
	struct text first = line, word;

	for (first.size = 0; first.size < line.size && !strchr(",;\t|", line.data[first.size]);)
		first.size++;
	while (text_take_word(&first, &word))
		if (text_trim(first).size && (text_find(word, ":") || text_ends(word, "]")))
			line = text_between(text_end(word), text_end(line));
	return line;
}

/* A logger's prefix ends where a padded time, or the word that stands for one, begins. */
static struct text without_prefix(struct text line)
{
	for (struct text rest = line, word; text_take_word(&rest, &word);) {
		const char *start = word.data;

		if ((take_fixed(&word, ".", TIME_DECIMALS) || text_take(&word, "summary")) &&
		    word.size && strchr(",;|", *word.data))
			return text_between(start, text_end(line));
	}
	return without_stamp(line);
}

enum perf_line perf_row_parse(struct text line, struct perf_row *row, struct arena *arena)
{
	const struct perf_row blank = { TIME_UNKNOWN, .running_ns = NAN, .percent_running = 100 };
	const char *brace = text_find(line, "{\"");
	struct text shape = text_trim(line);
	bool timed =
		take_fixed(&shape, ".", TIME_DECIMALS) || take_fixed(&shape, ",", TIME_DECIMALS);
	bool counted = text_find(line, "\"counter-value\"") || text_find(line, "{\"interval\"");

	*row = blank;
	if (brace && parse_json(text_between(brace, text_end(line)), row, arena))
		return PERF_ROW;
	for (const char *separator = ",;\t|"; !brace && *separator; separator++) {
		*row = blank;
		if (parse_csv(without_prefix(line), *separator, row))
			return PERF_ROW;
	}
	if ((timed || counted || text_find(line, "100,00")) && has_decimal_comma(line))
		return PERF_DECIMAL_COMMA;
	if (is_rounded(line, ',') || is_rounded(line, ';'))
		return PERF_ROUNDED;
	counted |= text_find(line, ",100.00,") || text_find(line, ";100.00;");
	return counted || (timed && !text_starts(shape, " ")) ? PERF_DAMAGED : PERF_OTHER;
}
