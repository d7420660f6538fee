#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "catalog/item.h"
#include "output/encode/writer.h"
#include "output/report/prometheus.h"

enum { MAX_LABEL_SIZE = 128, MAX_KEY_SIZE = 64 };

#define RENAMED_PREFIX "counter_"

/* A name that ends in "_total" makes it a counter, and any other a gauge. */
struct family {
	const char *name;
	const char *help;
	struct point {
		char *key; /* its labels, as written */
		double value;
		bool shown;
		bool lasting; /* shown even if the latest report does not mention it */
	} * points;
};

struct prometheus {
	struct family *families;
	const char **processes;
	size_t point_count;
	uint64_t omitted;
	struct buffer labels; /* of the points that are being set */
	struct arena arena;
};

static const struct unit {
	const char *ours;
	const char *suffix;
	double scale;
} units[] = {
	{ "%", "_ratio", 0.01 }, { "Hz", "_hertz", 1 },	   { "C", "_celsius", 1 },
	{ "W", "_watts", 1 },	 { "V", "_volts", 1 },	   { "A", "_amperes", 1 },
	{ "J", "_joules", 1 },	 { "bytes", "_bytes", 1 }, { "ns", "_seconds", 1e-9 },
	{ "s", "_seconds", 1 },	 { NULL, "", 1 },
};

/* Names come only from here, so a description cannot make one that Prometheus would refuse. */
static const struct quantity {
	const char *ours;
	const char *stem;
	const char *help;
} quantities[] = {
	{ "load", "load", "Share of the time for which an engine was busy" },
	{ "frequency", "frequency", "Clock of an engine" },
	{ "frequency_limit", "frequency_allowed", "Highest clock that a governor may choose" },
	{ "capacity", "capacity", "What a smaller core can do, as a share of the biggest" },
	{ "temperature", "temperature", "Temperature of a sensor" },
	{ "power", "power", "Power on a rail" },
	{ "voltage", "voltage", "Voltage on a rail" },
	{ "current", "current", "Current on a rail" },
	{ "energy", "energy", "Energy taken from a rail" },
	{ "memory", "memory", "Amount of memory" },
	{ "bandwidth", "traffic", "Memory traffic of a bus master" },
	{ "throttle", "throttle", "State of a cooling device or other limit; 0 is unthrottled" },
	{ NULL },
};

struct prometheus *prometheus_new(void)
{
	return xcalloc(1, sizeof(struct prometheus));
}

void prometheus_free(struct prometheus *self)
{
	if (!self)
		return;
	array_each(family, self->families)
		shfree(family->points);
	arrfree(self->families);
	arrfree(self->processes);
	buffer_free(&self->labels);
	arena_free(&self->arena);
	free(self);
}

static void add_label(struct prometheus *self, const char *key, const char *value)
{
	struct buffer visible = { 0 }, *out = &self->labels;

	if (!value || !*value)
		return;
	put_visible(&visible, text_head(text_of(value), MAX_LABEL_SIZE));
	buffer_printf(out, "%s%s=\"", out->size ? "," : "", key);
	for (const char *c = buffer_string(&visible); *c; c++) {
		if (*c == '"' || *c == '\\')
			buffer_putc(out, '\\');
		buffer_putc(out, *c);
	}
	buffer_putc(out, '"');
	buffer_free(&visible);
}

static void first_label(struct prometheus *self, const char *key, const char *value)
{
	self->labels.size = 0;
	add_label(self, key, value);
}

/* Process ids would make a new series at every start, so processes go by name. */
static void add_process_label(struct prometheus *self, const char *name)
{
	size_t at = 0;

	name = name ? name : "(unknown)";
	while (at < arrlenu(self->processes) && strcmp(self->processes[at], name) != 0)
		at++;
	if (at == PROMETHEUS_MAX_PROCESSES)
		name = "(other)";
	else if (at == arrlenu(self->processes))
		arrput(self->processes, arena_string(&self->arena, name));
	add_label(self, "process", name);
}

