/* The fields of a tegrastats line come and go, in any order, so each is known by its shape. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "source/text_logs/tegrastats.h"

#define MHZ 1e6
#define HIGHEST_POSSIBLE_LOAD 105
#define SENSOR_OFF (-256)

enum { NAME_SIZE = 40, NO_CORE = -1, MAX_UNITS = 64 };

struct measure {
	const char *quantity;
	const char *unit;
};

static const struct measure load = { "load", "%" }, frequency = { "frequency", "Hz" },
			    temperature = { "temperature", "C" }, power = { "power", "W" },
			    memory = { "memory", "bytes" };

/* "off" means a load of 0, but only for an engine whose load is printed when it is on. */
struct off_spell {
	const struct series *key;
	bool has_load;
	uint64_t lines;
	int64_t first_ns;
	int64_t last_ns;
};

struct log_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	int64_t time_ns;
	double gpu_mhz; /* the highest of this line's clusters; -1 if there was none */
	struct off_spell *off;
};

static const struct series *series_of(const struct log_decoder *decoder, struct text engine,
				      struct measure measure, int core, double peak)
{
	char engine_name[NAME_SIZE], name[2 * NAME_SIZE], number[16];
	struct series series = {
		.name = name,
		.kind = SERIES_LEVEL,
		.engine = text_copy(engine, engine_name, NAME_SIZE),
		.quantity = measure.quantity,
		.unit = measure.unit,
		.method = "tegrastats log",
		.peak = peak,
		.aggregate = core == NO_CORE && text_is(engine, "CPU") && measure.unit == load.unit,
	};

	snprintf(name, sizeof(name), "%s.%s", engine_name, measure.quantity);
	to_lower_case(name);
	snprintf(number, sizeof(number), "%d", core);
	if (core != NO_CORE)
		series.labels[0] = (struct label){ "core", number };
	return outlet_series(decoder->outlet, series);
}

static void put(const struct log_decoder *decoder, const struct series *series, double value,
		const char *reason)
{
	outlet_sample(decoder->outlet, decoder->time_ns,
		      (struct sample){ series, TIME_UNKNOWN, reason ? NAN : value, reason });
}

static void put_load(struct log_decoder *decoder, struct text engine, int core, double percent)
{
	const struct series *series = series_of(decoder, engine, load, core, 0);
	struct off_spell *off = hmgetp_null(decoder->off, series);
	char reason[64];

	for (uint64_t i = 0; off && i < off->lines; i++)
		outlet_sample(decoder->outlet,
			      off->first_ns +
				      (off->last_ns - off->first_ns) / MAX(off->lines - 1, 1) * i,
			      (struct sample){ series, TIME_UNKNOWN, 0 });
	hmputs(decoder->off, ((struct off_spell){ series, true }));
	if (percent >= 0 && percent <= HIGHEST_POSSIBLE_LOAD) {
		put(decoder, series, percent, NULL);
		return;
	}
	snprintf(reason, sizeof(reason), "the log says %g%%", percent);
	outlet_sample(decoder->outlet, decoder->time_ns,
		      (struct sample){ series, TIME_UNKNOWN, NAN, reason, true });
}

static void put_off(struct log_decoder *decoder, struct text engine)
{
	const struct series *series = series_of(decoder, engine, load, NO_CORE, 0);
	struct off_spell off = hmgets(decoder->off, series);

	if (off.has_load) {
		put(decoder, series, 0, NULL);
		return;
	}
	off.key = series;
	off.first_ns = off.lines++ ? off.first_ns : decoder->time_ns;
	off.last_ns = MAX(off.first_ns, decoder->time_ns);
	hmputs(decoder->off, off);
}

static void put_clock(struct log_decoder *decoder, struct text engine, int core, double mhz)
{
	put(decoder, series_of(decoder, engine, frequency, core, 0), mhz * MHZ,
	    mhz ? NULL : "the clock is gated");
}

