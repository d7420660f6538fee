#include "source/ftrace/text/decoder.h"
#include "source/ftrace/encoding.h"
#include "source/ftrace/text/line.h"
#include "source/ftrace/text/shape.h"
#include "source/ftrace/text/stacks.h"
#include "source/tracepoints/tracepoints.h"

/* trace_pipe merges the CPUs only as far as they have written. */
#define MAX_DISORDER_NS (100 * NS_PER_MS)
/* Perfetto's traceconv heads every trace with the same figures. */
#define TRACECONV_COUNTS "entries-written: 30624/30624   #P:4"

enum { MAX_EVENT_TYPES = 8192, RECENT_TYPES = 64, RECENT_THREADS = 64 };

/* A subscription, with where each of its fields lies in the shape of its lines. */
struct binding {
	const struct subscription *subscription;
	size_t field_count;
	uint8_t places[HIT_MAX_FIELDS]; /* LINE_MAX_FIELDS if absent */
};

struct event_type {
	char *key;
	struct text name;
	struct binding *bindings;
	struct line_shape shape; /* of its latest line */
	size_t field_count;	 /* in its first line */
	uint64_t count;
};

struct text_decoder {
	struct decoder decoder;
	const struct stream *stream;
	const struct outlet *outlet;
	const struct clock *clock;
	struct router *router;
	struct text_stacks stacks;
	struct event_type *types;
	uint32_t recent[RECENT_TYPES];		  /* indices of `types`, by a cheap hash */
	const char *recent_names[RECENT_THREADS]; /* by tid, since interning one is slow */

	int64_t time_ns;       /* of the last event */
	int64_t *cpu_times_ns; /* likewise */
	int64_t lost_from_ns;  /* TIME_UNKNOWN unless a loss lasts until the next event */
	int32_t lost_cpu;      /* or EVERY_CPU */
	uint64_t event_count;
	int64_t latest_ns;
	uint64_t late_count;
	uint64_t promised_count; /* by the header */
};

static struct text_decoder *text_decoder_of(struct decoder *decoder)
{
	return container_of(decoder, struct text_decoder, decoder);
}

static int64_t *cpu_time(struct text_decoder *decoder, uint32_t cpu)
{
	while (arrlenu(decoder->cpu_times_ns) <= cpu)
		arrput(decoder->cpu_times_ns, -TIME_LIMIT);
	return &decoder->cpu_times_ns[cpu];
}

static void begin_loss(struct text_decoder *decoder, int32_t cpu, int64_t from_ns)
{
	bool first = decoder->lost_from_ns == TIME_UNKNOWN;

	decoder->lost_cpu = first || cpu == decoder->lost_cpu ? cpu : EVERY_CPU;
	decoder->lost_from_ns = first ? from_ns : MIN(from_ns, decoder->lost_from_ns);
}

static void end_loss(struct text_decoder *decoder, int64_t to_ns)
{
	if (decoder->lost_from_ns != TIME_UNKNOWN)
		router_lose(decoder->router, decoder->lost_cpu, decoder->lost_from_ns,
			    MAX(to_ns, decoder->lost_from_ns + 1));
	decoder->lost_from_ns = TIME_UNKNOWN;
}

static void lose_line(struct text_decoder *decoder, const char *reason)
{
	outlet_loss(decoder->outlet, TIME_UNKNOWN, 1, "%s", reason);
	begin_loss(decoder, EVERY_CPU, decoder->time_ns);
}

static struct binding *bind(const struct router *router, const char *event)
{
	const struct subscription **subscriptions = router_match(router, event);
	struct binding *bindings = NULL;

	array_each(subscription, subscriptions) {
		struct binding binding = { *subscription };

		while (binding.field_count < HIT_MAX_FIELDS &&
		       binding.subscription->fields[binding.field_count].name)
			binding.field_count++;
		arrput(bindings, binding);
	}
	arrfree(subscriptions);
	return bindings;
}

