#include <stdio.h>

#include "source/ftrace/pages/binary_event.h"

/* A subscription, with its fields found in this trace's format. */
struct binding {
	const struct subscription *subscription;
	size_t field_count;
	struct format_field fields[HIT_MAX_FIELDS];
};

struct event_type {
	struct format *format; /* NULL if it is unknown or damaged */
	struct binding *bindings;
	uint64_t count;
	bool is_switch;
	bool is_stack;
};

bool binary_events_open(struct binary_events *events, struct text layout)
{
	if (!formats_load(&events->formats, layout))
		return false;
	thread_names_add(&events->threads, events->router->outlet, events->formats.threads);
	if (outlet_wants(events->router->outlet, EVENT_RECORD))
		printk_formats_load(&events->printk, events->formats.printk,
				    events->formats.long_size);
	return true;
}

void binary_events_close(struct binary_events *events)
{
	array_each(type, events->types) {
		if (*type)
			arrfree((*type)->bindings);
		free(*type);
	}
	arrfree(events->types);
	arrfree(events->fields);
	thread_names_free(&events->threads);
	caller_names_free(&events->callers);
	arrfree(events->switched);
	buffer_free(&events->message);
	printk_formats_free(&events->printk);
	formats_free(&events->formats);
}

static struct binding bind(const struct subscription *subscription, const struct format *format)
{
	static const struct format_field absent = { .offset = UINT32_MAX };
	struct binding binding = { subscription };

	for (const struct wanted_field *wanted = subscription->fields;
	     wanted->name && binding.field_count < HIT_MAX_FIELDS; wanted++)
		binding.fields[binding.field_count++] =
			*(format_field_named(format, wanted->name) ?: &absent);
	return binding;
}

static struct event_type *resolve(struct binary_events *events, uint16_t id)
{
	struct format *format =
		id < arrlen(events->formats.by_id) ? events->formats.by_id[id] : NULL;
	struct event_type *type = xcalloc(1, sizeof(*type));
	const struct subscription **subscriptions;

	*array_slot(events->types, id) = type;
	if (!format || !format_parse(&events->formats, format))
		return type;
	type->format = format;
	type->is_switch = strcmp(format->name, "sched_switch") == 0;
	type->is_stack = strcmp(format->name, KERNEL_STACK_EVENT) == 0;
	subscriptions = router_match(events->router, format->name);
	array_each(subscription, subscriptions)
		arrput(type->bindings, bind(*subscription, format));
	arrfree(subscriptions);
	return type;
}

static inline struct owner thread_of(struct binary_events *events, const struct format *format,
				     struct text event)
{
	struct field pid;

	format_field_read_value(&format->pid, event, &pid);
	if (pid.type != FIELD_SIGNED)
		return NO_OWNER;
	return thread_names_find(&events->threads, pid.signed_number);
}

static inline enum irq_context context_of(const struct format *format, struct text event)
{
	struct field flags;

	format_field_read_value(&format->flags, event, &flags);
	return flags.type == FIELD_UNSIGNED ? irq_context_of_flags(flags.number)
					    : IRQ_CONTEXT_UNKNOWN;
}

/* Gives trace_printk()'s events their message, in place of its ingredients. */
static void expand_printk(struct binary_events *events, const struct format *format,
			  struct text event)
{
	bool has_arguments = strcmp(format->name, "bprint") == 0;
	struct text arguments = { 0 };

	if (arrlen(format->fields) != 2 + has_arguments || events->fields[1].type != FIELD_HEX ||
	    (!has_arguments && strcmp(format->name, "bputs") != 0))
		return;
	if (has_arguments)
		arguments = text_after(event, format->fields[2].offset);
	if (!printk_expand(&events->printk, events->fields[1].number, arguments, &events->message))
		return;
	events->fields[1] = (struct field){ text_of("text"), FIELD_TEXT,
					    .bytes = text_trim(buffer_text(&events->message)) };
	arrsetlen(events->fields, 2);
}

static void read_stack(struct binary_events *events, const struct format *format, struct text event,
		       struct kernel_stack *stack)
{
	uint64_t addresses[KERNEL_STACK_MAX_DEPTH];
	size_t depth = callers_read(&events->formats, format, event, addresses);

	stack->depth = 0;
	for (size_t i = 0; i < depth; i++) {
		const struct function *function =
			caller_names_find(&events->callers, events->router->outlet, addresses[i]);

		kernel_stack_add(stack, (struct kernel_frame){ function, addresses[i] });
	}
}

/* Gives a stack's event the names of its functions, in place of their addresses. */
static void expand_stack(struct binary_events *events, const struct format *format,
			 struct text event)
{
	struct kernel_stack stack;

