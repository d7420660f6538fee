#include "source/translated/hits.h"

enum { KIND, CPU };
enum { HIT_THREAD = CPU + 1, HIT_FLAGS };
enum { THREAD_ID = CPU + 1, THREAD_PRIORITY, THREAD_NAME };
enum { SWITCH_STATE = THREAD_NAME + 1 };
enum { NEXT_THREAD = 4, SWITCH_FIELDS = 7 }; /* among a switch's fields */
enum { WAKING_CPU = THREAD_NAME + 1, WAKING_FLAGS };

/* A subscription, with where each of its fields lies among those of its kind. */
struct binding {
	const struct subscription *subscription;
	size_t field_count;
	uint8_t places[HIT_MAX_FIELDS]; /* TRANSLATED_MAX_FIELDS if absent */
};

struct bound_kind {
	uint64_t count;
	bool is_switch;
	struct binding *bindings;
};

/* The thread that last switched in on a CPU. */
struct turn {
	bool known;
	struct text name;
	int64_t priority;
	struct owner identity;
};

static struct binding bind(const struct subscription *subscription, const struct defined_kind *kind)
{
	struct binding binding = { subscription };

	for (const struct wanted_field *wanted = subscription->fields;
	     wanted->name && binding.field_count < HIT_MAX_FIELDS; wanted++) {
		size_t place = 0;

		while (place < kind->field_count && !text_is(kind->fields[place], wanted->name))
			place++;
		binding.places[binding.field_count++] =
			place < kind->field_count ? place : TRANSLATED_MAX_FIELDS;
	}
	return binding;
}

static const struct bound_kind *count_hit(struct translated_hits *hits, size_t index)
{
	const struct defined_kind *kind = &hits->definitions->kinds[index];
	struct bound_kind *bound = array_slot(hits->kinds, index);
	const struct subscription **subscriptions;

	if (bound->count++)
		return bound;
	bound->is_switch = strcmp(kind->name, "sched_switch") == 0;
	subscriptions = router_match(hits->router, kind->name);
	array_each(subscription, subscriptions)
		arrput(bound->bindings, bind(*subscription, kind));
	arrfree(subscriptions);
	return bound;
}

static void emit_record(const struct router *router, const struct defined_kind *kind,
			const struct hit *hit, struct field *fields, size_t count)
{
	struct event event = { EVENT_RECORD, hit->time_ns, .owner = owner_with_pid(hit->current) };

	for (size_t i = 0; i < count; i++)
		fields[i].name = kind->fields[i];
	event.record = (struct record){ kind->name, outlet_reading(router->outlet, hit->time_ns),
					hit->cpu, fields, count };
	outlet_emit(router->outlet, &event);
}

static void call(const struct binding *binding, struct hit *hit, const struct field *fields,
		 size_t count)
{
	for (size_t i = 0; i < binding->field_count; i++) {
		const struct field *field =
			binding->places[i] < count ? &fields[binding->places[i]] : NULL;

		hit->fields[i].type = field ? field->type : FIELD_NULL;
		if (hit->fields[i].type == FIELD_TEXT)
			hit->fields[i].bytes = field->bytes;
		else if (hit->fields[i].type != FIELD_NULL)
			hit->fields[i].number = field->number;
	}
	binding->subscription->handle(binding->subscription->state, hit);
}

/* These leave the name alone, which only a record needs. */
static void set_signed(struct field *field, uint64_t number)
{
	field->type = FIELD_SIGNED;
	field->number = number;
}

/* Its name, id and priority, in the order of the scheduler's events. */
static void set_thread(struct field *fields, const struct turn *thread)
{
	fields[0].type = FIELD_TEXT;
	fields[0].bytes = thread->name;
	set_signed(&fields[1], thread->identity.tid);
	set_signed(&fields[2], thread->priority);
}

static struct turn thread_in(const struct definitions *definitions, const uint64_t *numbers)
{
	return (struct turn){ true,
			      defined_text(definitions, numbers[THREAD_NAME]),
			      (int64_t)numbers[THREAD_PRIORITY],
			      { PID_UNKNOWN, (int64_t)numbers[THREAD_ID] } };
}

static size_t read_fields(struct cursor *bytes, struct field *fields)
{
	size_t count = 0;

	while (bytes->rest.size && count < TRANSLATED_MAX_FIELDS) {
		struct field *field = &fields[count++];

		*field = (struct field){ .type = cursor_u8(bytes) };
		if (field->type == FIELD_TEXT)
			field->bytes = cursor_delimited(bytes);
		else if (field->type == FIELD_SIGNED || field->type == FIELD_UNSIGNED)
			field->number = cursor_varint(bytes);
		else
			field->type = FIELD_NULL;
	}
	return count;
}

static enum irq_context context_of(uint64_t flags_and_one)
{
	return flags_and_one ? irq_context_of_flags(flags_and_one - 1) : IRQ_CONTEXT_UNKNOWN;
}

