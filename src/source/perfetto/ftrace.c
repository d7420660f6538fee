#include <stdio.h>

#include "source/perfetto/ftrace.h"
#include "source/perfetto/ftrace_schema.h"
#include "source/perfetto/sequences.h"
#include "timeline/system_event.h"

enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENTS,
	BUNDLE_AFTER_LOSS,
	BUNDLE_COMPACT,
	BUNDLE_CLOCK,
	BUNDLE_CLOCK_READING,
	BUNDLE_BOOT_READING,
	BUNDLE_DESCRIPTORS = 11,
	BUNDLE_FIELDS,
};
enum { BUNDLE_CLOCK_MONOTONIC_RAW = 4 };
enum { EVENT_TIME = 1, EVENT_THREAD_ID = 2, EVENT_FLAGS = 5 };
enum { MAX_TYPES = 4096, MAX_COMPACT_NAMES = 65536 };

struct event_type {
	uint64_t key;  /* its number; for a generic one, its name << 32 */
	uint32_t kind; /* 0 if it is only counted */
	uint32_t name;
	size_t field_count;
	/* Bits, by a field's place. */
	uint32_t addresses, symbols;
	uint8_t places[TRANSLATED_MAX_FIELDS + 1]; /* + 1, by a field's number; 0 leaves it out */
};

struct bundled_cpu {
	bool seen;
	bool interrupted;
	int64_t first_ns, last_ns;
};

struct kernel_events {
	struct event_type *types;
	struct bundled_cpu *cpus;
	struct buffer fields;
	uint32_t *names; /* of a compact bundle */

	/* Of the bundle that is being read. */
	uint32_t cpu;
	uint32_t clock;
	uint64_t offset_ns;
	int64_t first_ns, last_ns;
};

struct kernel_events *kernel_events_new(void)
{
	return xcalloc(1, sizeof(struct kernel_events));
}

void kernel_events_free(struct kernel_events *events)
{
	hmfree(events->types);
	arrfree(events->cpus);
	arrfree(events->names);
	buffer_free(&events->fields);
	free(events);
}

/* A type that is being put together. */
struct draft {
	struct event_type type;
	uint32_t names[TRANSLATED_MAX_FIELDS];
};

static void add_field(struct perfetto_reader *reader, struct draft *draft, uint64_t number,
		      struct text name, bool is_unsigned)
{
	struct event_type *type = &draft->type;

	if (number > TRANSLATED_MAX_FIELDS || type->field_count == TRANSLATED_MAX_FIELDS)
		return;
	type->symbols |= (uint32_t)text_take(&name, "@") << type->field_count;
	type->addresses |= (uint32_t)(text_take(&name, "*") || is_unsigned) << type->field_count;
	draft->names[type->field_count++] = translation_name(reader->translation, name);
	type->places[number] = type->field_count;
}

/* NULL past the limit. With no system, it is only counted. */
static const struct event_type *add_type(struct perfetto_reader *reader, struct draft *draft,
					 const struct text *system)
{
	struct translation *translation = reader->translation;
	struct kernel_events *events = reader->kernel_events;
	/* The letters that the kernel's own description would give, and the translator looks for.
	 */
	const char *states = reader->old_kernel ? "{ 64, \"x\" }, { 512, \"P\" }" : "{ 64, \"P\" }";
	const char *format = draft->type.key == FTRACE_SCHED_SWITCH ? states : "";

	if (hmlen(events->types) == MAX_TYPES)
		return NULL;
	if (system)
		draft->type.kind = translation_kind(translation, draft->type.name,
						    translation_name(translation, *system),
						    translation_string(translation, format),
						    draft->names, draft->type.field_count);
	hmputs(events->types, draft->type);
	return hmgetp(events->types, draft->type.key);
}

static const struct event_type *numbered_type(struct perfetto_reader *reader, uint64_t number)
{
	const struct event_type *known = hmgetp_null(reader->kernel_events->types, number);
	const struct ftrace_schema *schema = known ? NULL : ftrace_schema_of(number);
	struct text names, name, system;
	struct draft draft;
	char unnamed[48];

	if (known)
		return known;
	snprintf(unnamed, sizeof(unnamed), "kernel event number %u", (unsigned)number);
	draft = (struct draft){ { number,
				  .name = translation_string(reader->translation,
							     schema ? schema->name : unnamed) } };
	if (!schema || !schema->system)
		return add_type(reader, &draft, NULL);
	names = text_of(schema->fields);
	for (uint32_t field = 1; text_take_word(&names, &name); field++)
		if (!text_is(name, "-"))
			add_field(reader, &draft, field, name, false);
	system = text_of(schema->system);
	return add_type(reader, &draft, &system);
}

