#include "source/stacks/decoder.h"
#include "source/stacks/encoding.h"
#include "source/stacks/namer.h"
#include "source/tracepoints/kernel_stacks.h"
#include "timeline/sorter.h"

#define WANTED_KINDS (EVENT_RECORD | EVENT_THREAD | EVENT_STACK)

/* Switch records give no priority. This is the ordinary one, from which nothing follows. */
enum { ORDINARY_PRIORITY = 120 };

struct stacks_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	const struct clock *clock;
	struct router *router; /* only as the way to the sorter */
	int64_t period_ns;
	bool has_switches;
	struct namer namer;

	/* Of the packet. */
	struct stored_object *objects;
	const struct function **locations;

	bool started;
	bool interrupted;
	struct buffer text;
};

/* When and where an entry was taken, and who had the CPU. */
struct moment {
	uint64_t raw_time;
	struct hit hit;
	struct named_thread thread;
};

static struct stacks_decoder *self_of(struct decoder *decoder)
{
	return container_of(decoder, struct stacks_decoder, decoder);
}

static bool take_object(struct stacks_decoder *self, struct cursor *cursor)
{
	struct stored_object object = { cursor_string(cursor) };
	struct text id = cursor_bytes(cursor, cursor_u8(cursor));

	if (id.size > sizeof(object.build_id.bytes) || arrlen(self->objects) == NO_OBJECT)
		return false;
	object.build_id.size = id.size;
	if (id.size)
		memcpy(object.build_id.bytes, id.data, id.size);
	arrput(self->objects, object);
	return true;
}

static bool take_location(struct stacks_decoder *self, struct cursor *cursor, bool in_kernel)
{
	uint16_t object = in_kernel ? NO_OBJECT : cursor_u16(cursor);
	uint64_t address = in_kernel ? 0 : cursor_u64(cursor);
	struct text name = cursor_string(cursor);
	const struct stored_object *stored =
		object < arrlen(self->objects) ? &self->objects[object] : NULL;

	if (cursor->overrun || (!stored && object != NO_OBJECT) ||
	    arrlen(self->locations) > UINT16_MAX)
		return false;
	arrput(self->locations, in_kernel ? kernel_function(self->outlet, name)
					  : namer_function(&self->namer, stored, address, name));
	return true;
}

static bool take_place(const struct stacks_decoder *self, struct cursor *cursor,
		       struct moment *moment)
{
	moment->raw_time = cursor_u64(cursor);
	moment->hit.time_ns = clock_time(self->clock, moment->raw_time);
	moment->hit.cpu = cursor_u16(cursor);
	moment->hit.context = IRQ_CONTEXT_UNKNOWN;
	return moment->hit.cpu < SYSTEM_MAX_CPUS;
}

static bool take_thread(struct cursor *cursor, struct named_thread *thread)
{
	*thread = (struct named_thread){ cursor_u32(cursor), ORDINARY_PRIORITY };
	text_copy(cursor_string(cursor), thread->name, sizeof(thread->name));
	return thread->tid >= 0 && !cursor->overrun;
}

static bool take_moment(const struct stacks_decoder *self, struct cursor *cursor,
			struct moment *moment)
{
	const struct named_thread *thread = &moment->thread;
	bool placed = take_place(self, cursor, moment);
	int32_t pid = cursor_u32(cursor);

	if (!placed || !take_thread(cursor, &moment->thread))
		return false;
	moment->hit.current =
		(struct owner){ pid > 0 ? pid : PID_UNKNOWN, thread->tid,
				*thread->name ? outlet_intern(self->outlet, text_of(thread->name))
					      : NULL };
	return true;
}

/*
 * Frames in a row with no name, in one object, say no more than one does. Nor does a link register
 * that points into the function that runs. NULL past the registry's limits.
 */
