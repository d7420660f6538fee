#include <time.h>

#include "gstreamer/calls.h"
#include "gstreamer/qos.h"
#include "gstreamer/queue.h"

/* The time of deeper calls counts as that of the deepest one followed. */
enum { MAX_DEPTH = 128 };

struct call {
	GstPad *pad;
	/* NULL where the pad is a bin's, or is not linked. */
	struct element *caller;
	struct element *callee;
	struct parcel parcel;
	uint64_t nested_ns;
	gint discarded_before;
};

/* The time since the element that drives the thread last pushed. */
struct loop {
	uint32_t element;
	gint starts;
	uint64_t begin_ns;
	uint64_t nested_ns;
};

static __thread struct calls {
	struct loop loop;
	size_t depth;
	struct call open[MAX_DEPTH];
} thread;

/* Hooks are given a time too, but from a start that cannot be asked for. */
static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * GST_SECOND + now.tv_nsec;
}

static struct parcel parcel_of(GstBuffer *first, guint count)
{
	struct parcel parcel = { count, 0, now_ns(), TRACER_NO_TIME };

	if (first) {
		/* Its time survives a converter or a codec, and its address only a queue. */
		parcel.key =
			GST_BUFFER_PTS_IS_VALID(first) ? GST_BUFFER_PTS(first) : (uintptr_t)first;
		parcel.stamp_ns = GST_BUFFER_DTS_OR_PTS(first);
		parcel.duration_ns = GST_BUFFER_DURATION(first);
	}
	return parcel;
}

/* What an element pushes is the buffer of that time if it has had one, else made of its latest. */
static uint64_t origin_of(const struct call *call, const struct call *outer)
{
	bool follows = outer && outer->parcel.count && outer->callee == call->caller;
	uint64_t origin_ns;

	if (follows && (!call->caller || outer->parcel.key == call->parcel.key))
		return outer->parcel.origin_ns;
	if (!call->caller)
		return TRACER_NO_TIME;
	if (!g_atomic_int_get(&call->caller->fed))
		return call->parcel.pushed_ns;
	origin_ns = element_recall(call->caller, call->parcel.key);
	return origin_ns == TRACER_NO_TIME && follows ? outer->parcel.origin_ns : origin_ns;
}

static void end_loop(const struct loop *loop, struct element *driver, uint64_t end_ns)
{
	struct tracer_span span = { loop->begin_ns, end_ns, loop->nested_ns };

	/* A queue's thread only waits, and so does any other across a pause. */
	if (driver->role != ROLE_QUEUE && loop->element == driver->id &&
	    loop->starts == g_atomic_int_get(&driver->starts))
		element_emit(driver, TRACER_LOOP, &span, sizeof(span));
}

static void hand_over(struct call *call)
{
	struct element *caller = call->caller, *callee = call->callee;

	if (caller && caller->role == ROLE_QUEUE)
		queue_send(caller, &call->parcel);
	if (caller && caller->role != ROLE_SINK)
		element_pass(caller, &call->parcel);
	if (!callee)
		return;
	element_remember(callee, &call->parcel);
	call->discarded_before = g_atomic_int_get(&callee->discarded);
	if (callee->role == ROLE_QUEUE)
		queue_receive(callee, &call->parcel);
	else if (callee->role == ROLE_FILTER)
		qos_filter_receive(callee, &call->parcel);
}

static void take_result(const struct call *call, GstFlowReturn result)
{
	struct element *caller = call->caller, *callee = call->callee;
	bool taken = result == GST_FLOW_OK || result == GST_FLOW_EOS;

	if (callee && callee->role == ROLE_QUEUE)
		queue_received(callee, &call->parcel, result);
	else if (callee && callee->role == ROLE_SINK && taken)
		qos_sink_received(callee, call->pad, call->parcel, call->discarded_before);
	if (caller && caller->role == ROLE_QUEUE)
		queue_sent(caller, result);
}

static void pop(struct calls *calls)
{
	struct call *call = &calls->open[--calls->depth];

	element_release(call->callee);
	element_release(call->caller);
}

/* NULL unless the pad is in a call. Any within that one have ended with no hook to say so. */
static struct call *unwind_to(struct calls *calls, const GstPad *pad)
{
	size_t depth = calls->depth;

	while (depth && calls->open[depth - 1].pad != pad)
		depth--;
	while (depth && calls->depth > depth)
		pop(calls);
	return depth ? &calls->open[depth - 1] : NULL;
}

void call_begin(GstPad *pad, GstBuffer *first, guint count)
{
	struct calls *calls = &thread;
	struct call *call, *outer;

	if (unwind_to(calls, pad))
		pop(calls);
	if (calls->depth == MAX_DEPTH)
		return;
	outer = calls->depth ? &calls->open[calls->depth - 1] : NULL;
	call = &calls->open[calls->depth++];
	*call = (struct call){ pad, element_of_pad(pad), element_of_peer(pad),
			       parcel_of(first, count) };
	if (!count)
		return;
	if (!outer && call->caller)
		end_loop(&calls->loop, call->caller, call->parcel.pushed_ns);
	call->parcel.origin_ns = origin_of(call, outer);
	hand_over(call);
}

void call_end(GstPad *pad, GstFlowReturn result)
{
	struct calls *calls = &thread;
	struct call *call = unwind_to(calls, pad);
	struct tracer_span span;
	uint64_t took_ns;

	if (!call)
		return;
	span = (struct tracer_span){ call->parcel.pushed_ns, now_ns(), call->nested_ns };
	took_ns = span.end_ns - span.begin_ns;
	if (call->callee)
		element_emit(call->callee, TRACER_CALL, &span, sizeof(span));
	if (call->parcel.count)
		take_result(call, result);
	if (calls->depth > 1)
		call[-1].nested_ns += took_ns;
	else if (call->parcel.count && call->caller)
		calls->loop = (struct loop){ call->caller->id,
					     g_atomic_int_get(&call->caller->starts), span.end_ns };
	else
		calls->loop.nested_ns += took_ns;
	pop(calls);
}