/* Newer traces describe each event that has no schema once, as a message type. */
static void read_descriptor(struct perfetto_reader *reader, struct text descriptor)
{
	enum { NUMBER = 1, MESSAGE, SYSTEM, FIELDS };
	enum { MESSAGE_NAME = 1, MESSAGE_FIELDS };
	enum { FIELD_NAME = 1, FIELD_NUMBER = 3, FIELD_TYPE = 5, FIELD_FIELDS, TYPE_UINT64 = 4 };
	struct wire_field parts[FIELDS], field[FIELD_FIELDS];
	struct draft draft;

	wire_read(descriptor, parts);
	draft = (struct draft){ { (uint32_t)parts[NUMBER].value } };
	if (hmgetp_null(reader->kernel_events->types, draft.type.key))
		return;
	draft.type.name = reader_name(reader, wire_get(parts[MESSAGE].bytes, MESSAGE_NAME));
	wire_each(described, parts[MESSAGE].bytes, MESSAGE_FIELDS) {
		wire_read(described.bytes, field);
		add_field(reader, &draft, field[FIELD_NUMBER].value, field[FIELD_NAME].bytes,
			  field[FIELD_TYPE].value == TYPE_UINT64);
	}
	add_type(reader, &draft, &parts[SYSTEM].bytes);
}

/* Older ones name every field of every such event. This numbers them in their order. */
static const struct event_type *read_generic(struct perfetto_reader *reader, struct text event,
					     struct wire_field *fields)
{
	enum { NAME = 1, FIELDS };
	enum { TEXT = 3, SIGNED, UNSIGNED, PARTS };
	uint32_t name = reader_name(reader, wire_get(event, NAME));
	struct draft draft = { { (uint64_t)name << 32, .name = name } };
	const struct event_type *known = hmgetp_null(reader->kernel_events->types, draft.type.key);
	struct text system = text_of("");
	size_t number = 0;

	memset(fields, 0, (TRANSLATED_MAX_FIELDS + 1) * sizeof(*fields));
	wire_each(field, event, FIELDS) {
		struct wire_field parts[PARTS];

		if (++number > TRANSLATED_MAX_FIELDS)
			break;
		wire_read(field.bytes, parts);
		fields[number] = parts[parts[TEXT].number     ? TEXT
				       : parts[SIGNED].number ? SIGNED
							      : UNSIGNED];
		if (!known)
			add_field(reader, &draft, number, parts[NAME].bytes,
				  parts[UNSIGNED].number);
	}
	return known ?: add_type(reader, &draft, &system);
}

static void put_field(struct perfetto_reader *reader, const struct event_type *type, size_t place,
		      struct wire_field field)
{
	struct buffer *out = &reader->kernel_events->fields;
	uint32_t symbol = type->symbols >> place & 1
				  ? sequence_lookup(reader, INTERNED_KERNEL_SYMBOLS, field.value)
				  : 0;

	if (!field.number) {
		buffer_putc(out, FIELD_NULL);
	} else if (symbol || field.type == WIRE_SIZED) {
		buffer_putc(out, FIELD_TEXT);
		buffer_put_delimited(out,
				     symbol ? text_of(translation_text(reader->translation, symbol))
					    : text_until_nul(field.bytes));
	} else {
		buffer_putc(out, (type->addresses | type->symbols) >> place & 1 ? FIELD_UNSIGNED
										: FIELD_SIGNED);
		buffer_put_varint(out, field.value);
	}
}

