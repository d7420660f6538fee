#include <stdio.h>

#include "source/perfetto/clocks.h"
#include "source/perfetto/counters.h"
#include "source/perfetto/ftrace.h"
#include "source/perfetto/ftrace_schema.h"

enum { MAX_RAILS = 4096 };

struct figure {
	uint32_t number; /* by which the trace knows it */
	const char *name, *unit, *quantity;
	double scale;
};

static uint32_t define(struct translation *translation, enum track_type type,
		       const struct figure *figure)
{
	struct track_definition definition = {
		{ type, 0, PID_UNKNOWN, PID_UNKNOWN,
		  translation_string(translation, figure->name) },
		translation_string(translation, figure->unit),
		translation_string(translation, empty_if_null(figure->quantity)),
		.method = translation_string(translation, "polled by Perfetto"),
		.scale = figure->scale,
	};
	uint32_t track = translation_track(translation, definition.identity);

	*translation_definition(translation, track) = definition;
	return track;
}

static void read_rail(struct perfetto_reader *reader, struct text descriptor)
{
	enum { INDEX = 1, NAME, FIELDS };
	struct wire_field fields[FIELDS];
	char name[160];
	uint32_t track;

	wire_read(descriptor, fields);
	snprintf(name, sizeof(name), "power.%.*s", TEXT_ARGS(text_head(fields[NAME].bytes, 128)));
	/* A rail counts microjoules. */
	track = define(reader->translation, TRACK_OF_TOTALS,
		       &(struct figure){ 0, name, "W", "power", 1e-6 });
	translation_definition(reader->translation, track)->engine =
		reader_name(reader, fields[NAME]);
	if (hmlen(reader->rails) < MAX_RAILS)
		hmput(reader->rails, fields[INDEX].value, track);
}

void counters_read_rails(struct perfetto_reader *reader, struct text rails)
{
	enum { DESCRIPTORS = 1, READINGS };
	enum { INDEX = 1, TIME_MS, ENERGY, FIELDS };
	struct wire_field fields[FIELDS];

	wire_each(descriptor, rails, DESCRIPTORS)
		read_rail(reader, descriptor.bytes);
	wire_each(reading, rails, READINGS) {
		int64_t time_ns = reader->time_ns;
		uint32_t track;

		wire_read(reading.bytes, fields);
		track = hmget(reader->rails, fields[INDEX].value);
		if (fields[TIME_MS].number)
			time_ns = trace_clocks_convert(reader->clocks, 0,
						       fields[TIME_MS].value * NS_PER_MS, NULL);
		if (track && time_ns != TIME_UNKNOWN)
			translation_put_value(reader->translation, track, time_ns,
					      (double)fields[ENERGY].value);
		else
			translation_lose(reader->translation, 1,
					 "readings of power rails that the trace does not name");
	}
}

static void put_figure(struct perfetto_reader *reader, const struct figure *figure, double value)
{
	translation_put_value(reader->translation,
			      define(reader->translation, TRACK_OF_LEVELS, figure), reader->time_ns,
			      value);
}

void counters_read_battery(struct perfetto_reader *reader, struct text battery)
{
	static const struct figure figures[] = {
		{ 1, "battery.charge", "Ah", NULL, 1e-6 },
		{ 2, "battery.capacity", "%", NULL, 1 },
		{ 3, "battery.current", "A", "current", 1e-6 },
		{ 7, "battery.voltage", "V", "voltage", 1e-6 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		wire_each(field, battery, figures[i].number)
			put_figure(reader, &figures[i], wire_real(field));
}

static bool read_memory(struct perfetto_reader *reader, const struct wire_field *parts)
{
	enum { KEY = 1, VALUE };
	static const struct figure figures[] = {
		{ 1, "memory.total", "bytes", NULL, KIB },
		{ 2, "memory.free", "bytes", NULL, KIB },
		{ 3, "memory.available", "bytes", NULL, KIB },
	};

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		if (parts[KEY].value == figures[i].number) {
			put_figure(reader, &figures[i], wire_real(parts[VALUE]));
			return true;
		}
	}
	return false;
}

static struct wire_field number(uint64_t value)
{
	return (struct wire_field){ 1, WIRE_VARINT, value };
}

static struct wire_field zone_number(struct text name)
{
	uint64_t id = 0;

	if (text_take(&name, "thermal_zone"))
		text_take_u64(&name, 10, &id);
	return number(id);
}

#define PUT_LIKE(reader, event, ...)                                                               \
	kernel_events_put_like(reader, event, (const struct wire_field[]){ { 0 }, __VA_ARGS__ },   \
			       sizeof((struct wire_field[]){ { 0 }, __VA_ARGS__ }) /               \
				       sizeof(struct wire_field))

/* Clocks and heat go the way of their tracepoints, and so get the same names and meanings. */
bool counters_read_system(struct perfetto_reader *reader, struct text stats)
{
	enum { MEMORY = 1, DEVFREQ = 10, CPU_KHZ = 11, THERMAL_ZONE = 15, GPU_MHZ = 17 };
	enum { NAME = 1, VALUE, ZONE_TYPE, PARTS };
	struct cursor fields = { stats };
	uint64_t cpu = 0, gpu = 0;
	bool used = false;

	for (struct wire_field field; wire_next(&fields, &field);) {
		struct wire_field parts[PARTS], none = { 0 };

		wire_read(field.bytes, parts);
		cpu += field.number == CPU_KHZ;
		gpu += field.number == GPU_MHZ;
		if (field.number == CPU_KHZ && field.value)
			PUT_LIKE(reader, FTRACE_CPU_FREQUENCY, field, number(cpu - 1));
		else if (field.number == GPU_MHZ)
			PUT_LIKE(reader, FTRACE_GPU_FREQUENCY, number(gpu - 1),
				 number(field.value * 1000));
		else if (field.number == DEVFREQ)
			PUT_LIKE(reader, FTRACE_DEVFREQ_FREQUENCY, parts[NAME], parts[VALUE]);
		else if (field.number == THERMAL_ZONE)
			PUT_LIKE(reader, FTRACE_THERMAL_TEMPERATURE, zone_number(parts[NAME].bytes),
				 number(parts[VALUE].value * 1000), none, parts[ZONE_TYPE]);
		else if (field.number != MEMORY || !read_memory(reader, parts))
			continue;
		used = true;
	}
	return used;
}
