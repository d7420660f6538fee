#include <inttypes.h>

#include "source/stacks/decoder.h"
#include "source/stacks/encoding.h"
#include "source/stacks/listing.h"
#include "source/stacks/namer.h"
#include "source/tracepoints/kernel_stacks.h"
#include "timeline/sorter.h"

#define WANTED_KINDS (EVENT_RECORD | EVENT_THREAD | EVENT_STACK)

/* Switch records give no priority. This is the ordinary one, from which nothing follows. */
enum { ORDINARY_PRIORITY = 120 };
enum { RECENT_STACKS = 128 };

struct code_location {
	const struct function *function;
	uint64_t offset; /* in its object; 0 if unknown */
};

/* Threads sleep in the same few places, so a packet repeats most of its stacks. */
struct recent_stack {
	uint64_t packet;    /* its number */
	struct text frames; /* as it has them, from their depth on */
	bool blocks;
	const struct stack *stack;
	uint64_t offset; /* of the innermost */
};

struct stacks_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	const struct clock *clock;
	struct router *router; /* only as the way to the sorter */
	struct listing listing;
	struct namer namer;

	/* Of the packet. */
	struct stored_object *objects;
	struct code_location *locations;
	const struct sampled_event *event; /* of the next sample; or NULL */
	uint64_t weight;
	uint64_t packet;
	struct recent_stack recent[RECENT_STACKS];

	const char *thread_name; /* the last that was interned */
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
	object.build_id = build_id_of(id);
	arrput(self->objects, object);
	return true;
}

static bool take_user_location(struct stacks_decoder *self, struct cursor *cursor, bool by_offset,
			       struct code_location *location)
{
	uint16_t object = cursor_u16(cursor);
	const struct stored_object *stored =
		object < arrlen(self->objects) ? &self->objects[object] : NULL;
	struct text name = { 0 };

	location->offset = cursor_u64(cursor);
	if (!by_offset)
		name = cursor_string(cursor);
	if (cursor->overrun || (!stored && (by_offset || object != NO_OBJECT)))
		return false;
	location->function = by_offset
				     ? namer_function_at(&self->namer, stored, location->offset)
				     : namer_function(&self->namer, stored, location->offset, name);
	return true;
}

static bool take_location(struct stacks_decoder *self, struct cursor *cursor, enum entry_tag tag)
{
	struct code_location location = { 0 };

	if (tag == ENTRY_KERNEL_LOCATION) {
		struct text label = cursor_string(cursor);

		location.function = kernel_function(self->outlet, label);
		if (text_take(&label, "+"))
			text_take_u64(&label, 16, &location.offset);
	} else if (!take_user_location(self, cursor, tag == ENTRY_FILE_OFFSET, &location)) {
		return false;
	}
	arrput(self->locations, location);
	return !cursor->overrun && arrlen(self->locations) <= UINT16_MAX + 1;
}

static bool take_weight(struct stacks_decoder *self, struct cursor *cursor)
{
	uint16_t number = cursor_u16(cursor);

	self->weight = cursor_u64(cursor);
	if (number >= arrlen(self->listing.entries))
		return false;
	self->event = &self->listing.entries[number].event;
	return !cursor->overrun;
}

static bool take_place(const struct stacks_decoder *self, struct cursor *cursor,
		       struct moment *moment)
{
	moment->raw_time = cursor_u64(cursor);
	moment->hit.time_ns = clock_time(self->clock, moment->raw_time);
	moment->hit.cpu = cursor_u16(cursor);
	moment->hit.context = IRQ_CONTEXT_UNKNOWN;
	if (moment->hit.cpu == NO_CPU)
		moment->hit.cpu = EVERY_CPU;
	return (int32_t)moment->hit.cpu < SYSTEM_MAX_CPUS;
}

static bool take_thread(struct cursor *cursor, struct named_thread *thread, struct text *name)
{
	*thread = (struct named_thread){ cursor_u32(cursor), ORDINARY_PRIORITY };
	*name = cursor_string(cursor);
	text_copy(*name, thread->name, sizeof(thread->name));
	return thread->tid >= 0 && !cursor->overrun;
}

