#include <ctype.h>
#include <math.h>

#include "base/buffer.h"
#include "source/text_logs/perf_table_row.h"

enum { TIME_DECIMALS = 9, GROUP_DIGITS = 3 };

static size_t count_digits(struct text text)
{
	size_t count = 0;

	while (count < text.size && is_digit(text.data[count]))
		count++;
	return count;
}

/* A figure with no groups of thousands, whose point may be a comma. */
static bool to_figure(struct text word, double *value)
{
	char plain[40], *comma = strchr(text_copy(word, plain, sizeof(plain)), ',');

	if (comma)
		*comma = '.';
	word = text_of(plain);
	return text_take_real(&word, value) && !word.size;
}

static int64_t to_time(struct text word)
{
	double seconds;

	return to_figure(word, &seconds) ? perf_row_time(seconds) : TIME_UNKNOWN;
}

/* India has groups of two digits too, but the last has three everywhere. */
static bool take_group(struct text *rest, struct text *digits)
{
	static const char *const marks[] = { ",", ".", "'", " ", "\u2019", "\u202f" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		struct text after = *rest;

		if (!text_take(&after, marks[i]))
			continue;
		*digits = text_head(after, count_digits(after));
		after = text_after(after, digits->size);
		if (digits->size != GROUP_DIGITS &&
		    (digits->size != 2 || !text_starts(after, marks[i]) || *marks[i] == ' '))
			return false;
		*rest = after;
		return true;
	}
	return false;
}

/* perf gives a count no decimals, two or six, so three digits are a group in any locale. */
static bool take_count(struct text *line, struct text *value, struct arena *arena)
{
	struct text rest = text_trim(*line), digits = text_head(rest, count_digits(rest));
	struct buffer plain = { 0 };

	if (text_starts(rest, "<not ") && text_take_past(&rest, ">")) {
		*value = text_between(digits.data, rest.data);
		*line = rest;
		return true;
	}
	if (!digits.size)
		return false;
	rest = text_after(rest, digits.size);
	do
		buffer_put_text(&plain, digits);
	while (take_group(&rest, &digits));
	if (text_take(&rest, ".") || text_take(&rest, ",")) {
		buffer_printf(&plain, ".%.*s", (int)count_digits(rest), empty_if_null(rest.data));
		rest = text_after(rest, count_digits(rest));
	}
	*value = text_of(arena_text(arena, buffer_text(&plain)));
	buffer_free(&plain);
	if (!rest.size || !isblank((unsigned char)*rest.data) || text_ends(*value, "."))
		return false;
	*line = rest;
	return true;
}

/* "CPU0", "S0-D0-C1" and a count of CPUs, or "name-pid", whose name may have blanks. */
static bool take_place(struct text *line, struct perf_row *row)
{
	struct text rest = *line, word, first;
	uint64_t number;

	if (!text_take_word(&rest, &first))
		return false;
	word = first;
	if (text_take(&word, "CPU") && text_to_u64(word, &number)) {
		row->place_key = "core";
		row->place = word;
	} else if (first.size > 1 && strchr("SN", *first.data) && is_digit(first.data[1])) {
		row->place_key = "cpus";
		row->place = first;
		text_take_word(&rest, &word);
	} else {
		const char *dash;

		while (!(dash = memrchr(word.data, '-', word.size)) ||
		       !text_to_u64(text_between(dash + 1, text_end(word)), &number))
			if (!text_take_word(&rest, &word))
				return false;
		row->place_key = "thread";
		row->place = text_between(first.data, text_end(word));
	}
	*line = rest;
	return true;
}

