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
	arrput(trigger->conditions, (struct trigger_condition){ expression });
	return 0;
}

void trigger_free(struct trigger *trigger)
{
	arrfree(trigger->conditions);
	arrfree(trigger->stalls_ns);
	arena_free(&trigger->arena);
}

unsigned trigger_kinds(const struct trigger *trigger)
{
	array_each(condition, trigger->conditions)
		for (size_t i = 0; i < condition->expression->operand_count; i++)
			if (figure_may_need_threads(condition->expression->operands[i].name))
				return ~0U;
	return trigger->conditions ? ~(unsigned)(EVENT_THREAD | EVENT_STACK)
				   : EVENT_FRAME | EVENT_STALL;
}

static const struct report_stall *new_stall(struct trigger *trigger,
					    const struct report_frame_stream *frames)
{
	int64_t *known_ns = array_slot(trigger->stalls_ns, frames->stream->subject.id);
	const struct report_stall *first = NULL;

	array_each(stall, frames->stalls) {
		if (!first && stall->time_ns + 1 != *known_ns)
			first = stall;
		*known_ns = stall->time_ns + 1;
	}
	return first;
}

static bool frames_fire(struct trigger *trigger, const struct report_frame_stream *frames,
			struct firing *firing)
{
	const struct report_stall *stall = new_stall(trigger, frames);

	if (trigger->on_drop && arrlen(frames->gaps)) {
		const struct report_gap *gap = &frames->gaps[0];
		struct stream_words words = stream_words(frames->stream);

		firing->time_ns = gap->time_ns;
		snprintf(firing->cause, sizeof(firing->cause), "%s %s %u %s%s after %s %u",
			 frames->stream->name, words.dropped, gap->missing, words.frame,
			 plural(gap->missing), words.frame, gap->after_sequence);
		return true;
	}
	if (trigger->on_drop && stall) {
		firing->time_ns = stall->time_ns;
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

static bool condition_fires(struct trigger_condition *condition, const struct named_figure *figures,
			    struct firing *firing)
{
	struct error why;
	enum outcome outcome = condition_judge(condition->expression, NULL, figures, &why);
	bool held = condition->holds;

	if (outcome == OUTCOME_TRUE || outcome == OUTCOME_FALSE)
		condition->holds = outcome == OUTCOME_TRUE;
	if (held || !condition->holds)
		return false;
	snprintf(firing->cause, sizeof(firing->cause), "'%s' held: %s", condition->expression->text,
		 why.text);
	return true;
}

/* Each is judged even after one has fired, so that none fires later for the same fault. */
bool trigger_fires(struct trigger *trigger, struct report *report, struct firing *firing)
{
	struct named_figure *figures = trigger->conditions ? figures_of(report) : NULL;
	struct firing further;
	bool fired = false;

	firing->time_ns = report->from_ns + report->duration_ns;
	array_each(frames, report->frame_streams)
		fired |= frames_fire(trigger, frames, fired ? &further : firing);
	array_each(condition, trigger->conditions)
		fired |= condition_fires(condition, figures, fired ? &further : firing);
	arrfree(figures);
	return fired;
}

int trigger_check_names(const struct trigger *trigger, struct report *report, struct error *error)
{
	struct named_figure *figures = trigger->conditions ? figures_of(report) : NULL;
	int result = 0;

	array_each(condition, trigger->conditions)
		if (!result && condition_judge(condition->expression, NULL, figures, error) ==
				       OUTCOME_MISNAMED)
			result = -1;
	arrfree(figures);
	return result;
}