static const struct stack *intern(const struct stacks_decoder *self,
				  const struct function **functions, size_t depth, size_t link_at)
{
	const struct stack *stack = NULL;

	for (size_t i = depth; i-- > 0;) {
		const struct function *function = functions[i];

		if (!function)
			return NULL;
		if (stack && stack->function == function && (!function->name || i + 1 == link_at))
			continue;
		stack = outlet_stack(self->outlet, stack, function);
		if (!stack)
			return NULL;
	}
	return stack;
}

static void emit_record(struct stacks_decoder *self, const struct moment *moment,
			const struct stack *stack, bool blocks)
{
	struct event event = { EVENT_RECORD, moment->hit.time_ns, .owner = moment->hit.current };
	struct field field;

	self->text.size = 0;
	for (; stack; stack = stack->caller) {
		const struct function *function = stack->function;
		const char *object = function->object ?: "unknown";

		if (function->name)
			buffer_puts(&self->text, function->name);
		else
			buffer_printf(&self->text, *object == '[' ? "%s" : "[%s]", object);
		buffer_puts(&self->text, stack->caller ? " < " : "");
	}
	field = field_text("stack", buffer_text(&self->text));
	event.record = (struct record){ blocks ? "blocked_stack" : "sampled_stack",
					moment->raw_time, moment->hit.cpu, &field, 1 };
	outlet_emit(self->outlet, &event);
}

static void push_stack(const struct stacks_decoder *self, struct hit *hit,
		       const struct stack *stack, bool blocks)
{
	int64_t passed_ns = sorter_now(self->outlet->timeline->sorter);

	/* A flight recording may begin with a packet whose time the other streams have passed. */
	if (hit->time_ns < 0 || (hit->time_ns < passed_ns && !self->started))
		return;
	if (blocks && hit->time_ns < passed_ns) {
		outlet_loss(self->outlet, hit->time_ns, 1,
			    "stacks came too late to be matched to their threads' sleeps");
		return;
	}
	router_push(self->router, SYSTEM_STACK, hit)->stack =
		(struct seen_stack){ stack, blocks, blocks ? TIME_UNKNOWN : self->period_ns };
}

static bool take_stack(struct stacks_decoder *self, struct cursor *cursor, bool blocks)
{
	const struct function *functions[STACK_MAX_DEPTH];
	struct moment moment;
	const struct stack *stack;
	size_t depth, link_at;

	if (!take_moment(self, cursor, &moment))
		return false;
	depth = cursor_u8(cursor);
	link_at = cursor_u8(cursor);
	for (size_t i = 0; i < depth; i++) {
		uint16_t location = cursor_u16(cursor);

		if (location >= arrlen(self->locations))
			return false;
		functions[i] = self->locations[location];
	}
	if (cursor->overrun)
		return false;
	if (!outlet_wants(self->outlet, EVENT_RECORD | (blocks ? EVENT_THREAD : EVENT_STACK)))
		return true;
	/* A sample counts even if the kernel could not walk its stack. */
	if (!depth)
		functions[depth++] = namer_function(&self->namer, NULL, 0, text_of(""));
	stack = intern(self, functions, depth, link_at);
	stack = blocks ? stack_without_tracer(stack) : stack;
	if (!stack)
		return true;
	if (!moment.thread.tid)
		moment.hit.current = NO_OWNER;
	if (outlet_wants(self->outlet, EVENT_RECORD))
		emit_record(self, &moment, stack, blocks);
	push_stack(self, &moment.hit, stack, blocks);
	return true;
}

static bool take_switch(struct stacks_decoder *self, struct cursor *cursor)
{
	static const enum thread_state states[] = {
		[DEPARTURE_UNKNOWN] = THREAD_UNKNOWN,
		[DEPARTURE_PREEMPTED] = THREAD_RUNNABLE,
		[DEPARTURE_BLOCKED] = THREAD_SLEEPING,
		[DEPARTURE_EXITED] = THREAD_ENDED,
	};
	struct moment moment;
	struct named_thread next;
	uint8_t departure;

	if (!take_moment(self, cursor, &moment))
		return false;
	departure = cursor_u8(cursor);
	if (!take_thread(cursor, &next) || departure >= ARRAY_SIZE(states))
		return false;
	if (!outlet_wants(self->outlet, EVENT_THREAD) || moment.hit.time_ns < 0)
		return true;
	router_push(self->router, SYSTEM_SWITCH, &moment.hit)->cpu_switch =
		(struct cpu_switch){ moment.thread, next, states[departure] };
	if (departure == DEPARTURE_EXITED)
		timeline_end_process(self->outlet->timeline, moment.thread.tid, moment.hit.time_ns);
	return true;
}

