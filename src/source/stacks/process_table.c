#include "source/stacks/process_table.h"

/* Keeps an insertion cheap, whatever a JIT compiler does. */
enum { MAX_MAPPINGS_EACH = 8192 };

struct thread_entry {
	int32_t key;
	struct process_thread *value;
};

struct process_entry {
	int32_t key;
	struct process *value;
};

static void clear(struct process_table *table, struct process *process, bool complete)
{
	table->mapping_count -= arrlenu(process->mappings);
	arrfree(process->mappings);
	job_release(process->job);
	process->job = NULL;
	process->complete = complete;
}

static void leave_process(struct process_table *table, struct process_thread *thread)
{
	struct process *process = thread->process;

	thread->process = NULL;
	if (!process || --process->threads)
		return;
	clear(table, process, false);
	(void)hmdel(table->by_pid, process->pid);
	free(process);
}

static void join_process(struct process_table *table, struct process_thread *thread, int32_t pid)
{
	struct process *process;

	if (thread->process && thread->pid == pid)
		return;
	leave_process(table, thread);
	process = hmget(table->by_pid, pid);
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		hmput(table->by_pid, pid, process);
	}
	process->threads++;
	thread->process = process;
	thread->pid = pid;
}

/* An empty name is one to be looked up. */
static void set_name(struct process_thread *thread, struct text name)
{
	text_copy(name, thread->name, sizeof(thread->name));
	thread->named = name.size;
	thread->announced = false;
	job_release(thread->job);
	thread->job = NULL;
}

struct process_thread *process_table_thread(struct process_table *table, int32_t pid, int32_t tid,
					    int64_t time_ns)
{
	struct process_thread **recent = &table->recent[(uint32_t)tid % PROCESS_TABLE_RECENT];
	struct process_thread *thread =
		*recent && (*recent)->tid == tid ? *recent : hmget(table->by_tid, tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		*thread = (struct process_thread){ tid, -1 };
		hmput(table->by_tid, tid, thread);
	}
	if (thread->pid != pid) {
		set_name(thread, text_of(""));
		join_process(table, thread, pid);
	}
	thread->seen_ns = time_ns;
	return *recent = thread;
}

/* The mappings from `*first` up to the result share addresses with this one. */
static size_t find_overlap(const struct process *process, const struct code_mapping *mapping,
			   size_t *first)
{
	*first = array_count_up_to(process->mappings, end, mapping->start);
	return array_count_up_to(process->mappings, start, mapping->end - 1);
}

static void insert(struct process_table *table, struct process *process, size_t at,
		   struct code_mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;
	if (table->mapping_count >= PROCESS_TABLE_MAX_MAPPINGS ||
	    arrlen(process->mappings) == MAX_MAPPINGS_EACH) {
		table->objects->over_limit = true;
		return;
	}
	arrins(process->mappings, at, mapping);
	table->mapping_count++;
}

/* No record tells of an unmapping: old mappings stay until a new one takes their place. */
static void map(struct process_table *table, struct process *process, struct code_mapping mapping)
{
	struct code_mapping before = { 0 }, after = { 0 };
	size_t first, end;

	if (mapping.start >= mapping.end)
		return;
	end = find_overlap(process, &mapping, &first);
	if (first < end) {
		before = process->mappings[first];
		before.end = mapping.start;
		after = process->mappings[end - 1];
		after.offset += mapping.end - after.start;
		after.start = mapping.end;
		arrdeln(process->mappings, first, end - first);
		table->mapping_count -= end - first;
	}
	insert(table, process, first, after);
	insert(table, process, first, mapping);
	insert(table, process, first, before);
}

void process_fill_in(struct process_table *table, struct process *process,
		     struct code_mapping mapping)
{
	size_t first, end = find_overlap(process, &mapping, &first);

	if (first == end)
		insert(table, process, first, mapping);
}

struct code_mapping *process_mapping(const struct process *process, uint64_t address)
{
	size_t count = array_count_up_to(process->mappings, start, address);

	return count && address < process->mappings[count - 1].end ? &process->mappings[count - 1]
								   : NULL;
}

static void inherit(struct process_table *table, struct process_thread *child,
		    const struct perf_record *fork)
{
	const struct process_thread *parent = hmget(table->by_tid, fork->other.tid);
	struct process *source = hmget(table->by_pid, fork->other.pid);
	struct process *process = child->process;
	/* A kernel thread is born with a name of its own, of which no record tells. */
	bool takes_name = parent && parent != child && parent->named && source && source->mappings;

	set_name(child, text_of(takes_name ? parent->name : ""));
	if (source == process)
		return;
	clear(table, process, source && source->complete);
	/* perf makes up a fork for each process that it finds, and then lists its mappings. */
	if (!source || fork->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	if (table->mapping_count + arrlenu(source->mappings) > PROCESS_TABLE_MAX_MAPPINGS) {
		table->objects->over_limit = true;
		return;
	}
	process->mappings = array_copy(source->mappings);
	table->mapping_count += arrlenu(process->mappings);
}

void process_table_follow(struct process_table *table, const struct perf_record *record)
{
	struct process_thread *thread =
		process_table_thread(table, record->pid, record->tid, record->time_ns);

	if (record->type == PERF_RECORD_EXIT) {
		leave_process(table, thread);
		return;
	}
	join_process(table, thread, record->pid);
	if (record->type == PERF_RECORD_FORK) {
		inherit(table, thread, record);
	} else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
		map(table, thread->process,
		    objects_map(table->objects, &record->mapping, record->time_ns));
	} else {
		set_name(thread, record->name);
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			clear(table, thread->process, true);
	}
}

void process_table_doubt(struct process_table *table)
{
	for (ptrdiff_t i = 0; i < hmlen(table->by_pid); i++)
		clear(table, table->by_pid[i].value, false);
	for (ptrdiff_t i = 0; i < hmlen(table->by_tid); i++)
		set_name(table->by_tid[i].value, text_of(""));
}

bool process_table_is_full(const struct process_table *table)
{
	return hmlen(table->by_tid) >= PROCESS_TABLE_MAX_THREADS;
}

bool process_table_is_crowded(const struct process_table *table)
{
	return hmlen(table->by_tid) >= PROCESS_TABLE_MAX_THREADS / 8 * 7;
}

void process_table_sweep(struct process_table *table, int64_t alive_ns, int64_t exited_ns)
{
	memset(table->recent, 0, sizeof(table->recent));
	for (ptrdiff_t i = hmlen(table->by_tid); i-- > 0;) {
		struct process_thread *thread = table->by_tid[i].value;

		if (thread->seen_ns >= (thread->process ? alive_ns : exited_ns))
			continue;
		leave_process(table, thread);
		job_release(thread->job);
		(void)hmdel(table->by_tid, thread->tid);
		free(thread);
	}
	for (ptrdiff_t i = 0; i < hmlen(table->by_pid); i++)
		array_each(mapping, table->by_pid[i].value->mappings)
			if (mapping->object)
				mapping->object->in_use = true;
	objects_sweep(table->objects);
}

void process_table_free(struct process_table *table)
{
	process_table_sweep(table, INT64_MAX, INT64_MAX);
	hmfree(table->by_tid);
	hmfree(table->by_pid);
}
