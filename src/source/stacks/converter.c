#include "source/stacks/converter.h"
#include "source/stacks/proc_files.h"
#include "timeline/clock.h"

/* Every other stream's events wait for these, so names that are slow to come are done without. */
#define MAX_WAIT_FOR_JOB_NS (500 * NS_PER_MS)
#define MAX_DELAY_NS (2 * NS_PER_S)
#define MAX_BACKLOG_SIZE (16 * MIB)

#define SWEEP_PERIOD_NS (5 * NS_PER_S)
#define KEEP_IDLE_NS (60 * NS_PER_S)
#define KEEP_EXITED_NS NS_PER_S

/* Pointer authentication signs a return address in the bits above these. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

struct running {
	int32_t pid;
	int32_t tid; /* 0 if the CPU idles, or that is unknown */
};

/* Any other thread 0 is one whose id is unknown. */
static const struct process_thread idle_task = { .name = "swapper" };

void converter_init(struct converter *converter, struct loader *loader,
		    struct symbol_finder *finder)
{
	converter->encoder.finder = finder;
	converter->loader = converter->objects.loader = loader;
	converter->processes.objects = &converter->objects;
	encoder_restart(&converter->encoder);
}

void converter_free(struct converter *converter)
{
	process_table_free(&converter->processes);
	objects_free(&converter->objects);
	encoder_free(&converter->encoder);
	perf_backlog_free(&converter->backlog);
	arrfree(converter->running);
}

static void await(struct converter *self, const struct job *job)
{
	if (!job)
		return;
	if (self->now_ns - MAX(job->asked_ns, self->resumed_ns) < MAX_WAIT_FOR_JOB_NS &&
	    self->now_ns - self->caught_up_ns < MAX_DELAY_NS &&
	    self->backlog.bytes.size < MAX_BACKLOG_SIZE)
		self->waits = true;
	else
		self->gave_up = true;
}

static void learn_name(struct converter *self, struct process_thread *thread)
{
	struct text contents, name;

	if (!thread->job)
		thread->job = proc_file_ask(
			self->loader, xasprintf("/proc/%d/task/%d/comm", thread->pid, thread->tid));
	if (!job_was_done_by(thread->job, self->now_ns)) {
		await(self, thread->job);
		return;
	}
	contents = proc_file_contents(thread->job);
	name = text_head(contents, contents.size - text_ends(contents, "\n"));
	/* /proc has a kernel thread's whole name, but the scheduler's events do not. */
	text_copy(name, thread->name, THREAD_NAME_SIZE);
	thread->named = true;
	job_release(thread->job);
	thread->job = NULL;
}

/* The kernel no longer gives the ids of a thread in the last steps of its exit. */
static struct process_thread *thread_of(struct converter *self, struct running ids, int64_t time_ns)
{
	struct process_thread *thread =
		process_table_thread(&self->processes, MAX(ids.pid, 0), MAX(ids.tid, 0), time_ns);

	if (!thread->named && thread->tid && self->loader)
		learn_name(self, thread);
	return thread;
}

/* /proc shows the process as it is now. Of what it has mapped since the record, that is wrong. */
static struct perf_mapping *later_mappings(const struct converter *self, int32_t pid,
					   int64_t time_ns)
{
	struct perf_mapping *later = NULL;
	struct perf_record record;

	array_each(item, self->backlog.items) {
		struct text bytes = perf_backlog_bytes(&self->backlog, item);

		if (item->time_ns >= time_ns && item->size &&
		    load_u32(bytes.data) == PERF_RECORD_MMAP2 &&
		    perf_record_read(&self->setup.layout, bytes, &record) && record.pid == pid)
			arrput(later, record.mapping);
	}
	return later;
}

static bool overlaps_any(const struct perf_mapping *mapping, struct perf_mapping *others)
{
	array_each(other, others)
		if (other->start < mapping->start + mapping->size &&
		    mapping->start < other->start + other->size)
			return true;
	return false;
}

static void learn_mappings(struct converter *self, struct process *process, int64_t time_ns)
{
	struct perf_mapping told = { 0 }, *later;

	if (!process->job)
		process->job =
			proc_file_ask(self->loader, xasprintf("/proc/%d/maps", process->pid));
	if (!job_was_done_by(process->job, self->now_ns)) {
		await(self, process->job);
		return;
	}
	later = later_mappings(self, process->pid, time_ns);
	for (struct text lines = proc_file_contents(process->job); proc_maps_take(&lines, &told);)
		if (!overlaps_any(&told, later))
			process_fill_in(&self->processes, process,
					objects_map(&self->objects, &told, time_ns));
	arrfree(later);
	process->complete = true;
	job_release(process->job);
	process->job = NULL;
}

