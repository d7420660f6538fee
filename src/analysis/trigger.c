#include <math.h>
#include <stdio.h>

#include "analysis/trigger.h"
#include "base/units.h"
#include "catalog/expression.h"

enum { MAX_OPERANDS = 32 };

int trigger_add(struct trigger *trigger, const char *condition, struct error *error)
{
	const struct expression *expression;

	if (strcmp(condition, "drop") == 0) {
		trigger->on_drop = true;
		return 0;
	}
	if (strcmp(condition, "late") == 0) {
		trigger->on_late = true;
		return 0;
	}
	expression = expression_compile(&trigger->arena, condition, error);
	if (!expression)
		return error_place(error, "'%s'", condition);
	if (!strpbrk(condition, "<>") || !expression->operand_count)
		return error_set(error,
				 "'%s' is not drop, late, signal, or a comparison of counters such "
				 "as 'NAME > 90'",
				 condition);
	if (expression->operand_count > MAX_OPERANDS)
		return error_set(error, "past the limit of %d names", MAX_OPERANDS);
	arrput(trigger->expressions, expression);
	return 0;
}

void trigger_free(struct trigger *trigger)
{
	arrfree(trigger->expressions);
	arena_free(&trigger->arena);
}

static bool frames_fire(const struct trigger *trigger, const struct report_frame_stream *frames,
			struct firing *firing)
{
	if (trigger->on_drop && arrlen(frames->gaps)) {
		const struct gap *gap = &frames->gaps[0];

		firing->time_ns = gap->time_ns;
		snprintf(firing->cause, sizeof(firing->cause),
			 "%s dropped %u frame%s after frame %u", frames->stream->name, gap->missing,
			 plural(gap->missing), gap->after_sequence);
		return true;
	}
	if (trigger->on_late && arrlen(frames->late)) {
		const struct report_late_frame *late = &frames->late[0];

		firing->time_ns = late->time_ns - late->latency_ns;
		snprintf(firing->cause, sizeof(firing->cause), "frame %u of %s was late, after %s",
			 late->sequence, frames->stream->name,
			 format_duration(late->latency_ns).text);
		return true;
	}
	return false;
}

/* Where labels split a name, rates add up, and the highest level counts. */
static double value_of(const struct report *report, const char *name)
{
	double value = NAN;

	array_each(counter, report->counters) {
		if (strcasecmp(counter->series->name, name) != 0)
			continue;
		if (counter->series->kind != SERIES_AMOUNT)
			value = fmax(value, counter->mean);
		else if (!isnan(counter->rate))
			value = counter->rate + (isnan(value) ? 0 : value);
	}
	return value;
}

static bool expression_fires(const struct expression *expression, const struct report *report,
			     struct firing *firing)
{
	double values[MAX_OPERANDS] = { 0 }, result;

	for (size_t i = 0; i < expression->operand_count; i++)
		values[i] = value_of(report, expression->operands[i].name);
	result = expression_evaluate(expression, values);
	if (isnan(result) || result == 0)
		return false;
	firing->time_ns = report->from_ns + report->duration_ns;
	snprintf(firing->cause, sizeof(firing->cause), "'%s' held, with %s at %g", expression->text,
		 expression->operands[0].name, values[0]);
	return true;
}

bool trigger_fires(const struct trigger *trigger, const struct report *report,
		   struct firing *firing)
{
	array_each(frames, report->frame_streams)
		if (frames_fire(trigger, frames, firing))
			return true;
	array_each(expression, trigger->expressions)
		if (expression_fires(*expression, report, firing))
			return true;
	return false;
}

static int check_name(const char *name, const struct registry *registry, struct error *error)
{
	struct nearest nearest = { name };

	array_each(series, registry->series) {
		if (strcasecmp((*series)->name, name) == 0)
			return 0;
		nearest_offer(&nearest, (*series)->name);
	}
	if (nearest.best)
		return error_set(error, "no counter is called '%s'; did you mean '%s'?", name,
				 nearest.best);
	return error_set(error, "no counter '%s' is being measured; select it with -e or -M", name);
}

int trigger_check_names(const struct trigger *trigger, const struct registry *registry,
			struct error *error)
{
	array_each(expression, trigger->expressions)
		for (size_t i = 0; i < (*expression)->operand_count; i++)
			if (check_name((*expression)->operands[i].name, registry, error) < 0)
				return -1;
	return 0;
}
