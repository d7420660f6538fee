#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "catalog/expression.h"
#include "source/files/meter.h"
#include "source/series_rule.h"

enum { MAX_ROWS = 1024, QUOTE_SIZE = 60, NUMBER_SIZE = 32 };

/* One series of a meter: a core, a queue, or the whole file. */
struct row {
	char *key;
	const struct series *series;
	uint64_t round;
	/* The reading that the next one is compared with. */
	bool has_base;
	int64_t base_ns;
	int64_t base_read_ns;
	double totals[RULE_MAX_TOTALS];
};

/* One row's reading on its way to becoming a sample. */
struct judgement {
	struct meter *meter;
	struct row *row;
	struct fields *fields;
	struct text text;
	int64_t time_ns;
	struct sample sample;
	char reason[512];
	char numbers[RULE_MAX_TOTALS + 1][NUMBER_SIZE];
};

/* Returns false, so that a check that fails is one statement. */
static PRINTF_LIKE(2) bool unknown(struct judgement *judgement, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(judgement->reason, sizeof(judgement->reason), format, arguments);
	va_end(arguments);
	judgement->sample.value = NAN;
	judgement->sample.reason = judgement->reason;
	return false;
}

struct quote {
	char text[QUOTE_SIZE + sizeof("...")];
};

/* On one line, with runs of blanks as one. */
static struct quote quote(struct text text)
{
	struct quote quote = { "" };
	size_t size = 0;

	text = text_trim(text);
	for (; text.size && size < QUOTE_SIZE; text = text_after(text, 1)) {
		bool blank = (uint8_t)text.data[0] <= ' ';

		if (!blank || !size || quote.text[size - 1] != ' ')
			quote.text[size++] = blank ? ' ' : text.data[0];
	}
	if (text.size)
		memcpy(quote.text + size, "...", sizeof("..."));
	return quote;
}

static bool blame_file(struct judgement *judgement, const struct metered_file *file)
{
	struct text contents = text_trim(buffer_text(&file->contents));
	bool denied = file->error == EACCES || file->error == EPERM;

	if (file->error == ETIME)
		return unknown(judgement, "reading %s hangs", file->path);
	if (file->error)
		return unknown(judgement, "cannot read %s: %s%s", file->path, strerror(file->error),
			       denied ? "; run socscope as root" : "");
	if (!contents.size)
		return unknown(judgement, "%s is empty", file->path);
	return unknown(judgement, "%s has no such figure: it reads '%s'", file->path,
		       quote(contents).text);
}

static bool uses(const struct expression *formula, const char *field)
{
	for (size_t i = 0; i < formula->operand_count; i++)
		if (strcmp(formula->operands[i].name, field) == 0)
			return true;
	return false;
}

static double number_of(const struct judgement *judgement, const char *field)
{
	return field_number(fields_get(judgement->fields, text_of(field)));
}

/* Says why a formula had no result. */
static bool blame_formula(struct judgement *judgement, const struct expression *formula)
{
	const struct meter *meter = judgement->meter;
	const struct named_list *companions = meter->rule->companions;

	for (size_t i = 0; companions[i].name; i++) {
		const struct metered_file *file = meter->files[1 + i];
		const char *path = companions[i].values[0];

		if (!uses(formula, companions[i].name) ||
		    number_of(judgement, companions[i].name) > 0)
			continue;
		if (file)
			return blame_file(judgement, file);
		return unknown(judgement, "it needs %s, which is not to be found%s", path,
			       strstr(path, "/debug/") ? "; run socscope as root" : "");
	}
	if (!meter->rule->patterns)
		return blame_file(judgement, meter->files[0]);
	return unknown(judgement, "%s gives '%s', which makes no figure", meter->files[0]->path,
		       quote(judgement->text).text);
}

static bool is_real(struct judgement *judgement)
{
	const struct file_placeholder *each = judgement->meter->rule->placeholders;

	for (; each->field; each++)
		if (number_of(judgement, each->field) == each->value)
			return unknown(judgement, "%s", each->reason);
	return true;
}

static void set_number(struct judgement *judgement, size_t slot, const char *name, double value)
{
	snprintf(judgement->numbers[slot], NUMBER_SIZE, "%.17g", value);
	fields_set(judgement->fields, text_of(name), text_of(judgement->numbers[slot]));
}

static void set_base(struct judgement *judgement, const double *totals)
{
	struct row *row = judgement->row;

	row->has_base = true;
	row->base_ns = judgement->time_ns;
	row->base_read_ns = judgement->meter->files[0]->read_ns;
	memcpy(row->totals, totals, sizeof(row->totals));
}

