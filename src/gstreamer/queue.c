/*
 * A leaky queue tells nobody, so its drops are what went in, less what came out and what it holds.
 * A buffer that has gone in is counted only afterwards, which can hide a drop for a moment but
 * never makes one up. One that is on its way out would, so the count is made only during a push.
 */
#include "gstreamer/queue.h"

static guint level_of(const struct element *queue)
{
	guint level;

	g_object_get(queue->object, "current-level-buffers", &level, NULL);
	return level;
}

static void examine(struct element *queue)
{
	struct queue_state *state = &queue->queue;
	gint leaky = 0;

	g_mutex_lock(&queue->lock);
	if (element_has(queue, "leaky", G_TYPE_ENUM, NULL))
		g_object_get(queue->object, "leaky", &leaky, "max-size-buffers",
			     &state->max_buffers, "max-size-bytes", &state->max_bytes,
			     "max-size-time", &state->max_time, NULL);
	state->leaky = leaky;
	state->balanced &= state->leaky;
	g_mutex_unlock(&queue->lock);
	if (leaky)
		g_atomic_int_set(&queue->counted, true);
}

static bool is_full(const struct element *queue, guint level)
{
	const struct queue_state *state = &queue->queue;
	guint64 time;
	guint bytes;

	if (!level || (state->max_buffers && level >= state->max_buffers))
		return level;
	g_object_get(queue->object, "current-level-bytes", &bytes, "current-level-time", &time,
		     NULL);
	return (state->max_bytes && bytes >= state->max_bytes) ||
	       (state->max_time && time >= state->max_time);
}

void queue_receive(struct element *queue, const struct parcel *parcel)
{
	struct queue_state *state = &queue->queue;

	if (element_is_due_for_examination(queue, parcel->pushed_ns))
		examine(queue);
	g_mutex_lock(&queue->lock);
	if (g_atomic_int_compare_and_exchange(&state->emptied, true, false))
		state->balanced = state->refused = false;
	if (state->leaky && !state->refused) {
		guint level = level_of(queue);

		if (!state->balanced) {
			state->expected = level;
			state->was_full = false;
			state->balanced = true;
		}
		state->was_full = state->was_full || is_full(queue, level);
	}
	state->receiving = true;
	g_mutex_unlock(&queue->lock);
}

/* Buffers that a probe took on their way in are missing too, but then it need not have been full.
 */
static uint32_t count_drops(struct queue_state *state, guint level)
{
	int64_t missing = state->expected - level;
	bool leaked = missing > 0 && state->was_full;

	if (!state->balanced || g_atomic_int_get(&state->emptied))
		return 0;
	if (missing > 0 || !state->receiving)
		state->expected = level;
	state->was_full &= state->receiving;
	return leaked ? missing : 0;
}

/* Called with the lock, and gives it up before it emits. */
static void settle(struct element *queue, bool may_count)
{
	struct queue_state *state = &queue->queue;
	struct tracer_level level = { queue->id, level_of(queue) };
	uint32_t drops = may_count ? count_drops(state, level.buffers) : 0;
	bool changed = level.buffers != state->told_level;

	state->told_level = level.buffers;
	g_mutex_unlock(&queue->lock);
	if (changed)
		element_emit(queue, TRACER_LEVEL, &level, sizeof(level));
	element_drop(queue, drops);
}

void queue_received(struct element *queue, const struct parcel *parcel, GstFlowReturn result)
{
	struct queue_state *state = &queue->queue;

	g_mutex_lock(&queue->lock);
	state->receiving = false;
	state->expected += parcel->count;
	state->balanced &= result == GST_FLOW_OK;
	settle(queue, state->pushing);
}

void queue_send(struct element *queue, const struct parcel *parcel)
{
	g_mutex_lock(&queue->lock);
	queue->queue.pushing = true;
	queue->queue.expected -= parcel->count;
	settle(queue, true);
}

void queue_sent(struct element *queue, GstFlowReturn result)
{
	struct queue_state *state = &queue->queue;

	g_mutex_lock(&queue->lock);
	state->pushing = false;
	state->refused = result != GST_FLOW_OK;
	state->balanced &= !state->refused;
	g_mutex_unlock(&queue->lock);
}

void queue_receive_end(struct element *queue)
{
	gboolean flushes = false;

	if (element_has(queue, "flush-on-eos", G_TYPE_BOOLEAN, NULL))
		g_object_get(queue->object, "flush-on-eos", &flushes, NULL);
	if (flushes)
		queue_empty(queue);
}

void queue_send_end(struct element *queue)
{
	/* Only `queue` can leak, and it is known to push events with its own lock released. */
	if (!g_atomic_int_get(&queue->counted))
		return;
	g_mutex_lock(&queue->lock);
	settle(queue, true);
}
