#include <math.h>

#include "analysis/engines.h"
#include "analysis/eviction.h"
#include "analysis/histogram.h"
#include "analysis/interval_union.h"
#include "base/units.h"

enum { MAX_UNITS = 64, MAX_PHASES = 256, MAX_PROCESSES = 2048 };

struct phase_sums {
	const char *name;
	struct histogram run;
};

struct process_sums {
	uint64_t key; /* its serial */
	struct process_identity identity;
	uint64_t last_task;
	uint64_t tasks;
	uint64_t completed;
	struct interval_union *busy; /* by unit */
};

struct engine_sums {
	const struct engine *engine; /* NULL until it has had a task */
	bool timed;		     /* it has completed a task, so its idle time is known too */
	bool inferred;
	uint64_t tasks;
	uint64_t completed;
	uint64_t submit_only;
	uint64_t unplaced;
	uint64_t unlisted_tasks;
	uint64_t unlisted_phases;
	int64_t busy_from_ns; /* see seen_part() */
	struct interval_union *busy;
	struct histogram wait;
	struct histogram fence_wait;
	struct histogram engine_wait;
	struct histogram run;
	struct phase_sums *phases;
	struct process_sums *processes; /* stb_ds map */
	struct report_dependency *waits_on;
};

static bool add_busy(struct interval_union **units, const struct task *task,
		     const struct period *period)
{
	return interval_union_add(array_slot(*units, task->unit % MAX_UNITS),
				  MAX(task->begin_ns, period->filter.from_ns),
				  MIN(task->end_ns, period->filter.to_ns));
}

static double busy_total(const struct interval_union *units)
{
	double total = 0;

	array_each(unit, units)
		total += unit->total;
	return total;
}

static void free_busy(struct interval_union *units)
{
	array_each(unit, units)
		interval_union_free(unit);
	arrfree(units);
}

static void add_phase(struct engine_sums *sums, const struct task_phase *phase)
{
	int64_t run_ns = time_between(phase->begin_ns, phase->end_ns);
	size_t at = 0;

	while (at < arrlenu(sums->phases) && sums->phases[at].name != phase->name)
		at++;
	sums->unlisted_phases += at == MAX_PHASES;
	if (run_ns == TIME_UNKNOWN || at == MAX_PHASES)
		return;
	array_slot(sums->phases, at)->name = phase->name;
	histogram_add(&sums->phases[at].run, run_ns);
}

static void make_room_for_processes(struct engine_sums *sums)
{
	struct candidate *candidates = NULL;

	for (size_t i = 0; i < hmlenu(sums->processes); i++) {
		const struct process_sums *process = &sums->processes[i];
		/* The count decides on an engine that logs no times. */
		double weight = busy_total(process->busy) + process->tasks;

		arrput(candidates, ((struct candidate){ i, weight, process->last_task }));
	}
	choose_evicted(candidates);
	array_each(evicted, candidates) {
		struct process_sums process = sums->processes[evicted->index];

		sums->unlisted_tasks += process.tasks;
		free_busy(process.busy);
		(void)hmdel(sums->processes, process.key);
	}
	arrfree(candidates);
}

static void add_process(struct engine_sums *sums, const struct task *task,
			struct process_identity identity, const struct period *period)
{
	struct process_sums *process = hmgetp_null(sums->processes, identity.serial);

	if (!process) {
		if (hmlen(sums->processes) == MAX_PROCESSES)
			make_room_for_processes(sums);
		hmputs(sums->processes, (struct process_sums){ identity.serial });
		process = hmgetp(sums->processes, identity.serial);
	}
	process->identity = identity;
	process->last_task = sums->tasks;
	process->tasks++;
	if (task->state == TASK_COMPLETE) {
		process->completed++;
		add_busy(&process->busy, task, period);
	}
}

static bool was_held_up(const struct task *task, const struct engine *producer)
{
	for (const struct task_wait *wait = task->waits; wait < task->waits + task->wait_count;
	     wait++)
		if (wait->engine == producer &&
		    (wait->signalled_ns == TIME_UNKNOWN || wait->signalled_ns >= task->submit_ns))
			return true;
	return false;
}