/* Gives the totals' fields their growth since the row's last reading. */
static bool take_differences(struct judgement *judgement)
{
	const struct file_rule *rule = judgement->meter->rule;
	const struct metered_file *file = judgement->meter->files[0];
	const struct row before = *judgement->row;
	double totals[RULE_MAX_TOTALS] = { 0 };
	bool grew = rule->since_read || rule->series.is_amount, fell = false;

	for (size_t i = 0; rule->totals[i].name; i++) {
		totals[i] = fields_evaluate(judgement->fields, rule->totals[i].formula);
		if (!isfinite(totals[i]))
			return blame_formula(judgement, rule->totals[i].formula);
	}
	for (size_t i = 0; rule->totals[i].name; i++) {
		double growth = totals[i] - before.totals[i];

		/* A decrease of less than half the range is a restart, not a wrap. */
		growth += growth < -rule->wrap / 2 ? rule->wrap : 0;
		grew |= growth > 0;
		fell |= growth < 0;
		set_number(judgement, i, rule->totals[i].name, growth);
	}
	if (before.has_base && !grew && !fell)
		return unknown(judgement, "the totals in %s have not moved", file->path);
	set_base(judgement, totals);
	if (!before.has_base)
		return unknown(judgement, "it takes two readings");
	judgement->sample.begin_ns = before.base_ns;
	if (fell)
		return unknown(judgement, "the totals in %s went back", file->path);
	set_number(judgement, RULE_MAX_TOTALS, "seconds",
		   ((double)file->read_ns - before.base_read_ns) / NS_PER_S);
	return true;
}

static void judge(struct judgement *judgement)
{
	const struct file_rule *rule = judgement->meter->rule;
	const struct series_rule *series = &rule->series;
	double value;

	if (!is_real(judgement) ||
	    ((rule->totals->name || rule->since_read) && !take_differences(judgement)))
		return;
	value = judgement->sample.value = fields_evaluate(judgement->fields, series->value);
	if (!isfinite(value)) {
		blame_formula(judgement, series->value);
	} else if (value < series->lowest || value > series->highest) {
		unknown(judgement, "%s read '%s', which means %.6g%s%s",
			judgement->meter->files[0]->path, quote(judgement->text).text, value,
			series->unit ? " " : "", empty_if_null(series->unit));
		judgement->sample.impossible = true;
	}
}

/* NULL if there are too many rows. Rows usually keep their order, so `likely` is tried first. */
static struct row *row_for(struct meter *meter, const struct fields *fields, size_t likely)
{
	const struct metered_file *file = meter->files[0];
	struct series template = { .method = file ? file->path : NULL,
				   .aggregate = meter->rule->mean &&
						!fields_get(fields, text_of("row")).size };
	size_t count = arrlenu(meter->rows);
	char instance[NUMBER_SIZE];
	struct row row = { 0 };

	series_rule_key(&meter->rule->series, fields, &meter->key);
	for (size_t i = 0; i < count; i++)
		if (text_is(buffer_text(&meter->key), meter->rows[(likely + i) % count].key))
			return &meter->rows[(likely + i) % count];
	if (count == MAX_ROWS) {
		outlet_loss(meter->outlet, TIME_UNKNOWN, 0,
			    "a file's rows past the limit of %d were left out", MAX_ROWS);
		return NULL;
	}
	snprintf(instance, sizeof(instance), "%u", meter->instance);
	if (meter->instance)
		template.labels[0] = (struct label){ "instance", instance };
	row.key = xstrdup(buffer_string(&meter->key));
	row.series = series_rule_apply(&meter->rule->series, fields, meter->outlet, template);
	arrput(meter->rows, row);
	return &arrlast(meter->rows);
}

static void measure_row(struct meter *meter, size_t index, struct fields *fields, struct text text,
			int64_t time_ns)
{
	struct row *row = row_for(meter, fields, index);
	struct judgement judgement = { meter, row, fields, text, time_ns };

	if (!row || row->round == meter->round)
		return;
	row->round = meter->round;
	judgement.sample = (struct sample){ row->series, TIME_UNKNOWN };
	judge(&judgement);
	outlet_sample(meter->outlet, time_ns, judgement.sample);
	meter->mean.value += judgement.sample.value;
	meter->mean.begin_ns = judgement.sample.begin_ns;
}

static void emit_mean(struct meter *meter, const struct fields *fields, size_t count,
		      int64_t time_ns)
{
	struct row *row = row_for(meter, fields, count);

	/* A single row with no labels already is the total. */
	if (!row || row->round == meter->round)
		return;
	row->round = meter->round;
	meter->mean.series = row->series;
	meter->mean.value /= count;
	meter->mean.reason = isnan(meter->mean.value) ? "one of its parts is unknown" : NULL;
	outlet_sample(meter->outlet, time_ns, meter->mean);
}

/* Returns whether the pattern found a row. */
static bool measure_rows(struct meter *meter, const char *pattern, struct text rest,
			 struct fields *fields, int64_t time_ns)
{
	size_t shared = fields->count, index = 0;
	char number[NUMBER_SIZE];

	meter->mean.value = 0;
	for (; index <= MAX_ROWS && pattern_take_row(pattern, &rest, fields); index++) {
		const char *from =
			fields->count > shared ? fields->list[shared].value.data : rest.data;

		/* For quoting, the row starts with the word that holds its first field. */
		while (from > meter->files[0]->contents.data && (uint8_t)from[-1] > ' ')
			from--;
		snprintf(number, sizeof(number), "%zu", index);
		if (!fields_get(fields, text_of("row")).size)
			fields_set(fields, text_of("row"), text_of(number));
		measure_row(meter, index, fields, text_between(from, rest.data), time_ns);
		fields->count = shared;
	}
	fields->count = shared;
	if (index && meter->rule->mean)
		emit_mean(meter, fields, index, time_ns);
	return index;
}