static struct event_type *type_of(struct text_decoder *decoder, const struct text_line *line)
{
	struct text name =
		line->event.size
			? line->event
			: text_of(text_line_heads_stack(line) ? KERNEL_STACK_EVENT : "function");
	uint32_t *recent =
		&decoder->recent[(name.size * 7 + name.data[name.size - 1]) % RECENT_TYPES];
	struct field fields[LINE_MAX_FIELDS];
	char *key;

	if (*recent < shlenu(decoder->types) && text_same(decoder->types[*recent].name, name))
		return &decoder->types[*recent];
	key = (char *)outlet_intern(decoder->outlet, name);
	if (shgeti(decoder->types, key) < 0) {
		struct event_type added = { key, text_of(key),
					    .field_count = text_line_split(line, fields) };

		if (shlen(decoder->types) == MAX_EVENT_TYPES)
			return NULL;
		added.bindings = bind(decoder->router, key);
		shputs(decoder->types, added);
	}
	*recent = shgeti(decoder->types, key);
	return &decoder->types[*recent];
}

static struct owner thread_of(struct text_decoder *decoder, const struct text_line *line)
{
	struct text name;
	struct owner thread = text_line_thread(line, &name);
	const char **recent = &decoder->recent_names[(uint64_t)thread.tid % RECENT_THREADS];

	if (name.size && !(*recent && text_is(name, *recent)))
		*recent = outlet_intern(decoder->outlet, name);
	thread.name = name.size ? *recent : NULL;
	return thread;
}

static void place_fields(struct binding *binding, const struct field *fields, size_t count)
{
	for (size_t i = 0; i < binding->field_count; i++) {
		const struct wanted_field *wanted = &binding->subscription->fields[i];
		struct text label = text_of(wanted->label ?: wanted->name);
		size_t place = 0;

		while (place < count && !text_same(fields[place].name, label))
			place++;
		binding->places[i] = place < count ? place : LINE_MAX_FIELDS;
	}
}

/* Afterwards, the bindings' places are those of this line. */
static void split(struct event_type *type, const struct text_line *line, struct text *values)
{
	struct field fields[LINE_MAX_FIELDS];
	size_t count;

	if (shape_split(&type->shape, line->body, values))
		return;
	count = text_line_split(line, fields);
	for (size_t i = 0; i < count; i++)
		values[i] = fields[i].bytes;
	array_each(binding, type->bindings)
		place_fields(binding, fields, count);
	shape_learn(&type->shape, line->body, fields, count);
}

static void read_field(const struct wanted_field *wanted, struct text value, struct field *field)
{
	uint64_t number;

	field->type = FIELD_TEXT;
	field->bytes = value;
	if (wanted->bare_hex && !text_starts(value, "0x")) {
		if (text_take_u64(&value, 16, &number) && !value.size)
			*field = (struct field){ .type = FIELD_HEX, .number = number };
	} else {
		text_field_parse(field);
	}
}

static void call_subscribers(struct text_decoder *decoder, struct event_type *type,
			     const struct text_line *line)
{
	struct text values[LINE_MAX_FIELDS];
	struct hit hit;

	hit.system = NULL;
	hit.time_ns = decoder->time_ns;
	hit.cpu = line->cpu;
	hit.context = line->context;
	hit.current = thread_of(decoder, line);
	hit.line = line->body;
	hit.format = (struct text){ 0 };
	split(type, line, values);
	array_each(binding, type->bindings) {
		for (size_t i = 0; i < binding->field_count; i++)
			if (binding->places[i] == LINE_MAX_FIELDS)
				hit.fields[i].type = FIELD_NULL;
			else
				read_field(&binding->subscription->fields[i],
					   values[binding->places[i]], &hit.fields[i]);
		binding->subscription->handle(binding->subscription->state, &hit);
	}
}

static void emit_record(struct text_decoder *decoder, const struct event_type *type,
			const struct text_line *line)
{
	struct field fields[LINE_MAX_FIELDS];
	struct event event = { EVENT_RECORD, decoder->time_ns,
			       .owner = owner_with_pid(thread_of(decoder, line)) };

	event.record = (struct record){ type->key, line->raw_time, line->cpu, fields,
					text_line_fields(line, fields) };
	outlet_emit(decoder->outlet, &event);
}

