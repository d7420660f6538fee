#include <math.h>
#include <stdio.h>

#include "source/files/judgement.h"
#include "source/files/meter.h"
#include "source/series_rule.h"

enum { MAX_SKIPPED = 4096, MAX_ROWS = 1024 };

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
	judge_row(&judgement);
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
	const char *start = rest.data;
	char number[NUMBER_SIZE];

	meter->mean.value = 0;
	for (; index <= MAX_ROWS && pattern_take_row(pattern, &rest, fields); index++) {
		const char *from =
			fields->count > shared ? fields->list[shared].value.data : rest.data;

		/* For quoting, the row starts with the word that holds its first field. */
		while (from > start && (uint8_t)from[-1] > ' ')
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
		if (measure_rows(meter, *pattern, rule_rows(meter->rule, text), fields, time_ns))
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
	judge_unknown(&judgement, "its section of %s has no such figure: it reads '%s'",
		      meter->files[0]->path, quote_reading(body).text);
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

	if (meter->files[0]->error == READ_ASLEEP && rule->sleep.reads)
		contents = text_of(rule->sleep.reads);
	for (size_t i = 0; rule->companions[i].name; i++)
		if (meter->files[1 + i])
			fields_set(fields, text_of(rule->companions[i].name),
				   text_trim(buffer_text(&meter->files[1 + i]->contents)));
	if (rule->patterns)
		return measure_sections(meter, contents, fields, time_ns) ||
		       measure_text(meter, contents, fields, time_ns);
	fields_set(fields, text_of("value"), contents);
	measure_row(meter, 0, fields, contents, time_ns);
	return true;
}

/* Reports the rows that this round did not find, or the whole gauge if it never had a row. */
static void miss_rows(struct meter *meter, struct fields *fields, const char *reason,
		      bool found_some, int64_t time_ns)
{
	struct judgement judgement = { meter, .fields = fields, .sample.begin_ns = TIME_UNKNOWN };

	if (reason)
		judge_unknown(&judgement, "%s", reason);
	else if (found_some)
		judge_unknown(&judgement, "%s does not list it now", meter->files[0]->path);
	else if (judge_real(&judgement))
		judge_unusable(&judgement, meter->files[0]);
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

/* With a reason, every row is unknown. */
static void emit_round(struct meter *meter, const char *reason, int64_t time_ns)
{
	struct fields fields = meter->fields;
	bool found;

	meter->round++;
	found = !reason && measure(meter, &fields, time_ns);
	if (!found || meter->rule->patterns)
		miss_rows(meter, &fields, reason, found, time_ns);
}

static void end_rest(struct meter *meter, const char *reason)
{
	array_each(time_ns, meter->skipped_ns)
		emit_round(meter, reason, *time_ns);
	arrfree(meter->skipped_ns);
}

void meter_update(struct meter *meter, int64_t time_ns)
{
	int outcome = meter->reason ? 0 : meter->files[0]->error;

	if (!meter->reason && !is_ready(meter))
		return;
	meter->pending = false;
	if (outcome != READ_RESTING) {
		/* A device that fell asleep had no work meanwhile, or its timer would have
		 * restarted. */
		end_rest(meter, outcome == READ_ASLEEP ? NULL : RESTING);
		emit_round(meter, meter->reason, time_ns);
	} else if (!meter->rule->since_read && !meter->rule->totals->name) {
		/* For the other kinds, the next reading covers this time too. */
		if (arrlen(meter->skipped_ns) == MAX_SKIPPED)
			meter_flush(meter);
		arrput(meter->skipped_ns, time_ns);
	}
}

void meter_flush(struct meter *meter)
{
	end_rest(meter, RESTING);
}

void meter_interrupt(struct meter *meter)
{
	meter_flush(meter);
	/* Totals that neither wrap nor reset on reading stay valid across a gap. */
	array_each(row, meter->rows)
		row->has_base &= !meter->rule->since_read && !meter->rule->wrap;
}

void meter_free(struct meter *meter)
{
	array_each(row, meter->rows)
		free(row->key);
	arrfree(meter->rows);
	arrfree(meter->skipped_ns);
	buffer_free(&meter->key);
}
