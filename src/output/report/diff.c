#include <math.h>

#include "base/units.h"
#include "output/encode/json.h"
#include "output/encode/table.h"
#include "output/report/diff.h"

enum { DIFF_VERSION = 1 };

static const struct {
	const char *key;
	const char *title; /* NULL if the text only counts them */
} verdicts[] = {
	[VERDICT_SAME] = { "same" },
	[VERDICT_WITHIN_ERROR] = { "within_error", "Within the error bars" },
	[VERDICT_BEYOND_ERROR] = { "beyond_error", "Changed by more than the error bars" },
	[VERDICT_NO_ERROR_BAR] = { "no_error_bar", "Changed, with no error bar to judge by" },
	[VERDICT_ONLY_OLD] = { "only_old", "Known only in the old" },
	[VERDICT_ONLY_NEW] = { "only_new", "Known only in the new" },
};

static size_t count_of(const struct diff *diff, enum verdict verdict)
{
	size_t count = 0;

	array_each(change, diff->changes)
		count += change->verdict == verdict;
	return count;
}

static void add_row(struct table *table, const struct change *change)
{
	const char *unit = change->figure->unit;
	double step = change->new - change->old;
	bool paired = !isnan(step);

	table_cell(table, change->figure->name);
	table_cell(table, format_quantity(change->old, unit).text);
	table_cell(table, format_quantity(change->new, unit).text);
	table_cellf(table, "%s%s", step > 0 ? "+" : "",
		    paired ? format_quantity(step, unit).text : "");
	if (paired && change->old)
		table_cellf(table, "%s%s", step > 0 ? "+" : "",
			    format_quantity(100 * step / fabs(change->old), "%").text);
	else
		table_cell(table, "");
	table_cellf(table, "%s%s", isnan(change->ci95) ? "" : "+-",
		    isnan(change->ci95) ? "" : format_quantity(change->ci95, unit).text);
}

static void write_section(const struct diff *diff, enum verdict verdict, struct writer *writer)
{
	struct table table = table_new("Figure|>Old|>New|>Change|>|>95% bar");

	array_each(change, diff->changes)
		if (change->verdict == verdict)
			add_row(&table, change);
	table_finish(&table, writer, verdicts[verdict].title);
}

static void add_side(struct table *table, const char *side, const struct report *report)
{
	table_cell(table, side);
	table_cell(table, report->inputs->name);
	table_cell(table, format_duration(report->duration_ns).text);
	table_cell(table, report->losses ? "some data was lost: see its report" : "");
}

void diff_write_text(const struct diff *diff, struct writer *writer)
{
	size_t all = arrlenu(diff->changes), same = count_of(diff, VERDICT_SAME);
	size_t beyond = count_of(diff, VERDICT_BEYOND_ERROR),
	       unjudged = count_of(diff, VERDICT_NO_ERROR_BAR);
	struct table sides = table_new("|Input|>Length|");

	array_each(change, diff->changes)
		if (strcmp(change->figure->what, "dropped") == 0 &&
		    change->verdict == VERDICT_NO_ERROR_BAR)
			writer_line(writer, change->new > change->old ? STYLE_BAD : STYLE_GOOD,
				    "Dropped frames on %s went from %s to %s.",
				    change->figure->subject, format_count(change->old).text,
				    format_count(change->new).text);
	if (same == all)
		writer_line(writer, STYLE_GOOD,
			    all ? "All %zu figures are the same."
				: "There are %zu figures to compare.",
			    all);
	else
		writer_line(writer, STYLE_BOLD,
			    "Of %zu figures, %zu changed by more than their error bars, and %zu "
			    "changed but have none.",
			    all, beyond, unjudged);
	write_section(diff, VERDICT_BEYOND_ERROR, writer);
	write_section(diff, VERDICT_NO_ERROR_BAR, writer);
	write_section(diff, VERDICT_WITHIN_ERROR, writer);
	write_section(diff, VERDICT_ONLY_OLD, writer);
	write_section(diff, VERDICT_ONLY_NEW, writer);
	add_side(&sides, "old", diff->old);
	add_side(&sides, "new", diff->new);
	table_finish(&sides, writer, "Inputs");
}

static void put_side(struct json_out *json, const char *key, const struct report *report)
{
	put_object(json, key);
	put_string(json, "name", report->inputs->name);
	put_time(json, "duration_ns", report->duration_ns);
	put_unsigned(json, "losses", arrlenu(report->losses));
	end_object(json);
}

void diff_write_json(const struct diff *diff, struct writer *writer)
{
	struct json_out json = { &writer->buffer, .spread_depth = 2 };

	put_object(&json, NULL);
	put_unsigned(&json, "version", DIFF_VERSION);
	put_side(&json, "old", diff->old);
	put_side(&json, "new", diff->new);
	put_array(&json, "changes");
	array_each(change, diff->changes) {
		put_object(&json, NULL);
		put_string(&json, "name", change->figure->name);
		put_string(&json, "kind", change->figure->kind);
		put_string(&json, "subject", change->figure->subject);
		put_string(&json, "figure", change->figure->what);
		put_string(&json, "unit", change->figure->unit);
		put_real(&json, "old", change->old);
		put_real(&json, "new", change->new);
		put_real(&json, "change", change->new - change->old);
		put_real(&json, "ci95", change->ci95);
		put_string(&json, "verdict", verdicts[change->verdict].key);
		end_object(&json);
	}
	end_array(&json);
	end_object(&json);
	buffer_putc(&writer->buffer, '\n');
}