static bool take_gap(struct stacks_decoder *self, struct cursor *cursor)
{
	struct moment moment;
	bool placed = take_place(self, cursor, &moment);
	int64_t until_ns = clock_time(self->clock, cursor_u64(cursor));

	if (!placed || cursor->overrun)
		return false;
	router_lose(self->router, moment.hit.cpu, moment.hit.time_ns, until_ns);
	return true;
}

static bool take_entry(struct stacks_decoder *self, struct cursor *cursor)
{
	uint8_t tag = cursor_u8(cursor);

	switch (tag) {
	case ENTRY_OBJECT:
		return take_object(self, cursor) && !cursor->overrun;
	case ENTRY_USER_LOCATION:
	case ENTRY_KERNEL_LOCATION:
		return take_location(self, cursor, tag == ENTRY_KERNEL_LOCATION);
	case ENTRY_SAMPLE:
	case ENTRY_BLOCKED:
		return take_stack(self, cursor, tag == ENTRY_BLOCKED);
	case ENTRY_SWITCH:
		return take_switch(self, cursor);
	case ENTRY_GAP:
		return take_gap(self, cursor);
	default:
		return false;
	}
}

static void lose_switches(struct stacks_decoder *self, int64_t until_ns)
{
	if (self->has_switches)
		router_lose(self->router, EVERY_CPU, self->router->watermark_ns, until_ns);
}

static void decode(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct stacks_decoder *self = self_of(decoder);
	struct cursor cursor = { data };

	if (self->interrupted)
		lose_switches(self, time_ns);
	arrsetlen(self->objects, 0);
	arrsetlen(self->locations, 0);
	while (cursor.rest.size && outlet_wants(self->outlet, WANTED_KINDS)) {
		if (!take_entry(self, &cursor)) {
			outlet_loss(self->outlet, time_ns, 0, "a packet of stacks is damaged");
			lose_switches(self, time_ns);
			break;
		}
	}
	self->started = true;
	self->interrupted = false;
	router_advance(self->router, time_ns);
}

static void interrupt(struct decoder *decoder)
{
	self_of(decoder)->interrupted = true;
}

static void finish(struct decoder *decoder)
{
	struct stacks_decoder *self = self_of(decoder);

	if (self->interrupted)
		lose_switches(self, TIME_LIMIT);
	namer_finish(&self->namer);
}

static void close_decoder(struct decoder *decoder)
{
	struct stacks_decoder *self = self_of(decoder);

	router_free(self->router);
	namer_free(&self->namer);
	arrfree(self->objects);
	arrfree(self->locations);
	buffer_free(&self->text);
	free(self);
}

struct decoder *stacks_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct cursor layout = { stream->layout };
	uint64_t period_ns = cursor_u64(&layout);
	bool has_switches = cursor_u8(&layout);
	struct stacks_decoder *self;

	if (strcmp(stream->encoding, STACKS_ENCODING) != 0)
		return source_unknown_encoding(stream, error);
	if (layout.overrun || !period_ns || period_ns > NS_PER_S) {
		error_format(error, "the stream of stacks has a damaged layout");
		return NULL;
	}
	self = xcalloc(1, sizeof(*self));
	*self = (struct stacks_decoder){
		{ decode, interrupt, NULL, finish, close_decoder },
		outlet,
		outlet_clock(outlet, stream->clock),
		router_new(context, outlet, text_of("")),
		period_ns,
		has_switches,
		{ outlet, context->symfs },
	};
	return &self->decoder;
}
