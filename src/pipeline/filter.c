#include "pipeline/filter.h"

static bool in_period(const struct filter *filter, const struct event *event)
{
	int64_t begin_ns = event->time_ns;

	switch (event->kind) {
	case EVENT_LOSS:
	case EVENT_NOTE:
	case EVENT_TALLY:
		/* What is missing has no certain time. */
		return true;
	case EVENT_TASK:
		/* A task that only waits during the period is none of its work. */
		begin_ns = event->task->state == TASK_COMPLETE ? event->task->begin_ns
							       : task_first_ns(event->task);
		break;
	case EVENT_SPAN:
		begin_ns = event->span.begin_ns;
		break;
	case EVENT_THREAD:
		begin_ns = event->interval->begin_ns;
		break;
	case EVENT_STALL:
		begin_ns = event->stall->begin_ns;
		break;
	case EVENT_SAMPLE:
		/* A level that was set earlier still holds. */
		if (event->sample.series->held)
			return event->time_ns <= filter->to_ns;
		if (event->sample.begin_ns != TIME_UNKNOWN && event->time_ns == filter->from_ns)
			return false;
		/* One sample of a load may stand for a long idle time. */
		if (sample_is_divisible(&event->sample) && event->sample.begin_ns < filter->to_ns)
			begin_ns = event->sample.begin_ns;
		break;
	default:
		break;
	}
	return event->time_ns >= filter->from_ns && begin_ns <= filter->to_ns;
}

static bool of_process(const struct filter *filter, const struct event *event)
{
	const char *pid;

	if (filter->pid == PID_UNKNOWN || event->kind & (EVENT_LOSS | EVENT_NOTE | EVENT_TALLY))
		return true;
	if (event->kind != EVENT_SAMPLE)
		return event->owner.pid == filter->pid || event->owner.tid == filter->pid;
	/* Counters of the whole board stay, as the process's surroundings. */
	pid = series_label(event->sample.series, "pid");
	return !pid || strtoll(pid, NULL, 10) == filter->pid;
}

bool filter_accepts(const struct filter *filter, const struct event *event)
{
	return in_period(filter, event) && of_process(filter, event);
}
