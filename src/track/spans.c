#include "track/spans.h"

enum { MAX_OPEN_SPANS = 65536, MAX_IDLE_STACKS = 4096, MAX_SEARCH = 256 };

struct open_span {
	const struct outlet *outlet;
	struct owner owner;
	const char *name;
	const char *track;
	int64_t begin_ns;
	bool from_cpu_buffer;
	bool as_thread;
};

/* The open spans of one thread or track, the innermost last. */
struct span_stack {
	struct span_stack_key {
		int64_t id;
		uint64_t track;
		uint64_t cookie;
	} key;
	struct open_span *spans;
};

static void emit(const struct open_span *open, enum event_kind kind, int64_t end_ns, bool truncated)
{
	struct event event = { kind, end_ns, .owner = open->owner,
			       .span = { open->name, open->begin_ns, truncated,
					 .track = open->track && !*open->track ? open->name
									       : open->track,
					 .as_thread = open->as_thread } };

	outlet_emit(open->outlet, &event);
}

static void abandon_stack(struct span_tracker *spans, struct span_stack *stack)
{
	array_each(open, stack->spans)
		emit(open, EVENT_SPAN, open->begin_ns, true);
	spans->open_count -= arrlenu(stack->spans);
	arrfree(stack->spans);
}

void spans_abandon(struct span_tracker *spans)
{
	for (ptrdiff_t i = 0; i < hmlen(spans->stacks); i++)
		abandon_stack(spans, &spans->stacks[i]);
	hmfree(spans->stacks);
}

/* A thread's ends name nothing, so with one missing, each would close the wrong span. */
static void abandon_threads(struct span_tracker *spans, const struct outlet *outlet)
{
	for (ptrdiff_t i = 0; i < hmlen(spans->stacks); i++) {
		struct span_stack *stack = &spans->stacks[i];
		const struct open_span *outermost = arrlen(stack->spans) ? stack->spans : NULL;

		if (outermost && !outermost->track && outermost->from_cpu_buffer &&
		    outermost->outlet == outlet)
			abandon_stack(spans, stack);
	}
	/* Or each further loss would go through all of them again. */
	for (ptrdiff_t i = hmlen(spans->stacks); i-- > 0;)
		if (!spans->stacks[i].spans)
			(void)hmdel(spans->stacks, spans->stacks[i].key);
}

void spans_lose(struct span_tracker *spans, const struct system_event *event)
{
	if (event->lost.to_ns == TIME_UNKNOWN)
		return;
	abandon_threads(spans, event->outlet);
	if (!spans->losing || event->lost.to_ns > spans->loss.lost.to_ns)
		spans->loss = *event;
	spans->losing = true;
}

static void begin(struct span_tracker *spans, struct span_stack_key key, struct open_span added)
{
	struct span_stack *stack;

	if (spans->open_count == MAX_OPEN_SPANS) {
		outlet_loss(added.outlet, added.begin_ns, MAX_OPEN_SPANS,
			    "spans were cut short: more than %d were open at once", MAX_OPEN_SPANS);
		spans_abandon(spans);
	}
	stack = hmgetp_null(spans->stacks, key);
	if (!stack) {
		hmputs(spans->stacks, (struct span_stack){ key });
		stack = hmgetp(spans->stacks, key);
	}
	arrput(stack->spans, added);
	spans->open_count++;
}

/* The place of the span that an end closes, or -1. On a track, spans need not nest. */
static ptrdiff_t closed_by(const struct span_stack *stack, const struct open_span *end)
{
	ptrdiff_t top = stack ? arrlen(stack->spans) - 1 : -1;

	if (!end->name || !end->track || end->as_thread)
		return top;
	for (ptrdiff_t at = top; at >= 0 && at > top - MAX_SEARCH; at--)
		if (stack->spans[at].name == end->name)
			return at;
	return -1;
}

static void end(struct span_tracker *spans, struct span_stack_key key, struct open_span only_end)
{
	struct span_stack *stack = hmgetp_null(spans->stacks, key);
	ptrdiff_t at = closed_by(stack, &only_end);

	if (at < 0) {
		if (only_end.name)
			emit(&only_end, EVENT_SPAN, only_end.begin_ns, true);
		return;
	}
	emit(&stack->spans[at], EVENT_SPAN, only_end.begin_ns, false);
	arrdel(stack->spans, at);
	spans->open_count--;
	/* A thread soon begins another, so its stack is worth keeping. */
	if (!arrlen(stack->spans) && (key.track || hmlen(spans->stacks) > MAX_IDLE_STACKS)) {
		arrfree(stack->spans);
		(void)hmdel(spans->stacks, key);
	}
}

void spans_mark(struct span_tracker *spans, const struct system_event *event, struct owner owner)
{
	const struct marker *marker = &event->marker;
	struct open_span span = { event->outlet,    owner_with_pid(owner), marker->name,
				  marker->track,    event->time_ns,	   event->cpu != EVERY_CPU,
				  marker->as_thread };
	struct span_stack_key key;

	if (spans->losing && event->time_ns >= spans->loss.lost.to_ns) {
		abandon_threads(spans, spans->loss.outlet);
		spans->losing = false;
	}
	/* A track belongs to the process, whichever of its threads writes to it. */
	if (marker->track && span.owner.tid != span.owner.pid)
		span.owner = (struct owner){ span.owner.pid, span.owner.pid };
	key = (struct span_stack_key){ span.owner.tid, (uintptr_t)marker->track, marker->cookie };
	if (marker->kind == MARKER_BEGIN)
		begin(spans, key, span);
	else if (marker->kind == MARKER_END)
		end(spans, key, span);
	else if (marker->kind == MARKER_INSTANT)
		emit(&span, EVENT_INSTANT, event->time_ns, false);
	else if (hmgetp_null(spans->stacks, key))
		abandon_stack(spans, hmgetp(spans->stacks, key));
}

void span_tracker_free(struct span_tracker *spans)
{
	for (ptrdiff_t i = 0; i < hmlen(spans->stacks); i++)
		arrfree(spans->stacks[i].spans);
	hmfree(spans->stacks);
}
