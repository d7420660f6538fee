#include "output/profile/stack_counts.h"

enum { BATCH_SIZE = 65536, MAX_NAMED_EVENTS = 8 };

static void flush(struct stack_counts *counts)
{
	if (counts->batch)
		counts->write(counts, counts->batch, hmlenu(counts->batch));
	hmfree(counts->batch);
}

static bool is_chosen(const struct stack_counts *counts, const struct sampled_event *event)
{
	if (counts->event)
		return event->name == counts->event->name && event->unit == counts->event->unit;
	return counts->wanted ? strcmp(event->name, counts->wanted) == 0 : event->is_main;
}

static void leave_out(struct stack_counts *counts, const char *name)
{
	array_each(other, counts->left_out)
		if (*other == name)
			return;
	if (arrlen(counts->left_out) < MAX_NAMED_EVENTS)
		arrput(counts->left_out, name);
}

static void consume(struct consumer *consumer, const struct event *event)
{
	struct stack_counts *counts = container_of(consumer, struct stack_counts, consumer);
	struct owner ids = counts->by_id ? event->owner : NO_OWNER;
	struct stack_key key = { event->stack.stack, event->owner.name, ids.pid, ids.tid };
	struct stack_count count;

	if (!is_chosen(counts, event->stack.event)) {
		leave_out(counts, event->stack.event->name);
		return;
	}
	counts->event = event->stack.event;
	count = hmgets(counts->batch, key);
	count.key = key;
	count.samples++;
	count.weight = add_saturating(count.weight, event->stack.weight);
	hmputs(counts->batch, count);
	counts->samples++;
	if (hmlen(counts->batch) == BATCH_SIZE)
		flush(counts);
}

void stack_counts_begin(struct stack_counts *counts, struct pipeline *pipeline)
{
	counts->consumer = (struct consumer){ EVENT_STACK, consume };
	pipeline_subscribe(pipeline, &counts->consumer);
}

void stack_counts_end(struct stack_counts *counts)
{
	flush(counts);
}

void stack_counts_free(struct stack_counts *counts)
{
	arrfree(counts->left_out);
}