static bool is_counter(const char *name)
{
	return text_ends(text_of(name), "_total");
}

static struct family *family_named(struct prometheus *self, const char *name, const char *help)
{
	struct family added = { 0 };

	array_each(family, self->families)
		if (strcmp(family->name, name) == 0)
			return family;
	added.name = arena_string(&self->arena, name);
	added.help = arena_string(&self->arena, help);
	sh_new_arena(added.points);
	arrput(self->families, added);
	return &arrlast(self->families);
}

/* Adds to the point that has the present labels. Returns it, or NULL if it stays absent. */
static struct point *add(struct prometheus *self, const char *name, double value, const char *help)
{
	char *labels = (char *)buffer_string(&self->labels);
	struct family *family;
	struct point *point;

	if (!isfinite(value) || (value < 0 && is_counter(name)))
		return NULL;
	family = family_named(self, name, help);
	if (shgeti(family->points, labels) < 0) {
		if (self->point_count == PROMETHEUS_MAX_SERIES) {
			self->omitted++;
			return NULL;
		}
		self->point_count++;
		shputs(family->points, ((struct point){ labels }));
	}
	point = shgetp(family->points, labels);
	point->value += value;
	point->shown = true;
	return point;
}

/* For incidents, where no mention means that there were no more. */
static void count(struct prometheus *self, const char *name, double value, const char *help)
{
	struct point *point = add(self, name, value, help);

	if (point)
		point->lasting = true;
}

static bool is_plain_key(const char *key)
{
	static const char *const taken[] = { "engine",	"counter", "unit", "aggregate",
					     "process", "pid",	   "job",  "instance",
					     "le",	"quantile" };

	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		if (strcmp(key, taken[i]) == 0)
			return false;
	return islower((uint8_t)*key) && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* A key that is taken, or that Prometheus would refuse, gets a prefix and is spelled plainly. */
static const char *key_for(const struct series *series, size_t index,
			   char keys[SERIES_MAX_LABELS][MAX_KEY_SIZE])
{
	const char *own = series->labels[index].key;
	char *key = keys[index];
	bool clashes;

	*key = '\0';
	if (is_plain_key(own))
		return own;
	snprintf(key, MAX_KEY_SIZE, RENAMED_PREFIX "%.40s", own);
	for (char *c = key; *c; c++)
		*c = isalnum((uint8_t)*c) ? (char)tolower((uint8_t)*c) : '_';
	do {
		clashes = series_label(series, key);
		for (size_t i = 0; i < index; i++)
			clashes |= strcmp(keys[i], key) == 0;
		if (clashes)
			memcpy(key + strlen(key), "_", sizeof("_"));
	} while (clashes);
	return key;
}

static void set_series_labels(struct prometheus *self, const struct series *series,
			      const struct unit *unit)
{
	bool of_process = series_label(series, "pid");
	char keys[SERIES_MAX_LABELS][MAX_KEY_SIZE];

	first_label(self, "engine", series->engine);
	add_label(self, "counter", series->name);
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++) {
		const struct label *label = &series->labels[i];
		const char *key = key_for(series, i, keys);

		if (!of_process ||
		    (strcmp(label->key, "pid") != 0 && strcmp(label->key, "process") != 0))
			add_label(self, key, label->value);
	}
	if (of_process)
		add_process_label(self, series_label(series, "process"));
	add_label(self, "unit", unit->ours ? NULL : series->unit);
	add_label(self, "aggregate", series->aggregate ? "true" : NULL);
}

static void add_busy(struct prometheus *self, bool of_process, double seconds)
{
	add(self, of_process ? "process_busy_seconds_total" : "busy_seconds_total", seconds,
	    of_process ? "Load of the processes of one name, summed over time."
		       : "Load summed over time, so that its rate is the mean load.");
}

