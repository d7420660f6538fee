#include "analysis/excerpt_check.h"

enum { SEEN = 1 << 0, SEEN_BEFORE = 1 << 1, SEEN_AFTER = 1 << 2 };

/* Whether it lies no further out than half of each margin. Beyond that, cuts are expected. */
static bool is_near(const struct filter *period, int64_t time_ns)
{
	return time_ns + EXCERPT_LEAD_NS / 2 >= period->from_ns &&
	       time_ns - EXCERPT_TRAIL_NS / 2 <= period->to_ns;
}

static uint8_t sides_of(const struct filter *period, int64_t time_ns)
{
	if (time_ns > period->to_ns)
		return SEEN | SEEN_AFTER;
	if (time_ns < period->from_ns && time_ns + EXCERPT_LEAD_NS >= period->from_ns)
		return SEEN | SEEN_BEFORE;
	return SEEN;
}

/* Such an event has joined the capture's start to the excerpt. */
static bool spans_the_gap(const struct filter *period, int64_t begin_ns, int64_t end_ns)
{
	return begin_ns != TIME_UNKNOWN && begin_ns + EXCERPT_LEAD_NS < period->from_ns &&
	       end_ns >= period->from_ns;
}

static void consume(struct consumer *consumer, const struct event *event)
{
	struct excerpt_check *check = container_of(consumer, struct excerpt_check, consumer);
	const struct filter *period = &check->period;
	int64_t time_ns = event->time_ns;

	if (event->kind == EVENT_FRAME) {
		*array_slot(check->streams, event->frame->stream->subject.id) |=
			event->frame->absent ? SEEN : sides_of(period, time_ns);
	} else if (event->kind == EVENT_STALL) {
		*array_slot(check->streams, event->stall->stream->subject.id) |= SEEN;
	} else if (event->kind == EVENT_TASK) {
		check->cut |= (event->task->state == TASK_TRUNCATED && is_near(period, time_ns)) ||
			      spans_the_gap(period, task_first_ns(event->task), time_ns);
	} else if (event->kind == EVENT_SPAN) {
		check->cut |= (event->span.truncated && is_near(period, time_ns)) ||
			      spans_the_gap(period, event->span.begin_ns, time_ns);
	} else if (event->sample.series->held) {
		*array_slot(check->levels, event->sample.series->subject.id) |=
			sides_of(period, time_ns);
	} else {
		check->cut |= spans_the_gap(period, event->sample.begin_ns, time_ns);
	}
}

struct excerpt_check excerpt_check_begin(int64_t from_ns, int64_t to_ns)
{
	unsigned kinds = EVENT_FRAME | EVENT_STALL | EVENT_TASK | EVENT_SPAN | EVENT_SAMPLE;

	return (struct excerpt_check){ { kinds, consume, .needs_no_causes = true },
				       { from_ns, to_ns, PID_UNKNOWN } };
}

static bool all_have(const uint8_t *subjects, uint8_t sides)
{
	array_each(seen, subjects)
		if (*seen && (*seen & sides) != sides)
			return false;
	return true;
}

bool excerpt_check_end(struct excerpt_check *check)
{
	uint8_t before = check->period.from_ns == INT64_MIN ? 0 : SEEN_BEFORE;
	uint8_t after = check->period.to_ns == INT64_MAX ? 0 : SEEN_AFTER;
	bool enough = !check->cut && all_have(check->streams, before | after) &&
		      all_have(check->levels, before);

	arrfree(check->streams);
	arrfree(check->levels);
	return enough;
}
