#include "analysis/load_sources.h"
#include "dialect/description.h"

/* These name a part of the hardware, or its user. Any other label tells two devices apart. */
#define PART_LABELS "core queue region pid process"

struct gathering {
	struct report *report;
	struct load_sources *all;
	/* By engine and figure, the first device. By engine alone, that it has several. */
	struct {
		const char *key;
		const char *value;
	} * devices;
};

static bool is_level(const struct series *series, const char *quantity, const char *unit)
{
	return series->kind != SERIES_AMOUNT && series_measures(series, quantity) &&
	       same_string(series->unit, unit);
}

static bool is_load(const struct series *series)
{
	return is_level(series, "load", "%");
}

/* One of the clock tree's may be only the engine's bus, or its PLL. */
static bool is_clock(const struct series *series)
{
	return is_level(series, "frequency", "Hz") && series->engine &&
	       !series_label(series, "clock");
}

static const char *engine_of(const struct series *series)
{
	return series->engine ? series->engine : series->name;
}

static const char *device_of(struct arena *arena, const struct series *series)
{
	const char *values = "";

	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		if (word_index(PART_LABELS, series->labels[i].key) < 0)
			values = arena_printf(arena, "%s%s%s", values, *values ? " " : "",
					      series->labels[i].value);
	return values;
}

/* Sources have different names for one device, so only one figure's can show that there are two. */
static void note_device(struct gathering *gathering, const char *engine, const char *figure,
			const char *device)
{
	const char *key = arena_printf(&gathering->report->arena, "%s\n%s", engine, figure);
	const char *first = shget(gathering->devices, key);

	if (!first)
		shput(gathering->devices, key, device);
	else if (strcmp(first, device) != 0)
		shput(gathering->devices, engine, "several");
}

/* For a platform device such as "fdbd0000.rkvenc-core", the address alone is enough. */
static int brief_size(const char *device)
{
	size_t address_size = strspn(device, "0123456789abcdef");

	return address_size >= 6 && device[address_size] == '.' ? address_size : strlen(device);
}

static struct load_sources *sources_of(struct gathering *gathering, const char *engine,
				       const char *device, bool add)
{
	struct arena *arena = &gathering->report->arena;
	bool apart = *device && shget(gathering->devices, engine);
	const char *key = apart ? arena_printf(arena, "%s\n%s", engine, device) : engine;
	struct load_sources added = { key, engine };

	if (!add || shgeti(gathering->all, key) >= 0)
		return shgetp_null(gathering->all, key);
	if (apart)
		added.name = arena_printf(arena, "%s %.*s", engine, brief_size(device), device);
	shputs(gathering->all, added);
	return shgetp(gathering->all, key);
}

static struct load_sources *sources_of_series(struct gathering *gathering,
					      const struct series *series, bool add)
{
	return sources_of(gathering, engine_of(series),
			  device_of(&gathering->report->arena, series), add);
}

static void add_counter(struct gathering *gathering, struct report_counter *counter)
{
	const struct series *series = counter->series;
	bool of_process = series_label(series, "pid");
	struct load_sources *sources;

	if (!is_load(series) &&
	    !(of_process ? is_level(series, "memory", "bytes") : is_clock(series)))
		return;
	sources = sources_of_series(gathering, series, true);
	if (of_process)
		arrput(sources->of_processes, counter);
	else if (is_load(series))
		arrput(sources->loads, counter);
	else
		arrput(sources->clocks, counter);
}

/* These make no entry of their own. */
static void add_detail(struct gathering *gathering, struct report_counter *counter)
{
	const struct series *series = counter->series;
	bool powered = is_level(series, "powered", "%");
	struct load_sources *sources;

	if (!powered && !(is_level(series, "memory", "bytes") && series->aggregate))
		return;
	sources = sources_of_series(gathering, series, false);
	if (sources && powered)
		arrput(sources->powered, counter);
	else if (sources)
		arrput(sources->memory, counter);
}

static size_t count_parts(const struct report *report, const struct engine *part)
{
	size_t count = 0;

	array_each(other, report->engines)
		count += engines_are_one(other->engine, part);
	return count;
}

/* A device's name in the kernel says less than that of its only engine. */
static const char *name_of_whole(const struct report *report, const struct engine *part)
{
	bool unnamed = same_string(part->part_of, part->device);

	return unnamed && count_parts(report, part) == 1 ? part->name : part->part_of;
}

static void add_tasks(struct gathering *gathering, const struct report_engine *tasks,
		      const char *name)
{
	struct load_sources *sources =
		sources_of(gathering, name, empty_if_null(tasks->engine->device), true);

	arrput(sources->tasks, tasks);
}

struct load_sources *load_sources_gather(struct report *report)
{
	struct gathering gathering = { report };

	array_each(counter, report->counters)
		if (is_load(counter->series) || is_clock(counter->series))
			note_device(&gathering, engine_of(counter->series), counter->series->name,
				    device_of(&report->arena, counter->series));
	array_each(whole, report->wholes)
		if (whole->engine->device)
			note_device(&gathering, whole->engine->part_of, "", whole->engine->device);

	array_each(counter, report->counters)
		add_counter(&gathering, counter);
	array_each(whole, report->wholes)
		add_tasks(&gathering, whole, name_of_whole(report, whole->engine));
	array_each(tasks, report->engines)
		if (!tasks->engine->part_of)
			add_tasks(&gathering, tasks, tasks->engine->name);
	array_each(counter, report->counters)
		add_detail(&gathering, counter);
	shfree(gathering.devices);
	return gathering.all;
}

void load_sources_free(struct load_sources *all)
{
	for (ptrdiff_t i = 0; i < shlen(all); i++) {
		arrfree(all[i].loads);
		arrfree(all[i].clocks);
		arrfree(all[i].powered);
		arrfree(all[i].memory);
		arrfree(all[i].of_processes);
		arrfree(all[i].tasks);
	}
	shfree(all);
}
