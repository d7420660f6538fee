#include <inttypes.h>

#include "analysis/load_sources.h"
#include "analysis/loads.h"
#include "catalog/engine_class.h"

#define WHOLE_COVERAGE 0.95

/* How far a source's load can be taken for the hardware's, from the least. */
enum trust {
	TRUST_UNKNOWN,
	TRUST_GLIMPSES,	  /* a counter that is unknown for much of the time */
	TRUST_SOME_TASKS, /* tasks that need not be all of the work */
	TRUST_QUEUES,	  /* a counter for each queue, when queues overlap */
	TRUST_COUNTER,
	TRUST_ALL_TASKS,
};

struct process_share {
	const char *key;
	struct report_share share;
};

static bool is_part(const struct report_counter *counter)
{
	return series_label(counter->series, "core") || series_label(counter->series, "queue");
}

static enum trust trust_counter(const struct report_counter *counter)
{
	if (!counter || isnan(counter->mean))
		return TRUST_UNKNOWN;
	if (counter->coverage < WHOLE_COVERAGE && !counter->estimated)
		return TRUST_GLIMPSES;
	return series_label(counter->series, "queue") ? TRUST_QUEUES : TRUST_COUNTER;
}

static bool has_losses(const struct report *report, const char *source)
{
	/* Those without an input are the analyses' own, about their lists. */
	array_each(loss, report->losses)
		if (loss->input && same_string(loss->source, source))
			return true;
	return false;
}

static enum trust trust_tasks(const struct report *report, const struct report_engine *tasks)
{
	if (!tasks || isnan(tasks->busy_percent))
		return TRUST_UNKNOWN;
	if (tasks->engine->exhaustive && !has_losses(report, tasks->engine->subject.source))
		return TRUST_ALL_TASKS;
	return TRUST_SOME_TASKS;
}

/* Among equals: the whole before its parts, then the one that was there for longer. */
static bool is_better(const struct report_counter *a, const struct report_counter *b)
{
	int order = ORDER(trust_counter(a), trust_counter(b));

	if (!order)
		order = ORDER(is_part(b), is_part(a));
	if (!order)
		order = ORDER(b->estimated, a->estimated);
	return order ? order > 0 : a->life_ns * WHOLE_COVERAGE > b->life_ns;
}

static const struct report_counter *best_counter(struct report_counter **counters)
{
	const struct report_counter *best = NULL;

	array_each(counter, counters)
		if (!best || is_better(*counter, best))
			best = *counter;
	return best;
}

static bool is_sibling(const struct report_counter *a, const struct report_counter *b)
{
	return b && a->series->name == b->series->name;
}

static struct report_share share_named(const char *name)
{
	return (struct report_share){ name,	      PID_UNKNOWN,   NAN,
				      .busy_ns = NAN, .memory = NAN, .clock_hz = NAN };
}

/* The counters of that one's name that have this label. */
static struct report_share *parts_of(struct report_counter **counters,
				     const struct report_counter *chosen, const char *label)
{
	struct report_share *parts = NULL;

	array_each(counter, counters) {
		struct report_share part = share_named(series_label((*counter)->series, label));

		part.percent = (*counter)->mean > 100 ? 100 : (*counter)->mean;
		part.estimated = (*counter)->estimated;
		if (part.name && is_sibling(*counter, chosen))
			arrput(parts, part);
	}
	return parts;
}

/* The mean is of the cores that are known, as those that are offline do no work. */
static void take_cores(struct report_load *load)
{
	double sum = 0, known = 0;

	array_each(core, load->cores) {
		load->estimated |= core->estimated;
		sum += isnan(core->percent) ? 0 : core->percent;
		known += !isnan(core->percent);
	}
	load->percent = known ? sum / known : NAN;
}

/* How far queues overlap is not known, so the busiest stands for all. */
static void take_queues(struct report *report, struct report_load *load)
{
	size_t working = 0;

	array_each(queue, load->queues) {
		load->percent = fmax(load->percent, queue->percent);
		load->estimated |= queue->estimated;
		working += queue->percent > 0;
	}
	if (working < 2)
		return;
	load->estimated = true;
	load->method = arena_printf(&report->arena, "the busiest queue, by %s",
				    load->method ? load->method : load->counter->series->name);
}