static bool locate(struct converter *self, struct process *process, uint64_t address,
		   struct location *location)
{
	struct code_mapping *mapping = process ? process_mapping(process, address) : NULL;
	struct symbol_finder *finder = self->encoder.finder;

	if (!mapping)
		return false;
	if (self->loader) {
		await(self, objects_prepare(&self->objects, mapping, process->pid, self->now_ns));
	} else if (mapping->object && mapping->object->checked_ns != INT64_MAX) {
		finder->load(finder, mapping->object);
		mapping->object->checked_ns = INT64_MAX;
	}
	*location = (struct location){ false, address - mapping->start + mapping->offset,
				       mapping->object, mapping_symbols(mapping) };
	return true;
}

static void add_frame(struct call_chain *chain, struct location location)
{
	if (chain->depth < STACK_MAX_DEPTH)
		chain->frames[chain->depth++] = location;
}

/*
 * A leaf function makes no frame record, so only the link register knows its caller. Any other has
 * there its first caller in the chain, or an address in itself, which the decoder leaves out.
 */
static void add_link(struct converter *self, struct process *process,
		     const struct perf_sample *sample, struct cursor callers)
{
	uint64_t link = sample->link & ADDRESS_MASK;
	struct location location;

	if (!link || link == cursor_u64(&callers) || !locate(self, process, link - 1, &location))
		return;
	self->chain.link_at = self->chain.depth < STACK_MAX_DEPTH ? self->chain.depth : 0;
	add_frame(&self->chain, location);
}

static void add_user_frames(struct converter *self, struct process *process,
			    const struct perf_record *record, const struct perf_calls *calls)
{
	struct cursor callers = { calls->callers };
	struct location location = { 0 };

	if (process && !process->complete && self->loader)
		learn_mappings(self, process, record->time_ns);
	locate(self, process, calls->address, &location);
	add_frame(&self->chain, location);
	if (!calls->walked ||
	    (self->setup.walks_64_bit_only && record->sample.abi != PERF_SAMPLE_REGS_ABI_64))
		return;
	add_link(self, process, &record->sample, callers);
	/* Where code has no frame pointers, the kernel's walk goes on through mere data. */
	while (callers.rest.size && locate(self, process, cursor_u64(&callers) - 1, &location))
		add_frame(&self->chain, location);
}

/* Callers are looked up one byte back, since a call may be a function's last instruction. */
static void walk(struct converter *self, struct process *process, const struct perf_record *record)
{
	struct call_chain *chain = &self->chain;
	struct perf_calls kernel, user;

	perf_sample_calls(record, &kernel, &user);
	chain->depth = chain->link_at = 0;
	if (kernel.present)
		add_frame(chain, (struct location){ true, kernel.address });
	for (struct cursor callers = { kernel.callers }; callers.rest.size;)
		add_frame(chain, (struct location){ true, cursor_u64(&callers) - 1 });
	if (user.present)
		add_user_frames(self, process, record, &user);
}

static struct running current_of(struct converter *self, const struct perf_record *record)
{
	if (record->tid >= 0 && record->pid >= 0)
		return (struct running){ record->pid, record->tid };
	if (record->cpu < arrlenu(self->running))
		return self->running[record->cpu];
	return (struct running){ 0 };
}

static void convert_sample(struct converter *self, const struct perf_record *record, bool blocks)
{
	struct running current = current_of(self, record);
	const struct process_thread *thread;
	struct process *process;
	struct repeat *repeat;

	if (blocks && (!current.tid || current.pid == self->setup.recorder))
		return;
	thread = thread_of(self, current, record->time_ns);
	process = thread->tid ? thread->process : NULL;
	thread = record->tid ? thread : &idle_task;
	repeat = repeats_find(&self->encoder.repeats, process, record);
	if (!repeat->written_at)
		walk(self, process, record);
	if (self->waits)
		return;
	if (repeat->written_at)
		encoder_repeat_stack(&self->encoder, record, blocks, thread, repeat->written_at);
	else
		repeat->written_at =
			encoder_put_stack(&self->encoder, record, blocks, thread, &self->chain);
}

static enum departure departure_of(const struct converter *self, const struct perf_record *record,
				   const struct process_thread *thread)
{
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		return DEPARTURE_PREEMPTED;
	if (!thread->process)
		return DEPARTURE_EXITED;
	return self->setup.marks_preemption ? DEPARTURE_BLOCKED : DEPARTURE_UNKNOWN;
}

/* The record of the thread that leaves names the next too, so that one's own adds nothing. */
static void convert_switch(struct converter *self, const struct perf_record *record)
{
	struct running coming = { record->other.pid, record->other.tid };
	struct process_thread *previous, *next;

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT) || record->cpu == PERF_CPU_UNKNOWN)
		return;
	if (coming.pid < 0 || coming.tid < 0)
		coming = (struct running){ 0 };
	previous = thread_of(self, current_of(self, record), record->time_ns);
	next = thread_of(self, coming, record->time_ns);
	if (self->waits)
		return;
	encoder_put_switch(&self->encoder, record, previous, departure_of(self, record, previous),
			   next);
	*array_slot(self->running, record->cpu) = coming;
}