static void add_wait(struct engine_sums *sums, const struct task *task, size_t index)
{
	const struct engine *producer = task->waits[index].engine;
	size_t at = 0;

	for (size_t i = 0; i < index; i++)
		if (task->waits[i].engine == producer)
			return;
	while (at < arrlenu(sums->waits_on) && sums->waits_on[at].engine != producer)
		at++;
	array_slot(sums->waits_on, at)->engine = producer;
	sums->waits_on[at].tasks++;
	sums->waits_on[at].held_up += was_held_up(task, producer);
}

/* The period, less the time in which a trace lacks some CPUs, and so any part of the tasks. */
static struct period seen_part(const struct period *period, const struct engine *engine)
{
	const struct timeline *timeline = engine->subject.timeline;
	struct period part = *period;

	if (timeline->wrapped_source == engine->subject.source)
		part.filter.from_ns = MAX(part.filter.from_ns, timeline->whole_from_ns);
	return part;
}

/* A text trace tells where each CPU starts only when it gets there. */
static void count_busy_from(struct engine_sums *sums, int64_t from_ns)
{
	if (sums->busy_from_ns == from_ns)
		return;
	sums->busy_from_ns = from_ns;
	free_busy(sums->busy);
	sums->busy = NULL;
	for (size_t i = 0; i < hmlenu(sums->processes); i++) {
		free_busy(sums->processes[i].busy);
		sums->processes[i].busy = NULL;
	}
}

static void add_task(struct engine_sums *sums, const struct task *task,
		     struct process_identity process, const struct period *whole)
{
	struct period part = seen_part(whole, task->engine), *period = &part;

	count_busy_from(sums, part.filter.from_ns);
	sums->tasks++;
	sums->submit_only += task->state == TASK_SUBMIT_ONLY;
	if (task->state == TASK_COMPLETE) {
		sums->timed = true;
		sums->inferred |= task->engine->estimated;
		sums->completed++;
		sums->unplaced += !add_busy(&sums->busy, task, period);
		histogram_add(&sums->run, task->end_ns - task->begin_ns);
	}
	if (process.serial)
		add_process(sums, task, process, period);
}

static struct engine_sums *whole_of(struct engines *engines, const struct engine *part)
{
	array_each(whole, engines->wholes)
		if (engines_are_one(whole->engine, part))
			return whole;
	arrput(engines->wholes, (struct engine_sums){ part });
	return &arrlast(engines->wholes);
}

void engines_add(struct engines *engines, const struct task *task, struct process_identity process,
		 const struct period *period)
{
	struct engine_sums *sums = array_slot(engines->sums, task->engine->subject.id);

	sums->engine = task->engine;
	add_task(sums, task, process, period);
	histogram_add(&sums->wait, time_between(task->submit_ns, task->begin_ns));
	histogram_add(&sums->fence_wait, time_between(task->submit_ns, task_ready_ns(task)));
	histogram_add(&sums->engine_wait, time_between(task_ready_ns(task), task->begin_ns));
	array_each(phase, task->phases)
		add_phase(sums, phase);
	for (size_t i = 0; i < task->wait_count; i++)
		add_wait(sums, task, i);
	if (task->engine->part_of)
		add_task(whole_of(engines, task->engine), task, process, period);
}

static int busiest_first(const void *left, const void *right)
{
	const struct report_process *a = left, *b = right;
	int order = ORDER(fmax(b->busy_ns, -1), fmax(a->busy_ns, -1));

	if (!order)
		order = ORDER(b->tasks, a->tasks);
	return order ? order : ORDER(a->pid, b->pid);
}

static struct report_engine summarise(const struct engine_sums *sums, const struct period *period)
{
	struct period part = seen_part(period, sums->engine);
	bool current = !sums->tasks || sums->busy_from_ns == part.filter.from_ns;
	double room_ns = (double)period_length(&part, sums->engine->subject.timeline) *
			 sums->engine->capacity;
	/* An engine whose tasks show no fence may be one whose fences are not logged. */
	const struct histogram unknown = { 0 };
	struct report_engine result = {
		.engine = sums->engine,
		.tasks = sums->tasks,
		.completed = sums->completed,
		.submit_only = sums->submit_only,
		.busy_ns =
			sums->timed && current &&
					(room_ns || !sums->engine->subject.timeline->wrapped_source)
				? busy_total(sums->busy)
				: NAN,
		.room_ns = room_ns,
		.inferred = sums->inferred,
		.wait = histogram_stats(&sums->wait),
		.fence_wait = histogram_stats(sums->waits_on ? &sums->fence_wait : &unknown),
		.engine_wait = histogram_stats(sums->waits_on ? &sums->engine_wait : &unknown),
		.run = histogram_stats(&sums->run),
	};