/* A last line with no newline may be whole, or cut anywhere. */
static bool looks_cut(struct text_decoder *decoder, const struct text_line *line)
{
	const struct event_type *type = line->event.size ? type_of(decoder, line) : NULL;
	struct field fields[LINE_MAX_FIELDS];
	size_t count = text_line_fields(line, fields);

	return !type || !count || count < type->field_count ||
	       (fields[count - 1].type == FIELD_TEXT && !fields[count - 1].bytes.size);
}

static void take_event(struct text_decoder *decoder, const struct text_line *line)
{
	struct event_type *type = type_of(decoder, line);

	decoder->event_count++;
	decoder->time_ns = clock_time(decoder->clock, ftrace_ns(decoder->stream, line->raw_time));
	*cpu_time(decoder, line->cpu) = decoder->time_ns;
	decoder->late_count += decoder->time_ns < decoder->latest_ns - MAX_DISORDER_NS;
	decoder->latest_ns = MAX(decoder->latest_ns, decoder->time_ns);
	end_loss(decoder, decoder->time_ns);
	if (!type) {
		lose_line(decoder, "events past the limit of 8192 kinds");
		return;
	}
	type->count++;
	if (text_line_heads_stack(line)) {
		text_stacks_begin(&decoder->stacks, line, decoder->time_ns,
				  thread_of(decoder, line));
		return;
	}
	text_stacks_see_event(&decoder->stacks, line);
	if (outlet_wants(decoder->outlet, EVENT_RECORD))
		emit_record(decoder, type, line);
	if (type->bindings)
		call_subscribers(decoder, type, line);
}

/* Takes everything up to and including `marker`, and the number after it. */
static bool take_number_after(struct text *line, const char *marker, uint64_t *number)
{
	struct text rest = *line;

	if (!text_take_past(&rest, marker) || !text_take_u64(&rest, 10, number))
		return false;
	*line = rest;
	return true;
}

/* The kernel and trace-cmd each have their own ways to say that events were lost. */
static bool take_loss_report(struct text_decoder *decoder, struct text line)
{
	uint64_t cpu, kept, written, lost = 0;

	if (text_find(line, TRACECONV_COUNTS))
		return true;
	if (take_number_after(&line, "entries-written: ", &kept) &&
	    take_number_after(&line, "/", &written)) {
		decoder->promised_count = add_saturating(decoder->promised_count, kept);
		if (written > kept)
			outlet_loss(decoder->outlet, TIME_UNKNOWN, written - kept,
				    "the kernel's trace buffer overflowed");
		return true;
	}
	if (take_number_after(&line, "CPU:", &cpu) && text_find(line, "EVENTS")) {
		if (!take_number_after(&line, "[", &lost))
			take_number_after(&line, "LOST ", &lost);
		outlet_loss(decoder->outlet, TIME_UNKNOWN, lost,
			    "CPU %u: the kernel's trace buffer overflowed", (unsigned)cpu);
	} else if (!take_number_after(&line, "#### CPU ", &cpu)) {
		return false;
	}
	begin_loss(decoder, cpu % FTRACE_MAX_CPUS, *cpu_time(decoder, cpu % FTRACE_MAX_CPUS));
	return true;
}

/* Titles, prompts and stack traces are harmless; a line that held an event is not. */
static bool looks_damaged(struct text line)
{
	for (size_t i = 0; i < line.size; i++)
		if ((uint8_t)line.data[i] < ' ' && line.data[i] != '\t' && line.data[i] != '\033')
			return true;
	line = text_trim(line);
	return !text_starts(line, "#") && !text_starts(line, "=>") && !text_starts(line, "cpus=") &&
	       (text_find(line, "=") || text_find(line, "[0"));
}

