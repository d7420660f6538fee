#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "output/encode/table.h"
#include "output/report/tables.h"

enum { MAX_NAMES_PER_REASON = 12 };

static bool has_namesake(const struct report *report, const struct series *series)
{
	array_each(counter, report->counters)
		if (counter->series != series && counter->series->name == series->name &&
		    counter->series->engine == series->engine)
			return true;
	return false;
}

/* Labels are shown where the name alone would not tell two rows apart, and for processes. */
static void put_name(struct buffer *name, const struct report *report, const struct series *series)
{
	buffer_puts(name, series->name);
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		if (strcmp(series->labels[i].key, "pid") == 0 || has_namesake(report, series))
			buffer_printf(name, " %s=%s", series->labels[i].key,
				      series->labels[i].value);
}

static void name_cells(struct table *table, const struct report *report,
		       const struct series *series)
{
	struct buffer name = { 0 };

	put_name(&name, report, series);
	table_cell(table, empty_if_null(series->engine));
	table_cell(table, buffer_string(&name));
	buffer_free(&name);
}

static void value_cell(struct table *table, const struct report_counter *counter, double value,
		       const char *unit)
{
	table_cellf(table, "%s%s", counter->estimated ? "~" : "",
		    format_quantity(value, unit).text);
}

static void coverage_cell(struct table *table, const struct report_counter *counter)
{
	table_cell(table, counter->coverage < 0.9995
				  ? format_quantity(100 * counter->coverage, "%").text
				  : "");
}

static void error_cell(struct table *table, bool estimated, double ci95, double value)
{
	if (!estimated || !value)
		table_cell(table, "");
	else if (isnan(ci95))
		table_cell(table, "unknown");
	else
		table_cellf(table, "+-%s", format_quantity(100 * ci95 / value, "%").text);
}

static void amount_cells(struct table *table, const struct report_counter *counter)
{
	const struct series *series = counter->series;
	const char *unit = empty_if_null(series->unit);
	bool is_time = strcmp(unit, "ns") == 0 || strcmp(unit, "s") == 0;

	value_cell(table, counter, counter->total, unit);
	if (is_time && !isnan(counter->rate))
		table_cellf(table, "%s/s", format_quantity(counter->rate, unit).text);
	else
		value_cell(table, counter, counter->rate, strcmp(unit, "bytes") ? "/s" : "bytes/s");
	error_cell(table, counter->estimated, counter->ci95, counter->total);
	table_cell(table, series->peak
				  ? format_quantity(100 * counter->rate / series->peak, "%").text
				  : "");
	coverage_cell(table, counter);
}

static void level_cells(struct table *table, const struct report_counter *counter)
{
	const char *unit = counter->series->unit;

	value_cell(table, counter, counter->mean, unit);
	table_cell(table, format_quantity(counter->min, unit).text);
	table_cell(table, format_quantity(counter->max, unit).text);
	table_cell(table, format_quantity(counter->last, unit).text);
	coverage_cell(table, counter);
}

static void compact_cell(struct table *table, double value, const char *unit)
{
	if (!unit && fabs(value) >= 1e8)
		table_cellf(table, "%.3g", value);
	else
		table_cell(table, format_quantity(value, unit).text);
}

static void distribution_cells(struct table *table, const struct report_counter *counter)
{
	const char *unit = counter->series->unit;
	const char *time_unit = same_string(unit, "ns") ? unit : NULL;

	compact_cell(table, counter->count, NULL);
	compact_cell(table, counter->mean, time_unit);
	compact_cell(table, sqrt(counter->variance), time_unit);
	compact_cell(table, counter->min, time_unit);
	compact_cell(table, counter->max, time_unit);
	table_cell(table, unit && !time_unit ? unit : "");
}

static const struct {
	const char *title;
	const char *headings;
	void (*cells)(struct table *table, const struct report_counter *counter);
} layouts[] = {
	[SERIES_AMOUNT] = { "Counters", "Engine|Counter|>Total|>Rate|>95% within|>Of peak|>Watched",
			    amount_cells },
	[SERIES_LEVEL] = { "Levels", "Engine|Counter|>Mean|>Min|>Max|>Last|>Watched", level_cells },
	[SERIES_DISTRIBUTION] = { "Distributions",
				  "Engine|Counter|>Count|>Mean|>Deviation|>Min|>Max|Unit",
				  distribution_cells },
};

/* These are left to the JSON without a word: an engine's entry has them, or they are no news. */
static bool is_left_out(const struct report_counter *counter)
{
	return counter->summed_up || (series_measures(counter->series, "frequency_limit") &&
				      counter->min == counter->series->peak);
}

/* A core's row is left to the JSON if the sum of all cores is shown, or if it did nothing. */
static bool is_folded(const struct report *report, const struct report_counter *counter)
{
	const struct series *series = counter->series;

	if (!series_label(series, "core"))
		return false;
	array_each(other, report->counters)
		if (other->series->aggregate && other->series->engine == series->engine &&
		    other->series->quantity == series->quantity && counter_is_known(other))
			return true;
	return counter->total == 0;
}

/* Some vendors only number their counters. */
static bool is_numbered(const struct series *series)
{
	const char *last_word = strrchr(series->name, '_');

	return last_word && !strchr(series->name, '.') && strpbrk(last_word, "0123456789");
}