/* `header` has the event's CPU, its thread + 1 and its flags + 1. */
static void put_hit(struct perfetto_reader *reader, const struct event_type *type, int64_t time_ns,
		    const uint64_t header[3], const struct wire_field *fields, size_t count)
{
	struct buffer *out = &reader->kernel_events->fields;
	size_t numbers[TRANSLATED_MAX_FIELDS] = { 0 };

	if (!type || !type->kind) {
		if (type)
			translation_tally(reader->translation, type->name, false);
		else
			translation_lose(reader->translation, 1,
					 "kernel events past the limit of 4096 kinds");
		return;
	}
	for (size_t number = 1; number < count; number++)
		if (type->places[number])
			numbers[type->places[number] - 1] = number;
	out->size = 0;
	for (size_t place = 0; place < type->field_count; place++)
		put_field(reader, type, place, fields[numbers[place]]);
	translation_put(reader->translation, time_ns, ENTRY_HIT,
			NUMBERS(type->kind, header[0], header[1], header[2]), buffer_text(out));
}

void kernel_events_put_like(struct perfetto_reader *reader, uint32_t number,
			    const struct wire_field *fields, size_t count)
{
	put_hit(reader, numbered_type(reader, number), reader->time_ns, (uint64_t[3]){ 0 }, fields,
		count);
}

static int64_t time_of(struct perfetto_reader *reader, uint64_t reading)
{
	struct kernel_events *events = reader->kernel_events;
	int64_t time_ns = trace_clocks_convert(reader->clocks, events->clock,
					       reading + events->offset_ns, NULL);

	if (time_ns == TIME_UNKNOWN)
		time_ns = time_clamp(reading);
	events->first_ns = MIN(events->first_ns, time_ns);
	events->last_ns = MAX(events->last_ns, time_ns);
	return time_ns;
}

static bool read_event(struct perfetto_reader *reader, struct text bytes)
{
	struct wire_field fields[TRANSLATED_MAX_FIELDS + 1], own = { 0 };
	uint64_t header[3] = { reader->kernel_events->cpu }, reading = 0;
	struct cursor event = { bytes };
	const struct event_type *type;

	for (struct wire_field field; wire_next(&event, &field);) {
		if (field.number == EVENT_TIME)
			reading = field.value;
		else if (field.number == EVENT_THREAD_ID)
			header[1] = wire_id(field) + 1;
		else if (field.number == EVENT_FLAGS)
			header[2] = (uint8_t)field.value + 1;
		else
			own = field;
	}
	if (event.overrun || !own.number)
		return !event.overrun;
	if (own.number == FTRACE_GENERIC)
		type = read_generic(reader, own.bytes, fields);
	else if (wire_read(own.bytes, fields))
		type = numbered_type(reader, own.number);
	else
		return false;
	put_hit(reader, type, time_of(reader, reading), header, fields, ARRAY_SIZE(fields));
	return true;
}

static uint32_t compact_name(const struct kernel_events *events, uint64_t index)
{
	return index < arrlenu(events->names) ? events->names[index] : 0;
}

/* Parallel arrays, of which the first holds the steps between times. */
static bool read_compact(struct perfetto_reader *reader, enum entry_type entry,
			 const struct wire_field *arrays, const uint8_t order[6])
{
	enum { STEP, ID, PRIORITY, NAME, EXTRA, FLAGS, COLUMNS };
	const struct event_type *type = numbered_type(
		reader, entry == ENTRY_SWITCH ? FTRACE_SCHED_SWITCH : FTRACE_SCHED_WAKING);
	struct kernel_events *events = reader->kernel_events;
	struct cursor columns[COLUMNS];
	uint64_t reading = 0;

	for (size_t i = 0; i < COLUMNS; i++)
		columns[i] = (struct cursor){ arrays[order[i]].bytes };
	while (type && columns[STEP].rest.size) {
		uint64_t row[COLUMNS];
		bool overrun = false;

		for (size_t i = 0; i < FLAGS; i++) {
			row[i] = cursor_varint(&columns[i]);
			overrun |= columns[i].overrun;
		}
		if (overrun)
			return false;
		row[FLAGS] = columns[FLAGS].rest.size ? cursor_varint(&columns[FLAGS]) + 1 : 0;
		reading += row[STEP];
		translation_put(reader->translation, time_of(reader, reading), entry,
				NUMBERS(type->kind, events->cpu, row[ID], row[PRIORITY],
					compact_name(events, row[NAME]), row[EXTRA], row[FLAGS]),
				NO_BYTES);
	}
	return true;
}