static bool take_moment(struct stacks_decoder *self, struct cursor *cursor, struct moment *moment)
{
	const struct named_thread *thread = &moment->thread;
	bool placed = take_place(self, cursor, moment);
	int32_t pid = cursor_u32(cursor);
	struct text name;

	if (!placed || !take_thread(cursor, &moment->thread, &name))
		return false;
	if (name.size && !text_is(name, empty_if_null(self->thread_name)))
		self->thread_name = outlet_intern(self->outlet, name);
	moment->hit.current = (struct owner){ pid > 0 ? pid : PID_UNKNOWN, thread->tid,
					      name.size ? self->thread_name : NULL };
	return true;
}

static void emit_record(struct stacks_decoder *self, const struct moment *moment,
			const struct stack *stack, uint64_t offset, bool blocks)
{
	struct event event = { EVENT_RECORD, moment->hit.time_ns, .owner = moment->hit.current };
	struct field fields[3];
	size_t count = 0;

	self->text.size = 0;
	for (; stack; stack = stack->caller) {
		const struct function *function = stack->function;
		const char *object = function->object ?: "unknown";

		if (function->name)
			buffer_puts(&self->text, function->name);
		else if (offset && !self->text.size && function->object)
			buffer_printf(&self->text, "%s+0x%" PRIx64, object, offset);
		else
			buffer_printf(&self->text, *object == '[' ? "%s" : "[%s]", object);
		buffer_puts(&self->text, stack->caller ? " < " : "");
	}
	if (self->listing.imported && !blocks)
		fields[count++] = field_text("event", text_of(self->event->name));
	if (self->listing.imported && !blocks && self->event->unit != WEIGHT_SAMPLES)
		fields[count++] = field_unsigned("weight", self->weight);
	fields[count++] = field_text("stack", buffer_text(&self->text));
	event.record = (struct record){ blocks ? "blocked_stack" : "sampled_stack",
					moment->raw_time, moment->hit.cpu, fields, count };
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
		(struct seen_stack){ stack, blocks, self->event, self->weight };
}

static bool name_frames(struct stacks_decoder *self, struct recent_stack *found)
{
	const struct function *functions[STACK_MAX_DEPTH];
	struct cursor cursor = { found->frames };
	size_t depth = cursor_u8(&cursor), link_at = cursor_u8(&cursor);

	for (size_t i = 0; i < depth; i++) {
		uint16_t location = cursor_u16(&cursor);

		if (location >= arrlen(self->locations))
			return false;
		functions[i] = self->locations[location].function;
		if (!i && !found->blocks && self->listing.imported)
			found->offset = self->locations[location].offset;
	}
	if (!outlet_wants(self->outlet,
			  EVENT_RECORD | (found->blocks ? EVENT_THREAD : EVENT_STACK)))
		return true;
	/* A sample counts even if the kernel could not walk its stack. */
	if (!depth)
		functions[depth++] = namer_function(&self->namer, NULL, 0, text_of(""));
	found->stack = namer_stack(&self->namer, functions, depth, link_at);
	if (found->blocks)
		found->stack = stack_without_tracer(found->stack);
	return true;
}

/* NULL if they are damaged. */
static const struct recent_stack *take_frames(struct stacks_decoder *self, struct cursor *cursor,
					      bool blocks)
{
	size_t depth = cursor->rest.size ? (uint8_t)*cursor->rest.data : 0;
	struct recent_stack found = { self->packet,
				      cursor_bytes(cursor, 2 + depth * sizeof(uint16_t)), blocks };
	struct recent_stack *slot;

	if (cursor->overrun)
		return NULL;
	slot = &self->recent[stbds_hash_bytes((void *)found.frames.data, found.frames.size,
					      blocks) %
			     RECENT_STACKS];
	if (slot->packet == found.packet && slot->blocks == blocks &&
	    text_same(slot->frames, found.frames))
		return slot;
	if (!name_frames(self, &found))
		return NULL;
	*slot = found;
	return slot;
}

static bool take_stack(struct stacks_decoder *self, struct cursor *cursor, bool blocks)
{
	const struct recent_stack *found;
	struct moment moment;

	if (!take_moment(self, cursor, &moment) || (!blocks && !self->event) ||
	    !(found = take_frames(self, cursor, blocks)))
		return false;
	if (!found->stack)
		return true;
	/* Thread 0 is the idle task if it has a name, and otherwise unknown. */
	if (!moment.thread.tid && *moment.thread.name)
		moment.hit.current.pid = 0;
	else if (!moment.thread.tid)
		moment.hit.current = NO_OWNER;
	if (outlet_wants(self->outlet, EVENT_RECORD))
		emit_record(self, &moment, found->stack, found->offset, blocks);
	push_stack(self, &moment.hit, found->stack, blocks);
	return true;
}

