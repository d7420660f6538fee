#include <stdio.h>

#include "analysis/condition.h"
#include "analysis/trigger.h"
#include "base/units.h"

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
	expression = condition_compile(&trigger->arena, condition, error);
	if (!expression)
		return error_place(error, "expected drop, late, signal or a condition");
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
		const struct report_gap *gap = &frames->gaps[0];

		firing->time_ns = gap->time_ns;
		snprintf(firing->cause, sizeof(firing->cause),
			 "%s dropped %u frame%s after frame %u", frames->stream->name, gap->missing,
			 plural(gap->missing), gap->after_sequence);
		return true;
	}
	if (trigger->on_drop && arrlen(frames->stalls)) {
		firing->time_ns = frames->stalls[0].time_ns;
		snprintf(firing->cause, sizeof(firing->cause), "%s stopped delivering frames",
			 frames->stream->name);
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

/* The first expression with that outcome, or NULL. */
static const struct expression *find_outcome(const struct trigger *trigger, struct report *report,
					     enum outcome outcome, struct error *why)
{
	struct named_figure *figures = trigger->expressions ? figures_of(report) : NULL;
	const struct expression *found = NULL;

	array_each(expression, trigger->expressions)
		if (!found && condition_judge(*expression, NULL, figures, why) == outcome)
			found = *expression;
	arrfree(figures);
	return found;
}

bool trigger_fires(const struct trigger *trigger, struct report *report, struct firing *firing)
{
	const struct expression *held;
	struct error why;

	array_each(frames, report->frame_streams)
		if (frames_fire(trigger, frames, firing))
			return true;
	held = find_outcome(trigger, report, OUTCOME_TRUE, &why);
	if (!held)
		return false;
	firing->time_ns = report->from_ns + report->duration_ns;
	snprintf(firing->cause, sizeof(firing->cause), "'%s' held: %s", held->text, why.text);
	return true;
}

int trigger_check_names(const struct trigger *trigger, struct report *report, struct error *error)
{
	return find_outcome(trigger, report, OUTCOME_MISNAMED, error) ? -1 : 0;
}
