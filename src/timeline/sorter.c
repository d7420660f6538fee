#include "timeline/sorter.h"

struct sorter {
	struct system_consumer *consumer;
	int64_t *watermarks; /* by stream */
	struct system_event *events;
	bool in_order;
	int64_t earliest_ns; /* of `events` */
	uint64_t serial;
	int64_t now_ns;
};

struct sorter *sorter_new(struct system_consumer *consumer)
{
	struct sorter *sorter = xcalloc(1, sizeof(*sorter));

	*sorter = (struct sorter){ consumer, .in_order = true, .earliest_ns = INT64_MAX,
				   .now_ns = TIME_UNKNOWN };
	return sorter;
}

void sorter_free(struct sorter *sorter)
{
	if (!sorter)
		return;
	arrfree(sorter->watermarks);
	arrfree(sorter->events);
	free(sorter);
}

size_t sorter_add_stream(struct sorter *sorter)
{
	arrput(sorter->watermarks, TIME_UNKNOWN);
	return arrlenu(sorter->watermarks) - 1;
}

static int earliest_first(const void *left, const void *right)
{
	const struct system_event *a = left, *b = right;

	return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns)
					: ORDER(a->serial, b->serial);
}

OUT_OF_LINE static void release(struct sorter *sorter, int64_t until_ns, size_t most)
{
	size_t count = 0;

	if (!arrlen(sorter->events) || until_ns < sorter->earliest_ns)
		return;
	if (!sorter->in_order)
		array_sort(sorter->events, earliest_first);
	sorter->in_order = true;
	most = MIN(most, arrlenu(sorter->events));
	for (; count < most && sorter->events[count].time_ns <= until_ns; count++) {
		struct system_event *event = &sorter->events[count];

		/* Trackers never see time step back. */
		event->time_ns = sorter->now_ns = MAX(sorter->now_ns, event->time_ns);
		sorter->consumer->consume(sorter->consumer, event);
	}
	arrdeln(sorter->events, 0, count);
	sorter->earliest_ns = arrlen(sorter->events) ? sorter->events->time_ns : INT64_MAX;
}

struct system_event *sorter_push(struct sorter *sorter, int64_t time_ns)
{
	struct system_event *event;

	if (arrlen(sorter->events) == SORTER_MAX_EVENTS)
		release(sorter, INT64_MAX, SORTER_MAX_EVENTS / 2);
	if (arrlen(sorter->events) && time_ns < arrlast(sorter->events).time_ns)
		sorter->in_order = false;
	sorter->earliest_ns = MIN(sorter->earliest_ns, time_ns);
	event = arraddnptr(sorter->events, 1);
	event->time_ns = time_ns;
	event->serial = sorter->serial++;
	return event;
}

void sorter_advance(struct sorter *sorter, size_t stream, int64_t watermark_ns)
{
	sorter->watermarks[stream] = MAX(sorter->watermarks[stream], watermark_ns);
	array_each(other, sorter->watermarks)
		watermark_ns = MIN(watermark_ns, *other);
	release(sorter, watermark_ns, SIZE_MAX);
	sorter->now_ns = MAX(sorter->now_ns, watermark_ns);
}

void sorter_finish(struct sorter *sorter)
{
	release(sorter, INT64_MAX, SIZE_MAX);
	array_each(watermark_ns, sorter->watermarks)
		sorter->now_ns = MAX(sorter->now_ns, *watermark_ns);
}

int64_t sorter_now(const struct sorter *sorter)
{
	return sorter->now_ns;
}