static bool measure_text(struct meter *meter, struct text text, struct fields *fields,
			 int64_t time_ns)
{
	for (const char **pattern = meter->rule->patterns; *pattern; pattern++)
		if (measure_rows(meter, *pattern, text, fields, time_ns))
			return true;
	return false;
}

static void miss_section(struct meter *meter, struct text body, struct fields *fields,
			 int64_t time_ns)
{
	struct judgement judgement = { meter, .sample.begin_ns = TIME_UNKNOWN };
	struct row *row = row_for(meter, fields, 0);

	if (!row || row->round == meter->round)
		return;
	row->round = meter->round;
	row->has_base &= !meter->rule->since_read;
	judgement.sample.series = row->series;
	unknown(&judgement, "its section of %s has no such figure: it reads '%s'",
		meter->files[0]->path, quote(body).text);
	outlet_sample(meter->outlet, time_ns, judgement.sample);
}

/* The lines between the heading that `rest` starts in and the next one. */
static struct text section_body(const char *heading, struct text rest)
{
	struct text line, after;
	const char *end;

	text_take_line(&rest, &line);
	after = rest;
	if (!pattern_take_row(heading, &after, &(struct fields){ 0 }))
		return rest;
	end = memrchr(rest.data, '\n', after.data - rest.data);
	return text_between(rest.data, end ? end : rest.data);
}

/* Returns whether there was a heading. */
static bool measure_sections(struct meter *meter, struct text rest, struct fields *fields,
			     int64_t time_ns)
{
	const char *heading = meter->rule->section;
	size_t shared = fields->count, count = 0;

	for (; heading && count <= MAX_ROWS && pattern_take_row(heading, &rest, fields); count++) {
		struct text body = section_body(heading, rest);

		if (!measure_text(meter, body, fields, time_ns) && !meter->rule->optional)
			miss_section(meter, body, fields, time_ns);
		fields->count = shared;
	}
	fields->count = shared;
	return count;
}

static bool measure(struct meter *meter, struct fields *fields, int64_t time_ns)
{
	const struct file_rule *rule = meter->rule;
	struct text contents = buffer_text(&meter->files[0]->contents);

	for (size_t i = 0; rule->companions[i].name; i++)
		if (meter->files[1 + i])
			fields_set(fields, text_of(rule->companions[i].name),
				   buffer_text(&meter->files[1 + i]->contents));
	if (rule->patterns)
		return measure_sections(meter, contents, fields, time_ns) ||
		       measure_text(meter, contents, fields, time_ns);
	fields_set(fields, text_of("value"), contents);
	measure_row(meter, 0, fields, contents, time_ns);
	return true;
}

/* Reports the rows that this round did not find, or the whole gauge if it never had a row. */
static void miss_rows(struct meter *meter, struct fields *fields, bool found_some, int64_t time_ns)
{
	struct judgement judgement = { meter, .fields = fields, .sample.begin_ns = TIME_UNKNOWN };

	if (meter->reason)
		unknown(&judgement, "%s", meter->reason);
	else if (found_some)
		unknown(&judgement, "%s does not list it now", meter->files[0]->path);
	else if (is_real(&judgement))
		blame_file(&judgement, meter->files[0]);
	if (!meter->rows && !meter->rule->optional)
		row_for(meter, fields, 0);
	array_each(row, meter->rows) {
		/* Once real rows are found, the placeholder row is no longer reported. */
		if (row->round == meter->round || (found_some && !row->round))
			continue;
		judgement.sample.series = row->series;
		outlet_sample(meter->outlet, time_ns, judgement.sample);
		row->has_base &= !meter->rule->since_read;
	}
}

static bool is_ready(struct meter *meter)
{
	meter->pending |= meter->files[0]->fresh;
	for (size_t i = 0; i < GAUGE_MAX_FILES; i++)
		if (meter->files[i] && !meter->files[i]->seen)
			return false;
	return meter->pending;
}

void meter_update(struct meter *meter, int64_t time_ns)
{
	struct fields fields;
	bool found;

	if (!meter->reason && !is_ready(meter))
		return;
	fields = meter->fields;
	meter->pending = false;
	meter->round++;
	found = !meter->reason && measure(meter, &fields, time_ns);
	if (!found || meter->rule->patterns)
		miss_rows(meter, &fields, found, time_ns);
}

void meter_interrupt(struct meter *meter)
{
	/* Totals that neither wrap nor reset on reading stay valid across a gap. */
	array_each(row, meter->rows)
		row->has_base &= !meter->rule->since_read && !meter->rule->wrap;
}

void meter_free(struct meter *meter)
{
	array_each(row, meter->rows)
		free(row->key);
	arrfree(meter->rows);
	buffer_free(&meter->key);
}