static void add_value(struct prometheus *self, const struct report_counter *counter,
		      const struct unit *unit, bool of_process)
{
	const struct series *series = counter->series;
	const struct quantity *quantity = quantities;
	bool amount = series->kind == SERIES_AMOUNT;
	const char *stem, *about;
	char name[64], help[160];

	while (quantity->ours && !same_string(quantity->ours, series->quantity))
		quantity++;
	stem = quantity->ours ? quantity->stem : amount ? "events" : "level";
	about = quantity->ours ? quantity->help : "What the label 'counter' names";
	snprintf(name, sizeof(name), "%s%s%s%s", of_process ? "process_" : "", stem, unit->suffix,
		 amount ? "_total" : "");
	snprintf(help, sizeof(help), "%s%s%s.", about,
		 of_process ? ", summed over the processes of one name" : "",
		 amount ? "" : " (mean of the last period)");
	add(self, name, (amount ? counter->total : counter->mean) * unit->scale, help);
	if (!series->peak || amount || of_process || same_string(series->unit, "%"))
		return;
	snprintf(name, sizeof(name), "%s_limit%s", stem, unit->suffix);
	add(self, name, series->peak * unit->scale, "The highest that this level can be.");
}

static void add_counter(struct prometheus *self, const struct report_counter *counter,
			double seconds)
{
	const struct series *series = counter->series;
	bool of_process = series_label(series, "pid");
	bool is_load = same_string(series->quantity, "load") && same_string(series->unit, "%");
	bool known = counter_is_known(counter);
	const struct unit *unit = units;

	first_label(self, "source", series->subject.source);
	add(self, "unknown_figures", !known && !counter_is_unseen(counter),
	    "Figures that could not be read in the last period; 'socscope doctor' says why.");
	/* Two processes' queue depths, say, have no sum. */
	if (!known || (of_process && series->kind != SERIES_AMOUNT && !is_load &&
		       !same_string(series->quantity, "memory")))
		return;
	while (unit->ours && !same_string(unit->ours, series->unit))
		unit++;
	set_series_labels(self, series, unit);
	add_value(self, counter, unit, of_process);
	if (is_load)
		add_busy(self, of_process, counter->mean / 100 * seconds);
	if (counter->estimated && !of_process)
		add(self, "estimate_coverage_ratio", counter->coverage,
		    "Marks an estimate: the share of the last period for which it was watched.");
}

static void set_engine_labels(struct prometheus *self, const struct engine *engine)
{
	first_label(self, "engine", engine->name);
	add_label(self, "counter", "tasks");
	add_label(self, "estimated", engine->estimated ? "true" : NULL);
}

static double total_seconds(const struct stats *stats)
{
	return stats->count ? stats->mean * stats->count / NS_PER_S : NAN;
}

static void add_task_load(struct prometheus *self, const struct report_engine *engine)
{
	add(self, "load_ratio", engine->busy_percent / 100,
	    "Share of the time for which an engine was busy (mean of the last period).");
	add_busy(self, false, engine->busy_ns / NS_PER_S / MAX(engine->engine->capacity, 1));
}

/* Queues overlap, so no query could work this out from theirs. */
static void add_whole(struct prometheus *self, const struct report_load *load)
{
	if (!load->tasks || !load->queues || !load->queues->tasks)
		return;
	first_label(self, "engine", load->name);
	add_label(self, "counter", "queues");
	add_task_load(self, load->tasks);
}

static void add_engine(struct prometheus *self, const struct report_engine *engine)
{
	set_engine_labels(self, engine->engine);
	add_task_load(self, engine);
	count(self, "tasks_total", engine->tasks, "Tasks that an engine was given.");
	count(self, "task_wait_seconds_total", total_seconds(&engine->wait),
	      "Time that tasks spent between their submission and their start.");
	array_each(process, engine->processes) {
		set_engine_labels(self, engine->engine);
		add_process_label(self, process->name);
		count(self, "process_task_seconds_total", process->busy_ns / NS_PER_S,
		      "Time for which an engine ran the tasks of the processes of one name.");
	}
}