/* "917" or "[917,917]", each number followed by `suffix`. */
static size_t take_numbers(struct text *rest, const char *suffix, double *numbers)
{
	struct text text = *rest;
	bool list = text_take(&text, "[");
	size_t count = 0;

	do {
		if (count == MAX_UNITS || !text_take_real(&text, &numbers[count++]) ||
		    !text_take(&text, suffix))
			return 0;
	} while (list && text_take(&text, ","));
	if (list && !text_take(&text, "]"))
		return 0;
	*rest = text;
	return count;
}

static void lose_field(const struct log_decoder *decoder)
{
	outlet_loss(decoder->outlet, decoder->time_ns, 1, "fields that are cut short");
}

/* "[9%@921,off]", or in JetPack 3, where the cores share a clock, "[9%,off]@921" */
static void take_cpus(struct log_decoder *decoder, struct text list)
{
	struct text after = list;
	double sum = 0, percent, mhz, shared_mhz;
	int online = 0, core = 0;
	bool shared;

	if (!text_take_past(&after, "]")) {
		lose_field(decoder);
		return;
	}
	shared = text_take(&after, "@") && text_take_real(&after, &shared_mhz);
	for (struct text cpu; text_take_until(&list, ',', &cpu); core++) {
		if (!text_take_real(&cpu, &percent) || !text_take(&cpu, "%"))
			continue;
		put_load(decoder, text_of("CPU"), core, percent);
		if (text_take(&cpu, "@") && text_take_real(&cpu, &mhz))
			put_clock(decoder, text_of("CPU"), core, mhz);
		else if (shared)
			put_clock(decoder, text_of("CPU"), core, shared_mhz);
		sum += percent;
		online++;
	}
	if (online)
		put_load(decoder, text_of("CPU"), NO_CORE, sum / online);
}

/* "GPU@31.5C" */
static void take_temperature(struct log_decoder *decoder, struct text field)
{
	const char *reason = NULL;
	struct text zone;
	double celsius;

	if (!text_take_until(&field, '@', &zone) || !zone.size || !isalpha((uint8_t)*zone.data) ||
	    !text_take_real(&field, &celsius) || !text_take(&field, "C"))
		return;
	if (celsius == SENSOR_OFF)
		reason = "the sensor is off";
	else if (text_starts(zone, "PMIC") && (celsius == 100 || celsius == 50))
		reason = "the PMIC has no sensor, and always says 100 C or 50 C";
	put(decoder, series_of(decoder, zone, temperature, NO_CORE, 0), celsius, reason);
}

/* "1210/3964MB" is memory in use; "3480/2797" and "9840mW/9840mW" are power, now and on average. */
static void take_pair(struct log_decoder *decoder, struct text name, struct text value)
{
	double first, second;

	if (!text_take_real(&value, &first))
		return;
	text_take(&value, "mW");
	if (!text_take(&value, "/") || !text_take_real(&value, &second))
		return;
	if (text_starts(value, "MB"))
		put(decoder, series_of(decoder, name, memory, NO_CORE, second * MIB), first * MIB,
		    NULL);
	else if (!value.size && (text_is(name, "SWAP") || text_is(name, "IRAM")))
		lose_field(decoder);
	else if ((!value.size || text_starts(value, "mW") || text_starts(value, "/")) &&
		 !text_is(name, "NC"))
		put(decoder, series_of(decoder, name, power, NO_CORE, 0), first / 1000, NULL);
}

static struct text engine_named(struct text name)
{
	if (text_ends(name, "_FREQ"))
		name.size -= strlen("_FREQ");
	if (text_starts(name, "GR3D"))
		return text_of("GPU");
	if (text_starts(name, "NVDLA"))
		return text_after(name, strlen("NV"));
	return text_is(name, "EMC")	? text_of("DDR")
	       : text_is(name, "MSENC") ? text_of("NVENC")
					: name;
}