/* "( +- 0.14% )" is the spread of -r. "(49.9%)", "[49.9%]" or "(scaled from 49.9%)" is coverage. */
static struct text without_percentages(struct text line, struct perf_row *row)
{
	while (line = text_trim(line),
	       text_ends(line, "%)") || text_ends(line, "%]") || text_ends(line, "% )")) {
		const char *open = memrchr(line.data, text_ends(line, "]") ? '[' : '(', line.size);
		struct text inside, figure = { 0 };

		if (!open)
			break;
		inside = text_between(open + 1, text_end(line));
		line = text_between(line.data, open);
		text_take(&inside, "scaled from");
		text_take_until(&inside, '%', &figure);
		if (!text_find(figure, "+-") &&
		    !to_figure(text_trim(figure), &row->percent_running))
			row->percent_running = NAN;
	}
	return line;
}

static void take_metric(struct text rest, struct perf_row *row, struct arena *arena)
{
	struct text word;
	double value;

	if (!text_take_word(&rest, &word))
		return;
	if (to_figure(text_head(word, word.size - text_ends(word, "%")), &value)) {
		row->metric_value = text_of(arena_printf(arena, "%.17g", value));
		row->metric_unit = text_trim(rest);
	}
}

/* "[unit] event [cgroup]". A unit follows its count at once, and leaves its column blank if none.
 */
static bool take_names(struct text rest, struct perf_row *row)
{
	bool adjoins = rest.size > 1 && !isblank((unsigned char)rest.data[1]);
	struct text first, word = { 0 };

	if (!text_take_word(&rest, &first))
		return false;
	row->event = first;
	if (text_take_word(&rest, &word) && !strchr("([", *word.data) &&
	    (adjoins || text_is(first, "msec") || text_is(first, "ns"))) {
		row->unit = first;
		row->event = word;
		word.size = 0;
		text_take_word(&rest, &word);
	}
	if (text_is(word, "(msec)")) /* before Linux 4.19 */
		row->unit = text_of("msec");
	else if (text_starts(word, "[")) /* its PMU, with --no-merge */
		row->event = text_between(row->event.data, text_end(word));
	else
		row->cgroup = word;
	return !text_trim(rest).size && !text_is(first, "seconds") &&
	       (isalnum((unsigned char)*row->event.data) || *row->event.data == '_');
}

struct text perf_table_timed_part(struct text line)
{
	for (struct text word; text_take_word(&line, &word);) {
		struct text decimals = text_after(word, count_digits(word));

		if (is_digit(*word.data) && text_take(&decimals, ".") &&
		    decimals.size == TIME_DECIMALS && count_digits(decimals) == TIME_DECIMALS)
			return text_between(word.data, text_end(line));
	}
	return text_of("");
}

bool perf_table_row_parse(struct text line, struct perf_row *row, struct arena *arena)
{
	const char *metric;
	struct text word;

	*row = (struct perf_row){ TIME_UNKNOWN, .running_ns = NAN, .percent_running = 100 };
	line = without_percentages(line, row);
	if (line.size && perf_table_timed_part(line).data == line.data) {
		text_take_word(&line, &word);
		row->time_ns = to_time(word);
	}
	/* A thread's name may have a #, but no blank after it. */
	metric = text_find(line, "# ");
	if (metric) {
		take_metric(text_between(metric + 1, text_end(line)), row, arena);
		line = text_between(line.data, metric);
	}
	if (isnan(row->percent_running))
		return false;
	if (!take_count(&line, &row->value, arena) &&
	    !(take_place(&line, row) && take_count(&line, &row->value, arena))) {
		row->value.size = 0;
		return !text_trim(line).size &&
		       (row->metric_value.size || row->percent_running < 100);
	}
	/* With no percentage, an event that was not counted was never enabled either. */
	if (text_is(row->value, "<not counted>"))
		row->running_ns = 0;
	return take_names(line, row);
}

int64_t perf_table_elapsed(struct text line)
{
	const char *end = text_find(line, PERF_TABLE_ELAPSED);
	struct text last = { 0 };

	if (!end)
		return TIME_UNKNOWN;
	line = text_between(line.data, end);
	for (struct text word; text_take_word(&line, &word) && !text_is(word, "+-");)
		last = word;
	return to_time(last);
}