static void add_frames(struct prometheus *self, const struct report_frame_stream *stream)
{
	first_label(self, "stream", stream->stream->name);
	count(self, "frames_total", stream->frames, "Frames that the application received.");
	count(self, "frames_dropped_total", stream->dropped,
	      "Frames that the device made but never delivered, as far as they can be counted.");
	count(self, "frames_damaged_total", stream_damaged(stream),
	      "Frames that arrived flagged as damaged, or short.");
	add(self, "stream_stalled", stream_is_stalled(stream),
	    "1 while a stream that is switched on delivers nothing.");
	if (stream->stream->refresh_ns)
		add(self, "display_refresh_hertz", stream_refresh_rate(stream->stream),
		    "Vblanks a second.");
	count(self, "frames_late_total", stream->late_count,
	      "Frames that lay ready for longer than the deadline.");
	count(self, "frame_latency_seconds_total", total_seconds(&stream->latency),
	      "Time for which frames lay ready before the application took them.");
	for (enum link_kind kind = 0; kind < LINK_KINDS; kind++) {
		if (kind == LINK_WAIT)
			continue;
		first_label(self, "stream", stream->stream->name);
		add_label(self, "cause", link_kind_name(kind));
		count(self, "frames_dropped_by_cause_total", stream->dropped_by_cause[kind],
		      "Dropped frames, by where the time went.");
	}
}

static void add_loss(struct prometheus *self, const char *source, double records)
{
	first_label(self, "source", source);
	count(self, "lost_records_total", records,
	      "Records and samples that socscope lost; a loss of unknown size counts as one.");
}

void prometheus_add(struct prometheus *self, const struct report *report)
{
	double seconds = (double)report->duration_ns / NS_PER_S;

	array_each(family, self->families) {
		for (ptrdiff_t i = 0; i < shlen(family->points); i++) {
			family->points[i].shown = family->points[i].lasting;
			if (!is_counter(family->name))
				family->points[i].value = 0;
		}
	}
	self->omitted = 0;
	first_label(self, "version", SOCSCOPE_VERSION);
	add(self, "build_info", 1, "The version of socscope, as a label.");
	self->labels.size = 0;
	count(self, "measured_seconds_total", seconds, "Time that the counters cover.");
	/* increase() sees a first loss only if the series was there before it. */
	array_each(input, report->inputs)
		add_loss(self, input->source, 0);
	array_each(loss, report->losses)
		add_loss(self, loss->source, MAX(loss->records, 1));
	array_each(stream, report->frame_streams)
		add_frames(self, stream);
	array_each(load, report->loads)
		add_whole(self, load);
	array_each(engine, report->engines)
		add_engine(self, engine);
	array_each(counter, report->counters)
		add_counter(self, counter, seconds);
}

static void write_heading(struct buffer *out, const char *name, const char *help)
{
	buffer_printf(out, "# HELP socscope_%s %s\n# TYPE socscope_%s %s\n", name, help, name,
		      is_counter(name) ? "counter" : "gauge");
}

static void write_point(struct buffer *out, const char *name, const char *labels, double value)
{
	buffer_printf(out, "socscope_%s%s%s%s %.15g\n", name, *labels ? "{" : "", labels,
		      *labels ? "}" : "", value);
}

void prometheus_write(const struct prometheus *self, struct buffer *out)
{
	array_each(family, self->families) {
		size_t written = 0;

		for (ptrdiff_t i = 0; i < shlen(family->points); i++) {
			const struct point *point = &family->points[i];

			if (!point->shown)
				continue;
			if (!written++)
				write_heading(out, family->name, family->help);
			write_point(out, family->name, point->key, point->value);
		}
	}
	write_heading(out, "omitted_series", "Series left out because there are too many.");
	write_point(out, "omitted_series", "", self->omitted);
}
