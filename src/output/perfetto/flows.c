#include "output/perfetto/flows.h"
#include "output/marks.h"

enum { WINDOW_SIZE = 2 * FLOWS_REACH + 1 };

static struct flow_task *slot(const struct flows *flows, uint64_t number)
{
	return &flows->window[number % WINDOW_SIZE];
}

static int64_t drawn_at(const struct flow_task *held)
{
	struct mark marks[EVENT_MAX_MARKS];

	marks_of(&held->event, marks);
	return marks[0].begin_ns;
}

static void link_next(struct flows *flows)
{
	struct flow_task *consumer = slot(flows, flows->linked++);

	for (size_t i = 0; i < consumer->task.wait_count; i++) {
		uint64_t id = consumer->task.waits[i].task_id;
		struct flow_task *producer = hmget(flows->by_id, id);

		/* Perfetto takes an arrow's direction from the times. */
		if (producer && drawn_at(producer) < drawn_at(consumer)) {
			arrput(producer->outgoing, flow_id(consumer->task.id, i));
			arrput(consumer->incoming, flow_id(consumer->task.id, i));
		} else if (id) {
			flows->left_out++;
		}
	}
}

void flows_add(struct flows *flows, const struct event *event)
{
	struct flow_task *held;

	if (!flows->window)
		flows->window = xcalloc(WINDOW_SIZE, sizeof(*flows->window));
	held = slot(flows, flows->added++);
	arrfree(held->outgoing);
	arrfree(held->incoming);
	arrfree(held->task.phases);
	held->task = *event->task;
	held->task.phases = NULL;
	array_each(phase, event->task->phases)
		arrput(held->task.phases, *phase);
	held->event = *event;
	held->event.task = &held->task;
	hmput(flows->by_id, held->task.id, held);
	if (flows->added - flows->linked > FLOWS_REACH)
		link_next(flows);
}

const struct flow_task *flows_take(struct flows *flows, bool all)
{
	const struct flow_task *oldest;

	while (all && flows->linked < flows->added)
		link_next(flows);
	if (flows->added - flows->taken < (all ? 1 : WINDOW_SIZE))
		return NULL;
	oldest = slot(flows, flows->taken++);
	(void)hmdel(flows->by_id, oldest->task.id);
	return oldest;
}

void flows_free(struct flows *flows)
{
	for (size_t i = 0; flows->window && i < WINDOW_SIZE; i++) {
		arrfree(flows->window[i].task.phases);
		arrfree(flows->window[i].outgoing);
		arrfree(flows->window[i].incoming);
	}
	free(flows->window);
	hmfree(flows->by_id);
}