static bool take_switch(struct stacks_decoder *self, struct cursor *cursor, enum entry_tag tag)
{
	static const enum thread_state states[] = {
		[DEPARTURE_UNKNOWN] = THREAD_UNKNOWN,
		[DEPARTURE_PREEMPTED] = THREAD_RUNNABLE,
		[DEPARTURE_BLOCKED] = THREAD_SLEEPING,
		[DEPARTURE_EXITED] = THREAD_ENDED,
	};
	struct cpu_switch change = { 0 };
	struct moment moment;
	uint8_t departure;

	if (!take_moment(self, cursor, &moment))
		return false;
	*(tag == ENTRY_RUNS ? &change.next : &change.previous) = moment.thread;
	departure = tag == ENTRY_RUNS ? DEPARTURE_UNKNOWN : cursor_u8(cursor);
	if (tag != ENTRY_SWITCH)
		moment.hit.cpu = EVERY_CPU;
	else if (!take_thread(cursor, &change.next, &(struct text){ 0 }))
		return false;
	if (cursor->overrun || departure >= ARRAY_SIZE(states))
		return false;
	if (!outlet_wants(self->outlet, EVENT_THREAD | EVENT_FRAME) || moment.hit.time_ns < 0)
		return true;
	change.previous_state = states[departure];
	router_push(self->router, SYSTEM_SWITCH, &moment.hit)->cpu_switch = change;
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
	case ENTRY_FILE_OFFSET:
		return take_location(self, cursor, tag);
	case ENTRY_WEIGHT:
		return take_weight(self, cursor);
	case ENTRY_SAMPLE:
	case ENTRY_BLOCKED:
		return take_stack(self, cursor, tag == ENTRY_BLOCKED);
	case ENTRY_SWITCH:
	case ENTRY_RUNS:
	case ENTRY_LEAVES:
		return take_switch(self, cursor, tag);
	case ENTRY_GAP:
		return take_gap(self, cursor);
	default:
		return false;
	}
}

static void lose_switches(struct stacks_decoder *self, int64_t until_ns)
{
	if (self->listing.has_switches)
		router_lose(self->router, EVERY_CPU, self->router->watermark_ns, until_ns);
}

static void decode(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct stacks_decoder *self = self_of(decoder);
	unsigned kinds = WANTED_KINDS | (self->listing.has_switches ? EVENT_FRAME : 0);
	struct cursor cursor = { data };

	if (self->interrupted)
		lose_switches(self, time_ns);
	self->packet++;
	arrsetlen(self->objects, 0);
	arrsetlen(self->locations, 0);
	self->event = self->listing.imported ? NULL : &self->listing.entries->event;
	self->weight = self->listing.period_ns;
	while (cursor.rest.size && outlet_wants(self->outlet, kinds)) {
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
	/* An importer has looked below --symfs itself, and said what it lacked. */
	if (!self->listing.imported)
		namer_finish(&self->namer);
	array_each(listed, self->listing.entries)
		outlet_tally(self->outlet, text_of(listed->event.name), listed->count,
			     listed->used);
}

static void close_decoder(struct decoder *decoder)
{
	struct stacks_decoder *self = self_of(decoder);

	router_free(self->router);
	namer_free(&self->namer);
	arrfree(self->objects);
	arrfree(self->locations);
	arrfree(self->listing.entries);
	buffer_free(&self->text);
	free(self);
}

struct decoder *stacks_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct stacks_decoder *self;
	struct listing listing;

	if (strcmp(stream->encoding, STACKS_ENCODING) != 0 &&
	    strcmp(stream->encoding, STACKS_ENCODING_2) != 0)
		return source_unknown_encoding(stream, error);
	if (!listing_read(&listing, stream, outlet)) {
		arrfree(listing.entries);
		error_format(error, "the stream of stacks has a damaged layout");
		return NULL;
	}
	self = xcalloc(1, sizeof(*self));
	*self = (struct stacks_decoder){
		{ decode, interrupt, NULL, finish, close_decoder },
		outlet,
		outlet_clock(outlet, stream->clock),
		router_new(context, outlet, text_of("")),
		listing,
		{ outlet, context->symfs },
	};
	return &self->decoder;
}