/* These have a load before their clock, or are rails. */
static bool never_has_bare_clock(struct text engine)
{
	static const char *const names[] = { "GPU", "DDR",   "CPU", "SOC",
					     "CV",  "SYS5V", "RAM", "SWAP" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (text_is(engine, names[i]))
			return true;
	return text_find(engine, "_") || text_starts(engine, "VDD");
}

/* "off", "268", "55%", "@473", "34%@473", "83%@[917,917]" or "[10%,25%]@1011" */
static void take_engine(struct log_decoder *decoder, struct text name, struct text value)
{
	struct text engine = engine_named(name);
	double loads[MAX_UNITS], clocks[MAX_UNITS], mhz = -1;
	size_t load_count = take_numbers(&value, "%", loads), clock_count;
	bool bare = !text_take(&value, "@") && !load_count;

	clock_count = take_numbers(&value, "", clocks);
	if (text_starts(value, "[")) {
		outlet_loss(decoder->outlet, decoder->time_ns, 1,
			    "lists that are cut short, or past the limit of %d numbers", MAX_UNITS);
		return;
	}
	if (text_is(value, "off"))
		put_off(decoder, engine);
	if (value.size)
		return;
	if (bare && never_has_bare_clock(engine)) {
		lose_field(decoder);
		return;
	}
	/* A second cluster of the GPU repeats the load of the first. */
	if (text_starts(name, "GR3D2"))
		load_count = 0;
	if (text_is(engine, "DDR") && !clock_count) {
		put(decoder, series_of(decoder, engine, load, NO_CORE, 0), NAN,
		    "tegrastats was not run as root");
		return;
	}
	for (size_t i = 0; i < load_count; i++)
		put_load(decoder, engine, load_count > 1 ? (int)i : NO_CORE, loads[i]);
	for (size_t i = 0; i < clock_count; i++)
		mhz = fmax(mhz, clocks[i]);
	if (text_is(engine, "GPU") && (mhz > 0 || !text_starts(name, "GR3D2")))
		decoder->gpu_mhz = fmax(decoder->gpu_mhz, mhz);
	else if (mhz >= 0 && !text_is(engine, "GPU"))
		put_clock(decoder, engine, NO_CORE, mhz);
}

static bool is_name(struct text word)
{
	for (size_t i = 0; i < word.size; i++)
		if (!isalnum((uint8_t)word.data[i]) && word.data[i] != '_')
			return false;
	return word.size && isupper((uint8_t)*word.data);
}

static void emit_record(const struct log_decoder *decoder, struct text line)
{
	struct field field = field_text("text", line);
	struct event event = { EVENT_RECORD, decoder->time_ns, .owner = NO_OWNER };

	event.record = (struct record){ "sample", outlet_reading(decoder->outlet, decoder->time_ns),
					-1, &field, 1 };
	outlet_emit(decoder->outlet, &event);
}

static void decode(struct decoder *base, int64_t time_ns, struct text line)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);
	struct text name = { 0 }, word;

	decoder->time_ns = time_ns;
	decoder->gpu_mhz = -1;
	emit_record(decoder, line);
	for (; text_take_word(&line, &word); name = word) {
		take_temperature(decoder, word);
		if (text_is_any_case(name, "CPU") && text_take(&word, "["))
			take_cpus(decoder, word);
		else if (!is_name(name))
			continue;
		else if (text_find(word, "/"))
			take_pair(decoder, name, word);
		else
			take_engine(decoder, name, word);
	}
	if (decoder->gpu_mhz >= 0)
		put_clock(decoder, text_of("GPU"), NO_CORE, decoder->gpu_mhz);
}

static void finish(struct decoder *base)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);

	for (ptrdiff_t i = 0; i < hmlen(decoder->off); i++)
		if (!decoder->off[i].has_load)
			put(decoder, decoder->off[i].key, NAN,
			    "the log gives no load, only that the engine was off");
}

static void close_decoder(struct decoder *base)
{
	struct log_decoder *decoder = container_of(base, struct log_decoder, decoder);

	hmfree(decoder->off);
	free(decoder);
}

struct decoder *tegrastats_decoder_new(const struct context *context, const struct stream *stream,
				       const struct outlet *outlet, struct error *error)
{
	struct log_decoder *decoder;

	if (strcmp(stream->encoding, TEGRASTATS_LINES) != 0)
		return source_unknown_encoding(stream, error);
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->decoder =
		(struct decoder){ .decode = decode, .finish = finish, .close = close_decoder };
	decoder->outlet = outlet;
	return &decoder->decoder;
}