	/* A task counts in the period in which it is delivered, even if it began earlier. */
	result.busy_percent =
		!isnan(result.busy_ns) && room_ns ? fmin(100 * result.busy_ns / room_ns, 100) : NAN;
	array_each(phase, sums->phases)
		arrput(result.phases,
		       ((struct report_phase){ phase->name, histogram_stats(&phase->run) }));
	for (size_t i = 0; i < hmlenu(sums->processes); i++) {
		const struct process_sums *process = &sums->processes[i];
		double busy_ns = process->completed && !isnan(result.busy_ns)
					 ? busy_total(process->busy)
					 : NAN;

		arrput(result.processes,
		       ((struct report_process){ process->identity.pid, process->identity.name,
						 process->tasks, busy_ns }));
	}
	array_sort(result.processes, busiest_first);
	array_each(dependency, sums->waits_on)
		arrput(result.waits_on, *dependency);
	return result;
}

static int by_name(const void *left, const void *right)
{
	const struct report_engine *a = left, *b = right;

	return strverscmp(a->engine->name, b->engine->name);
}

static void report_losses(const struct engine_sums *sums, const char *name, struct report *report)
{
	const char *source = sums->engine->subject.source;

	if (sums->unplaced)
		report_add_loss(report, source, sums->unplaced,
				"tasks of %s came too far out of order to count as busy time",
				name);
	if (sums->unlisted_tasks)
		report_add_loss(report, source, sums->unlisted_tasks,
				"tasks of %s are not listed by process: of more than %d processes, "
				"the lightest are left out",
				name, MAX_PROCESSES);
	if (sums->unlisted_phases)
		report_add_loss(report, source, sums->unlisted_phases,
				"phases of %s past the limit of %d names were left out", name,
				MAX_PHASES);
}

void engines_report(const struct engines *engines, const struct period *period,
		    struct report *report)
{
	const struct subject *wrapped = NULL;

	array_each(sums, engines->sums) {
		if (!sums->engine)
			continue;
		arrput(report->engines, summarise(sums, period));
		report_losses(sums, sums->engine->name, report);
		if (seen_part(period, sums->engine).filter.from_ns > MAX(period_begin(period), 0))
			wrapped = &sums->engine->subject;
	}
	if (wrapped)
		report_add_note(report, wrapped->source,
				"engines' loads and busy times count from %s, when every CPU's "
				"events have begun",
				format_moment(wrapped->timeline->whole_from_ns).text);
	array_sort(report->engines, by_name);
	array_each(whole, engines->wholes) {
		arrput(report->wholes, summarise(whole, period));
		/* With a single part, that has said it all. */
		if (whole->tasks != engines->sums[whole->engine->subject.id].tasks)
			report_losses(whole, whole->engine->part_of, report);
	}
}

static void restart(struct engine_sums *sums)
{
	array_each(phase, sums->phases)
		histogram_free(&phase->run);
	for (size_t i = 0; i < hmlenu(sums->processes); i++)
		free_busy(sums->processes[i].busy);
	free_busy(sums->busy);
	histogram_free(&sums->wait);
	histogram_free(&sums->fence_wait);
	histogram_free(&sums->engine_wait);
	histogram_free(&sums->run);
	arrfree(sums->phases);
	hmfree(sums->processes);
	arrfree(sums->waits_on);
	*sums = (struct engine_sums){ sums->engine, sums->timed };
}

void engines_restart(struct engines *engines)
{
	array_each(sums, engines->sums)
		restart(sums);
	array_each(whole, engines->wholes)
		restart(whole);
}

void engines_free(struct engines *engines)
{
	engines_restart(engines);
	arrfree(engines->sums);
	arrfree(engines->wholes);
}
