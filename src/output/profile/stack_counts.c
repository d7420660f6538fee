#include "output/profile/stack_counts.h"

enum { BATCH_SIZE = 65536 };

static void flush(struct stack_counts *counts)
{
	if (counts->batch)
		counts->write(counts, counts->batch, hmlenu(counts->batch));
	hmfree(counts->batch);
}

static int64_t add_weights(int64_t a, int64_t b)
{
	int64_t sum;

	if (a == TIME_UNKNOWN || b == TIME_UNKNOWN || __builtin_add_overflow(a, b, &sum))
		return TIME_UNKNOWN;
	return sum;
}

static void consume(struct consumer *consumer, const struct event *event)
{
	struct stack_counts *counts = container_of(consumer, struct stack_counts, consumer);
	struct owner ids = counts->by_id ? event->owner : NO_OWNER;
	struct stack_key key = { event->stack.stack, event->owner.name, ids.pid, ids.tid };
	struct stack_count count = hmgets(counts->batch, key);

	count.key = key;
	count.samples++;
	count.weight_ns = add_weights(count.weight_ns, event->stack.weight_ns);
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