static void take_line(struct text_decoder *decoder, struct text text, bool terminated)
{
	struct text_line line;

	/* A name that is cut short would be a wrong one. */
	if (decoder->stacks.open && terminated && text_stacks_take_frame(&decoder->stacks, text))
		return;
	text_stacks_end(&decoder->stacks);
	if (!text_line_parse(text, &line)) {
		if (take_loss_report(decoder, text) || !decoder->event_count)
			return;
		if (looks_damaged(text))
			lose_line(decoder, "lines that could not be understood");
		else if (!terminated && text_starts(text, " "))
			lose_line(decoder, "the last line is cut short");
	} else if (!terminated && looks_cut(decoder, &line)) {
		lose_line(decoder, "the last line is cut short");
	} else if (memchr(line.body.data, '\0', line.body.size)) {
		lose_line(decoder, "lines that could not be understood");
	} else if (!text_line_is_dummy(&line)) {
		take_event(decoder, &line);
	}
}

static void decode(struct decoder *base, int64_t time_ns, struct text data)
{
	struct text_decoder *decoder = text_decoder_of(base);
	bool terminated = text_ends(data, "\n");

	for (struct text line; text_take_line(&data, &line);)
		take_line(decoder, line, terminated || data.size);
	outlet_reach(decoder->outlet, decoder->time_ns);
}

static void interrupt(struct decoder *base)
{
	text_stacks_end(&text_decoder_of(base)->stacks);
	begin_loss(text_decoder_of(base), EVERY_CPU, text_decoder_of(base)->time_ns);
}

/* A loss may be told long after it began, so events stay in the sorter until they are needed. */
static void flush(struct decoder *base, int64_t time_ns)
{
	struct text_decoder *decoder = text_decoder_of(base);

	router_advance(decoder->router, MIN(time_ns, decoder->latest_ns));
}

static void finish(struct decoder *base)
{
	struct text_decoder *decoder = text_decoder_of(base);

	text_stacks_end(&decoder->stacks);
	if (decoder->promised_count > decoder->event_count)
		outlet_loss(decoder->outlet, TIME_UNKNOWN,
			    decoder->promised_count - decoder->event_count,
			    "the file has fewer events than its header counts");
	/* A cut in the last line accounts for them. */
	if (decoder->promised_count > decoder->event_count && decoder->lost_from_ns == TIME_UNKNOWN)
		router_lose(decoder->router, EVERY_CPU, TIME_UNKNOWN, TIME_UNKNOWN);
	if (decoder->late_count)
		outlet_loss(decoder->outlet, TIME_UNKNOWN, decoder->late_count,
			    "events are earlier than those before them, which spoils the figures; "
			    "is this several traces in one file?");
	for (ptrdiff_t i = 0; i < shlen(decoder->types); i++)
		outlet_tally(decoder->outlet, decoder->types[i].name, decoder->types[i].count,
			     decoder->types[i].bindings ||
				     text_is(decoder->types[i].name, KERNEL_STACK_EVENT));
	flush(base, TIME_LIMIT);
}

static void close_decoder(struct decoder *base)
{
	struct text_decoder *decoder = text_decoder_of(base);

	for (ptrdiff_t i = 0; i < shlen(decoder->types); i++)
		arrfree(decoder->types[i].bindings);
	shfree(decoder->types);
	arrfree(decoder->cpu_times_ns);
	text_stacks_free(&decoder->stacks);
	router_free(decoder->router);
	free(decoder);
}

struct decoder *text_decoder_new(const struct context *context, const struct stream *stream,
				 const struct outlet *outlet)
{
	struct text_decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->decoder = (struct decoder){ decode, interrupt, flush, finish, close_decoder };
	decoder->stream = stream;
	decoder->outlet = outlet;
	decoder->clock = outlet_clock(outlet, stream->clock);
	decoder->router = tracepoints_open(context, outlet, stream->layout);
	decoder->stacks.router = decoder->router;
	decoder->lost_from_ns = TIME_UNKNOWN;
	return &decoder->decoder;
}