	read_stack(events, format, event, &stack);
	if (!stack.depth)
		return;
	arrsetlen(events->fields, 1);
	events->fields[0] = kernel_stack_field(&stack, &events->message);
}

/* All but its fields, which are many to clear. */
static inline void begin_hit(struct binary_events *events, const struct format *format,
			     struct text event, uint32_t cpu, int64_t time_ns, struct hit *hit)
{
	hit->system = format->system;
	hit->line = (struct text){ 0 };
	hit->time_ns = time_ns;
	hit->format = format->description;
	hit->cpu = cpu;
	hit->context = context_of(format, event);
	hit->current = thread_of(events, format, event);
}

static void push_stack(struct binary_events *events, const struct format *format, struct text event,
		       uint32_t cpu, int64_t time_ns)
{
	const void **interned = recent_stacks_find(&events->callers.interned, event);
	struct kernel_stack stack;
	struct hit hit;

	if (!*interned) {
		read_stack(events, format, event, &stack);
		*interned = kernel_stack_intern(events->router->outlet, &stack);
	}
	begin_hit(events, format, event, cpu, time_ns, &hit);
	kernel_stack_push(events->router, &hit, *interned);
}

static void emit_record(struct binary_events *events, const struct event_type *type,
			struct text event, struct event *emitted)
{
	const struct format *format = type->format;

	arrsetlen(events->fields, arrlenu(format->fields));
	for (size_t i = 0; i < arrlenu(format->fields); i++)
		format_field_read(&format->fields[i], event, &events->fields[i]);
	if (format->name[0] == 'b')
		expand_printk(events, format, event);
	if (type->is_stack)
		expand_stack(events, format, event);
	emitted->owner = owner_with_pid(thread_of(events, format, event));
	emitted->record.name = format->name;
	emitted->record.fields = events->fields;
	emitted->record.field_count = arrlenu(events->fields);
	outlet_emit(events->router->outlet, emitted);
}

static void call(struct binary_events *events, const struct binding *binding,
		 const struct format *format, struct text event, uint32_t cpu, int64_t time_ns)
{
	struct hit hit;

	begin_hit(events, format, event, cpu, time_ns, &hit);
	for (size_t i = 0; i < binding->field_count; i++)
		format_field_read_value(&binding->fields[i], event, &hit.fields[i]);
	binding->subscription->handle(binding->subscription->state, &hit);
}

bool binary_events_deliver(struct binary_events *events, struct text event, uint32_t cpu,
			   uint64_t raw_time, int64_t time_ns)
{
	bool *switched = array_slot(events->switched, cpu);
	struct event_type *type;
	uint16_t id;

	if (event.size < sizeof(id))
		return false;
	id = load_u16(event.data);
	type = id < arrlen(events->types) && events->types[id] ? events->types[id]
							       : resolve(events, id);
	if (!type->format)
		return false;
	type->count++;
	type->format->uncounted++;
	if (outlet_wants(events->router->outlet, EVENT_RECORD)) {
		struct event record = { EVENT_RECORD, time_ns,
					.record = { .raw_time = raw_time, .cpu = cpu } };

		emit_record(events, type, event, &record);
	}
	array_each(binding, type->bindings)
		call(events, binding, type->format, event, cpu, time_ns);
	if (type->is_stack && *switched && outlet_wants(events->router->outlet, EVENT_THREAD))
		push_stack(events, type->format, event, cpu, time_ns);
	*switched = type->is_switch;
	return true;
}

static void sample_count(const struct outlet *outlet, struct format *format, int64_t begin_ns,
			 int64_t end_ns)
{
	char name[256];
	struct series series = { .name = name, .kind = SERIES_AMOUNT, .method = "traced" };

	snprintf(name, sizeof(name), "%s:%s", format->system, format->name);
	outlet_sample(
		outlet, end_ns,
		(struct sample){ outlet_series(outlet, series), begin_ns, format->uncounted });
	format->uncounted = 0;
}

void binary_events_count(struct binary_events *events, int64_t time_ns)
{
	if (!events->formats.counted || time_ns <= events->counted_ns)
		return;
	array_each(format, events->formats.by_id)
		if (*format)
			sample_count(events->router->outlet, *format, events->counted_ns, time_ns);
	events->counted_ns = time_ns;
}

void binary_events_tally(const struct binary_events *events)
{
	array_each(type, events->types)
		if (*type && (*type)->format)
			outlet_tally(events->router->outlet, text_of((*type)->format->name),
				     (*type)->count,
				     (*type)->bindings || (*type)->is_stack ||
					     events->formats.counted);
}