static void take_counter(struct report *report, struct report_load *load,
			 const struct load_sources *sources, const struct report_counter *counter)
{
	load->counter = counter;
	load->method = counter->series->method;
	load->coverage = counter->coverage;
	load->cores = parts_of(sources->loads, counter, "core");
	load->queues = parts_of(sources->loads, counter, "queue");
	if (!is_part(counter)) {
		load->percent = counter->mean > 100 ? 100 : counter->mean;
		load->max_percent = counter->max > 100 ? 100 : counter->max;
		load->estimated = counter->estimated;
	} else if (load->cores) {
		take_cores(load);
	} else {
		take_queues(report, load);
	}
}

static void take_tasks(struct report_load *load)
{
	const struct engine *engine = load->tasks->engine;

	load->percent = load->tasks->busy_percent;
	load->busy_ns = load->tasks->busy_ns;
	load->estimated = engine->estimated && !engine->exhaustive && !isnan(load->percent);
	load->method = engine->method;
	load->coverage = 1;
}

static void take_sleep(struct report_load *load, const struct report_counter *powered)
{
	if (!isnan(load->percent) || powered->max != 0 || powered->coverage < WHOLE_COVERAGE)
		return;
	load->counter = powered;
	load->percent = 0;
	load->coverage = powered->coverage;
	load->clock = NULL; /* it is only the last one that was set */
	load->method = "its being powered down throughout";
}

static void list_traced_queues(const struct report *report, struct report_load *load)
{
	struct report_share *queues = NULL;

	array_each(part, report->engines) {
		struct text name = text_of(part->engine->name), rest = name;
		struct report_share queue;

		if (!engines_are_one(part->engine, load->tasks->engine))
			continue;
		/* Under the GPU, "GPU fragment" is just "fragment". */
		if (text_take(&rest, part->engine->part_of) && text_take(&rest, " "))
			name = rest;
		queue = share_named(name.data);
		queue.percent = part->busy_percent;
		queue.busy_ns = part->busy_ns;
		queue.estimated = part->inferred;
		queue.tasks = part;
		arrput(queues, queue);
	}
	if (arrlen(queues) > 1 ||
	    (queues && !load->queues && strcmp(queues->tasks->engine->name, load->name) != 0)) {
		arrfree(load->queues);
		load->queues = queues;
	} else {
		arrfree(queues);
	}
}

static void take_clocks(struct report_load *load, struct report_counter **clocks)
{
	const struct report_counter *chosen = load->clock = best_counter(clocks);

	array_each(each, clocks) {
		const struct report_counter *clock = *each;
		const char *number = series_label(clock->series, "core");

		if (!is_sibling(clock, chosen))
			continue;
		if (clock->mean > load->clock->mean)
			load->clock = clock;
		array_each(core, load->cores) {
			if (!number || strcmp(number, core->name) == 0) {
				core->has_clock = true;
				core->clock_hz = clock->mean;
			}
		}
	}
}

static struct report_share *process_share(struct process_share **all, struct arena *arena,
					  int64_t pid, const char *name)
{
	struct process_share added = { arena_printf(arena, "%" PRId64, pid), share_named(name) };

	added.share.pid = pid;
	if (shgeti(*all, added.key) < 0)
		shputs(*all, added);
	return &shgetp(*all, added.key)->share;
}

static int64_t pid_of(const struct series *series)
{
	uint64_t pid;

	return text_to_u64(text_of(series_label(series, "pid")), &pid) ? (int64_t)pid : PID_UNKNOWN;
}

/* A process's queues overlap, so the busiest stands for all. */
static void add_process_counter(struct report *report, struct process_share **all,
				const struct report_counter *counter)
{
	const struct series *series = counter->series;
	struct report_share *share =
		process_share(all, &report->arena, pid_of(series), series_label(series, "process"));

	if (series_measures(series, "memory")) {
		share->memory = sum_of_known(share->memory, counter->max);
		return;
	}
	share->estimated |= counter->estimated || (counter->busy_ns > 0 && share->busy_ns > 0) ||
			    counter->coverage < WHOLE_COVERAGE;
	share->busy_ns = fmax(share->busy_ns, counter->busy_ns);
}

/* Tasks give a process's time, unless theirs is inferred and the driver's own is not. */
static void add_process_tasks(struct report *report, struct report_load *load,
			      struct process_share **counted)
{
	array_each(process, load->tasks->processes) {
		const char *key = arena_printf(&report->arena, "%" PRId64, process->pid);
		const struct process_share *known = shgetp_null(*counted, key);
		struct report_share share = known ? known->share : share_named(NULL);

		share.pid = process->pid;
		share.name = process->name ? process->name : share.name;
		if (isnan(share.busy_ns) ||
		    (!isnan(process->busy_ns) && (!load->tasks->inferred || share.estimated))) {
			share.busy_ns = process->busy_ns;
			share.estimated = load->tasks->inferred;
		}
		arrput(load->processes, share);
		(void)shdel(*counted, key);
	}
}

