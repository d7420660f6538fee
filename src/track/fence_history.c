#include "track/fence_history.h"

enum { MAX_PER_CONTEXT = 8192, MAX_SIGNALS = 65536, RECENT_SIGNALS = 16 };

static bool has_reached(uint32_t value, uint32_t awaited)
{
	return (int32_t)(value - awaited) >= 0;
}

void fence_history_free(struct fence_history *history)
{
	for (ptrdiff_t i = 0; i < hmlen(history->contexts); i++)
		arrfree(history->contexts[i].value);
	hmfree(history->contexts);
	history->signal_count = 0;
}

/* The index of the first signal that reaches `value`, or the number of signals. */
static size_t first_reaching(const struct fence_signal *signals, uint32_t value)
{
	size_t low = 0, high = arrlenu(signals);

	/* Nearly every search is for one of the last few. */
	if (high > RECENT_SIGNALS && !has_reached(signals[high - RECENT_SIGNALS].value, value))
		low = high - RECENT_SIGNALS;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (has_reached(signals[middle].value, value))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static struct fence_signal *find(struct fence_history *history, struct fence fence)
{
	struct fence_signal *signals = hmget(history->contexts, fence.context);
	size_t at = first_reaching(signals, fence.value);

	return at < arrlenu(signals) ? &signals[at] : NULL;
}

/* Forgets the older half of a context. */
static void halve(struct fence_history *history, struct fence_signal *signals)
{
	size_t half = (arrlenu(signals) + 1) / 2;

	for (size_t i = 0; i < half; i++) {
		int64_t last_ns =
			signals[i].open ? task_last_ns(signals[i].open) : signals[i].end_ns;

		if (!history->forgot || last_ns > history->forgot_until_ns)
			history->forgot_until_ns = last_ns;
		history->forgot = true;
	}
	arrdeln(signals, 0, half);
	history->signal_count -= half;
}

static void halve_all(struct fence_history *history)
{
	for (ptrdiff_t i = hmlen(history->contexts) - 1; i >= 0; i--) {
		struct fence_context *context = &history->contexts[i];

		halve(history, context->value);
		if (!arrlen(context->value)) {
			uint64_t key = context->key;

			arrfree(context->value);
			(void)hmdel(history->contexts, key);
		}
	}
}

void fence_history_add(struct fence_history *history, struct fence fence, const struct task *task)
{
	struct fence_signal signal = {
		fence.value, task->id, task->engine, task, TIME_UNKNOWN, TIME_UNKNOWN,
	};
	struct fence_signal *signals, *stored;
	size_t at;

	if (history->signal_count >= MAX_SIGNALS)
		halve_all(history);
	signals = stored = hmget(history->contexts, fence.context);
	if (arrlen(signals) >= MAX_PER_CONTEXT)
		halve(history, signals);
	at = first_reaching(signals, fence.value);
	if (at == arrlenu(signals) || signals[at].value != fence.value) {
		arrput(signals, signal);
		memmove(&signals[at + 1], &signals[at],
			(arrlenu(signals) - 1 - at) * sizeof(signal));
		history->signal_count++;
	}
	signals[at] = signal;
	if (signals != stored)
		hmput(history->contexts, fence.context, signals);
}

static void settle(struct fence_signal *signal, const struct task *task)
{
	signal->open = NULL;
	signal->engine = task->engine;
	signal->first_ns = task_first_ns(task);
	signal->end_ns = task->end_ns;
}

void fence_history_settle(struct fence_history *history, struct fence fence,
			  const struct task *task)
{
	struct fence_signal *signal = find(history, fence);
	struct fence_signal *signals;

	if (signal && signal->open == task) {
		settle(signal, task);
		return;
	}
	/* Values more than half the range apart have no order, and defeat the search. */
	signals = hmget(history->contexts, fence.context);
	array_each(other, signals)
		if (other->open == task)
			settle(other, task);
}

static bool may_be_forgotten(struct fence_history *history, const struct task *consumer,
			     struct fence fence)
{
	const struct fence_signal *signals;

	if (!history->forgot || task_first_ns(consumer) > history->forgot_until_ns)
		return false;
	signals = hmget(history->contexts, fence.context);
	return !arrlen(signals) || !has_reached(fence.value, signals[0].value);
}

bool fence_history_resolve(struct fence_history *history, const struct task *consumer,
			   struct task_wait *wait)
{
	const struct fence_signal *signal = find(history, wait->fence);
	int64_t first_ns;

	if (may_be_forgotten(history, consumer, wait->fence))
		return false;
	if (!signal || signal->task_id == consumer->id)
		return true;
	/* When the true producer was overwritten, the search finds a later task. */
	first_ns = signal->open ? task_first_ns(signal->open) : signal->first_ns;
	if (signal->value != wait->fence.value &&
	    first_ns > MAX(consumer->submit_ns, consumer->begin_ns))
		return true;
	wait->task_id = signal->task_id;
	wait->engine = signal->open ? signal->open->engine : signal->engine;
	wait->signalled_ns = signal->open ? signal->open->end_ns : signal->end_ns;
	return true;
}
