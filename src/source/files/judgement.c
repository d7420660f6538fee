#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "catalog/expression.h"
#include "source/files/judgement.h"
#include "source/series_rule.h"

bool judge_unknown(struct judgement *judgement, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(judgement->reason, sizeof(judgement->reason), format, arguments);
	va_end(arguments);
	judgement->sample.value = NAN;
	judgement->sample.reason = judgement->reason;
	return false;
}

struct quote quote_reading(struct text text)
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

bool judge_unusable(struct judgement *judgement, const struct metered_file *file)
{
	struct text contents = text_trim(buffer_text(&file->contents));
	bool denied = file->error == EACCES || file->error == EPERM;

	if (file->error == ETIME)
		return judge_unknown(judgement, "reading %s hangs", file->path);
	if (file->error == READ_ASLEEP)
		return judge_unknown(judgement, "the device is asleep");
	if (file->error == READ_RESTING)
		return judge_unknown(judgement, RESTING);
	if (file->error)
		return judge_unknown(judgement, "cannot read %s: %s%s", file->path,
				     strerror(file->error), denied ? "; run socscope as root" : "");
	if (!contents.size)
		return judge_unknown(judgement, "%s is empty", file->path);
	return judge_unknown(judgement, "%s has no such figure: it reads '%s'", file->path,
			     quote_reading(contents).text);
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
			return judge_unusable(judgement, file);
		return judge_unknown(judgement, "it needs %s, which is not to be found%s", path,
				     strstr(path, "/debug/") ? "; run socscope as root" : "");
	}
	if (!meter->rule->patterns)
		return judge_unusable(judgement, meter->files[0]);
	return judge_unknown(judgement, "%s gives '%s', which makes no figure",
			     meter->files[0]->path, quote_reading(judgement->text).text);
}

bool judge_real(struct judgement *judgement)
{
	const char *reason =
		series_rule_placeholder(&judgement->meter->rule->series, judgement->fields);

	return !reason || judge_unknown(judgement, "%s", reason);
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
		return judge_unknown(judgement, "the totals in %s have not moved", file->path);
	set_base(judgement, totals);
	if (!before.has_base)
		return judge_unknown(judgement, "it takes two readings");
	judgement->sample.begin_ns = before.base_ns;
	if (fell)
		return judge_unknown(judgement, "the totals in %s went back", file->path);
	set_number(judgement, RULE_MAX_TOTALS, "seconds",
		   ((double)file->read_ns - before.base_read_ns) / NS_PER_S);
	return true;
}

void judge_row(struct judgement *judgement)
{
	const struct file_rule *rule = judgement->meter->rule;
	const struct series_rule *series = &rule->series;
	double value;

	if (!judge_real(judgement) ||
	    ((rule->totals->name || rule->since_read) && !take_differences(judgement)))
		return;
	value = judgement->sample.value = fields_evaluate(judgement->fields, series->value);
	if (!isfinite(value)) {
		blame_formula(judgement, series->value);
	} else if (value < series->lowest || value > series->highest) {
		judge_unknown(judgement, "%s read '%s', which means %.6g%s%s",
			      judgement->meter->files[0]->path, quote_reading(judgement->text).text,
			      value, series->unit ? " " : "", empty_if_null(series->unit));
		judgement->sample.impossible = true;
	} else if (series->capped) {
		judgement->sample = sample_capped(judgement->sample);
	}
}