static void begin_turn(struct translated_hits *hits, struct turn *turn, struct turn next)
{
	*turn = next;
	turn->identity = defined_thread(hits->definitions, next.identity.tid);
	if (next.name.size)
		turn->identity.name = next.name.data;
}

static int read_compact(struct translated_hits *hits, const struct entry *entry, struct hit *hit,
			struct field *fields)
{
	struct turn *turn = array_slot(hits->turns, hit->cpu);
	struct turn thread = thread_in(hits->definitions, entry->numbers);

	hit->current = turn->known ? turn->identity : NO_OWNER;
	if (entry->type == ENTRY_WAKING) {
		hit->context = context_of(entry->numbers[WAKING_FLAGS]);
		set_thread(fields, &thread);
		fields[3].type = FIELD_NULL; /* success */
		set_signed(&fields[4], entry->numbers[WAKING_CPU]);
		return 5;
	}
	hit->context = IRQ_CONTEXT_UNKNOWN;
	set_thread(fields, turn);
	for (size_t i = 0; !turn->known && i < NEXT_THREAD; i++)
		fields[i].type = FIELD_NULL;
	set_signed(&fields[NEXT_THREAD - 1], entry->numbers[SWITCH_STATE]);
	set_thread(&fields[NEXT_THREAD], &thread);
	begin_turn(hits, turn, thread);
	return SWITCH_FIELDS;
}

/* Like read_compact(), this returns the number of fields; or -1. */
static int read_plain(struct translated_hits *hits, const struct entry *entry, bool is_switch,
		      struct hit *hit, struct field *fields)
{
	struct turn *turn = array_slot(hits->turns, hit->cpu);
	const struct field *next = &fields[NEXT_THREAD];
	int64_t tid = (int64_t)(entry->numbers[HIT_THREAD] - 1);
	struct cursor bytes = { entry->bytes };
	size_t count = read_fields(&bytes, fields);

	hit->context = context_of(entry->numbers[HIT_FLAGS]);
	hit->current = turn->known && turn->identity.tid == tid
			       ? turn->identity
			       : defined_thread(hits->definitions, tid);
	if (is_switch && count == SWITCH_FIELDS && next[0].type == FIELD_TEXT &&
	    next[1].type == FIELD_SIGNED)
		begin_turn(
			hits, turn,
			(struct turn){ true,
				       text_of(outlet_intern(hits->router->outlet, next[0].bytes)),
				       .identity.tid = next[1].signed_number });
	return bytes.overrun ? -1 : (int)count;
}

static bool lose(struct translated_hits *hits, const struct entry *entry, int64_t time_ns)
{
	uint64_t cpu = entry->numbers[0];

	if (cpu >= SYSTEM_MAX_CPUS)
		return false;
	*array_slot(hits->turns, cpu) = (struct turn){ 0 };
	router_lose(hits->router, cpu, time_ns, time_ns + entry_length(entry->numbers[1]));
	return true;
}

bool hits_deliver(struct translated_hits *hits, const struct entry *entry, int64_t time_ns)
{
	struct field fields[TRANSLATED_MAX_FIELDS];
	uint64_t index = entry->numbers[KIND] - 1;
	const struct defined_kind *kind;
	const struct bound_kind *bound;
	struct hit hit;
	int count;

	if (entry->type == ENTRY_LOST)
		return lose(hits, entry, time_ns);
	if (index >= arrlenu(hits->definitions->kinds) || entry->numbers[CPU] >= SYSTEM_MAX_CPUS)
		return false;
	kind = &hits->definitions->kinds[index];
	hit.system = kind->system;
	hit.time_ns = time_ns;
	hit.cpu = entry->numbers[CPU];
	hit.line = (struct text){ 0 };
	hit.format = kind->format;
	bound = count_hit(hits, index);
	count = entry->type == ENTRY_HIT ? read_plain(hits, entry, bound->is_switch, &hit, fields)
					 : read_compact(hits, entry, &hit, fields);
	if (count < 0 || (size_t)count > kind->field_count || hit.current.tid < PID_UNKNOWN ||
	    hit.current.tid > INT32_MAX)
		return false;
	if (outlet_wants(hits->router->outlet, EVENT_RECORD))
		emit_record(hits->router, kind, &hit, fields, count);
	/* To the tracker, a CPU that was not seen before comes out of idling. */
	if (entry->type == ENTRY_SWITCH && hit.current.tid == PID_UNKNOWN)
		set_signed(&fields[1], 0);
	array_each(binding, bound->bindings)
		call(binding, &hit, fields, count);
	return true;
}

void hits_forget(struct translated_hits *hits)
{
	arrfree(hits->turns);
}

void hits_tally(const struct translated_hits *hits)
{
	for (size_t i = 0; i < arrlenu(hits->kinds); i++)
		outlet_tally(hits->router->outlet, text_of(hits->definitions->kinds[i].name),
			     hits->kinds[i].count, hits->kinds[i].bindings);
}

void hits_free(struct translated_hits *hits)
{
	array_each(kind, hits->kinds)
		arrfree(kind->bindings);
	arrfree(hits->kinds);
	arrfree(hits->turns);
}
