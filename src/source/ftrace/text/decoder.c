/* Turns the lines of a text trace into records, hits and losses. */
#include "source/ftrace/encoding.h"
#include "source/ftrace/ftrace.h"
#include "source/ftrace/text/line.h"
#include "source/tracepoints/router.h"

/* trace_pipe merges the CPUs only as far as they have written. */
#define MAX_DISORDER_NS (100 * NS_PER_MS)

enum { MAX_EVENT_TYPES = 8192, RECENT_TYPES = 64 };

struct event_type {
	char *key;
	struct text name;
	const struct subscription **subscriptions;
	size_t field_count; /* in its first line */
};

struct text_decoder {
	struct decoder decoder;
	const struct stream *stream;
	const struct outlet *outlet;
	const struct clock *clock;
	struct router *router;
	struct event_type *types;
	uint32_t recent[RECENT_TYPES]; /* indices of `types`, by a cheap hash */

	int64_t time_ns;       /* of the last event */
	int64_t *cpu_times_ns; /* likewise */
	int64_t blind_from_ns; /* TIME_UNKNOWN unless a loss lasts until the next event */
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

static void go_blind(struct text_decoder *decoder, int64_t from_ns)
{
	if (decoder->blind_from_ns == TIME_UNKNOWN || from_ns < decoder->blind_from_ns)
		decoder->blind_from_ns = from_ns;
}

static void lose_line(struct text_decoder *decoder, const char *reason)
{
	outlet_loss(decoder->outlet, TIME_UNKNOWN, 1, "%s", reason);
	go_blind(decoder, decoder->time_ns - 1);
}

static struct event_type *type_of(struct text_decoder *decoder, const struct text_line *line)
{
	struct text name = line->event.size ? line->event : text_of("function");
	uint32_t *recent =
		&decoder->recent[(name.size * 7 + name.data[name.size - 1]) % RECENT_TYPES];
	struct field fields[LINE_MAX_FIELDS];
	char *key;

	if (*recent < shlenu(decoder->types) && text_same(decoder->types[*recent].name, name))
		return &decoder->types[*recent];
	key = (char *)outlet_intern(decoder->outlet, name);
	if (shgeti(decoder->types, key) < 0) {
		struct event_type added = { key, text_of(key), NULL,
					    text_line_fields(line, fields) };

		if (shlen(decoder->types) == MAX_EVENT_TYPES)
			return NULL;
		added.subscriptions = router_match(decoder->router, key);
		shputs(decoder->types, added);
	}
	*recent = shgeti(decoder->types, key);
	return &decoder->types[*recent];
}

static struct owner owner_of(const struct text_decoder *decoder, const struct text_line *line)
{
	struct text name;
	struct owner owner = text_line_owner(line, &name);

	owner.name = name.size ? outlet_intern(decoder->outlet, name) : NULL;
	return owner;
}

static struct field pick(const struct wanted_field *wanted, const struct field *fields,
			 size_t count)
{
	struct text label = text_of(wanted->label ? wanted->label : wanted->name);

	for (size_t i = 0; i < count; i++) {
		struct field field = fields[i];
		struct buffer digits = { 0 };
		struct text rest;
		uint64_t number;

		if (!text_same(field.name, label))
			continue;
		if (!wanted->bare_hex || (field.type != FIELD_TEXT && field.type != FIELD_UNSIGNED))
			return field;
		/* Hexadecimal without letters was taken for decimal. */
		if (field.type == FIELD_UNSIGNED)
			buffer_put_decimal(&digits, field.number);
		rest = digits.size ? buffer_text(&digits) : field.bytes;
		if (text_take_u64(&rest, 16, &number) && !rest.size)
			field = (struct field){ label, FIELD_HEX, .number = number };
		buffer_free(&digits);
		return field;
	}
	return (struct field){ 0 };
}

static void call(struct text_decoder *decoder, const struct subscription *subscription,
		 const struct text_line *line)
{
	struct hit hit = { NULL, decoder->time_ns, owner_of(decoder, line), .line = line->body };
	struct field fields[LINE_MAX_FIELDS];
	size_t count = text_line_fields(line, fields);

	for (size_t i = 0; i < HIT_MAX_FIELDS && subscription->fields[i].name; i++)
		hit.fields[i] = pick(&subscription->fields[i], fields, count);
	subscription->handle(subscription->state, &hit);
}

static void emit_record(struct text_decoder *decoder, const struct event_type *type,
			const struct text_line *line)
{
	struct field fields[LINE_MAX_FIELDS];
	struct event event = { EVENT_RECORD, decoder->time_ns, .owner = owner_of(decoder, line) };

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
	const struct event_type *type = type_of(decoder, line);

	decoder->event_count++;
	decoder->time_ns = clock_time(decoder->clock, ftrace_ns(decoder->stream, line->raw_time));
	*cpu_time(decoder, line->cpu) = decoder->time_ns;
	decoder->late_count += decoder->time_ns < decoder->latest_ns - MAX_DISORDER_NS;
	decoder->latest_ns = MAX(decoder->latest_ns, decoder->time_ns);
	if (decoder->blind_from_ns != TIME_UNKNOWN)
		router_lose(decoder->router, decoder->blind_from_ns, decoder->time_ns);
	decoder->blind_from_ns = TIME_UNKNOWN;
	if (!type) {
		lose_line(decoder, "events past the limit of 8192 kinds");
		return;
	}
	if (outlet_wants(decoder->outlet, EVENT_RECORD))
		emit_record(decoder, type, line);
	array_each(subscription, type->subscriptions)
		if (subscription_is_awake(*subscription))
			call(decoder, *subscription, line);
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
	go_blind(decoder, *cpu_time(decoder, cpu % FTRACE_MAX_CPUS));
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
	} else {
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
	go_blind(text_decoder_of(base), text_decoder_of(base)->time_ns);
}

static void finish(struct decoder *base)
{
	struct text_decoder *decoder = text_decoder_of(base);

	if (decoder->promised_count > decoder->event_count)
		outlet_loss(decoder->outlet, TIME_UNKNOWN,
			    decoder->promised_count - decoder->event_count,
			    "the file has fewer events than its header counts");
	/* A cut in the last line accounts for them. */
	if (decoder->promised_count > decoder->event_count &&
	    decoder->blind_from_ns == TIME_UNKNOWN)
		router_lose(decoder->router, TIME_UNKNOWN, TIME_UNKNOWN);
	if (decoder->late_count)
		outlet_loss(decoder->outlet, TIME_UNKNOWN, decoder->late_count,
			    "events are earlier than those before them, which spoils the figures; "
			    "is this several traces in one file?");
	router_settle(decoder->router, TIME_LIMIT);
}

static void close_decoder(struct decoder *base)
{
	struct text_decoder *decoder = text_decoder_of(base);

	for (ptrdiff_t i = 0; i < shlen(decoder->types); i++)
		arrfree(decoder->types[i].subscriptions);
	shfree(decoder->types);
	arrfree(decoder->cpu_times_ns);
	router_free(decoder->router);
	free(decoder);
}

struct decoder *text_decoder_new(const struct context *context, const struct stream *stream,
				 const struct outlet *outlet)
{
	struct text_decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->decoder =
		(struct decoder){ decode, interrupt, .finish = finish, .close = close_decoder };
	decoder->stream = stream;
	decoder->outlet = outlet;
	decoder->clock = outlet_clock(outlet, stream->clock);
	decoder->router = router_new(context, outlet, text_of(""));
	decoder->blind_from_ns = TIME_UNKNOWN;
	return &decoder->decoder;
}