static size_t topic_of(const struct series *series)
{
	static const char *const later[] = { "memory", "temperature", "throttle", "power" };

	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		if (series_measures(series, later[i]))
			return 1 + i;
	return 0;
}

/* What concerns one engine stands together. The heaviest traffic comes first. */
static int in_reading_order(const void *left, const void *right)
{
	const struct report_counter *a = *(const struct report_counter *const *)left;
	const struct report_counter *b = *(const struct report_counter *const *)right;
	bool traffic = series_measures(a->series, "bandwidth");
	int order = ORDER(series_measures(b->series, "bandwidth"), traffic);

	if (!order)
		order = ORDER(topic_of(a->series), topic_of(b->series));
	if (!order && traffic)
		order = ORDER(b->rate, a->rate);
	if (!order)
		order = strverscmp(empty_if_null(a->series->engine),
				   empty_if_null(b->series->engine));
	if (!order && is_numbered(a->series) && is_numbered(b->series))
		order = strverscmp(a->series->name, b->series->name);
	return order ? order : ORDER(a, b);
}

static void write_known(const struct report *report, enum series_kind kind, struct writer *writer)
{
	struct table table = table_new(layouts[kind].headings);
	const struct report_counter **rows = NULL;
	bool estimates = false;
	size_t folded = 0;

	array_each(counter, report->counters) {
		if (counter->series->kind != kind || !counter_is_known(counter) ||
		    is_left_out(counter))
			continue;
		if (is_folded(report, counter))
			folded++;
		else
			arrput(rows, counter);
	}
	array_sort(rows, in_reading_order);
	array_each(row, rows) {
		name_cells(&table, report, (*row)->series);
		layouts[kind].cells(&table, *row);
		estimates |= (*row)->estimated;
	}
	table_finish(&table, writer, layouts[kind].title);
	if (estimates)
		writer_line(writer, STYLE_DIM,
			    "  ~ is an estimate, from the time that was watched.");
	if (rows && folded)
		writer_line(writer, STYLE_DIM, "  ... and %zu for single cores; -f json lists them",
			    folded);
	arrfree(rows);
}

static void write_meanings(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Counter|Meaning");
	const char *previous = NULL;

	array_each(counter, report->counters) {
		const struct series *series = counter->series;

		if (series->name == previous || !series->description ||
		    !counter_is_known(counter) || !is_numbered(series))
			continue;
		table_cell(&table, previous = series->name);
		table_cell(&table, series->description);
	}
	table_finish(&table, writer, "Numbered counters");
}

static const char *reason_of(const struct report_counter *counter)
{
	return counter->reason ? counter->reason : "no reading";
}

static bool is_missed(const struct report_counter *counter)
{
	return !counter_is_known(counter) && !counter->summed_up;
}

static bool shares_reason(const struct report_counter *a, const struct report_counter *b)
{
	return is_missed(a) && strcmp(reason_of(a), reason_of(b)) == 0;
}

/* One row for all the counters with the reason of `first`, unless an earlier row has them. */
static void unknown_row(struct table *table, const struct report *report,
			const struct report_counter *first)
{
	struct buffer names = { 0 };
	size_t count = 0;

	for (const struct report_counter *other = report->counters; other < first; other++)
		if (shares_reason(other, first))
			return;
	array_each(counter, report->counters) {
		if (shares_reason(counter, first) && count++ < MAX_NAMES_PER_REASON) {
			buffer_puts(&names, names.size ? ", " : "");
			put_name(&names, report, counter->series);
		}
	}
	if (count > MAX_NAMES_PER_REASON)
		buffer_printf(&names, " and %zu more", count - MAX_NAMES_PER_REASON);
	table_cell(table, buffer_string(&names));
	table_cell(table, reason_of(first));
	buffer_free(&names);
}

void write_unknown_table(const struct report *report, struct writer *writer)
{
	struct table unknown = table_new("Counter|Why");

	array_each(counter, report->counters)
		if (is_missed(counter))
			unknown_row(&unknown, report, counter);
	table_finish(&unknown, writer, "Unknown");
}

static void rate_cell(struct table *table, const char *lead, bool estimated, double rate)
{
	if (isnan(rate))
		table_cell(table, NULL);
	else
		table_cellf(table, "%s%s%s", lead, estimated ? "~" : "",
			    format_quantity(rate, "bytes/s").text);
}

void write_traffic_table(const struct report *report, struct writer *writer)
{
	struct table table = table_new("Master|>Read|>Write|>Total|>95% within");

	array_each(master, report->masters) {
		table_cellf(&table, master->all ? "All (%s)" : "%s", master->name);
		rate_cell(&table, "", master->estimated, master->read);
		rate_cell(&table, "", master->estimated, master->written);
		rate_cell(&table, master_is_whole(master) ? "" : "at least ", master->estimated,
			  master->total);
		error_cell(&table, master->estimated, master->ci95, master->total);
	}
	table_finish(&table, writer, "Memory traffic");
}

void write_counter_tables(const struct report *report, struct writer *writer)
{
	write_known(report, SERIES_LEVEL, writer);
	write_known(report, SERIES_AMOUNT, writer);
	write_known(report, SERIES_DISTRIBUTION, writer);
	write_meanings(report, writer);
	write_unknown_table(report, writer);
}