static bool read_compact_sched(struct perfetto_reader *reader, struct text compact)
{
	enum { NAMES = 5, ARRAYS = 13 };
	static const uint8_t of_wakings[] = { 7, 8, 10, 11, 9, 12 };
	static const uint8_t of_switches[] = { 1, 3, 4, 6, 2, 0 };
	struct kernel_events *events = reader->kernel_events;
	struct wire_field arrays[ARRAYS];

	arrfree(events->names);
	wire_each(name, compact, NAMES)
		if (arrlen(events->names) < MAX_COMPACT_NAMES)
			arrput(events->names, reader_name(reader, name));
	/* A wake-up that has the time of a switch came before it. */
	return wire_read(compact, arrays) &&
	       read_compact(reader, ENTRY_WAKING, arrays, of_wakings) &&
	       read_compact(reader, ENTRY_SWITCH, arrays, of_switches);
}

static void put_loss(struct perfetto_reader *reader, size_t cpu, int64_t from_ns, int64_t to_ns)
{
	if (to_ns > from_ns)
		translation_put(reader->translation, from_ns, ENTRY_LOST,
				NUMBERS(cpu, (uint64_t)to_ns - from_ns), NO_BYTES);
}

static void follow_cpu(struct perfetto_reader *reader, bool after_loss)
{
	struct kernel_events *events = reader->kernel_events;
	struct bundled_cpu *cpu = array_slot(events->cpus, events->cpu);

	/* The first page is marked if the buffer was cleared, which loses nothing of the trace. */
	if (after_loss && cpu->seen)
		translation_lose(reader->translation, 0, "the kernel's trace buffer overflowed");
	cpu->interrupted |= after_loss;
	if (events->first_ns > events->last_ns)
		return;
	if (cpu->interrupted && cpu->seen)
		put_loss(reader, events->cpu, cpu->last_ns, events->first_ns);
	*cpu = (struct bundled_cpu){ true, false, cpu->seen ? cpu->first_ns : events->first_ns,
				     events->last_ns };
}

void kernel_events_read_bundle(struct perfetto_reader *reader, struct text bundle)
{
	struct kernel_events *events = reader->kernel_events;
	struct wire_field fields[BUNDLE_FIELDS];
	bool sound = true;

	if (!wire_read(bundle, fields) || fields[BUNDLE_CPU].value >= SYSTEM_MAX_CPUS) {
		reader_damaged(reader);
		kernel_events_interrupt(events);
		return;
	}
	reader->sequence->has_kernel_events = true;
	events->cpu = fields[BUNDLE_CPU].value;
	events->clock = fields[BUNDLE_CLOCK].value == BUNDLE_CLOCK_MONOTONIC_RAW
				? CLOCK_ID_MONOTONIC_RAW
				: 0;
	events->offset_ns = events->clock ? 0
					  : fields[BUNDLE_BOOT_READING].value -
						    fields[BUNDLE_CLOCK_READING].value;
	events->first_ns = INT64_MAX;
	events->last_ns = INT64_MIN;
	if (fields[BUNDLE_DESCRIPTORS].number)
		wire_each(descriptor, bundle, BUNDLE_DESCRIPTORS)
			read_descriptor(reader, descriptor.bytes);
	wire_each(event, bundle, BUNDLE_EVENTS)
		sound &= read_event(reader, event.bytes);
	if (fields[BUNDLE_COMPACT].number)
		sound &= read_compact_sched(reader, fields[BUNDLE_COMPACT].bytes);
	follow_cpu(reader, fields[BUNDLE_AFTER_LOSS].value);
	if (sound)
		return;
	reader_damaged(reader);
	put_loss(reader, events->cpu, events->first_ns, events->last_ns);
	events->cpus[events->cpu].interrupted = true;
}

void kernel_events_interrupt(struct kernel_events *events)
{
	array_each(cpu, events->cpus)
		cpu->interrupted = true;
}

void kernel_events_finish(struct perfetto_reader *reader)
{
	const struct bundled_cpu *cpus = reader->kernel_events->cpus;
	int64_t start_ns = translation_start(reader->translation);

	array_each(cpu, cpus) {
		/* What a ring has kept of each CPU starts at a time of its own. */
		if (cpu->seen && reader->ring_wrapped)
			put_loss(reader, cpu - cpus, start_ns, cpu->first_ns);
		if (cpu->seen && cpu->interrupted)
			put_loss(reader, cpu - cpus, cpu->last_ns, TIME_LIMIT);
	}
}