/* A thread's own events end with its exit, and may begin with its exec, so those count too. */
static void convert_own_switch(struct converter *self, const struct perf_record *record)
{
	const struct process_thread *thread;

	if (record->pid <= 0 || record->tid <= 0)
		return;
	thread = thread_of(self, current_of(self, record), record->time_ns);
	if (record->type == PERF_RECORD_EXIT ||
	    (record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		encoder_put_leaves(&self->encoder, record, thread,
				   departure_of(self, record, thread));
	else
		encoder_put_runs(&self->encoder, record, thread);
}

/* A child may be gone before /proc can be asked about it, but its parent will hardly be. */
static void learn_parent(struct converter *self, const struct perf_record *fork)
{
	struct running ids = { fork->other.pid, fork->other.tid };
	struct process *parent = ids.pid > 0 ? thread_of(self, ids, fork->time_ns)->process : NULL;

	if (parent && !parent->complete && self->loader)
		learn_mappings(self, parent, fork->time_ns);
}

static void follow(struct converter *self, const struct perf_record *record)
{
	if (record->pid <= 0 || record->tid <= 0)
		return;
	repeats_forget(&self->encoder.repeats);
	if (record->type == PERF_RECORD_FORK)
		learn_parent(self, record);
	if (!self->waits)
		process_table_follow(&self->processes, record);
	if (self->setup.has_switches && self->setup.of_some_threads &&
	    (record->type == PERF_RECORD_EXIT ||
	     (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)))
		convert_own_switch(self, record);
}

static void convert_gap(struct converter *self, const struct backlog_item *gap)
{
	*array_slot(self->running, gap->cpu) = (struct running){ 0 };
	repeats_forget(&self->encoder.repeats);
	if (gap->kind == BACKLOG_MAPPINGS_GAP)
		process_table_doubt(&self->processes);
	else if (self->setup.has_switches)
		encoder_put_gap(&self->encoder, gap->cpu, gap->time_ns, gap->until_ns);
}

void converter_put(struct converter *self, const struct perf_record *record, bool blocks)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		convert_sample(self, record, blocks);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		convert_switch(self, record);
		break;
	case PERF_RECORD_SWITCH:
		convert_own_switch(self, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_COMM:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_EXIT:
		follow(self, record);
		break;
	default:
		break;
	}
}

static void convert(struct converter *self, const struct backlog_item *item)
{
	struct perf_record record;

	if (!item->size)
		convert_gap(self, item);
	else if (perf_record_read(&self->setup.layout, perf_backlog_bytes(&self->backlog, item),
				  &record) &&
		 record.cpu < SYSTEM_MAX_CPUS)
		converter_put(self, &record, item->kind == BACKLOG_BLOCKED);
}

static void sweep(struct converter *self, int64_t time_ns)
{
	if (time_ns - self->swept_ns < SWEEP_PERIOD_NS && !process_table_is_full(&self->processes))
		return;
	self->swept_ns = time_ns;
	repeats_forget(&self->encoder.repeats);
	process_table_sweep(&self->processes, time_ns - KEEP_IDLE_NS, time_ns - KEEP_EXITED_NS);
	if (process_table_is_full(&self->processes))
		process_table_sweep(&self->processes, INT64_MAX, INT64_MAX);
}

static void keep_time(struct converter *self, int64_t now_ns)
{
	/* If this thread was kept from running, so were the loader's, and that does not count. */
	if (now_ns - self->now_ns > MAX_WAIT_FOR_JOB_NS)
		self->resumed_ns = self->caught_up_ns = now_ns;
	if (!self->waits && !self->filled)
		self->caught_up_ns = now_ns;
	self->now_ns = now_ns;
}

int64_t converter_run(struct converter *self, int64_t until_ns, int64_t now_ns)
{
	struct perf_backlog *backlog = &self->backlog;

	keep_time(self, now_ns);
	self->waits = self->filled = false;
	if (!self->encoder.packet.size)
		sweep(self, backlog->done < arrlenu(backlog->items)
				    ? backlog->items[backlog->done].time_ns
				    : until_ns);
	for (; backlog->done < arrlenu(backlog->items); backlog->done++) {
		const struct backlog_item *item = &backlog->items[backlog->done];

		if (item->time_ns > until_ns)
			break;
		self->filled =
			encoder_is_full(&self->encoder) || process_table_is_full(&self->processes);
		if (!self->filled)
			convert(self, item);
		if (self->filled || self->waits) {
			until_ns = item->time_ns - 1;
			break;
		}
	}
	perf_backlog_compact(backlog);
	return until_ns;
}