static int busiest_first(const void *left, const void *right)
{
	const struct report_share *a = left, *b = right;
	int order = ORDER(fmax(b->busy_ns, -1), fmax(a->busy_ns, -1));

	if (!order)
		order = ORDER(fmax(b->memory, -1), fmax(a->memory, -1));
	return order ? order : ORDER(a->pid, b->pid);
}

static void list_processes(struct report *report, struct report_load *load,
			   const struct load_sources *sources)
{
	const struct report_engine *tasks = load->tasks;
	struct process_share *counted = NULL;
	double room_ns = tasks ? tasks->room_ns : report->duration_ns;

	array_each(counter, sources->of_processes)
		add_process_counter(report, &counted, *counter);
	if (tasks)
		add_process_tasks(report, load, &counted);
	for (ptrdiff_t i = 0; i < shlen(counted); i++) {
		struct report_share share = counted[i].share;

		/* Every job is a task, and it had none. */
		if (isnan(share.busy_ns) && trust_tasks(report, tasks) == TRUST_ALL_TASKS) {
			share.busy_ns = 0;
			share.estimated = false;
		}
		/* One that has merely opened the device is no news. */
		if (share.busy_ns != 0 || share.memory > 0)
			arrput(load->processes, share);
	}
	shfree(counted);
	array_each(share, load->processes) {
		share->percent = room_ns ? 100 * share->busy_ns / room_ns : NAN;
		share->percent = share->percent > 100 ? 100 : share->percent;
		share->estimated &= !isnan(share->percent);
	}
	array_sort(load->processes, busiest_first);
}

/* A counter that is unknown stays in sight, with its reason, while nothing stands in for it. */
static void mark_summed_up(struct report_counter **counters, bool replaced)
{
	array_each(counter, counters) {
		(*counter)->in_load = true;
		(*counter)->summed_up = replaced || counter_is_known(*counter);
	}
}

static const char *class_of(const struct report_load *load)
{
	const struct report_counter *counter = load->counter ? load->counter : load->clock;

	if (counter && counter->series->engine_class)
		return counter->series->engine_class;
	return default_engine_class(load->name);
}

static struct report_load summarise(struct report *report, const struct load_sources *sources)
{
	struct report_load load = { sources->name, .percent = NAN, .max_percent = NAN,
				    .busy_ns = NAN, .memory = NAN };
	const struct report_counter *counter = best_counter(sources->loads);
	bool from_tasks;

	array_each(tasks, sources->tasks)
		if (!load.tasks || trust_tasks(report, *tasks) > trust_tasks(report, load.tasks))
			load.tasks = *tasks;
	from_tasks = load.tasks &&
		     (!counter || trust_tasks(report, load.tasks) > trust_counter(counter));
	if (from_tasks)
		take_tasks(&load);
	else if (counter)
		take_counter(report, &load, sources, counter);
	if (load.tasks)
		list_traced_queues(report, &load);
	take_clocks(&load, sources->clocks);
	mark_summed_up(sources->clocks, load.clock && !isnan(load.clock->mean));
	array_each(powered, sources->powered)
		take_sleep(&load, *powered);
	list_processes(report, &load, sources);
	array_each(memory, sources->memory) {
		load.memory = sum_of_known(load.memory, (*memory)->max);
		load.memory_estimated |= (*memory)->estimated;
	}
	load.engine_class = class_of(&load);

	mark_summed_up(sources->loads, !isnan(load.percent));
	mark_summed_up(sources->memory, false);
	mark_summed_up(sources->of_processes, from_tasks && !isnan(load.percent));
	if (!isnan(load.percent))
		mark_summed_up(sources->powered, true);
	return load;
}

static int by_name(const void *left, const void *right)
{
	const struct report_load *a = left, *b = right;

	return strverscmp(a->name, b->name);
}

void loads_report(struct report *report)
{
	struct load_sources *all = load_sources_gather(report);

	for (ptrdiff_t i = 0; i < shlen(all); i++)
		arrput(report->loads, summarise(report, &all[i]));
	array_sort(report->loads, by_name);
	load_sources_free(all);
}
